"""Reads Gemini CLI's `settings.json`.

Exclusions come first, and `includeTools` and `tools.core` hide what they do not name. A tool that
is shown then asks, unless a policy or `tools.allowed` approves it, or its server is trusted.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from checker.access.names import Naming
from checker.access.rules import ANY_SERVER, Level, Rule, RuleList
from checker.agents.common.draft import ActorDraft, every_tool, only_these
from checker.agents.common.hooks import HookEvents
from checker.agents.common.servers.approvals import refusals_in
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.servers.variables import from_shell
from checker.agents.common.settings import Settings
from checker.agents.gemini.policies import full_name_rules
from checker.agents.gemini.unrelated import UNRELATED
from checker.core.jsonvalue import JsonPath

_UNREAD_KEYS = ("permissions", "tools.allowed", "tools.exclude", "mcp.allowed", "mcp.excluded")
_POLICY_PATHS = ("policyPaths", "adminPolicyPaths")
HOOK_EVENTS = HookEvents(
    before_a_tool=("BeforeTool",),
    unrelated=(
        *("AfterTool", "BeforeAgent", "AfterAgent", "Notification"),
        *("SessionStart", "SessionEnd", "PreCompress"),
    ),
    # Even a plain name is unanchored here, so `write_file` matches `mcp_files_write_file`.
    exact="run_shell_command",
)
_BUILT_IN = """run_shell_command read_file write_file read_many_files replace edit glob grep_search
    search_file_content list_directory web_fetch google_web_search save_memory write_todos ask_user
    activate_skill enter_plan_mode exit_plan_mode ShellTool ReadFileTool WriteFileTool EditTool"""


class _Entries(ServerEntries):
    title = "Gemini CLI"

    def address_key(self, at: JsonPath) -> str | None:
        """An address wins over a `command` beside it."""
        key = self.first_address(at)
        return key if key in ("httpUrl", "url") else super().address_key(at)

    def translate(self, text: str, at: JsonPath) -> str:
        if "${process.env." in text or "${env:" in text or "${input:" in text:
            message = "Gemini CLI does not expand a variable in this form"
            self.settings.ignored(at, message, "Write the variable as `${NAME}`.")
        return from_shell(text, at[-1])


@dataclass
class Lists:
    """The rules of one actor, by the step at which they apply."""

    admitted: list[Rule] = field(default_factory=list)
    excluded: list[Rule] = field(default_factory=list)
    asking: list[Rule] = field(default_factory=list)
    included: list[Rule] = field(default_factory=list)
    core: list[Rule] = field(default_factory=list)
    policies: list[Rule] = field(default_factory=list)
    approvals: list[Rule] = field(default_factory=list)

    def give_to(self, actor: ActorDraft, main: ActorDraft | None = None) -> None:
        """With `main`, the actor's own rules come before those of the project.

        A policy can outrank a setting that asks or approves, so the more permissive counts.
        """
        granting = [rule for rule in self.policies if rule.allows]
        asking = [replace(rule, task_use="skip") for rule in granting] if self.asking else []
        own = [
            [actor.rules("mcp.allowed", self.admitted)],
            [actor.rules("exclusions", self.excluded)],
            [actor.rules("confirmations", [*asking, *self.asking])],
            [actor.rules("includeTools", self.included)],
            [actor.rules("tools.core", self.core)],
            [actor.rules("approvals", self.approvals), actor.rules("policies", self.policies)],
        ]
        below: list[tuple[RuleList, ...]] = [()] * (len(own) - 1)
        below.append((actor.rules("default", [every_tool(Level.ASKS)]),))
        actor.gates = [(*a, *b) for a, b in zip(own, main.gates if main else below, strict=True)]


def read_settings(actor: ActorDraft, file: Settings, lists: Lists, naming: Naming) -> None:
    entries = _Entries(file)
    lists.excluded += (*entries.add_to(actor), *refusals_in(entries, "excludeTools"))
    lists.excluded += _tool_rules(file, "exclude", Level.REFUSED)
    lists.asking += _tool_rules(file, "confirmationRequired", Level.ASKS)
    core, allowed = (list(_tool_rules(file, key, Level.UNASKED)) for key in ("core", "allowed"))
    has_core = file.peek("tools", "core") is not None
    if has_core:
        lists.core += only_these([*allowed, *core], file.place(("tools", "core")))
    lists.approvals += (*allowed, *core, *_server_lists(file, lists))
    shown = RuleList("", (*allowed, *core))
    for name, at in entries.with_rules.items():
        if file.peek(*at, "includeTools") is not None:
            listed = [
                rule
                for place, text in file.texts((*at, "includeTools"))
                for tool in [text.partition("(")[0]]
                for is_hidden in [
                    has_core and not shown.matching(name, tool, naming.full_name(name, tool))
                ]
                for rule in entries.exact(
                    Level.UNASKED, name, tool, place, "skip" if is_hidden else None
                )
            ]
            lists.included += only_these(listed, file.place((*at, "includeTools")), name)
        for place in ((*at, "trust"), ("mcp", "autoAllowInHeadless")):
            if file.flag(place):
                lists.approvals.append(every_tool(Level.UNASKED, "mode", file.place(place), name))
    if (
        file.choice(("general", "defaultApprovalMode"), ("default", "auto_edit", "plan", "yolo"))
        == "yolo"
    ):
        line = file.place(("general", "defaultApprovalMode"))
        lists.approvals.append(
            Rule(Level.UNASKED, "", "*", origin="mode", place=line, task_use="skip")
        )
    _track_settings(actor, file, naming)


def policy_paths(file: Settings) -> list[Path]:
    """A policy path may also be a folder, which stands for the TOML files in it."""
    texts = [text for key in _POLICY_PATHS for _, text in file.file.source.texts((key,))]
    return [
        file.file.project / (text if text.endswith(".toml") else f"{text}/*.toml") for text in texts
    ]


def _tool_rules(file: Settings, key: str, level: Level) -> Iterator[Rule]:
    """Under `exclude`, a bare name also hides an MCP tool of that name."""
    for at, written in file.texts(("tools", key)):
        text = written.partition("(")[0]
        yield from full_name_rules(file, level, text, at)
        is_bare = text == written and not text.startswith(("mcp_", "*"))
        if key == "exclude" and is_bare and text not in _BUILT_IN.split():
            yield Rule(
                level, ANY_SERVER, text, match="exact", place=file.place(at), task_use="skip"
            )


def _server_lists(file: Settings, lists: Lists) -> Iterator[Rule]:
    """`mcp.allowed` both admits and trusts the servers that it names. Yield the approvals."""
    for at, name in file.texts(("mcp", "excluded")):
        lists.excluded.append(Rule(Level.REFUSED, name.strip("*"), "*", place=file.place(at)))
    admitted = [
        every_tool(Level.UNASKED, "mode", file.place(at), name.strip("*"))
        for at, name in file.texts(("mcp", "allowed"))
    ]
    if admitted:
        rest = Rule(Level.REFUSED, ANY_SERVER, "*", place=file.place(("mcp", "allowed")))
        lists.admitted += (*(replace(rule, task_use="pass") for rule in admitted), rest)
    yield from admitted


def _track_settings(actor: ActorDraft, file: Settings, naming: Naming) -> None:
    for key in _UNREAD_KEYS:
        if key in file.peek():
            fix = 'Use nested objects, as in {"tools": {"allowed": [...]}}.'
            file.ignored((key,), f"Gemini CLI does not read the key `{key}`", fix)
    if file.peek("mcp", "serverCommand"):
        fix = "Move it to `mcpServers`."
        file.not_covered(("mcp", "serverCommand"), "this server is not checked", fix)
    for at in (("mcp", "serverCommand"), ("tools", "discoveryCommand"), ("tools", "callCommand")):
        actor.runs(file, at)
    for key in ("disableYoloMode", "disableAlwaysAllow"):
        actor.track_switch(file, ("security", key), "closes")
    actor.track_switch(file, ("mcp", "autoAllowInHeadless"), "opens")
    actor.named_paths += policy_paths(file)
    HOOK_EVENTS.read(actor, file, naming)
    actor.account_for(file, UNRELATED)
