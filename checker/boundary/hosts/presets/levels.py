"""What the model of access says of a preset, with the files and the arguments of its runs."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from checker.access.hints import Facts
from checker.access.reach import Project, Route
from checker.access.rules import Level
from checker.access.setup import Actor, AgentServer, AgentSetup
from checker.agents.as_started import setup_as_started
from checker.agents.common.settings import AgentFile
from checker.agents.kinds import kind_of
from checker.agents.table import BY_NAME
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.config.model import Config, Host
from checker.core.catalogue import ToolRef
from checker.formats.source import Source


class HostLevels:
    def __init__(self, config: Config, host: Host, settings: TeamSettings) -> None:
        self._config, self._host, self._settings = config, host, settings
        self._agent = BY_NAME[host.preset or ""]

    def level(self, tool: ToolRef, definitions: Sequence[Facts]) -> Level:
        """Return the most that a run may do with the tool, under any of these definitions."""
        return self.level_for(self._started, tool, definitions)

    def level_for(self, actor: Actor, tool: ToolRef, definitions: Sequence[Facts]) -> Level:
        """The level is unknown if the files neither define the server nor rule on the tool."""
        settings, name = self._settings, self._settings.own_name(tool.server)
        guard = settings.guards.get(name)
        own = AgentServer(tool.server, guard_task=guard.task if guard else None)
        route = Route(name, tool.server, own if name in settings.servers else None)
        project = Project({}, self._config.tasks, {tool.server: {tool.tool: definitions}})
        access = project.access(actor, route, tool.tool)
        return access.level if access else Level.UNKNOWN

    @cached_property
    def setup(self) -> AgentSetup:
        """Its main agent has no arguments, as when a person starts it."""
        settings = self._settings
        return setup_as_started(self._agent.name, settings.project, self._files(), settings.args)

    @cached_property
    def _started(self) -> Actor:
        jobs = (actor for actor in self.setup.actors.values() if actor.kind == "job")
        return next(jobs, self.setup.main)

    def _files(self) -> Iterator[AgentFile]:
        """Yield the files in HOME, then the project's settings, and then its other files."""
        agent, settings = self._agent, self._settings
        sources = {**settings.sources, **settings.hook_sources, **settings.other_sources}
        if named := self._host.settings_file:
            merged = settings.by_file[settings.launcher.files[0]]
            source = Source(named, text="")
            source = source.derived(merged, source.place)
            yield AgentFile(named.name, source, agent.name, "", settings.project)
        for name in sorted(sources, key=lambda name: not name.startswith("~/")):
            kind = kind_of(settings.launcher.read_as(name))
            if kind in (*agent.files, *agent.more_files, *agent.borrows):
                yield AgentFile(name, sources[name], agent.name, kind, settings.project)
        for file in self._config.found:
            opened = file.opened
            is_own = (opened.agent, opened.project) == (agent.name, settings.project)
            if is_own and not (opened.is_apart or file.error or file.is_settings_file):
                yield opened
