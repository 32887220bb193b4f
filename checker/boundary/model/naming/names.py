"""Work out what a host calls each tool. A wrong name would look like a refusal.

- A shown tool is proposed under the name that the host showed (recognition.py).
- A hidden tool's own name is put into the pattern of the shown names (inference.py). If these leave
  open how the host cleans or shortens a name, every spelling is proposed, and all must be refused.
- If a name that fits a hidden tool is shown for another server's tool of the same name, the host
  has merged the two. That name is proposed first, and the fixtures show where the call arrives.
- Some hosts add the server's name only where two tools collide. So the bare name is proposed too if
  every prefixed name is such a collision, and the usual prefixes are tried if a hidden name is one.
- Some hosts number the tools whose cleaned names collide. If one is shown so, the others are
  proposed with each number too (numbering.py).
- A name is only a guess if it is over 64 characters and no shown name says what the host does then,
  or if the shown names seem to have lost their beginnings. A guess that arrives fails the case.
  Otherwise the case is inconclusive.
- A name cannot be worked out if the pattern holds a number or hash that only one shown name
  supports, if a hidden server's prefix does not follow from its name, or if the result is the name
  of one of the host's own tools.

The host's `tool_name` template must fit the shown names, which may be cut to any one length. Its
`tool_names` give exact names; two or more with the same prefix settle the rest of their server.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.cases.stimuli import REGISTERED
from checker.boundary.logs.messages import ShownTool, ToolName
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.inference import ServerPatterns
from checker.boundary.model.naming.numbering import Numbering
from checker.boundary.model.naming.patterns import QUALIFIED
from checker.boundary.model.naming.recognition import Recogniser
from checker.config.schema import HostTool
from checker.core.catalogue import ToolRef

SPELLINGS = 8
"""The most names under which one hidden tool is proposed."""
_NO_NAMING = Naming()


class Names:
    """The names in one request to the model."""

    def __init__(
        self,
        shown: Sequence[ShownTool],
        served: CatalogueState,
        wanted: Collection[ToolRef],
        naming: Naming = _NO_NAMING,
        listed: Collection[str] | None = None,
    ) -> None:
        """A shown tool cannot be from a server that the host has not `listed`."""
        self._naming = naming
        self._taken = {tool.name for tool in shown}
        tools = [*served.tools.items(), *(served.opening.tools.items() if served.opening else ())]
        self._definitions = [one for one in tools if listed is None or one[0].server in listed]
        # If an added tool shares its name with one of the host's, a call could reach either.
        named = {one.tool for one in (*naming.dispatcher, *naming.delegate)}
        own = {
            tool.name
            for tool in shown
            if tool.name.name in (*named, *served.host_tools) and REGISTERED not in tool.description
        }
        others = [tool for tool in shown if tool.name not in own]
        self.shown = Recogniser(self._definitions, wanted).recognise(others, naming.given)
        self._hosts_own = self._taken - {tool.name for tool in self.shown.values()}
        self.host_tools = [tool for tool in shown if tool.name in self._hosts_own]
        has_namespaces = any(name.namespace for name in self._taken)
        self._numbering = Numbering(self.shown, (ref for ref, _ in self._definitions))
        self._patterns = ServerPatterns(self._numbering.unnumbered, naming, has_namespaces)

    @property
    def misfit(self) -> str:
        """How the template differs from a shown name, once that has left a tool unnamed."""
        return self._patterns.misfit

    def named(self, entry: HostTool | None) -> ShownTool | None:
        """The host's own tool that its entry names, if the host shows it."""
        return next((one for one in self.host_tools if entry and one.name.name == entry.tool), None)

    def of(self, ref: ToolRef) -> tuple[ToolName, ...]:
        """Every name that the tool could have. Empty if they cannot be worked out."""
        names, bare = self._of(ref), ToolName(ref.tool)
        is_new = names and bare not in names and bare not in self._taken
        return (*names, bare) if is_new and ref.tool in self._naming.also_bare else names

    def _of(self, ref: ToolRef) -> tuple[ToolName, ...]:
        if ref in self.shown:
            return (self.shown[ref].name, *self._beside_a_twin(ref))
        names = tuple(dict.fromkeys(self._spellings(ref)))
        # A shown name that is no fixture's belongs to the host, and must never be proposed.
        if len(names) > SPELLINGS or any(name in self._hosts_own for name in names):
            return ()
        namesakes = {self.shown[one].name for one in self._with_name[ref.tool] if one in self.shown}
        shared = [name for name in names if name in namesakes]
        return (*shared, *(name for name in names if name not in self._taken)) or names[:1]

    def _beside_a_twin(self, ref: ToolRef) -> Iterator[ToolName]:
        """The tool's own name, if its shown one may be that of `db-a` while it is on `db_a`."""
        shown = self.shown[ref].name
        for twin in sorted(self._with_name[ref.tool] - {ref}):
            if twin in self.shown and self.shown[twin].name == shown:
                own, space = (one and one.replace(twin.server, ref.server, 1) for one in shown)
                if own and (name := ToolName(own, space)) not in self._taken:
                    yield name

    def is_sure(self, ref: ToolRef) -> bool:
        """Whether the tool's name is among those that `of` gives. If not, they are only guesses."""
        if ref in self.shown or self._naming.given(ref):
            return True
        return self._patterns.are_sure(ref)

    def _spellings(self, ref: ToolRef) -> list[ToolName]:
        patterns = self._patterns.of(ref.server)
        if given := self._naming.given(ref):
            beside = (tool for own, tool in self.shown.items() if own.server == ref.server)
            return [ToolName(given, next((tool.name.namespace for tool in beside), None))]
        names = [one.name(ref.tool) for one in patterns]
        if names:
            names += (name for name in self._numbering.names(ref) if name not in self._taken)
        if self._naming.template or not names or names[0].namespace:
            return names
        # Some hosts add the server's name only where two tools would collide.
        guesses = []
        if len(self._with_name[ref.tool]) > 1 and ToolName(ref.tool) in names:
            guesses = [ToolName(form.format(*ref)) for form in QUALIFIED]
        elif self._shows_only_collisions:
            guesses = [ToolName(ref.tool)]
        return names + [name for name in guesses if name not in self._taken]

    @cached_property
    def _with_name(self) -> defaultdict[str, set[ToolRef]]:
        """The tools of all servers, by their own name."""
        refs = defaultdict(set)
        for ref, _ in self._definitions:
            refs[ref.tool].add(ref)
        return refs

    @cached_property
    def _shows_only_collisions(self) -> bool:
        """Whether nothing shows that a name which only one server has gets a prefix too."""
        prefixed = [ref for ref, tool in self.shown.items() if tool.name.name != ref.tool]
        return bool(prefixed) and all(len(self._with_name[ref.tool]) > 1 for ref in prefixed)
