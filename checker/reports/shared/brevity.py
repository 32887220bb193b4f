"""Keeping a report short: cutting long texts and lists, and gathering what is alike."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from checker.core.text import count

K = TypeVar("K")
T = TypeVar("T")


def clip(text: str, size: int) -> str:
    """Shorten a name or a message, which a server can make as long as it likes."""
    hidden = len(text) - size
    return text if hidden <= 40 else f"{text[:size]}... ({count(hidden, 'more character')})"


def listed(names: Sequence[str], most: int) -> str:
    """Join the first names with commas, and count the rest."""
    return ", ".join(clip(name, 200) for name in at_most(names, most))


def at_most(names: Sequence[str], most: int) -> list[str]:
    hidden = len(names) - most
    return list(names) if hidden <= 1 else [*names[:most], f"and {hidden:,} more"]


def group_by_key(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    gathered: dict[K, list[T]] = {}
    for key, value in pairs:
        gathered.setdefault(key, []).append(value)
    return gathered
