"""Collects the values, bounds and pieces of text that a rule or a tool's schema spells out.

`near_misses` builds its candidates from them.
"""

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from checker.boundary.arguments.pattern_samples import forbidden_text
from checker.boundary.arguments.subschemas import (
    NUMBER,
    Path,
    Subschema,
    every,
    properties_of,
    referred,
)
from checker.core.jsonvalue import Json
from checker.schema.budget import STEPS, Budget, UndecidedError
from checker.schema.patterns import matches

MOST = 25
"""The most values, and the most pieces of text, that are tried for one argument."""

_LARGEST = {"maxLength": 1_000_000, "maxItems": 1_000}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_BELOW = ("allOf", "anyOf", "oneOf", "then", "else")


class StatedValues:
    """What a rule and a schema state, looked up by the name of the enclosing property."""

    def __init__(self, schema: Json, rule: Json) -> None:
        self.taken: set[str] = set()
        """The names of the properties in the tool's schema, at any depth."""
        self.named: list[tuple[Path, Json]] = []
        """Every value that the rule lists under `not`, however many, with its place in a call."""
        self._forbidden: defaultdict[str, list[Json]] = defaultdict(list)
        self._offered: defaultdict[str, list[Json]] = defaultdict(list)
        self._fragments: defaultdict[str, list[str]] = defaultdict(list)
        self._ruled: defaultdict[str, list[Subschema]] = defaultdict(list)
        for name, path, part, negated in _walk(rule):
            self.named += [(path, one) for one in _listed(part) if negated]
            self._ruled[name].append(part)
            self._forbidden[name] += _listed(part) if negated else []
            if pattern := part.get("pattern", str):
                with contextlib.suppress(UndecidedError):
                    self._fragments[name] += forbidden_text(pattern, negated, Budget())
        for name, _, part, negated in _walk(schema):
            self.taken.add(name)
            if not negated:
                self._offered[name] += _listed(part)

    def values(self, name: str) -> list[Json]:
        """List the values that are forbidden, that the tool offers, and that the rule allows.

        Allowed values are included because another alternative of the rule may forbid them.
        """
        ruled = [one for part in self._ruled[name] for one in _listed(part)]
        return [*self._forbidden[name][:MOST], *self._offered[name][:MOST], *ruled[:MOST]]

    def fragments(self, name: str) -> list[str]:
        """List the pieces of text that the rule's patterns exclude."""
        return list(dict.fromkeys(filter(None, self._fragments[name])))[:MOST]

    def sizes(self, name: str, keyword: str) -> list[int]:
        return [n for n in every(self._ruled[name], keyword, int) if n <= _LARGEST[keyword]][:MOST]

    def bounds(self, name: str) -> list[int | float]:
        stated = (n for keyword in _BOUNDS for n in every(self._ruled[name], keyword, *NUMBER))
        return [n for n in stated if abs(n) < 1e12][:MOST]

    def repeats(self, name: str) -> list[int]:
        """List the upper counts in the rule's patterns, such as 8 in `{3,8}`."""
        patterns = " ".join(every(self._ruled[name], "pattern", str))
        return [int(n) for n in re.findall(r"\{(?:\d*,)?(\d{1,4})\}", patterns)][:MOST]

    def match_alike(self, name: str, one: str, other: str) -> bool:
        """Return whether the property has patterns and each treats both texts the same."""
        patterns = every(self._ruled[name], "pattern", str)[:MOST]
        try:
            return bool(patterns) and all(
                matches(pattern, one, Budget()) == matches(pattern, other, Budget())
                for pattern in patterns
            )
        except UndecidedError:
            return False

    def is_forbidden_in(self, value: Json, name: str = "") -> bool:
        """Return whether `value` contains a value that the rule lists under `not`."""
        if value in self._forbidden[name]:
            return True
        if isinstance(value, dict):
            return any(self.is_forbidden_in(member, key) for key, member in value.items())
        return isinstance(value, list) and any(self.is_forbidden_in(one, name) for one in value)


def _listed(part: Subschema) -> list[Json]:
    fixed = isinstance(part.schema, dict) and "const" in part.schema
    return [part.schema["const"]] if fixed else part.get("enum", list) or []


def _walk(schema: Json) -> Iterator[tuple[str, Path, Subschema, bool]]:
    """Yield each subschema, with its property's name, its path, and whether it is under a `not`."""
    pending: list[tuple[str, Path, Subschema, bool]] = [("", (), Subschema(schema, schema), False)]
    followed: set[tuple[Path, str | None, bool]] = set()
    for name, path, part, negated in itertools.islice(pending, STEPS):
        yield name, path, part, negated
        # Only the end of the path counts here, or a schema that holds itself would never end.
        if (reference := (path[-2:], part.get("$ref", str), negated)) not in followed:
            followed.add(reference)
            pending += [(name, path, one, negated) for one in referred(part)]
        below = (one for keyword in _BELOW for one in part.under(keyword))
        pending += [(name, path, one, negated) for one in below]
        items = [*part.under("items"), *part.under("prefixItems"), *part.under("contains")]
        pending += [(name, (*path, None), one, negated) for one in items]
        pending += [(name, path, one, not negated) for one in part.under("not")]
        members = properties_of(part.schema).items()
        pending += [(key, (*path, key), part.child(one), negated) for key, one in members]
