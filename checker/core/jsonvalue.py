"""Parsed JSON."""

from typing import Any, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
JsonPath: TypeAlias = tuple[str | int, ...]


def identical(one: Json, other: Json) -> bool:
    """As `==`, which alone would take `true` for `1`."""
    return bool(one == other) and _same_types([one], [other])


def _same_types(one: Json, other: Json) -> bool:
    for key, child in one.items() if type(one) is dict else enumerate(one):
        kind = type(child)
        if kind is str:
            continue
        if kind is dict or kind is list or kind is tuple:
            if not _same_types(child, other[key]):
                return False
        elif kind is not type(other[key]):
            return False
    return True
