"""The edits that put a server behind `checker guard`, and why a remote one may have none."""

import shlex
from collections.abc import Iterator
from functools import partial

from checker.agents.common.restrict import Editable, SettingsEdit
from checker.agents.common.servers.written import WrittenServer
from checker.agents.guarding import Guard, command_line, guarded_keys, reads_baseline_of, unwrap
from checker.config.model import Server
from checker.config.secrets import secrets_in
from checker.core.jsonvalue import JsonObject
from checker.core.progress import silent
from checker.discovery import reader
from checker.repair.steps import HostSettings
from checker.store.location import CONFIG_NAME
from checker.survey.gather import Survey
from checker.system.paths import relative_path

_EFFECT = "starts behind `checker guard`, which serves only the tools that are on record"


class Guards:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._is_legacy: dict[str, bool] = {}
        self.left_alone: dict[str, None] = {}
        """Why a server that fails was not put behind the guard, in sentences."""

    def edits(self, settings: HostSettings, server: str) -> Iterator[SettingsEdit]:
        """Without a task, the guard leaves approvals to the agent. So that is tried first."""
        written = settings.written(server)
        remote = [one for one in written if not one.guard and "url" in one.entry]
        if remote and (why := self._obstacle(settings, server, written)):
            name = settings.host.name
            self.left_alone[f"On {name}, {server} cannot be guarded, because {why}."] = None
            return
        login = ""
        if any(map(_may_use_oauth, remote)):
            command = shlex.join(["checker", "login", server])
            login = (
                ". The agent's own sign-in no longer counts, so if the server uses OAuth, each "
                f"person must run `{command}`"
            )
        yield SettingsEdit(partial(_guard, settings, remote, Guard(server)), _EFFECT + login)
        if len(tasks := settings.host.tasks) == 1:
            effect = f"{_EFFECT} and that the task {tasks[0]} allows{login}"
            yield SettingsEdit(partial(_guard, settings, remote, Guard(server, tasks[0])), effect)

    def _obstacle(self, settings: HostSettings, server: str, written: list[WrittenServer]) -> str:
        form = settings.restrictor.guard_form
        for one in (one for one in written if not one.guard):
            if one.declared is None:
                if any(key in one.value for key in form.replaced):
                    return f"its entry at {one.place} is switched off, or is only a part of one"
            elif "url" in (entry := one.declared.entry):
                if entry.get("transport") == "sse" or self._speaks_only_sse(server):
                    return "it speaks legacy SSE, and the guard only Streamable HTTP"
                if why := form.obstacle(one.value, entry):
                    return why
        return ""

    def _speaks_only_sse(self, name: str) -> bool:
        """Where no file names the transport, the server is asked. Failing that, its path tells."""
        if name not in self._is_legacy:
            self._is_legacy[name] = self._find_out(self._survey.config.servers[name])
        return self._is_legacy[name]

    def _find_out(self, server: Server) -> bool:
        if server.transport or not server.url:
            return server.transport == "sse"
        if server.catalogue or server.name in self._survey.unread:
            return server.url.partition("?")[0].rstrip("/").endswith("/sse")
        over_http = server.model_copy(update={"transport": "http"})
        with reader.begin([over_http], self._survey.config.secrets) as reading:
            return reading.read({}, silent)[server.name].status != "read"


def _may_use_oauth(server: WrittenServer) -> bool:
    """A header takes the place of a login, unless its variable may be left empty."""
    headers = {name.lower(): text for name, text in server.entry.get("headers", {}).items()}
    is_always_sent = ":-" not in headers.get("authorization", ":-")
    return server.value.get("oauth") is not False and not is_always_sent


def _guard(
    settings: HostSettings, remote: list[WrittenServer], guard: Guard, editable: Editable
) -> None:
    """A guard that is there already keeps its flags."""
    for entry in editable.entries:
        present, command = unwrap(command_line(entry))
        server = next((one.declared for one in remote if one.value == entry), None)
        if server:
            headers = server.entry.get("headers", {})
            secret = [name for name, text in headers.items() if secrets_in(text, name)]
            wanted = _finding_the_config(settings, guard, entry)
            new = settings.restrictor.guard_form.guarded(entry, server.entry, wanted, secret)
            entry.clear()
            entry |= new
        elif present and guard.task and not present.task:
            entry |= guarded_keys(entry, present._replace(task=guard.task))
        elif command and not present:
            entry |= guarded_keys(entry, _finding_the_config(settings, guard, entry))


def _finding_the_config(settings: HostSettings, guard: Guard, entry: JsonObject) -> Guard:
    """Return the guard, with `--config` if it would not find the config by itself."""
    config, project = settings.draft.config, settings.project
    if config.path.name == CONFIG_NAME and reads_baseline_of(config.folder, guard, entry, project):
        return guard
    start = project / str(entry.get("cwd") or "")
    return guard._replace(config=relative_path(config.path, start))
