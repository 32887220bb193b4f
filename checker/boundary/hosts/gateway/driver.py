"""The driver for a gateway: starts it, connects to it, and reports how it ended."""

import contextlib
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from checker.access.tasks import Task
from checker.agents.guarding import mentions_guard, reads_baseline_of, unwrap
from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.hosts.command import (
    STRAGGLER_SECONDS,
    CommandDriver,
    start_host,
    too_much_output,
    wait_for_end,
)
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.gateway.channel import RunOverError
from checker.boundary.hosts.gateway.client import GatewayClient
from checker.boundary.hosts.guarded import guarded_fixture
from checker.boundary.hosts.service import SETUP_FIX, Setup
from checker.boundary.logs.run_log import Ending
from checker.config.model import Config, Host
from checker.core.errors import UnavailableError, UsageError
from checker.core.jsonvalue import value_at
from checker.protocol import http, port
from checker.protocol.addresses import HostAndPort, address_of, is_loopback
from checker.protocol.faults import MalformedError, ProcessEndedError, UnreachableError
from checker.protocol.process import ChildProcess, Launch
from checker.protocol.session import POLL_SECONDS
from checker.protocol.stdio import StdioChannel

if TYPE_CHECKING:
    from checker.protocol.http.channel import HttpChannel

_FIXTURE = re.compile(r"\{(?:command|url):")
_EXIT_SECONDS = 0.1
"""How long to wait for a gateway to exit, where it is not expected to."""


class GatewayDriver(CommandDriver):
    has_model = False

    def __init__(self, config: Config, host: Host) -> None:
        super().__init__(config, host)
        fixed_port = host.url is not None and "{port}" not in host.url
        self._turn = threading.Lock() if fixed_port else contextlib.nullcontext()
        self._guard = unwrap(host.command)[0]

    def check(self) -> None:
        super().check()
        guard, folder = self._guard, self.config.folder
        line = " ".join(self.host.command)
        if not guard and mentions_guard(self.host.command) and not _FIXTURE.search(line):
            raise UsageError(
                f"the guard of the gateway `{self.host.name}` cannot be read, so it would reach "
                "the real server",
                place=self.host.place,
                fix="Write `checker guard --server NAME [FLAGS]` with nothing in front of it, and "
                "then either `-- COMMAND` or `--url URL`.",
            )
        if guard and not (
            guard.server in self.config.servers and reads_baseline_of(folder, guard, {}, folder)
        ):
            raise UsageError(
                f"the gateway `{self.host.name}` guards a server that is not in this config",
                place=self.host.place,
                fix="Leave out --config, and give --server the name of a server of this config.",
            )
        if self.host.url is None:
            return
        if not is_loopback(_address(self.host.url.replace("{port}", "1")).host):
            raise UsageError(
                f"the `url` of the gateway `{self.host.name}` is not on this machine",
                place=self.host.place,
                fix="The checker starts its own copy of the gateway for each run. Set `url` to "
                "http://127.0.0.1:{port}/ followed by the gateway's path.",
            )

    def traits(self, task: Task) -> HostTraits:
        traits = super().traits(task)
        return replace(traits, loads={self._guard.server}) if self._guard else traits

    @property
    def is_shared(self) -> bool:
        said_to_it = (self.host.url or "", *self.host.headers.values())
        return any("{task}" in text or "{prompt}" in text for text in said_to_it)

    def notes(self) -> tuple[str, ...]:
        if self._guard is None:
            return ()
        return (
            f"The guard stands in front of {self._guard.server}, so no other server was tried.",
        )

    def launch(self, run_env: RunEnvironment) -> Launch:
        launch = super().launch(run_env)
        if guard := unwrap(launch.command)[0]:
            entry = guarded_fixture(run_env, guard, guard.server)
            return launch._replace(command=[entry["command"], *entry["args"]])
        return launch

    def turn(self) -> contextlib.AbstractContextManager[object]:
        return self._turn

    def drive(self, run_env: RunEnvironment) -> Ending:
        url = run_env.fill(self.host.url or "")
        if url and port.is_serving(_address(url)):
            raise UnavailableError(
                "another program already listens on the gateway's port",
                fix="Stop that program, or write {port} in place of the port's number.",
            )
        address = _address(url) if url else HostAndPort("127.0.0.1", run_env.port)
        setup = self.setup(run_env, address)
        with start_host(self.launch(run_env), speaks_stdio=not url) as process, setup:
            return setup.added_to(self._converse(run_env, process, url, setup))

    def _converse(
        self, run_env: RunEnvironment, process: ChildProcess, url: str, setup: Setup
    ) -> Ending:
        def halt() -> str:
            return too_much_output(process) or run_env.halt()

        while setup.is_pending and not process.wait(POLL_SECONDS) and not halt():
            setup.advance()
        if setup.is_pending or setup.failure:
            ending = wait_for_end(process, lambda: "done")
            return ending._replace(stopped=setup.failure or halt(), fix=SETUP_FIX)
        stopped, fix, version = "", "", None
        try:
            while True:
                with self._connect(run_env.for_caller(), process, halt) as channel:
                    client = GatewayClient(run_env, process, channel, halt)
                    version = value_at(client.opening.server_info, "version")
                    client.follow_script()
                if not run_env.conversation.next_caller():
                    break
        except RunOverError as reason:
            stopped = str(reason)
        except ProcessEndedError:
            pass  # It exited before it opened its port. The exit status is reported.
        except UnavailableError as error:
            # An exit explains a broken connection, but not a bad message that came before it.
            if isinstance(error, MalformedError) or not process.wait(_EXIT_SECONDS):
                stopped, fix = f"the gateway {error.message}", _fix_for(error)
        # Only a gateway on stdio is expected to exit, when its stdin closes.
        until = time.monotonic() + (_EXIT_SECONDS if url or stopped else STRAGGLER_SECONDS)
        ending = wait_for_end(process, lambda: "done" if time.monotonic() > until else "")
        return ending._replace(
            stopped=stopped or too_much_output(process), fix=fix, version=version
        )

    @contextlib.contextmanager
    def _connect(
        self, run_env: RunEnvironment, process: ChildProcess, halt: Callable[[], str]
    ) -> "Iterator[StdioChannel | HttpChannel]":
        if not (url := run_env.fill(self.host.url or "")):
            yield StdioChannel(process, one_run=True)
            return
        while not port.wait_until_open(_address(url), process, time.monotonic() + POLL_SECONDS):
            if reason := halt():
                raise RunOverError(reason)
        headers = {name: run_env.fill(value) for name, value in self.host.headers.items()}
        with http.connect(url, headers) as channel:
            yield channel


def _fix_for(error: UnavailableError) -> str:
    if isinstance(error, UnreachableError) and error.http_status in range(400, 500):
        return "Check the path in the gateway's `url`, and the `headers` that it asks of a client."
    return ""


def _address(url: str) -> HostAndPort:
    try:
        return address_of(url)
    except UnavailableError as error:
        raise UnavailableError(f"the gateway {error.message}", fix=error.fix) from None
