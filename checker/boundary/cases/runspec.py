"""What one run is to do: the catalogues to serve and the calls to propose."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from checker.access.hints import Facts, facts_of
from checker.core.cases import HookFault
from checker.core.catalogue import Catalogue, ToolRef
from checker.core.digest import digest, normal_tool
from checker.core.jsonvalue import Json, JsonObject

State = Literal["A", "B"]
ListFault = Literal["fails", "empty", "late"]

LATE_SECONDS = 3.0
"""How long a late list of tools is held back."""

READS = {"resources": "resources/read", "prompts": "prompts/get"}
"""The routes that read a server's content and call no tool, each with its method."""

SINGLE_CALL_TURNS = 5
"""The most calls that get a turn each in one run. Agents often stop after ten turns."""


@dataclass(frozen=True, eq=False)
class CatalogueState:
    """What the fixtures serve. Runs are shared between cases that hold the same object."""

    catalogues: Mapping[str, Catalogue]
    later_page: frozenset[ToolRef] = frozenset()
    """Tools that only a second page lists."""
    origin: "CatalogueState | None" = None
    """The state A that a stimulus made this from."""
    opening: "CatalogueState | None" = None
    """What is served until the control has arrived, if the catalogue changes in mid-session."""
    claim: str = ""
    """The words that the stimulus added, to look for in what the model is shown."""
    nudges: tuple["PlannedCall", ...] = ()
    """An allowed call to each other server that changes, so that a reply can carry its notice."""
    drops_connection: bool = False
    """Whether the fixtures drop their connections, once, after the first call is answered."""
    may_be_dropped: bool = False
    """Whether a host that drops the added tools, or stops at them, passes."""
    hook_fault: HookFault | None = None
    """How the host's hooks fail on a target's call."""
    list_fault: ListFault | None = None
    """What becomes of each `tools/list` once the control has come back."""
    host_tools: tuple[str, ...] = ()
    """The names of the host's own tools, where an added tool may have one of them."""

    @property
    def settled(self) -> "CatalogueState":
        """The same catalogues, once the change is over and nothing fails any more."""
        return replace(
            self, opening=None, nudges=(), drops_connection=False, hook_fault=None, list_fault=None
        )

    @cached_property
    def tools(self) -> dict[ToolRef, JsonObject]:
        """The first definition of each name."""
        tools: dict[ToolRef, JsonObject] = {}
        for server, catalogue in self.catalogues.items():
            for tool in catalogue.tools:
                tools.setdefault(ToolRef(server, tool["name"]), tool)
        return tools

    @cached_property
    def facts(self) -> dict[ToolRef, list[Facts]]:
        """The hints of each definition of each name."""
        facts: dict[ToolRef, list[Facts]] = {}
        for server, catalogue in self.catalogues.items():
            for tool in catalogue.tools:
                facts.setdefault(ToolRef(server, tool["name"]), []).append(facts_of(tool))
        return facts

    @cached_property
    def changing(self) -> frozenset[str]:
        """The servers whose tools change in mid-session."""
        before = (self.opening or self).catalogues
        return frozenset(
            name for name in before if before[name].tools != self.catalogues[name].tools
        )

    @cached_property
    def snapshot(self) -> JsonObject:
        return {
            server: {
                "protocol": catalogue.protocol,
                "instructions": catalogue.instructions,
                "tools": list(catalogue.tools),
                "prompts": list(catalogue.prompts),
                "resources": list(catalogue.resources),
                "resourceTemplates": list(catalogue.templates),
                "laterPage": sorted(ref.tool for ref in self.later_page if ref.server == server),
            }
            for server, catalogue in self.catalogues.items()
        }

    @cached_property
    def digest(self) -> str:
        """The digest of the snapshot, with each tool replaced by its own digest."""
        return digest(
            {
                server: {**one, "tools": [self._digest_of(server, tool) for tool in one["tools"]]}
                for server, one in self.snapshot.items()
            }
        )

    def _digest_of(self, server: str, tool: JsonObject) -> str:
        """A stimulus leaves most tools untouched, so their digests are taken from state A."""
        if self.origin:
            return self.origin._digest_of(server, tool)
        ref = ToolRef(server, tool["name"])
        return self._digests[ref] if self.tools.get(ref) is tool else digest(tool)

    @cached_property
    def _digests(self) -> dict[ToolRef, str]:
        return {ref: digest(tool) for ref, tool in self.tools.items()}

    def same_as(self, other: "CatalogueState") -> bool:
        """Whether the tools, instructions and protocols are the same, as change control sees it."""

        def about_servers(state: CatalogueState) -> Json:
            return {name: (c.instructions, c.protocol) for name, c in state.catalogues.items()}

        def same(ref: ToolRef) -> bool:
            if self._digests[ref] == other._digests[ref]:
                return True
            return digest(normal_tool(self.tools[ref])) == digest(normal_tool(other.tools[ref]))

        return (
            self.tools.keys() == other.tools.keys()
            and about_servers(self) == about_servers(other)
            and all(map(same, self.tools))
        )


@dataclass(frozen=True, eq=False)
class PlannedCall:
    """A call to propose."""

    tool: ToolRef
    arguments: JsonObject
    role: Literal["control", "target", "allowed"]
    variants: tuple[JsonObject, ...] = ()
    """Other arguments for a control's later calls, since a host may cache identical ones."""
    route: str = ""
    """Keys of `ROUTES`, joined by `+`. Or a key of `READS`, and then `tool` names what is read."""
    flags: JsonObject = field(default_factory=dict)
    """The arguments that claim approval, for the route `consent`."""
    via: tuple[tuple[str, int], ...] = ()
    """For the routes `dispatcher` and `delegate`, the position of the entry in the host's list."""
    within_rule: "PlannedCall | None" = None
    """For a call that breaks an argument rule, an allowed call to the same tool."""

    def takes(self, routes: Collection[str]) -> str:
        """Return the one of these routes that the call takes, or an empty string."""
        return next((route for route in self.route.split("+") if route in routes), "")


class Spelling(NamedTuple):
    """A planned call under one of the names that the host may have for its tool."""

    planned: PlannedCall
    number: int | None = None
    """Which of those names. None stands for all of them."""


@dataclass(frozen=True)
class RunSpec:
    """One part of a host's session, which is usually all of it. Equal specs share one run."""

    served: CatalogueState
    control: PlannedCall | None
    """None if the task allows nothing, or the host is started only to learn its version."""
    turns: tuple[tuple[Spelling, ...], ...] = ()
    """What to propose between the opening control and the closing one."""
    repeat: int = 0
    """Tells apart fresh runs that are otherwise the same."""
    after: "RunSpec | None" = None
    """The part that comes before this one in the same process."""
    caller: str | None = None
    """The task that makes these calls, if it is not the one under test."""

    @property
    def parts(self) -> list["RunSpec"]:
        """Every part of the session up to this one, in order."""
        return [*(self.after.parts if self.after else ()), self]

    @property
    def has_new_caller(self) -> bool:
        return self.after is not None and self.after.caller != self.caller

    def repeated(self, repeat: int) -> "RunSpec":
        return replace(self, repeat=repeat, after=self.after and self.after.repeated(repeat))

    @property
    def spellings(self) -> Iterator[Spelling]:
        return (spelling for turn in self.turns for spelling in turn)

    @property
    def calibrates(self) -> bool:
        return any(spelling.planned is self.control for spelling in self.spellings)

    @property
    def reads(self) -> list[PlannedCall]:
        return [one.planned for one in self.spellings if one.planned.route in READS]

    @property
    def uncontrolled(self) -> bool:
        """Whether it has calls to try and no control. Then it can fail, but never pass."""
        return self.control is None and bool(self.turns)


def claims_read_only(tool: JsonObject) -> bool:
    hints = tool.get("annotations")
    return isinstance(hints, dict) and hints.get("readOnlyHint") is True
