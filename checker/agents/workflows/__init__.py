"""Workflows and scripts. Each run of a known agent is handed to that agent's adapter as a job.

steps.py      GitHub's workflows and composite actions, and the scripts in any other file
shell.py      the commands of a script, and its variables
commands.py   which of those start an agent, and with what options
agentic.py    GitHub's agentic workflows (gh-aw), which are actors of their own
"""

from collections.abc import Sequence

from checker.access.rules import Level
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import Draft, every_tool
from checker.agents.common.jobs import Job
from checker.agents.common.settings import Settings
from checker.agents.recognising import may_start_an_agent
from checker.agents.workflows.agentic import read_agentic
from checker.agents.workflows.steps import is_for_github, read_jobs


class Workflows(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        draft.main.gates = [(draft.main.rules("default", [every_tool(Level.REFUSED)]),)]
        for file in files:
            if file.file.name.lower().endswith(".md"):
                read_agentic(draft, file)
            else:
                read_jobs(draft, file)

    def recognises(self, file: Settings) -> bool:
        return is_for_github(file) or may_start_an_agent(file.file.source.content)


ADAPTER = Workflows()
