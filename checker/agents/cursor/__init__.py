"""Cursor: its servers, its allowlist, its hooks and its CLI's permissions.

A rule is `SERVER:TOOL`, with `*` in either name and in any case.
"""

from collections.abc import Iterator, Sequence

from checker.access.names import Naming
from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool
from checker.agents.common.home import without_replaced_servers
from checker.agents.common.hooks import events_of
from checker.agents.common.jobs import Job
from checker.agents.common.servers.approvals import approvals_in, refusals_in
from checker.agents.common.servers.entries import USUALLY_UNRELATED, UsualEntries
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath
from checker.core.shapes import each

_HOOK_EVENTS = events_of("cursor")
_UNRELATED = {
    **USUALLY_UNRELATED,
    "terminalAllowlist": [str],
    **each("editor display sandbox", dict),
    "model": (str, dict),
}


class _Entries(UsualEntries):
    title = "Cursor"


class Cursor(Adapter):
    naming = Naming(separator=":", ignores_case=True)

    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, refusals, approvals, hooks = draft.main, list[Rule](), list[Rule](), []
        for file in without_replaced_servers(files):
            if file.file.source.path.name == "hooks.json":
                main.account_for(file, {"version": float})
                hooks += _HOOK_EVENTS.read(main, file, self.naming)
                continue
            entries = _Entries(file)
            refusals += (*entries.add_to(main), *_cli_rules(file, "deny"), *refusals_in(entries))
            approvals += (*approvals_in(entries, also_tools=True), *_cli_rules(file, "allow"))
            if file.peek("mcpAllowlist") is not None:
                # Even an empty list counts, because it replaces a person's own.
                main.track(file, ("mcpAllowlist",), "closes", value=True)
                for at, text in file.texts(("mcpAllowlist",)):
                    approvals += _rule(file, Level.UNASKED, text, at)
            main.account_for(file, _UNRELATED)
        default = main.rules("default", [every_tool(Level.ASKS)])
        approving = (main.rules("approvals", approvals), main.rules("hooks", hooks), default)
        main.gates = [(main.rules("refusals", refusals),), approving]
        for job in jobs:
            actor = job.add_to(draft)
            if job.take("force", "f", "yolo"):
                forced = actor.rules("mode", [every_tool(Level.UNASKED, "mode", job.place)])
                actor.gates = [main.gates[0], (forced, *approving)]
            job.track_the_rest(draft, actor)

    def spelling(self, rule: Rule, server: str) -> str:
        is_for_cli = rule.place is not None and rule.place.file.endswith("cli.json")
        return f"Mcp({server}:{{tool}})" if is_for_cli else f"{server}:{{tool}}"


def _cli_rules(file: Settings, key: str) -> Iterator[Rule]:
    level = Level.UNASKED if key == "allow" else Level.REFUSED
    for at, text in file.texts(("permissions", key)):
        if text.startswith("Mcp("):
            yield from _rule(file, level, text[4:].removesuffix(")"), at)


def _rule(file: Settings, level: Level, text: str, at: JsonPath) -> Iterator[Rule]:
    if text.partition(":")[2]:
        yield Rule(level, "", text.casefold(), match="full-name", place=file.place(at))
    else:
        file.ignored(at, f"Cursor ignores the rule `{text}`", "Write it as SERVER:TOOL.")


ADAPTER = Cursor()
