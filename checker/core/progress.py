"""The callback through which long-running work reports its progress."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called from any thread with a label, the number of steps done and the total."""


def silent(label: str, done: int, total: int) -> None:
    pass
