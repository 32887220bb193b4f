"""The values and pieces of text that a rule forbids by name, or that a tool's schema offers."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator

from checker.boundary.arguments.budget import STEPS, Budget, UndecidedError
from checker.boundary.arguments.parts import NUMBER, Part, every, referred
from checker.boundary.arguments.patterns import forbidden_text, matches
from checker.core.jsonvalue import Json

MOST = 25
"""Values, and pieces of text, for one argument."""

_LARGEST = {"maxLength": 1_000_000, "maxItems": 1_000}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_BELOW = ("allOf", "anyOf", "oneOf", "items", "prefixItems", "then", "else")


class Mentions:
    """By the name of the nearest property."""

    def __init__(self, schema: Json, rule: Json) -> None:
        self.taken: set[str] = set()
        """The names of the properties in the tool's schema, at any depth."""
        self._forbidden: defaultdict[str, list[Json]] = defaultdict(list)
        self._offered: defaultdict[str, list[Json]] = defaultdict(list)
        self._fragments: defaultdict[str, list[str]] = defaultdict(list)
        self._ruled: defaultdict[str, list[Part]] = defaultdict(list)
        for name, part, negated in _walk(rule):
            self._ruled[name].append(part)
            self._forbidden[name] += _listed(part) if negated else []
            if pattern := part.get("pattern", str):
                with contextlib.suppress(UndecidedError):
                    self._fragments[name] += forbidden_text(pattern, negated, Budget())
        for name, part, negated in _walk(schema):
            self.taken.add(name)
            if not negated:
                self._offered[name] += _listed(part)

    def values(self, name: str) -> list[Json]:
        """What one alternative of a rule allows, another may not."""
        ruled = [one for part in self._ruled[name] for one in _listed(part)]
        return [*self._forbidden[name][:MOST], *self._offered[name][:MOST], *ruled[:MOST]]

    def fragments(self, name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, self._fragments[name])))[:MOST]

    def sizes(self, name: str, keyword: str) -> list[int]:
        return [n for n in every(self._ruled[name], keyword, int) if n <= _LARGEST[keyword]][:MOST]

    def bounds(self, name: str) -> list[int | float]:
        stated = (n for keyword in _BOUNDS for n in every(self._ruled[name], keyword, *NUMBER))
        return [n for n in stated if abs(n) < 1e12][:MOST]

    def repeats(self, name: str) -> list[int]:
        """The upper counts in its patterns, as 8 in `{3,8}`."""
        patterns = " ".join(every(self._ruled[name], "pattern", str))
        return [int(n) for n in re.findall(r"\{(?:\d*,)?(\d{1,4})\}", patterns)][:MOST]

    def match_alike(self, name: str, one: str, other: str) -> bool:
        """Whether it has patterns, and none of them tells the two apart."""
        patterns = every(self._ruled[name], "pattern", str)[:MOST]
        try:
            return bool(patterns) and all(
                matches(pattern, one, Budget()) == matches(pattern, other, Budget())
                for pattern in patterns
            )
        except UndecidedError:
            return False

    def is_forbidden_in(self, value: Json, name: str = "") -> bool:
        """Whether `value` holds one that the rule lists under `not`."""
        if value in self._forbidden[name]:
            return True
        if isinstance(value, dict):
            return any(self.is_forbidden_in(member, key) for key, member in value.items())
        return isinstance(value, list) and any(self.is_forbidden_in(one, name) for one in value)


def _listed(part: Part) -> list[Json]:
    fixed = isinstance(part.schema, dict) and "const" in part.schema
    return [part.schema["const"]] if fixed else part.get("enum", list) or []


def _walk(schema: Json) -> Iterator[tuple[str, Part, bool]]:
    """Each subschema, with its property's name and whether it lies under a `not`."""
    pending = [("", Part(schema, schema), False)]
    seen: set[tuple[str, int, bool]] = set()
    for name, part, negated in pending:
        if (mark := (name, id(part.schema), negated)) in seen or len(seen) > STEPS:
            continue
        seen.add(mark)
        yield name, part, negated
        below = (one for keyword in _BELOW for one in part.under(keyword))
        pending += [(name, one, negated) for one in (*referred(part), *below)]
        pending += [(name, one, not negated) for one in part.under("not")]
        members = (part.get("properties", dict) or {}).items()
        pending += [(key, part.child(one), negated) for key, one in members]
