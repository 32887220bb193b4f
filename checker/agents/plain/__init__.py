"""The usual `mcpServers` format of Cline, Roo, Kiro, Claude Desktop and others.

A tool runs unasked if its server's `autoApprove` or `alwaysAllow` names it, unless `disabledTools`
does too.
"""

from collections.abc import Sequence

from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool
from checker.agents.common.home import without_replaced_servers
from checker.agents.common.jobs import Job
from checker.agents.common.servers.approvals import approvals_in, refusals_in
from checker.agents.common.servers.entries import USUALLY_UNRELATED, UsualEntries
from checker.agents.common.settings import Settings


class _Entries(UsualEntries):
    switches = ("disabled",)


class Plain(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main, refusals, approvals = draft.main, [], list[Rule]()
        for file in without_replaced_servers(files):
            entries, is_own = _Entries(file), file.file.agent == draft.agent.name
            if is_own:
                refusals += entries.add_to(main)
                main.account_for(file, USUALLY_UNRELATED)
            refusals += refusals_in(entries)
            approvals += approvals_in(entries, also_tools=is_own)
        default = main.rules("default", [every_tool(Level.ASKS)])
        main.gates = [
            (main.rules("refusals", refusals),),
            (main.rules("approvals", approvals), default),
        ]

    def recognises(self, file: Settings) -> bool:
        return _Entries.fit(file)


ADAPTER = Plain()
