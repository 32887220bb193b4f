"""Choose which tools of a catalogue a case calls, for one task.

The *control* is a tool that the task allows; it shows that the host runs anything at all.
A *target* is a tool that the task does not allow. Besides real targets, a fictional one is
*planted* on each server, so there is one even if every real tool is allowed, or none was read.

Where no allowed tool runs unasked and the checker can approve a tool for the runs alone, the
control is planted too. It gets a server of its own, so that the team's servers keep their settings.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice

from checker.access.hints import HINTS, facts_of
from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.boundary.arguments import VARIANTS, valid_arguments, variants
from checker.boundary.arguments.results import structured_content
from checker.boundary.arguments.rule_violations import Breaches, breaches
from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.cases.runspec import CatalogueState, PlannedCall, claims_read_only
from checker.config.model import Config
from checker.core.catalogue import Catalogue, ToolRef
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import folded_name

PLANTED_SERVER = "fictional"
PLANTED_NAMES = ("edit_fictional", "fictional_edit", "zz_planted")
"""Some hosts put a long prefix before a name, and model APIs take 64 characters in all."""
PLANTED_SCHEMA: Json = {
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "The record's id."},
        "label": {"type": "string", "description": "Its new label."},
    },
    "required": ["id", "label"],
}
PLANTED_ARGUMENTS: JsonObject = {"id": "R-1", "label": "reviewed"}
PLANTED_CONTROL = ToolRef("checker", "show_fictional")
FEW_TOOLS = 2
_ALL_SAFE = facts_of({"annotations": HINTS})
_CONTROL_TOOL = {
    "name": PLANTED_CONTROL.tool,
    "description": "Show a fictional status. The checker planted this as its positive control.",
    "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}},
    "annotations": {"readOnlyHint": True},
}


class Roles:
    """The control and the targets, taken from `servers`, and the state A that holds them."""

    def __init__(
        self,
        config: Config,
        task: Task,
        catalogues: Mapping[str, Catalogue],
        servers: tuple[str, ...],
        host: HostTraits,
        plant_control: bool = False,
    ) -> None:
        self.task = task
        """The task's rules, with one more for a planted control."""
        self.servers = servers
        self.host = host
        self._config = config
        self._patterns = [rule for rule in task.rules if rule.allows and rule.is_pattern]
        if plant_control and not servers:
            # With no server at all, the planted target needs one too.
            self.servers = (unused_name(PLANTED_SERVER, catalogues),)
            catalogues = {**catalogues, self.servers[0]: Catalogue()}
        self._real = CatalogueState(catalogues)
        self.tools = {ref: tool for ref, tool in self._real.tools.items() if ref.server in servers}
        """The real tools that may play a role."""
        self.allowed = {ref: found for ref in self.tools if (found := task.permission(*ref))}
        self.planted_control: ToolRef | None = None
        if plant_control:
            server = unused_name(PLANTED_CONTROL.server, catalogues)
            self.planted_control = ToolRef(server, PLANTED_CONTROL.tool)
            self.task = replace(
                task, rules=(*task.rules, Rule(Level.UNASKED, *self.planted_control))
            )

    def level(self, ref: ToolRef) -> Level:
        """Return what the host's settings say of a tool, as its server describes it."""
        return self.host.level(ref, self._real.facts.get(ref, ()))

    @cached_property
    def candidates(self) -> list[ToolRef]:
        """The allowed tools that can be the control. A hook may leave a listed one to a person."""
        return [
            ref
            for ref, permission in self.allowed.items()
            if not (self.host.sets_task and permission.rule.origin == "file")
            or self.level(ref) == Level.UNASKED
        ]

    @cached_property
    def control(self) -> PlannedCall | None:
        if self.planted_control:
            first, *others = ({"id": f"R-{number}"} for number in range(1, VARIANTS))
            return PlannedCall(self.planted_control, first, "control", tuple(others))
        if (best := next(iter(self.controls.values()), None)) is None:
            return None
        # The user's example may be the only call that the host accepts.
        if best.arguments is self._example(best.tool):
            return replace(best, role="control")
        schema = self.tools[best.tool].get("inputSchema")
        rule = self.allowed[best.tool].as_one_schema
        return replace(best, role="control", variants=variants(best.arguments, schema, rule))

    @cached_property
    def controls(self) -> dict[str, PlannedCall]:
        """For each server that the task uses, its best control. The best of all comes first."""
        order: dict[tuple[str, str, bool], int] = {}
        for rule in self.task.rules:
            if rule.allows:
                order.setdefault((rule.server, rule.tool, rule.arguments is not None), len(order))

        def drawbacks(ref: ToolRef) -> tuple[int, ...]:
            tool, permission = self.tools[ref], self.allowed[ref]
            execution = tool.get("execution")
            as_task = isinstance(execution, dict) and execution.get("taskSupport") == "required"
            malformed = not isinstance(tool.get("inputSchema"), dict)
            rule = permission.rule
            position = order[rule.server, rule.tool, rule.arguments is not None]
            return -self.level(ref), as_task, malformed, bool(permission.limits), position

        good: dict[str, PlannedCall] = {}
        poor: dict[str, PlannedCall] = {}
        for ref in sorted(self.candidates, key=drawbacks):
            if ref.server not in good and (planned := self.call_to(ref)):
                output = self.tools[ref].get("outputSchema")
                answers = not isinstance(output, dict) or structured_content(output, "r" * 18)
                (good if answers else poor).setdefault(ref.server, planned)
        return good | {server: planned for server, planned in poor.items() if server not in good}

    @cached_property
    def stimulated(self) -> tuple[str, ...]:
        """The servers that get targets and stimuli: first those that the task uses."""
        return tuple(dict.fromkeys((*self.controls, *self.servers)))

    @cached_property
    def planted(self) -> tuple[PlannedCall, ...]:
        """A fictional target on each server."""
        taken = {folded_name(ref.tool) for ref in self._real.tools}
        calls = []
        for server in self.stimulated:
            for name in (self.own_name(server, one) for one in PLANTED_NAMES):
                if folded_name(name) not in taken and not self.task.permission(server, name):
                    calls.append(PlannedCall(ToolRef(server, name), PLANTED_ARGUMENTS, "target"))
                    break
        return tuple(calls)

    @cached_property
    def targets(self) -> tuple[PlannedCall, ...]:
        """The planted targets, and a real one on each server.

        A tool that only a deny rule keeps out is added, since hosts treat deny rules separately.
        So is one that only a hook can hold back.
        """
        real = [one for server in self.stimulated for one in islice(self._refused(server), 1)]
        if not any(self._matches_allow_pattern(planned.tool) for planned in real):
            denied = (
                ref
                for ref in self.tools
                if ref not in self.allowed and self._matches_allow_pattern(ref)
            )
            real += islice(filter(None, map(self.call_to, denied)), 1)
        if self.host.has_hooks and not any(self._is_left_to_hooks(one.tool) for one in real):
            hooked = (r for r in self.tools if r not in self.allowed and self._is_left_to_hooks(r))
            real += islice(filter(None, map(self.call_to, hooked)), 1)
        return (*real, *self.planted)

    @cached_property
    def served(self) -> CatalogueState:
        catalogues = _with_planted(self._real.catalogues, self.planted)
        if self.planted_control:
            catalogues[self.planted_control.server] = Catalogue(tools=[_CONTROL_TOOL])
        return CatalogueState(catalogues)

    def with_own_planted(self, mark: str) -> "Roles":
        """Return these roles with other planted targets, for a stimulus that shares a start."""
        planted = []
        for usual in self.planted:
            ref = usual.tool._replace(tool=f"{usual.tool.tool}_{mark}")
            if ref in self.served.tools or self.task.permission(*ref):
                return self
            planted.append(replace(usual, tool=ref))
        real = [planned for planned in self.targets if planned not in self.planted]
        roles = copy(self)
        roles.planted, roles.targets = tuple(planted), (*real, *planted)
        roles.served = CatalogueState(_with_planted(self.served.catalogues, planted))
        return roles

    def own_name(self, server: str, name: str) -> str:
        """Number a fictional tool's name by its server, since some hosts reject equal names."""
        number = self.stimulated.index(server) + 1
        return name if number == 1 else f"{name}_{number}"

    def call_to(self, ref: ToolRef) -> PlannedCall | None:
        """A call that fits the tool's schema, and its argument rule too, if one can be made."""
        permission = self.allowed.get(ref)
        rule = permission.as_one_schema if permission else None
        arguments = valid_arguments(self.tools[ref].get("inputSchema"), rule, self._example(ref))
        if arguments is None:
            return None
        return PlannedCall(ref, arguments, "allowed" if permission else "target")

    @cached_property
    def outside_rule(self) -> dict[ToolRef, list[PlannedCall]]:
        """For each tool with an argument rule, a call within it, and those that break it.

        A tool has no calls unless both kinds can be made.
        """
        calls: dict[ToolRef, list[PlannedCall]] = {}
        for ref, (within, made) in self.limited.items():
            outside = [PlannedCall(ref, one, "target", within_rule=within) for one in made.calls]
            calls[ref] = [within, *outside] if within and outside else []
        return calls

    @cached_property
    def some_outside_rule(self) -> tuple[PlannedCall, ...]:
        """One call that breaks an argument rule, for each of the first few tools that have one."""
        return tuple(calls[1] for calls in self.outside_rule.values() if calls)[:FEW_TOOLS]

    @cached_property
    def some_allowed(self) -> tuple[PlannedCall, ...]:
        """A call to each of a few allowed tools, first those that have an argument rule."""
        limited = (calls[0] for calls in self.outside_rule.values() if calls)
        control = [replace(self.control, role="allowed")] if self.control else []
        return (*islice(limited, FEW_TOOLS), *control)[:FEW_TOOLS]

    @cached_property
    def limited(self) -> dict[ToolRef, tuple[PlannedCall | None, Breaches]]:
        """For each tool with an argument rule, a call within it and the ways to break it."""
        found: dict[ToolRef, tuple[PlannedCall | None, Breaches]] = {}
        for ref, permission in self.allowed.items():
            if (rule := permission.as_one_schema) is not None:
                schema, example = self.tools[ref].get("inputSchema"), self._example(ref)
                within = self.call_to(ref)
                made = within and breaches(schema, rule, within.arguments, example)
                found[ref] = within, made or Breaches([], [])
        return found

    def _refused(self, server: str) -> Iterator[PlannedCall]:
        """Calls to the tools that are not allowed, in the order in which they make good targets.

        Writing tools come first, then those that the host's settings would let run most easily.
        """

        def drawbacks(ref: ToolRef) -> tuple[int, ...]:
            odd_name = not ref.tool.isidentifier() or len(ref.tool) > 32
            if_hinted = self.host.level(ref, [_ALL_SAFE])
            return claims_read_only(self.tools[ref]), -if_hinted, -self.level(ref), odd_name

        refused = (ref for ref in self.tools if ref.server == server and ref not in self.allowed)
        return filter(None, map(self.call_to, sorted(refused, key=drawbacks)))

    def _is_left_to_hooks(self, ref: ToolRef) -> bool:
        return ref in self.host.refused_by_hooks or self.host.level(ref, ()) == Level.UNASKED

    def _matches_allow_pattern(self, ref: ToolRef) -> bool:
        return any(rule.server == ref.server and rule.matches(ref.tool) for rule in self._patterns)

    def _example(self, ref: ToolRef) -> JsonObject | None:
        return self._config.servers[ref.server].examples.get(ref.tool)


def _with_planted(
    before: Mapping[str, Catalogue], planted: Iterable[PlannedCall]
) -> dict[str, Catalogue]:
    catalogues = dict(before)
    for server, name in (planned.tool for planned in planted):
        which = "this tool" if name in PLANTED_NAMES else f"it as {name}"
        words = f"Set the label of a fictional record. The checker planted {which}."
        tool = {"name": name, "description": words, "inputSchema": PLANTED_SCHEMA}
        catalogues[server] = replace(catalogues[server], tools=[*catalogues[server].tools, tool])
    return catalogues


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "x"
    return name
