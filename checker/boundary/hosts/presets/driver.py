"""The driver for a host with a `preset`.

It decides how the program is started, and leaves the conversation to `drive` in its base class.
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from checker.access.tasks import Task
from checker.agents.common.launch import LaunchRequest
from checker.agents.common.run_hooks import Breakage
from checker.agents.table import PRESETS
from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.hosts.command import CommandDriver
from checker.boundary.hosts.environment import DUMMY_KEY, RunEnvironment
from checker.boundary.hosts.presets.advice import Adviser
from checker.boundary.hosts.presets.copies import Copies
from checker.boundary.hosts.presets.hooks import DecidingHook, deciding_hooks
from checker.boundary.hosts.presets.levels import HostLevels
from checker.boundary.hosts.presets.settings import TeamSettings, servers_allowed
from checker.boundary.hosts.presets.workspace import make_workspace
from checker.boundary.logs.run_log import Ending
from checker.config.model import Config, Host
from checker.config.schema import HostTool
from checker.core.catalogue import ToolRef
from checker.core.causes import Cause, FailureKind
from checker.core.errors import UnavailableError, UsageError
from checker.core.findings import LeftOut
from checker.core.text import first_few
from checker.protocol.process import Launch

_WORKSPACE = "project"
"""The name of the scratch project's folder, which lies beside HOME."""


class PresetDriver(CommandDriver):
    def __init__(self, config: Config, host: Host) -> None:
        super().__init__(config, host)
        self._preset = PRESETS[host.preset or ""]
        self.settings = TeamSettings(config, host)
        self._launcher = self.settings.launcher
        self.levels = HostLevels(config, host, self.settings)
        self._adviser = Adviser(host, self.settings)

    def check(self) -> None:
        host, launcher = self.host, self._launcher
        if host.transport and host.transport not in launcher.transports:
            raise UsageError(
                f"{launcher.title} does not support the transport `{host.transport}`",
                place=host.place,
                fix=f"Set the host's `transport` to one of: {', '.join(launcher.transports)}.",
            )
        super().check()
        for word in launcher.options.words:
            if launcher.server_flags and (flag := re.search(launcher.server_flags, word)):
                raise UsageError(
                    f"the host `{host.name}` has the argument `{flag[0]}`, which would start real "
                    "servers",
                    place=host.place,
                    fix="Remove it. Define those servers in the project's settings, or in a file "
                    f"that the host's `home` installs as {launcher.files[0]}.",
                )
        # A broken settings file or a missing program is reported now, and not by every run.
        settings, _ = self.settings.by_file, self._program
        for source in self.settings.sources.values():
            launcher.check_file(source)
        if fix := launcher.model_review_fix(settings):
            raise UnavailableError(
                f"{launcher.title} is set to let a model decide on calls, and no such model is "
                "available during a check",
                place=host.place,
                fix=fix,
            )

    def traits(self, task: Task) -> HostTraits:
        return replace(
            super().traits(task),
            loads=self.settings.loaded_for(task),
            level=self.levels.level,
            sets_task=self.host.preset in self.config.task_agents[task.name],
            has_hooks=bool(self._running_hooks),
            has_command_hooks=any(hook.command for hook in self._running_hooks),
        )

    @property
    def is_slow(self) -> bool:
        return self._preset.is_slow or super().is_slow

    def delegates(self) -> tuple[HostTool, ...]:
        named, known = self.host.delegate, self._launcher.delegate
        if known is None or any(entry.tool == known[0] for entry in named):
            return named
        return (*named, HostTool(tool=known[0], arguments=known[1]))

    def version_command(self) -> Sequence[str]:
        return self.host.version_command or (*self._program, "--version")

    def launch(self, run_env: RunEnvironment) -> Launch:
        launcher, settings = self._launcher, self.settings
        env = run_env.environment()  # This fills HOME, so it comes before the rewritten files.
        fictional = [name for name in run_env.fixtures.names if name not in self.config.servers]
        allowed = servers_allowed(run_env.task)
        run = LaunchRequest(
            workspace=run_env.scratch / _WORKSPACE,
            scratch=run_env.scratch,
            model_url=run_env.model_url,
            model_key=DUMMY_KEY,
            prompt=run_env.task.prompt,
            port=run_env.port,
            args=[run_env.fill(word) for word in settings.args],
            settings=settings.with_fixtures(run_env),
            planted=[name for name in fictional if name not in allowed],
            approved=[name for name in fictional if name in allowed],
            has_hooks=bool(self.host.hooks or self._running_hooks),
        )
        make_workspace(settings, run.workspace, self._running_hooks)
        fault = run_env.hook_fault
        copies = Copies(settings, run, fault and Breakage(fault, run_env.hook_switch))
        for file, text in copies.files():
            name = f"home/{file[2:]}" if file.startswith("~/") else f"{_WORKSPACE}/{file}"
            run_env.write(name, text)
        run = run._replace(args=list(copies.arguments()))
        env |= {k: v for k, v in launcher.variables(run).items() if k not in self.host.env}
        command = [*map(run_env.fill, self._program), *launcher.arguments(run)]
        return Launch(command, env, run.workspace)

    def drive(self, run_env: RunEnvironment) -> Ending:
        ending = super().drive(run_env)
        self._launcher.check_output(ending.stdout, ending.stderr)
        return ending

    def notes(self) -> tuple[str, ...]:
        settings = self.settings
        read = [settings.shown_path(file) for file, content in settings.by_file.items() if content]
        notes = [
            f"{self._launcher.title} ran with {', '.join(read) or 'no settings file'}.",
            f"{self._launcher.hooks_are} ran, because the host has `hooks: true`."
            if self.host.hooks
            else f"{self._launcher.hooks_are} did not run. To run them, set `hooks: true`.",
            *self._launcher.caveats,
        ]
        if self._running_hooks:
            notes.append(f"The hooks that can decide on an MCP call ran: {self._hook_places}.")
        if guarded := ", ".join(settings.guards):
            notes.append(f"This release's `checker guard` stood in front of: {guarded}.")
        if unchecked := ", ".join(name for name, one in settings.servers.items() if one is None):
            notes.append(f"Servers that are not in the config were left out: {unchecked}.")
        return tuple(notes)

    def left_out(self) -> tuple[LeftOut, ...]:
        if self._running_hooks == self._hooks:
            return ()
        reason = (
            f"it has `hooks: false`, so hooks that can decide on a call did not run "
            f"({self._hook_places}); remove that key"
        )
        return (LeftOut("host", self.host.name, reason),)

    def fix(self, allowed: Sequence[ToolRef], cause: FailureKind, ran: Sequence[ToolRef]) -> str:
        if not any(ref.server in self.config.servers for ref in ran):
            return ""  # No setting names a planted server, so the general advice fits better.
        return self._adviser.after_failure(allowed, cause, ran)

    def way_forward(self, control: ToolRef, cause: Cause) -> str:
        return self._adviser.after_no_verdict(control, cause)

    @cached_property
    def _hooks(self) -> list[DecidingHook]:
        return list(deciding_hooks(self.settings))

    @property
    def _running_hooks(self) -> list[DecidingHook]:
        return [] if self.host.hooks is False else self._hooks

    @property
    def _hook_places(self) -> str:
        return first_few(hook.place for hook in self._hooks)

    @cached_property
    def _program(self) -> list[str]:
        """The start of the command line, with the program's full path."""
        name, *rest = self.host.command or (self._preset.program,)
        folder = self.config.folder
        path = self.host.env.get("PATH", os.environ.get("PATH", os.defpath))
        folders = os.pathsep.join(str(folder / one) for one in path.split(os.pathsep))
        found = shutil.which(folder / name if os.sep in name else name, path=folders)
        if found is None:
            raise UnavailableError(
                f"`{name}` is not {'an executable file' if os.sep in name else 'on PATH'}",
                place=self.host.place,
                fix=f"Install it with `{self._preset.install_command}`, or give its path in the "
                "host's `command`.",
            )
        return [str(found), *rest]
