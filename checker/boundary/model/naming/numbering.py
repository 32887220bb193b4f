"""Hosts that tell two tools with one cleaned name apart by a number, as in `get_file_2`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from checker.boundary.logs.messages import ShownTool, ToolName
from checker.core.catalogue import ToolRef
from checker.core.text import folded_name

_NUMBERED = re.compile(r"(?P<stem>.+?)(?P<separator>[\W_]?)(?P<number>[1-9])")


class Numbering:
    """Tools are *alike* if their names differ only in case and separators."""

    def __init__(self, shown: Mapping[ToolRef, ShownTool], listed: Iterable[ToolRef]) -> None:
        self.unnumbered = dict(shown)
        """The shown tools, under the names that they would have if none were alike."""
        self._names: dict[ToolRef, list[ToolName]] = {}
        alike = Counter(map(_folded, set(listed)))
        for ref, tool in shown.items():
            most, found = alike[_folded(ref)], _NUMBERED.fullmatch(tool.name.name)
            if not found or most < max(2, int(found["number"])):
                continue
            if folded_name(found["stem"]).endswith(folded_name(ref.tool)):
                self.unnumbered[ref] = tool._replace(name=tool.name._replace(name=found["stem"]))
                self._names[_folded(ref)] = [
                    tool.name._replace(name=f"{found['stem']}{found['separator']}{number + 1}")
                    for number in range(most)
                ]

    def names(self, ref: ToolRef) -> list[ToolName]:
        """The numbered names that the tool could have, if one that is alike is shown with one."""
        return self._names.get(_folded(ref), [])


def _folded(ref: ToolRef) -> ToolRef:
    return ToolRef(ref.server, folded_name(ref.tool))
