"""Puts the rules of Gemini CLI's settings and policies into the order in which they decide.

A server's own lists, and the exclusion of a name, hide a tool for good. Every other setting is a
rule with a fixed priority, which a policy with a higher one outranks. What no rule covers asks.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from checker.access.rules import ANY_SERVER, Level, Rule, RuleList
from checker.agents.common.draft import ActorDraft, Draft, every_tool, only_these
from checker.agents.common.settings import Settings
from checker.agents.gemini.policies import Ranked, full_name_rules, is_cut, policy_rules
from checker.agents.gemini.settings import NAMING, POLICY_PATHS, Entries, policy_paths
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonPath

MODES = {"default": "default", "auto_edit": "autoEdit", "plan": "plan", "yolo": "yolo"}
"""Each approval mode, with its name in a policy."""
MODE = ("general", "defaultApprovalMode")
_EXCLUDE, _CONFIRM, _ALLOWED, _CORE, _NOT_CORE, _TRUST, _ADMITTED = (
    400,
    350,
    300,
    250,
    240,
    200,
    100,
)
_YOLO = -1
_LEAVES_PLAN_MODE = "the model enters plan mode and leaves it"
_BUILT_IN = """run_shell_command read_file write_file read_many_files replace edit glob grep_search
    search_file_content list_directory web_fetch google_web_search save_memory write_todos ask_user
    activate_skill enter_plan_mode exit_plan_mode ShellTool ReadFileTool WriteFileTool EditTool"""


class Layers:
    """One actor's settings. A later file's list or server replaces an earlier one's."""

    def __init__(
        self,
        draft: Draft,
        files: Sequence[Settings],
        policies: Sequence[Settings],
        flags: Settings | None = None,
        headless: Place | None = None,
    ) -> None:
        """`policies` count unless a setting names others. `headless` is a job with no person."""
        self._files, self._flags = [*files, *([flags] if flags else [])], flags
        self._entries = {n: e for e in map(Entries, self._files) for n in e.with_rules}
        self._mode = next((file.choice(MODE, MODES) for file in self._last(*MODE)), None)
        excluded = [text for file in files for _, text in file.texts(("tools", "exclude"))]
        can_plan = self._peek("general", "plan", "enabled") is not False
        self._headless = headless if can_plan and "exit_plan_mode" not in excluded else None
        # It takes the mode `yolo` only from a flag.
        is_ignored = self._mode == "yolo" and self._last(*MODE) != [flags]
        modes = {MODES["default" if is_ignored else self._mode or "default"]}
        users, admins = (
            [f for file in self._last(key) for p in policy_paths(file, key) for f in draft.find(p)]
            for key in POLICY_PATHS
        )
        self.named_policies = [*users, *admins]
        self._policies = policy_rules(
            users if self._peek(POLICY_PATHS[0]) else policies,
            admins,
            modes.union(("plan", "yolo") if self._headless else ()),
        )

    def give_to(self, actor: ActorDraft, main: ActorDraft | None = None) -> None:
        """With `main`, the actor shares each list that says the same as the main agent's."""
        allowed, core = (list(self._named(key, Level.UNASKED)) for key in ("allowed", "core"))
        only_core = [
            rule
            for file in self._last("tools", "core")
            if self._mode != "plan"
            for rule in only_these([*allowed, *core], file.place(("tools", "core")))
        ]
        admitted = [
            every_tool(Level.UNASKED, "mode", file.place(at), "" if name == "*" else name)
            for file in self._last("mcp", "allowed")
            for at, name in file.texts(("mcp", "allowed"))
        ]
        approvals = [
            *self._policies,
            *(Ranked(_ALLOWED, rule) for rule in allowed),
            *(Ranked(_CORE, rule) for rule in core),
            *(Ranked(_ADMITTED, rule) for rule in admitted),
            *self._by_trust_or_mode(),
        ]
        lists = {
            "mcp.allowed": self._only(admitted),
            "exclusions": self._exclusions(),
            "confirmations": self._unless_outranked(
                _CONFIRM, list(self._named("confirmationRequired", Level.ASKS))
            ),
            "includeTools": self._included(RuleList("", (*allowed, *core)) if only_core else None),
            "tools.core": self._unless_outranked(_NOT_CORE, only_core),
            "approvals": _in_order(approvals),
            "default": [every_tool(Level.ASKS)],
        }
        shared = {rules.name: rules for gate in (main.gates if main else ()) for rules in gate}
        *limits, last, default = (actor.rules(n, r, shared.get(n)) for n, r in lists.items())
        actor.gates = [*((rules,) for rules in limits), (last, default)]

    def _last(self, *at: str) -> list[Settings]:
        """Return the last file that has this key, if any does."""
        return [file for file in self._files if file.peek(*at) is not None][-1:]

    def _peek(self, *at: str) -> Json:
        return next((file.peek(*at) for file in self._last(*at)), None)

    def _named(self, key: str, level: Level) -> Iterator[Rule]:
        """Brackets after a name do not count where it is approved."""
        for file in self._last("tools", key):
            for at, text in file.texts(("tools", key)):
                name = text.partition("(")[0] if level == Level.UNASKED else text
                yield from full_name_rules(file, level, name, at)

    def _unless_outranked(self, priority: int, limits: Sequence[Rule]) -> list[Rule]:
        higher = _in_order(policy for policy in self._policies if policy.priority >= priority)
        return [*(replace(rule, task_use="skip") for rule in higher), *limits] if limits else []

    def _only(self, admitted: Sequence[Rule]) -> list[Rule]:
        """`mcp.allowed` both admits and trusts the servers that it names."""
        if not admitted:
            return []
        place = self._last("mcp", "allowed")[0].place(("mcp", "allowed"))
        passed = (replace(rule, task_use="pass") for rule in admitted)
        return [*passed, Rule(Level.REFUSED, ANY_SERVER, "*", place=place)]

    def _exclusions(self) -> list[Rule]:
        """These add up over the files. A flag that admits servers starts the excluded ones too."""
        hidden: list[Rule] = []
        denied: list[Rule] = []
        for name, entries in self._entries.items():
            at = (*entries.with_rules[name], "excludeTools")
            hidden += entries.named_tools(Level.REFUSED, name, at)
        is_lifted = self._last("mcp", "allowed") == [self._flags]
        for file in self._files:
            for at, name in file.texts(("mcp", "excluded")):
                rule = Rule(Level.REFUSED, "" if name == "*" else name, "*", place=file.place(at))
                (denied if is_lifted or name == "*" else hidden).append(rule)
            for at, text in file.texts(("tools", "exclude")):
                (denied if text.endswith("*") else hidden).extend(self._excluded(file, text, at))
        return [*hidden, *self._unless_outranked(_EXCLUDE, denied)]

    def _excluded(self, file: Settings, text: str, at: JsonPath) -> Iterator[Rule]:
        """A bare name also hides an MCP tool of that name, unless its full name is shortened."""
        yield from full_name_rules(file, Level.REFUSED, text, at)
        is_bare = not (text.startswith(("mcp_", "*")) or "(" in text or text in _BUILT_IN.split())
        if is_bare and not any(is_cut(NAMING.full_name(name, text)) for name in self._entries):
            place = file.place(at)
            yield Rule(Level.REFUSED, ANY_SERVER, text, match="exact", place=place, task_use="skip")

    def _included(self, core: RuleList | None) -> Iterator[Rule]:
        """A task does not take a listed tool that `tools.core` shuts out."""
        for name, entries in self._entries.items():
            file, at = entries.settings, (*entries.with_rules[name], "includeTools")
            listed: list[Rule] = []
            for place, text in file.texts(at):
                tool = text.partition("(")[0]
                is_out = core and not core.matching(name, tool, NAMING.full_name(name, tool))
                listed += entries.exact(
                    Level.UNASKED, name, tool, place, "skip" if is_out else None
                )
            if file.peek(*at) is not None:
                yield from only_these(listed, file.place(at), name)

    def _by_trust_or_mode(self) -> Iterator[Ranked]:
        """With no person there, the model may leave plan mode by itself, and is then in `yolo`."""
        for name, entries in self._entries.items():
            trust = (entries.settings, (*entries.with_rules[name], "trust"), _TRUST)
            at = ("mcp", "autoAllowInHeadless")
            for file, place, priority in (trust, *((f, at, _ADMITTED) for f in self._last(*at))):
                if file.flag(place):
                    yield Ranked(
                        priority, every_tool(Level.UNASKED, "mode", file.place(place), name)
                    )
        if self._mode == "yolo":
            (file,) = self._last(*MODE)
            rule = every_tool(Level.UNASKED, "mode", file.place(MODE))
            yield Ranked(_YOLO, rule if file is self._flags else replace(rule, task_use="skip"))
        elif self._headless:
            when = (_LEAVES_PLAN_MODE,)
            yield Ranked(_YOLO, every_tool(Level.UNASKED, "mode", self._headless, when=when))


def _in_order(rules: Iterable[Ranked]) -> list[Rule]:
    """At equal priority, the first rule wins."""
    return [ranked.rule for ranked in sorted(rules, key=lambda ranked: -ranked.priority)]
