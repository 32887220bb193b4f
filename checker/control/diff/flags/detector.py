"""The interface that every flag implements."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeAlias

from checker.control.diff.flags.context import ChangeContext
from checker.core.jsonvalue import JsonPath

Weight = Literal["alarm", "notable", "mechanical"]
"""An alarm moves a change to the front of its rank. A mechanical edit is shown last of all."""

Notes: TypeAlias = Iterable[tuple[JsonPath, str]]
"""Pairs of a path (of an edit, or into an added item) and a few words to show beside it."""


class Detector(NamedTuple):
    """One flag: its id, the sentence that explains it, and the function that finds it."""

    id: str
    meaning: str
    weight: Weight
    find: Callable[[ChangeContext], Notes]
