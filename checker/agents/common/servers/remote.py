"""Reads the remote server behind a `checker guard --url`, as if its entry were remote.

A variable in the guard's arguments is filled in two steps. The agent fills what it knows as one.
The guard fills what is left, from an environment to which the entry's `env` adds.
"""

import re
from collections.abc import Callable, Mapping

from checker.agents.guarding import Guard
from checker.core.jsonvalue import JsonObject
from checker.formats.variables import REFERENCE
from checker.guard import DOLLAR

OWN_PREFIX = "CHECKER_HEADER"
"""The start of the names of the variables that exist only to hold a header."""

_LEFT_TO_THE_GUARD = re.compile(rf"{re.escape(DOLLAR)}|\$\$(?=\{{)")
_ONLY_A_VALUE = re.compile(
    rf"{OWN_PREFIX}\w*|(?:\w+_)?(?:TOKEN|KEY|SECRET|PASSWORD|PAT|AUTH|AUTHORIZATION|HEADER)"
)
"""The variables that are known not to change what the guard runs, or where it connects."""


class UnclearVariableError(ValueError):
    """The value of a variable depends on who fills it. The argument is its name."""


def server_behind(
    guard: Guard, env: Mapping[str, str], translate: Callable[[str], str]
) -> JsonObject:
    """Return the `url` and `headers`. `env` is the entry's own, and is translated already."""
    own = {name.upper(): value for name, value in env.items() if not _passes_on(name, value)}

    def filled(text: str, is_address: bool) -> str:
        def fill(reference: re.Match[str]) -> str:
            value = None if reference["foreign"] else own.get((reference["name"] or "").upper())
            if value is None:
                return reference[0]
            # The agent may fill it first: with the default, or from a person's environment.
            if reference["default"] is not None or (is_address and not REFERENCE.fullmatch(value)):
                raise UnclearVariableError(reference["name"])
            return value

        return REFERENCE.sub(fill, _LEFT_TO_THE_GUARD.sub("$", translate(text)))

    headers = (header.partition(":") for header in guard.headers)
    return {
        "url": filled(guard.url or "", is_address=True),
        "headers": {name.strip(): filled(text.strip(), False) for name, _, text in headers},
    }


def with_variables(guard: Guard, env: Mapping[str, str]) -> Guard:
    """Return the guard with those of its entry's variables that may do more than fill a header."""
    others = (
        (name, value)
        for name, value in env.items()
        if not (_ONLY_A_VALUE.fullmatch(name) or _passes_on(name, value))
    )
    return guard._replace(variables=tuple(others)) if guard.url else guard


def _passes_on(name: str, value: str) -> bool:
    """Whether the entry only hands on the agent's own variable of that name."""
    return value in (f"${{{name}}}", f"${{{name}:-}}", f"${{{name}:-${name}}}")
