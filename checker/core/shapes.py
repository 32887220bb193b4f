"""Describe the values that a setting or a stored item may have, and test a value against that."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import glob_matches


@dataclass(frozen=True)
class Range:
    """The numbers of one kind, `int` or `float`, from `least` to `most` inclusive."""

    kind: type
    least: float
    most: float = math.inf


Shape: TypeAlias = (
    "type | str | bool | Range | re.Pattern[str] | Sequence[Shape] | Mapping[str, Shape]"
)
"""The values that a setting may have.

    str, bool, int, list, dict   a value of that type; a bool is never a number
    float                        any number
    object                       anything, null included
    "auto", False                that value
    Range(int, 1, 9)             a number in that range
    re.compile("v[0-9]")         a text that matches as a whole
    (str, [str])                 any of these, so nothing fits `()`
    [str]                        a list of these
    {"type!": str, "*": bool}    an object

In an object, the first glob that matches a key gives its shape, and a key that none matches is
allowed. A key with a trailing `!` is required.
"""

Shapes: TypeAlias = Mapping[str, Shape]
"""Shapes by dotted path. Each step of a path is a glob."""

_LARGEST_EXACT_IN_JAVASCRIPT = 2**53 - 1
POSITIVE_INT = Range(int, 1, _LARGEST_EXACT_IN_JAVASCRIPT)
COUNT = Range(int, 0, _LARGEST_EXACT_IN_JAVASCRIPT)
ABOVE_ZERO = math.ulp(0)
"""The `least` of a range that has every positive number, but not zero."""


def fits(value: Json, shape: Shape) -> bool:
    """Return whether the value is one of those that the shape describes."""
    match shape:
        case type():
            return _has_type(value, shape)
        case str() | bool():
            return isinstance(value, type(shape)) and value == shape
        case Range(kind, least, most):
            return _has_type(value, kind) and least <= value <= most
        case re.Pattern():
            return isinstance(value, str) and shape.fullmatch(value) is not None
        case tuple():
            return any(fits(value, choice) for choice in shape)
        case Mapping():
            return isinstance(value, dict) and _members_fit(value, shape)
        case _:
            return isinstance(value, list) and all(fits(member, shape[0]) for member in value)


def _has_type(value: Json, kind: type) -> bool:
    if isinstance(value, bool):
        return kind in (bool, object)
    return isinstance(value, (int, float) if kind is float else kind)


def _members_fit(value: JsonObject, shapes: Mapping[str, Shape]) -> bool:
    if any(glob.endswith("!") and glob[:-1] not in value for glob in shapes):
        return False
    return all(fits(member, _shape_of(str(key), shapes)) for key, member in value.items())


def _shape_of(key: str, shapes: Mapping[str, Shape]) -> Shape:
    matching = (glob for glob in shapes if glob_matches(glob.removesuffix("!"), key))
    return next((shapes[glob] for glob in matching), object)


def each(keys: str, shape: Shape) -> dict[str, Shape]:
    """Give the same shape to each of the keys, which are separated by white space."""
    return dict.fromkeys(keys.split(), shape)
