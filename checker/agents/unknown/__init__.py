"""Files with MCP content in a form that no adapter knows. That content is tracked by its digest."""

from collections.abc import Sequence

from checker.access.rules import Level
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool
from checker.agents.common.jobs import Job
from checker.agents.common.opaque import track_mcp_parts
from checker.agents.common.settings import Settings


class Unknown(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        draft.main.gates = [(draft.main.rules("default", [every_tool(Level.REFUSED)]),)]
        for file in files:
            track_mcp_parts(draft, draft.main, file)


ADAPTER = Unknown()
