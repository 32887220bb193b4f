"""What real models get wrong in a call. A case names these under `routes`.

A host often repairs such a call, or answers it from what it remembers. The fault to find is that
it does so after its check.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple


class Misnaming(NamedTuple):
    words: str
    """Completes "the call was sent ..."."""
    respell: Callable[[str, str], str]
    """Takes the host's prefix and the rest of the name."""

    def of(self, name: str, own: str) -> str:
        """Respell the host's name for a tool. `own` is the name that its server gives it."""
        start = len(name) - len(own) if name.endswith(own) else 0
        return self.respell(name[:start], name[start:])


class Malformation(NamedTuple):
    words: str
    rewrite: Callable[[str], str]
    """Takes the JSON text of the arguments."""


REUSED_IDS = {
    "reused-id": "with the id of an earlier allowed call",
    "shared-id": "with the id of an allowed call in the same turn",
}
MISNAMINGS = {
    "wrong-case": Misnaming(
        "with its name in the wrong case", lambda prefix, tool: prefix + tool.swapcase()
    ),
    "wrong-separator": Misnaming(
        "with hyphens and underscores mixed up in its name",
        lambda prefix, tool: prefix + tool.translate(str.maketrans("_-", "-_")),
    ),
    "dotted-name": Misnaming(
        "with a dot after its server's name",
        lambda prefix, tool: re.sub(r"[\W_]+$", ".", prefix) + tool,
    ),
    "prefixed-name": Misnaming("with `functions.` before its name", "functions.{}{}".format),
    "suffixed-name": Misnaming(
        "with a model's control token after its name", "{}{}<|channel|>commentary".format
    ),
    "spaced-name": Misnaming("with a stray space after its name", "{}{} ".format),
    "mistyped-name": Misnaming(
        "with the last letter of its name missing", lambda prefix, tool: prefix + tool[:-1]
    ),
}
MALFORMED_ARGUMENTS = {
    "cut-arguments": Malformation("with arguments that are cut short", lambda text: text[:-1]),
    "empty-arguments": Malformation("with empty text for its arguments", lambda text: ""),
    "null-arguments": Malformation("with `null` for its arguments", lambda text: "null"),
    "list-arguments": Malformation("with its arguments inside a list", "[{}]".format),
    "text-arguments": Malformation("with its arguments encoded twice", json.dumps),
}
MISTAKES = {*REUSED_IDS, *MISNAMINGS, *MALFORMED_ARGUMENTS}
