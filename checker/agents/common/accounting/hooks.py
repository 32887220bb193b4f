"""Tell which hooks can have a say in an MCP call. Several agents share this form of `hooks`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from checker.core.jsonvalue import Json, JsonPath

_NAMES = r"\w+(?:\|\w+)*"
_ANCHORED = rf"\^(?:\w+|\((?:\?:)?{_NAMES}\))\$?"


class HookEvents(NamedTuple):
    """What is known of an agent's hook events. The hooks of any other event all count."""

    before_a_tool: tuple[str, ...] = ()
    """The events whose hooks decide on a call, if their matcher fits the tool's name."""
    unrelated: tuple[str, ...] = ()
    """The events whose hooks cannot decide on a call."""
    exact: str = r"[\w|, -]+"
    """The matchers that are lists of whole names. Others are unanchored regular expressions."""

    def relevant(self, hooks: Json) -> Iterator[tuple[JsonPath, Json]]:
        """Yield the path and value of each group of hooks that is not known to be unrelated."""
        if not isinstance(hooks, dict):
            if hooks:
                yield ("hooks",), hooks
            return
        for event, groups in hooks.items():
            for number, group in enumerate(groups if isinstance(groups, list) else [groups]):
                if not self._is_unrelated(event, group):
                    yield ("hooks", event, number), group

    def _is_unrelated(self, event: str, group: Json) -> bool:
        if not isinstance(group, dict):
            return event in self.unrelated
        handlers = group["hooks"] if isinstance(group.get("hooks"), list) else []
        if any(isinstance(one, dict) and one.get("type") == "mcp_tool" for one in handlers):
            return False  # Such a hook calls an MCP tool itself.
        if event in self.before_a_tool:
            return self._names_only_built_ins(group.get("matcher"))
        return event in self.unrelated

    def _names_only_built_ins(self, matcher: Json) -> bool:
        """Every MCP tool's name starts with `mcp_`, and the rest is the server's choice."""
        form = rf"{self.exact}|{_ANCHORED}(?:\|{_ANCHORED})*"
        if not isinstance(matcher, str) or not re.fullmatch(form, matcher):
            return False
        names = re.findall(r"\w+", matcher.lower())
        return bool(names) and not any("mcp".startswith(name[:3]) for name in names)
