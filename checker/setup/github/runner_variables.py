"""Sorts the variables that a server or a host reads into secrets and plain settings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checker.config.secrets import is_secret_name
from checker.core.jsonvalue import JsonObject, descendants, value_at
from checker.formats.variables import REFERENCE

JOB_TOKEN = "GITHUB_TOKEN"
"""No server is given it: one that expects a person's token may refuse the job's."""

_SET_BY_THE_RUNNER = re.compile(
    r"HOME|PATH|PWD|USER|LANG|CI|workspaceFolder(?:Basename)?|RUNNER_(?:OS|ARCH|TEMP|TOOL_CACHE)"
    r"|GITHUB_(?:ACTIONS|ACTOR|WORKSPACE|REPOSITORY(?:_OWNER)?|SHA|REF(?:_NAME)?|RUN_ID"
    r"|(?:SERVER|API|GRAPHQL)_URL)"
).fullmatch
_HOLDS_A_PASSWORD = re.compile(
    r"(?i)(?:DATABASE|DB|POSTGRES\w*|MYSQL|REDIS|WEBHOOK)_UR[LI]$|DSN$|CONNECTION_STRING$"
).search
_NAME_IN_FRONT = re.compile(r"([\w-]+)[=:] ?(?:\w+ )?$")


class Variable(NamedTuple):
    name: str
    is_secret: bool
    has_default: bool


def variables_in(entry: JsonObject) -> Iterator[Variable]:
    """Yield those that a runner does not set. One is a secret by its name, or by its place."""
    for at, text in descendants(entry):
        for match in REFERENCE.finditer(text) if isinstance(text, str) else ():
            name, key = match["name"], at[-1]
            if not name or match["foreign"] or _SET_BY_THE_RUNNER(name):
                continue
            if isinstance(key, int):
                flag = str(value_at(entry, *at[:-1], key - 1)) if key else ""
                key = flag if flag.startswith("-") else ""
            names = (name, key, *_NAME_IN_FRONT.findall(text[: match.start()][-200:]))
            is_secret = at[0] == "oauth" or any(map(_is_secret, names))
            yield Variable(name, is_secret, match["default"] is not None)


def secret_for(variable: str) -> str:
    """GitHub does not let the name of a repository secret start with GITHUB_."""
    return re.sub("(?i)^GITHUB_", "GH_", variable)


def _is_secret(name: str) -> bool:
    return is_secret_name(name) or bool(_HOLDS_A_PASSWORD(name))
