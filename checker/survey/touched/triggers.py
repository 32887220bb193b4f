"""Decides which servers `--if-touched` reads, which hosts it tests, and which waivers must hold."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Literal

from checker import store
from checker.config.model import Host, Server, Waiver, reference_host
from checker.config.origins import server_paths
from checker.control.state.places import Places
from checker.control.state.policy_items import stored_waiver
from checker.core.items import CATALOGUE_KINDS, Key
from checker.core.report import Trigger
from checker.store.baseline import server_file
from checker.store.config_items import name_in
from checker.survey.gather import Survey
from checker.survey.touched.files import Cause, ChangedFiles
from checker.survey.touched.hosts import HostChanges, host_paths, is_of_other_tasks
from checker.survey.touched.servers import files_behind, is_about
from checker.system.files import place_of

_PROSE = (".md", ".rst", ".txt")


class Triggers:
    def __init__(self, survey: Survey, files: ChangedFiles | None = None) -> None:
        """The survey must have a base commit."""
        repository, commit = survey.checkout.repository, survey.checkout.commit
        assert repository and commit
        self.files = files or ChangedFiles(survey.config, repository, commit)
        self._survey, self._config = survey, survey.config
        self._changes = survey.comparison.since_base
        self._hosts = HostChanges(survey.comparison, self.files)

    def of_server(self, server: Server) -> Trigger | None:
        return self._first("server", server.name, self._server_causes(server))

    def of_host(self, host: Host) -> Trigger | None:
        hosts = self._hosts
        others = () if host.preset else self._for_own_code()
        causes = chain[Key | Cause](
            hosts.items(host), hosts.own_files(host), hosts.versions(host), others
        )
        return self._first("host", host.name, causes)

    def touches(self, waiver: Waiver) -> bool:
        """Whether the change touches a waiver, or what it covers."""
        config = self._config
        if any(change.key == stored_waiver(waiver).key for change in self._changes):
            return True
        if waiver.rule:
            tasks = [waiver.task] if waiver.task else config.tasks
            return any(
                not is_of_other_tasks(change.key, tasks, config)
                and (not waiver.server or is_about(change, waiver.server, config))
                for change in self._changes
                if name_in("waivers", change.key) is None
            )
        return any(
            any(name_in("waivers", key) is None for key in self._hosts.items(host))
            or any(not cause.file.endswith(_PROSE) for cause in self._hosts.own_files(host))
            for host in config.hosts.values() or [reference_host(config)]
            if waiver.host in (None, host.name) and waiver.task in (None, *host.tasks)
        )

    def _server_causes(self, server: Server) -> Iterator[Key | Cause]:
        files, config = self.files, self._config
        for change in self._changes:
            if change.key.kind not in CATALOGUE_KINDS and is_about(change, server.name, config):
                yield change.key
        baseline = f"{store.BASELINE}/{server_file(server.name)}"
        if files.among([config.folder / baseline]):
            yield Cause(baseline, "is its baseline")
        if server.name in self._survey.failures:
            yield Cause(baseline, "has no catalogue for it as it is defined now")
        yield from files_behind(server, files)
        if files.origins.of(server).kind == "project":
            yield from self._for_own_code()

    def _for_own_code(self) -> Iterator[Cause]:
        """The project's own servers and hosts may read any file that the check knows of."""
        config, files = self._config, self.files
        yield from (Cause(name, files.why_it_counts) for name in files.under_triggers)
        own = (s for s in config.servers.values() if files.origins.of(s).kind == "project")
        named = [path for server in own for path in server_paths(server)]
        named += (path for host in config.hosts.values() for path in host_paths(config, host))
        yield from (Cause(name, "is named by a server or a host") for name in files.among(named))
        yield from (Cause(name, "is read by the check") for name in files.read_by_the_check)
        yield from (Cause(name, "is a part of the check's workflow") for name in files.workflows)

    def _first(
        self, part: Literal["server", "host"], name: str, causes: Iterator[Key | Cause]
    ) -> Trigger | None:
        cause = next(causes, None)
        if isinstance(cause, Key):
            return Trigger(part, name, self._places.of(cause).file, f"has a change to {cause}")
        return cause and Trigger(
            part, name, place_of(self._config.folder / cause.file).file, cause.why
        )

    @cached_property
    def _places(self) -> Places:
        return Places(self._config, self._survey.comparison.base)
