"""Work out what a host calls each tool. names.py has the rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from checker.boundary.cases.runspec import PlannedCall
from checker.config.schema import HostTool
from checker.core.catalogue import ToolRef


@dataclass(frozen=True)
class Naming:
    """What the host's entry in the config says about tool names."""

    template: str | None = None
    exact: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    also_bare: Collection[str] = ()
    """Tools to propose under their own name as well, whatever the host calls them."""
    dispatcher: Sequence[HostTool] = ()
    delegate: Sequence[HostTool] = ()

    def entry(self, planned: PlannedCall, key: str) -> HostTool | None:
        """Return the `dispatcher` or the `delegate` that is to carry the call, if one is."""
        number = dict(planned.via).get(key)
        return None if number is None else getattr(self, key)[number]

    def given(self, ref: ToolRef) -> str | None:
        return self.exact.get(ref.server, {}).get(ref.tool)
