"""Types and helpers for parsed JSON. They never change the value that they are given."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias
from urllib.parse import unquote

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
JsonSchema: TypeAlias = JsonObject | bool
JsonPath: TypeAlias = tuple[str | int, ...]


def identical(one: Json, other: Json) -> bool:
    """Compare like `==`, but with equal types too, so that `true` differs from `1`."""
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


def value_at(value: Json, *path: str | int) -> Json:
    """Follow the keys and list positions. Return None if there is nothing there."""
    for step in path:
        if isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def children(value: Json) -> Iterable[tuple[str | int, Json]]:
    """Return each member of an object or a list, with its key or number. A scalar has none."""
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def descendants(value: Json, at: JsonPath = ()) -> Iterator[tuple[JsonPath, Json]]:
    """Yield the path and value of everything inside `value`, each before its own members."""
    for step, child in children(value):
        yield (*at, step), child
        yield from descendants(child, (*at, step))


def mapping_or_empty(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def present(values: JsonObject) -> JsonObject:
    """Return `values` without the keys whose value is None."""
    return {key: value for key, value in values.items() if value is not None}


def map_text(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, dict):
        return {key: map_text(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [map_text(child, change) for child in value]
    return change(value) if isinstance(value, str) else value


def strings_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings_in(child)


def pointer_steps(pointer: str) -> list[str]:
    """Split a JSON pointer, such as `/a~1b/0`, into its keys."""
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def pointer_to(*steps: str) -> str:
    """Join keys into a JSON pointer. It is the reverse of `pointer_steps`."""
    return "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in steps)


def resolve_reference(root: Json, reference: Json) -> Json:
    """Return what a `$ref` names, or None unless it is a JSON pointer into `root`."""
    if not isinstance(reference, str) or reference.partition("/")[0] != "#":
        return None
    for step in pointer_steps(unquote(reference)):
        is_position = isinstance(root, list) and re.fullmatch("[0-9]{1,9}", step)
        root = value_at(root, int(step) if is_position else step)
    return root


def dotted(path: JsonPath) -> str:
    """Write a path the way messages show it, such as `servers.git.args[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")
