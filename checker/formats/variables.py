"""Expands `${NAME}` and `${NAME:-default}` from the environment.

Each agent has its own syntax for variables, which is translated into this one first.
"""

import os
import re
from collections.abc import Mapping

from checker.core.jsonvalue import Json, map_text

REFERENCE = re.compile(
    r"\$\$\{|\$\{(?P<name>[A-Za-z_]\w*+)(?::-(?P<default>[^{}]*+)|(?P<foreign>:[A-Za-z_.~/][^{}]*+))?\}",
    re.ASCII,
)
"""`$${` is a literal `${`. A `foreign` reference, such as `${input:id}`, only an agent can fill."""


class Expander:
    """Expands the values of one server or host, and remembers which variables they used."""

    def __init__(self, known: Mapping[str, str] | None = None) -> None:
        self._known = known or {}
        self.unset: dict[str, None] = {}
        """The references that could not be filled, in the order in which they were met."""
        self.used: dict[str, str] = {}
        """The value of each variable that was taken from the environment."""

    def expand(self, value: Json) -> Json:
        return map_text(value, lambda text: REFERENCE.sub(self._fill, text))

    def _fill(self, match: re.Match[str]) -> str:
        name = match["name"]
        if name is None:
            return "${"
        if name in self._known:
            return self._known[name]
        # An empty variable counts as unset, because CI gives a fork's job empty secrets.
        if not match["foreign"] and (value := os.environ.get(name)):
            self.used[name] = value
            return value
        if match["default"] is not None:
            return match["default"]
        self.unset[match[0]] = None
        return match[0]


def with_defaults(text: str, otherwise: str = "") -> str:
    """Put each variable's default in its place. Its own value differs by machine."""
    return REFERENCE.sub(lambda reference: reference["default"] or otherwise, text)


def literal(text: str) -> str:
    """Escape `text` so that expanding it changes nothing."""
    return text.replace("${", "$${")
