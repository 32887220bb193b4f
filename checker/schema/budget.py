"""Limits the work that someone else's schema can cause.

Work is counted in steps and not in seconds, so that a busy machine gives the same answers.
"""

import inspect

STEPS = 10_000
"""The steps that one check of a value, or one search for arguments, may take."""

_DEEPEST_STACK = 700
"""A RecursionError inside jsonschema's Rust dependency is a panic, so we stop before one."""

_CALLS_BETWEEN_STACK_CHECKS = 16


class UndecidedError(Exception):
    """The schema is malformed, refers to another document, or takes too much work."""


class Budget:
    """The steps that are left for one check or one search."""

    def __init__(self) -> None:
        self._left: float = STEPS
        self._calls = 0

    def spend(self, steps: float = 1) -> None:
        """Raise `UndecidedError` if the steps are used up or the recursion is too deep."""
        self._left -= steps
        self._calls += 1
        if self._left < 0:
            raise UndecidedError
        if self._calls % _CALLS_BETWEEN_STACK_CHECKS == 0 and _stack_depth() > _DEEPEST_STACK:
            self._calls -= 1  # If the caller catches this and goes on, check again at once.
            raise UndecidedError


def _stack_depth() -> int:
    depth, frame = 0, inspect.currentframe()
    while frame is not None:
        depth, frame = depth + 1, frame.f_back
    return depth
