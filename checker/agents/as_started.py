"""Reads what an agent may call when it is started with certain files and arguments."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from checker.access.setup import AgentServer, AgentSetup
from checker.agents.common.draft import Draft
from checker.agents.common.jobs import Job
from checker.agents.common.settings import AgentFile, Settings
from checker.agents.opening import parse_file
from checker.agents.table import BY_NAME, adapter_of
from checker.agents.workflows.commands import options_in
from checker.agents.workflows.shell import Variables, Word
from checker.core.errors import Place
from checker.core.jsonvalue import Json
from checker.formats.source import Source
from checker.system.files import read_text


class _Silent:
    """A context that gives no notice, since loading the config has given them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def relative(self, path: Path) -> str:
        return path.as_posix()

    def notice(self, rule: str, message: str, place: Place, fix: str = "") -> None:
        pass

    def masked(self, value: Json, owner: str, place: Place) -> Json:
        return value


def setup_as_started(
    agent: str, project: Path, files: Iterable[AgentFile], arguments: Sequence[str]
) -> AgentSetup:
    """Return the agent with one job, which has these arguments. The later of two files wins."""
    adapter, context = adapter_of(agent), _Silent(project)

    def opened(source: Source) -> Settings:
        return Settings(AgentFile(source.path.as_posix(), source, agent, "", project), context)

    def find(pattern: Path) -> list[Settings]:
        paths = sorted(filter(Path.is_file, pattern.parent.glob(pattern.name)))
        return [opened(parse_file(path, read_text(path))) for path in paths]

    draft = Draft(BY_NAME[agent], adapter.naming, find=find)
    options = options_in([Word(shlex.quote(word), 1) for word in arguments], Variables((), {}))
    job = Job(agent, "", opened(Source(project / "arguments", text="")), (), options)
    adapter.read(draft, [Settings(file, context) for file in files], [job])
    return draft.finish(lambda name, declared: AgentServer(None))
