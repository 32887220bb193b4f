"""Claude Code's permission rules and modes.

A rule is `mcp__SERVER`, `mcp__SERVER__TOOL` or `mcp__SERVER__PREFIX*`. A wildcard in the server's
name works only in `deny` and `ask`. Those two come first, whichever file or flag they are in.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from checker.access.hints import READ_ONLY
from checker.access.names import Naming, after_prefix, cleaned
from checker.access.rules import ANY_SERVER, Level, Rule, RuleList
from checker.agents.common.draft import ActorDraft, every_tool
from checker.agents.common.settings import Settings
from checker.core.errors import Place
from checker.core.jsonvalue import JsonPath
from checker.core.text import glob_matches, is_pattern

NAMING = Naming("mcp__", "__", cleans=True)
MODES = {
    **dict.fromkeys(("default", "manual", "acceptEdits", "plan"), Level.ASKS),
    "dontAsk": Level.REFUSED,
    "auto": Level.UNKNOWN,
    "bypassPermissions": Level.UNASKED,
}
"""What each mode does with a tool that no rule covers."""

_STARTS = re.compile(r"(Skill|Agent|Task)(?:\((?:/|skill:|subagent_type:)?([^()]*)\))?")


def rule_for(server: str, tool: str) -> str:
    """Return the rule that names one tool."""
    return f"mcp__{cleaned(server)}__{cleaned(tool)}"


def mcp_rules(
    file: Settings, level: Level, texts: Iterable[tuple[JsonPath, str]], *, approves: bool
) -> Iterator[Rule]:
    """Yield those of the written rules that are about MCP tools."""
    for at, text in texts:
        if not (text.lower().startswith("mcp") or after_prefix(text.partition("(")[0], "mcp__")):
            continue
        server, separator, _ = text.removeprefix("mcp__").partition("__")
        is_anchored = text.startswith("mcp__") and "*" not in server
        if re.search("[(:?]", text) or (approves and not is_anchored):
            fix = "Write it as mcp__SERVER, mcp__SERVER__TOOL or mcp__SERVER__PREFIX*."
            file.ignored(at, f"Claude Code ignores the rule `{text}`", fix)
            continue
        pattern = f"{text}__*" if is_anchored and not separator else text
        yield Rule(level, ANY_SERVER, pattern, match="full-name", place=file.place(at))


@dataclass
class Permissions:
    """What the project's files say, or what a skill, a sub-agent or a job adds to them."""

    admitted: list[Rule] = field(default_factory=list)
    refusals: list[Rule] = field(default_factory=list)
    tools: list[Rule] = field(default_factory=list)
    allowed: list[Rule] = field(default_factory=list)
    hooks: list[Rule] = field(default_factory=list)
    mode: str | None = None
    mode_place: Place | None = None
    bans_bypass: bool = False
    starts: list[tuple[Level, str, str]] = field(default_factory=list)
    """The rules on starting skills and sub-agents: a level, the tool, and a pattern for names."""

    def add(self, file: Settings, level: Level, texts: Iterable[tuple[JsonPath, str]]) -> None:
        texts = list(texts)
        rules = mcp_rules(file, level, texts, approves=level == Level.UNASKED)
        (self.allowed if level == Level.UNASKED else self.refusals).extend(rules)
        for match in filter(None, (_STARTS.fullmatch(text) for _, text in texts)):
            tool, name = "Skill" if match[1] == "Skill" else "Agent", match[2] or "*"
            # The only wildcards are a lone `*`, and `:*` or ` *` after the start of a skill's name.
            prefix = re.fullmatch(r"([^*?]+)[: ]\*", name) if tool == "Skill" else None
            has_effect = name == "*" or (level != Level.ASKS and (prefix or not is_pattern(name)))
            if has_effect:
                self.starts.append((level, tool, f"{prefix[1]}*" if prefix else name))

    def to_start(self, tool: str, names: Collection[str]) -> Level | None:
        """Return what its rules say on starting something that goes by these names, if anything."""
        matching = (
            level
            for level, of_tool, pattern in self.starts
            if of_tool == tool and any(glob_matches(pattern, name) for name in names)
        )
        return min(matching, default=None)

    def give_to(
        self,
        actor: ActorDraft,
        main: ActorDraft | None = None,
        project: "Permissions | None" = None,
    ) -> None:
        """With `main`, these rules are added to the project's, and this mode replaces its mode."""
        shared = {rules.name: rules for gate in (main.gates if main else ()) for rules in gate}

        def lists(name: str, rules: Iterable[Rule]) -> tuple[RuleList, ...]:
            return (actor.rules(name, rules), *([shared[name]] if main else []))

        mode = self.mode
        if mode == "bypassPermissions" and (self.bans_bypass or (project and project.bans_bypass)):
            mode = "default"
        plan, by_mode = (
            shared[name] if main and not mode else actor.rules(name, rules, shared.get(name))
            for name, rules in self._of_mode(mode).items()
        )
        hooks = lists("hooks", self.hooks)
        # A hook can approve what the mode would not, but adds nothing where the mode approves all.
        approves_all = any(rule.allows for rule in by_mode.rules)
        last = (by_mode, *hooks) if approves_all else (*hooks, by_mode)
        default = shared.get("default") or actor.rules("default", [every_tool(Level.ASKS)])
        refusals = lists("refusals", sorted(self.refusals, key=lambda rule: rule.level))
        actor.gates = [
            *((rules,) for rules in (*lists("servers", self.admitted), *refusals)),
            (actor.rules("tools", self.tools),),
            (plan,),
            (*lists("allow", self.allowed), *last, default),
        ]

    def _of_mode(self, mode: str | None) -> dict[str, list[Rule]]:
        """Plan mode blocks every tool that does not say that it is read-only."""
        rule = every_tool(MODES[mode or "default"], "mode", self.mode_place)
        blocks = [
            replace(rule, level=Level.UNASKED, when=(READ_ONLY,)),
            replace(rule, level=Level.REFUSED),
        ]
        return {"plan mode": blocks if mode == "plan" else [], "mode": [rule] if mode else []}
