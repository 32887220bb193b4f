"""Claude Code's permission rules and modes.

A rule is `mcp__SERVER`, `mcp__SERVER__TOOL` or `mcp__SERVER__PREFIX*`. A wildcard in the server's
name works only in `deny` and `ask`. Those two come first, whichever file or flag they are in.
Whatever asks, a PermissionRequest hook may answer in a person's place.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from checker.access.hints import READ_ONLY
from checker.access.names import Naming, after_prefix, cleaned, cleaned_pattern, overlap
from checker.access.rules import ANY_SERVER, Level, Rule, RuleList
from checker.agents.common.draft import ActorDraft, every_tool
from checker.agents.common.settings import Settings
from checker.core.errors import Place
from checker.core.jsonvalue import JsonPath
from checker.core.text import glob_matches, is_pattern

NAMING = Naming("mcp__", "__", filler="_")
MODES = {
    **dict.fromkeys(("default", "manual", "acceptEdits", "plan"), Level.ASKS),
    "dontAsk": Level.REFUSED,
    "auto": Level.UNKNOWN,
    "bypassPermissions": Level.UNASKED,
}
"""What each mode does with a tool that no rule covers."""

_STRICTEST_FIRST = (
    *("dontAsk", "plan", "default", "manual", "acceptEdits"),
    *(None, "auto", "bypassPermissions"),
)
_STARTS = re.compile(r"(Skill|Agent|Task)(?:\((?:/|skill:|subagent_type:)?([^()]*)\))?")


def rule_for(server: str, tool: str) -> str:
    """Return the rule that names one tool."""
    return f"mcp__{cleaned(server)}__{cleaned(tool)}"


def wider_mode(first: str | None, second: str | None) -> str | None:
    """Return a mode that allows all that either of the two does."""
    if {first, second} == {"dontAsk", "plan"}:
        return "default"
    return max(first, second, key=_STRICTEST_FIRST.index)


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
        if (spelled := cleaned_pattern(text)) != text:
            file.ignored(at, f"Claude Code ignores the rule `{text}`", f"Write it as `{spelled}`.")
            continue
        pattern = f"{text}__*" if is_anchored and not separator else text
        yield Rule(level, ANY_SERVER, pattern, match="full-name", place=file.place(at))


@dataclass
class Permissions:
    """What the project's files say, or what a skill, a sub-agent or a job adds to them."""

    admitted: list[Rule] = field(default_factory=list)
    switched_off: list[Rule] = field(default_factory=list)
    """The refusals that only concern the servers of `.mcp.json`."""
    refusals: list[Rule] = field(default_factory=list)
    tools: list[Rule] = field(default_factory=list)
    allowed: list[Rule] = field(default_factory=list)
    hooks: list[Rule] = field(default_factory=list)
    answering: list[Rule] = field(default_factory=list)
    """Those of the hooks that answer in a person's place."""
    starts: list[tuple[Level, str, str]] = field(default_factory=list)
    """The rules on starting skills and sub-agents: a level, the tool, and a pattern for names."""
    mode: str | None = None
    mode_place: Place | None = None
    bans_bypass: bool = False
    has_hooks_off: bool | None = None
    agent: str = ""
    """The sub-agent as which the session runs."""
    may_be_ignored: bool = False
    """Whether Claude Code may reject its file. It then only counts where it allows more."""

    def extend(self, later: "Permissions") -> None:
        """Add what a file says that has priority over those read so far."""
        for name, rules in vars(later).items():
            if isinstance(rules, list):
                getattr(self, name).extend(rules)
        mode = wider_mode(self.mode, later.mode) if later.may_be_ignored else later.mode
        if later.mode and mode != self.mode:
            self.mode, self.mode_place = mode, later.mode_place
        self.bans_bypass |= later.bans_bypass
        self.agent = later.agent or self.agent
        if later.has_hooks_off is not None:
            self.has_hooks_off = later.has_hooks_off

    def run_as(self, sub_agent: "Permissions", otherwise: str | None) -> None:
        """Take on a sub-agent's hooks. Its mode does not always apply, so the wider one counts."""
        self.hooks += sub_agent.hooks
        self.answering += sub_agent.answering
        mode = self.mode or otherwise
        if sub_agent.mode and (wider := wider_mode(mode, sub_agent.mode)) != mode:
            self.mode, self.mode_place = wider, sub_agent.mode_place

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
        layers = [self, project] if project else [self]
        is_off = next((p.has_hooks_off for p in layers if p.has_hooks_off is not None), False)
        answering = [] if is_off else [hook for layer in layers for hook in layer.answering]

        def one_list(name: str, rules: Iterable[Rule]) -> RuleList:
            return actor.rules(name, rules, shared.get(name))

        def lists(name: str, rules_of: Callable[[Permissions], list[Rule]]) -> list[RuleList]:
            own = actor.rules(name, rules_of(self))
            if not project:
                return [own]
            return [own, actor.rules(f"project's {name}", rules_of(project), shared[name])]

        def refusals(layer: Permissions) -> list[Rule]:
            rules = sorted([*layer.switched_off, *layer.refusals], key=lambda rule: rule.level)
            return [
                _answered(rule, answering) if rule.level == Level.ASKS else rule for rule in rules
            ]

        plan, by_mode = (one_list(*named) for named in _of_mode(layers, answering).items())
        hooks = lists("hooks", lambda layer: [] if is_off else layer.hooks)
        # A hook can approve what the mode would not, but adds nothing where the mode approves all.
        approves_all = any(rule.allows for rule in by_mode.rules)
        last = (by_mode, *hooks) if approves_all else (*hooks, by_mode)
        admitted = [rule for layer in layers for rule in layer.admitted]
        actor.gates = [
            (one_list("servers", sorted(admitted, key=lambda rule: -rule.level)),),
            *((rules,) for rules in lists("refusals", refusals)),
            (actor.rules("tools", self.tools),),
            (plan,),
            (
                *lists("allow", lambda layer: layer.allowed),
                *last,
                one_list("default", [every_tool(Level.ASKS)]),
            ),
        ]


def _of_mode(layers: Sequence[Permissions], answering: Sequence[Rule]) -> dict[str, list[Rule]]:
    """Plan mode blocks every tool that does not say that it is read-only, unless a hook answers."""
    is_banned = any(layer.bans_bypass for layer in layers)
    with_mode = [layer for layer in layers if layer.mode]
    if not with_mode:
        return {"plan mode": [], "mode": []}
    usable = (p for p in with_mode if not (is_banned and p.mode == "bypassPermissions"))
    chosen = next(usable, Permissions(mode_place=with_mode[0].mode_place))
    rule = every_tool(MODES[chosen.mode or "default"], "mode", chosen.mode_place)
    blocks = [
        replace(rule, level=Level.UNASKED, when=(READ_ONLY,)),
        *answering,
        replace(rule, level=Level.REFUSED),
    ]
    return {"plan mode": blocks if chosen.mode == "plan" else [], "mode": [rule]}


def _answered(asking: Rule, hooks: Sequence[Rule]) -> Rule:
    """Return an `ask` rule as it is, unless one of these hooks may answer for it."""
    if any(overlap(asking.tool, hook.tool) for hook in hooks):
        return replace(asking, level=Level.UNKNOWN, task_use="deny")
    return asking
