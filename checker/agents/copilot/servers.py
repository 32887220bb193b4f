"""Reads Copilot CLI's servers. An entry's `tools` and `excludeTools` choose what is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.access.rules import Level, Rule
from checker.agents.common.draft import ActorDraft, Draft, only_these
from checker.agents.common.loading import is_loose_json
from checker.agents.common.servers.approvals import listed_tools
from checker.agents.common.servers.entries import USUALLY_UNRELATED, UsualEntries
from checker.agents.common.servers.variables import from_shell
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath


class _Entries(UsualEntries):
    title = "Copilot CLI"

    def translate(self, text: str, at: JsonPath) -> str:
        return from_shell(text, at[-1])

    def filters(self, name: str) -> Iterator[Rule]:
        settings, at = self.settings, self.with_rules[name]
        yield from self.named_tools(Level.REFUSED, name, (*at, "excludeTools"), "skip")
        tools = listed_tools(self, at)
        if isinstance(settings.peek(*at, "tools"), str) and settings.file.name.endswith(".json"):
            message = f"Copilot CLI does not load the server {name}, because `tools` is not a list"
            settings.ignored((*at, "tools"), message, 'Write it as a list, such as ["*"].')
            tools = []
        if tools is not None:
            rules = (r for p, tool in tools for r in self.one_or_all(Level.UNASKED, name, tool, p))
            yield from only_these(rules, settings.place((*at, "tools")), name)


def read_servers(draft: Draft, files: Sequence[Settings]) -> list[Rule]:
    """Return the filters. A later file's entry replaces an earlier one, and `.mcp.json` is last."""
    main = draft.main
    filters: dict[str, list[Rule]] = {}
    has_top_file = any(file.file.kind == ".mcp.json" for file in files)
    for file in sorted(files, key=lambda file: file.file.kind == ".mcp.json"):
        entries = _Entries(file)
        if file.file.agent == draft.agent.name:
            entries.add_to(main)
            main.account_for(file, USUALLY_UNRELATED)
            _note_if_unread(file, has_top_file)
        elif draft.is_in_use:
            usual = UsualEntries(file)
            for name, at in usual.enabled.items():
                main.servers[name] = replace(usual.declared(at), is_borrowed=True)
        filters |= {name: list(entries.filters(name)) for name in entries.with_rules}
    return [rule for rules in filters.values() for rule in rules]


def own_servers(actor: ActorDraft, part: Settings) -> list[Rule]:
    """Return their filters. One with no list is let through, whatever the project's entry says."""
    entries = _Entries(part)
    entries.add_to(actor)
    actor.account_for(part, {})
    unlisted = (name for name, at in entries.enabled.items() if part.peek(*at, "tools") is None)
    passed = [Rule(Level.UNASKED, name, "*", origin="mode", task_use="skip") for name in unlisted]
    return [*(rule for name in entries.with_rules for rule in entries.filters(name)), *passed]


def _note_if_unread(file: Settings, has_top_file: bool) -> None:
    if file.file.kind != ".github/mcp.json":
        return
    if has_top_file:
        message = "Copilot CLI does not read this file, because the project has a .mcp.json"
        file.ignored((), message, "Move its servers and their `tools` to .mcp.json.")
    elif is_loose_json(file.file.source):
        message = "Copilot CLI loads no server from a file that has a comment or a trailing comma"
        file.ignored((), message, "Remove the comments and trailing commas.")
