"""Collect what is left of a settings file once its known parts are taken out.

Nothing is assumed to be harmless. A value is left out only if the state holds it elsewhere, or if
its reader lists it as unrelated to MCP.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from checker.core.digest import digest
from checker.core.jsonvalue import Json, JsonPath
from checker.core.text import glob_matches

SECTIONS = ("servers", "disabled", "files", "unread")
"""The keys that the stored values use for themselves. A setting of the same name is quoted."""
ELSEWHERE = "defined elsewhere"
"""Marks an entry with no command or address, which may limit a server from another file."""

_COMMENT = re.compile(r"\$schema$|\$comment|_*comment|//|#")


def leftover(
    value: Json, stored: Collection[JsonPath], unrelated: Iterable[str], at: JsonPath = ()
) -> Iterator[tuple[JsonPath, Json]]:
    """Yield the path and value of each setting that is neither stored elsewhere nor unrelated.

    `unrelated` holds dotted paths, in which each step is a glob. A list counts as one value.
    """
    if not isinstance(value, dict):
        if value is not None:
            yield at, value
        return
    patterns = [pattern.partition(".") for pattern in unrelated]
    for key, child in value.items():
        below = [rest for first, _, rest in patterns if glob_matches(first, key)]
        is_comment = _COMMENT.match(key) and not isinstance(child, dict)
        if "" not in below and (*at, key) not in stored and not is_comment:
            yield from leftover(child, stored, below, (*at, key))


def key_for(at: JsonPath) -> str:
    """Join a path with dots, so that no two paths give the same key."""
    steps = [json.dumps(step) if re.search(r'[."]|: ', step) else step for step in map(str, at)]
    return json.dumps(steps[0]) if len(at) == 1 and at[0] in SECTIONS else ".".join(steps)


def concealed(value: Json) -> Json:
    """Replace a value that could hold a secret by its digest."""
    return value if isinstance(value, bool) else digest(value)
