"""Flags new text that mentions another tool, on any server.

A tool's own name and parameters do not count, nor do tools of one server that are added together.
"""

import re
from collections.abc import Iterator

from checker.control.diff.flags.context import ChangeContext, DiffContext, newly_found
from checker.control.diff.flags.detector import Detector, Notes
from checker.control.diff.flags.schema_effects import parameters
from checker.core.items import Key
from checker.core.text import first_few

_COMPOUND = re.compile(r"(?<![\w-])[^\W_]++(?:[_.-]++[^\W_]++)++|\b[a-z]++[A-Z]\w++")
_MARKED = re.compile(r"`(\w++)`|\b(\w++)(?:\(\)|['\"]? tool\b)")
"""A plain word, such as `search`, counts only in backticks or before "tool" or `()`."""


def find(context: ChangeContext) -> Notes:
    if not context.prose:
        return
    key = context.change.key
    tools = context.diff.index(_tools_by_name)

    def named(text: str) -> Iterator[str]:
        words = _COMPOUND.findall(text)
        if "`" in text or "()" in text or " tool" in text:
            words += [word for a, b in _MARKED.findall(text) if (word := a or b).isalpha()]
        for word in words:
            servers = tools.get(word) or tools.get(word := word.rpartition("__")[2])
            if not servers:
                continue
            if key.server not in servers:
                yield str(Key("tool", servers[0], word))
            elif _is_another(word, context):
                yield word

    for path, names in newly_found(context.prose, named):
        yield path, f"names {first_few(names)}"


def _tools_by_name(diff: DiffContext) -> dict[str, list[str]]:
    servers: dict[str, list[str]] = {}
    for key in sorted(key for key in diff.new if key.kind == "tool"):
        servers.setdefault(key.name, []).append(key.server)
    return servers


def _is_another(name: str, context: ChangeContext) -> bool:
    """Return whether mentioning `name`, a tool of the same server, is worth a flag."""
    change = context.change
    tool = Key("tool", change.key.server, name)
    if tool == change.key or (change.before is None and tool not in context.diff.old):
        return False
    return not (change.after and name in parameters(change.after.definitions[0]))


DETECTOR = Detector(
    "names-another-tool",
    "New text mentions another tool, so it can influence how the model uses that tool.",
    "notable",
    find,
)
