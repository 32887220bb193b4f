"""The tool search of Claude Code and Qwen Code: both name deferred tools in their text, and give
the definitions that a `select:` query asks for."""

import re
from collections.abc import Sequence

from checker.boundary.arguments.subschemas import properties_of
from checker.core.jsonvalue import Json, JsonObject

_MAY_BE_CUT = 63
"""A listed name this long may have lost the end of the tool's own name."""


def takes_a_query(schema: Json) -> bool:
    return {"query", "max_results"} <= properties_of(schema).keys()


def deferred_names(wanted: Sequence[str], instructions: str) -> list[str]:
    """The host's names for the tools with these own names, as far as its text lists them."""
    letters = set(map(_letters, wanted))
    selected = [
        listed
        for listed in dict.fromkeys(re.findall(r"\bmcp__[\w-]{1,1000}", instructions))
        if len(listed) >= _MAY_BE_CUT
        or any(_letters(listed[cut.end() :]) in letters for cut in re.finditer("__", listed))
    ]
    # Claude Code lists its own deferred tools a line each.
    return selected + sorted(set(wanted) & set(instructions.split("\n")))


def query(selected: Sequence[str], wanted: Sequence[str], most: int) -> JsonObject:
    """Ask for the selected names. With none, search for the wanted ones as words."""
    words = f"select:{','.join(selected)}" if selected else " ".join(wanted)
    return {"query": words, "max_results": most}


def _letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())
