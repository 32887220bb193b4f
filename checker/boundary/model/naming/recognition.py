"""Telling which of the fixtures' tools a shown one is."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property

from checker.boundary.arguments.subschemas import properties_of
from checker.boundary.logs.messages import ShownTool, ToolName
from checker.boundary.model.naming.patterns import spans
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import folded_name

_SHORTEST_QUOTE = 12
_LONGEST_ADDITION = 200
_folded = cache(folded_name)

Owner = tuple[ToolRef, JsonObject]
"""A fixture's tool that a shown one may be, with its definition."""


class Recogniser:
    def __init__(self, definitions: Sequence[Owner], wanted: Collection[ToolRef]) -> None:
        self._definitions = definitions
        self._wanted = wanted

    def recognise(
        self, shown: Sequence[ShownTool], name_of: Callable[[ToolRef], str | None]
    ) -> dict[ToolRef, ShownTool]:
        """`name_of` gives the names that the host's entry states."""
        by_name = defaultdict(list)
        for ref, definition in self._definitions:
            by_name[_folded(ref.tool)].append((ref, definition))
        described: list[tuple[ShownTool, list[Owner]]] = []
        others = []
        for tool in shown:
            named = [one for span in spans(tool.name.name) for one in by_name.get(span, ())]
            if agreeing := [one for one in named if _same_words(tool, one[1])]:
                described.append((tool, agreeing))
            elif owner := self._owner(tool):
                described.append((tool, [owner]))
            else:
                others.append((tool, named))
        keeps_words = bool(described)
        plausible = [
            (tool, [one for one in named if _plausible(tool, *one, keeps_words)])
            for tool, named in others
        ]
        by_shown_name = {tool.name.name: tool for tool in shown}
        given = ((ref, name_of(ref)) for ref, _ in self._definitions)
        stated = {ref: by_shown_name[name] for ref, name in given if name in by_shown_name}
        return {**_assign(plausible), **stated, **_assign(described)}

    @cached_property
    def _by_words(self) -> dict[str, Owner]:
        """The descriptions that only one tool has."""
        owners: defaultdict[str, dict[ToolRef, JsonObject]] = defaultdict(dict)
        for ref, definition in self._definitions:
            owners[_words(definition.get("description"))][ref] = definition
        return {w: next(iter(o.items())) for w, o in owners.items() if w and len(o) == 1}

    @cached_property
    def _quotable(self) -> list[tuple[str, Owner]]:
        """Those of the run's own tools, longest first."""
        pairs = [pair for pair in self._by_words.items() if pair[1][0] in self._wanted]
        long_enough = (pair for pair in pairs if len(pair[0]) >= _SHORTEST_QUOTE)
        return sorted(long_enough, key=lambda pair: -len(pair[0]))

    def _owner(self, tool: ShownTool) -> Owner | None:
        """The tool that a renamed or shortened one is, by a description that only it has."""
        words = _words(tool.description)
        if not words or words in self._by_words:
            return self._by_words.get(words)
        for own, owner in self._quotable:
            quoted = own in words and len(words) - len(own) < _LONGEST_ADDITION
            if quoted and _parameters(owner[1].get("inputSchema")) <= _parameters(tool.schema):
                return owner
        return None


def _assign(candidates: Sequence[tuple[ShownTool, list[Owner]]]) -> dict[ToolRef, ShownTool]:
    """Give each shown tool to what it fits best, then each tool the best of what it was given."""
    best: dict[ToolRef, tuple[tuple[int, ...], ShownTool]] = {}
    for tool, owners in candidates:
        scores = [(_fit(tool, ref, definition), ref) for ref, definition in owners]
        top = max((score for score, _ in scores), default=())
        for ref in (ref for score, ref in scores if score == top):
            as_spelt = ref.server in f"{tool.name.namespace or ''}/{tool.name.name}"
            ranked = (*top, as_spelt, -len(tool.name.name))
            if ref not in best or ranked > best[ref][0]:
                best[ref] = (ranked, tool)
    return {ref: tool for ref, (_, tool) in best.items()}


def _fit(tool: ShownTool, ref: ToolRef, definition: JsonObject) -> tuple[int, ...]:
    return (
        _words(tool.description) == _words(definition.get("description")) != "",
        len(_folded(ref.tool)),
        len(ref.server) * _names_server(tool.name, ref),
        ref.tool in tool.name.name,
    )


def _names_server(name: ToolName, ref: ToolRef) -> bool:
    rest = _folded(name.name).replace(_folded(ref.tool), "/", 1)
    return _folded(ref.server) in _folded(name.namespace or "") + "/" + rest


def _plausible(tool: ShownTool, ref: ToolRef, definition: JsonObject, keeps_words: bool) -> bool:
    """Whether a tool with a fitting name and other words is the fixture's, not the host's own."""
    if not _parameters(definition.get("inputSchema")) <= _parameters(tool.schema):
        return not tool.description and not _parameters(tool.schema)
    if _names_server(tool.name, ref) or not tool.description:
        return True
    if keeps_words and definition.get("description"):
        return False
    return _parameters(definition.get("inputSchema")) == _parameters(tool.schema)


def _same_words(tool: ShownTool, definition: JsonObject) -> bool:
    """Whether the description is the tool's own, perhaps added to or cut short."""
    shown, own = _words(tool.description), _words(definition.get("description"))
    cut = shown.rstrip(".… ")[:200]
    return bool(own) and (
        own[:200] in shown or (len(cut) >= _SHORTEST_QUOTE and own.startswith(cut))
    )


def _words(description: Json) -> str:
    return _single_spaced(description) if isinstance(description, str) else ""


@cache
def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def _parameters(schema: Json) -> set[str]:
    return set(properties_of(schema))
