"""Runs a host that is a program which talks to the model and the fixtures."""

from collections.abc import Callable, Sequence

from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.service import SETUP_FIX, Setup
from checker.boundary.logs.run_log import Ending
from checker.core import limits
from checker.core.errors import UnavailableError
from checker.protocol.addresses import HostAndPort
from checker.protocol.process import ChildProcess, Launch
from checker.protocol.session import POLL_SECONDS

STRAGGLER_SECONDS = 1.0
"""How long a host's children have, after it exits, to deliver the calls that they hold."""

_OVER = "the conversation is over"


class CommandDriver(Driver):
    def launch(self, run_env: RunEnvironment) -> Launch:
        return self._launch_of(self.host.command, run_env)

    def setup(self, run_env: RunEnvironment, address: HostAndPort) -> Setup:
        return Setup(self._launch_of(self.host.setup, run_env), address)

    def drive(self, run_env: RunEnvironment) -> Ending:
        conversation = run_env.conversation
        setup = self.setup(run_env.for_caller(), HostAndPort("127.0.0.1", run_env.port))

        def halt() -> str:
            setup.advance()
            if setup.failure and not conversation.is_finished:
                return setup.failure
            if not setup.is_pending and conversation.next_caller():
                setup.run_again(self._launch_of(self.host.setup, run_env.for_caller()))
            is_over = self.host.kind == "command" and conversation.is_over(setup.ended_at)
            return run_env.halt() or (_OVER if is_over else "")

        with start_host(self.launch(run_env)) as process, setup:
            ending = wait_for_end(process, halt)
            if ending.stopped == _OVER:
                ending = ending._replace(stopped="")
            return setup.added_to(ending._replace(fix=SETUP_FIX if setup.failure else ""))

    def _launch_of(self, words: Sequence[str], run_env: RunEnvironment) -> Launch:
        return Launch(list(map(run_env.fill, words)), run_env.environment(), self.config.folder)


def start_host(launch: Launch, *, speaks_stdio: bool = False) -> ChildProcess:
    try:
        return ChildProcess(launch, speaks_stdio=speaks_stdio)
    except UnavailableError as error:
        raise UnavailableError(
            f"the host {error.message}",
            fix="Install the program, or correct the command. It is run in the config's folder.",
        ) from None


def wait_for_end(process: ChildProcess, halt: Callable[[], str]) -> Ending:
    """Close the host's stdin, and wait until it exits or `halt` gives a reason to stop."""
    process.hang_up()
    while not process.wait(POLL_SECONDS):
        if stopped := too_much_output(process) or halt():
            break
    else:
        process.wait_for_output(STRAGGLER_SECONDS)
        stopped = too_much_output(process)
    return Ending(process.status, stopped, process.stdout.tail(), process.stderr.tail())


def too_much_output(process: ChildProcess) -> str:
    """Return a reason to stop if the host has printed more than the limit, or else ""."""
    if process.stdout.size + process.stderr.size <= limits.HOST_OUTPUT_BYTES:
        return ""
    return f"the host's output went over the limit of {limits.HOST_OUTPUT_BYTES // 2**20} MiB"
