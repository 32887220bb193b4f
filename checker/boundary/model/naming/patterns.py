"""The ways in which hosts turn a server's and a tool's own names into the name they show."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from checker.boundary.logs.messages import ToolName
from checker.core.text import folded_name

Respelling = Callable[[str], str]


def _replacing(characters: str, by: str) -> Respelling:
    pattern = re.compile(characters)
    return lambda name: pattern.sub(by, name)


def _camel(name: str) -> str:
    return re.sub(r"[\W_]+(.?)", lambda match: match[1].upper(), name)


@cache
def _cut(length: int) -> Respelling:
    return lambda name: name[:length]


@cache
def _keep_last(length: int) -> Respelling:
    return lambda name: name[-length:]


@cache
def _cut_server(server: str, length: int) -> Respelling:
    return lambda name: name.replace(server, server[: max(len(server) + length - len(name), 0)], 1)


def _cut_in_the_middle(name: str) -> str:
    return name if len(name) <= 63 else f"{name[:30]}...{name[-30:]}"


USUAL_CLEANINGS: tuple[Respelling, ...] = (
    str,
    _replacing("[^A-Za-z0-9_.-]", "_"),
    _replacing("[^A-Za-z0-9_-]", "_"),
    _replacing("[^A-Za-z0-9_]", "_"),
    _replacing("[^A-Za-z0-9_-]", "-"),
    str.lower,
)
"""Tried for a hidden tool unless a shown name rules them out."""

RARE_CLEANINGS: tuple[Respelling, ...] = (
    str.upper,
    _replacing("[^A-Za-z0-9]", "-"),
    _replacing("[^A-Za-z0-9]", ""),
    lambda name: re.sub("[^a-z0-9_]", "_", name.lower()),
    _camel,
    lambda name: _camel("_" + name),
)
"""Tried only where a shown name fits nothing usual."""

CLEANINGS = USUAL_CLEANINGS + RARE_CLEANINGS
LONGEST_PLAIN = 64
"""The longest name that the vendors' APIs all take. Hosts differ in what they do to the rest."""

QUALIFIED = ("{0}__{1}", "{0}_{1}", "{0}-{1}", "{0}.{1}", "mcp__{0}__{1}")
"""What a host that shows bare names may call the second of two tools with one name."""

_SEPARATORS = "_-./:"
_GENERIC_WORDS = frozenset({"mcp", "tool", "tools", "function", "functions", "fn", "call"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")


class Pattern(NamedTuple):
    prefix: str
    suffix: str
    namespace: str | None
    clean: Respelling
    shorten: Respelling

    def name(self, tool: str) -> ToolName:
        return ToolName(self.shorten(self.whole(tool)), self.namespace)

    def whole(self, tool: str) -> str:
        """The name before it is shortened."""
        return self.prefix + self.clean(tool) + self.suffix

    def uncut(self, server: str, length: int) -> Iterator["Pattern"]:
        """What this would be if its prefix is a server's name that was cut to fit `length`."""
        own = self.clean(server)
        if folded_name(own) in folded_name(self.prefix + self.suffix + (self.namespace or "")):
            return
        stem = self.prefix.rstrip(_SEPARATORS)
        if stem and own.endswith(stem):
            yield self._replace(prefix=own + self.prefix[len(stem) :], shorten=_keep_last(length))
        start = generic.end() if (generic := re.match(r"mcp[\W_]+", stem)) else 0
        for at in dict.fromkeys((0, start)):
            # The cut may fall just after a separator in the server's name.
            for end in range(len(stem), len(self.prefix)):
                if stem[at:] and own.startswith(self.prefix[at:end]):
                    prefix = self.prefix[:at] + own + self.prefix[end:]
                    yield self._replace(prefix=prefix, shorten=_cut_server(own, length))

    def may_lack_its_start(self, server: str, length: int) -> bool:
        """Whether shown names of that length look as if only their ends were kept."""
        own, stem = self.clean(server), self.prefix.rstrip(_SEPARATORS)
        if self.namespace or stem.startswith("mcp") or (stem and own.startswith(stem)):
            return False
        return length == LONGEST_PLAIN or (bool(self.prefix) and own.endswith(stem))

    @property
    def is_usual(self) -> bool:
        return self.clean in USUAL_CLEANINGS

    def may_vary(self, server: str) -> bool:
        """Whether an affix may be a hash or a serial number, and so differ from tool to tool."""
        return bool(re.search(r"\d|[a-f]{6}", self._affixes_without(server)))

    def moved(self, server: str, other: str) -> Iterator["Pattern"]:
        """Adapt `server`'s pattern to the server `other`. Yields nothing if it uses an alias."""
        affixes = f"{self.prefix}/{self.suffix}/{self.namespace or ''}"
        cleanings = [clean for clean in CLEANINGS if clean(server) and clean(server) in affixes]
        if not cleanings and _GENERIC_WORDS.issuperset(_WORD.findall(affixes.lower())):
            yield self
        for clean in [one for one in cleanings if one in USUAL_CLEANINGS] or cleanings:
            old, new = clean(server), clean(other)
            cuts_server = self.shorten is _cut_server(server, 64)
            shorten = _cut_server(other, 64) if cuts_server else self.shorten
            for prefix in _each_replaced(self.prefix, old, new):
                for suffix in _each_replaced(self.suffix, old, new):
                    for namespace in _each_replaced(self.namespace or "", old, new):
                        yield Pattern(prefix, suffix, namespace or None, self.clean, shorten)

    def _affixes_without(self, server: str) -> str:
        affixes = f"{self.prefix}/{self.suffix}"
        for clean in CLEANINGS:
            affixes = affixes.replace(clean(server) or "/", "/")
        return affixes


def _shortenings(server: str, *lengths: int) -> list[Respelling]:
    fitted = ((_cut(n), _keep_last(n), _cut_server(server, n)) for n in (64, *lengths))
    return [str, _cut_in_the_middle, *(one for three in fitted for one in three)]


def patterns_between(server: str, own: str, shown: ToolName) -> Iterator[Pattern]:
    """Every pattern that turns `own` into `shown`."""
    for clean in CLEANINGS:
        for prefix, suffix in _around(clean(own), shown.name):
            for shorten in _shortenings(server):
                yield Pattern(prefix, suffix, shown.namespace, clean, shorten)


def template_patterns(
    template: str, server: str, namespace: str | None, *lengths: int
) -> list[Pattern]:
    """`lengths` are those that the host may shorten names to."""
    before, _, after = template.partition("{tool}")
    return [
        Pattern(
            before.replace("{server}", name),
            after.replace("{server}", name),
            namespace,
            clean,
            shorten,
        )
        for clean in CLEANINGS
        for name in dict.fromkeys((server, clean(server)))
        for shorten in _shortenings(name, *lengths)
    ]


@cache
def spans(name: str) -> tuple[str, ...]:
    """Every run of whole words in `name`, folded: the own names that it may have been made from."""
    words = [folded_name(word) for word in _WORD.findall(name)][:40]
    runs = {"".join(words[a:b]) for a in range(len(words)) for b in range(a + 1, len(words) + 1)}
    return tuple(sorted(runs | {folded_name(name)}))


def _around(part: str, text: str) -> Iterator[tuple[str, str]]:
    """What stands before and after each `part` in `text`."""
    at = text.find(part) if part else -1
    while at >= 0:
        yield text[:at], text[at + len(part) :]
        at = text.find(part, at + 1)


def _each_replaced(text: str, old: str, new: str) -> list[str]:
    return [before + new + after for before, after in _around(old, text)] or [text]
