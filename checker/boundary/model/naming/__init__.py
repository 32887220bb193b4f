"""Work out what a host calls each tool. names.py has the rules."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from checker.config.schema import HostTool
from checker.core.catalogue import ToolRef


@dataclass(frozen=True)
class Naming:
    """What the host's entry in the config says about tool names."""

    template: str | None = None
    exact: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    also_bare: Collection[str] = ()
    """Tools to propose under their own name as well, whatever the host calls them."""
    dispatcher: HostTool | None = None
    delegate: HostTool | None = None

    def given(self, ref: ToolRef) -> str | None:
        return self.exact.get(ref.server, {}).get(ref.tool)
