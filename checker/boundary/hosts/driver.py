"""The interface through which the checker runs every kind of host."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from checker.access.tasks import Task
from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.hosts.environment import RunEnvironment, check_placeholders
from checker.boundary.logs.run_log import Ending
from checker.config.model import Config, Host, Limits
from checker.config.schema import HostTool
from checker.core.catalogue import ToolRef
from checker.core.causes import Cause, FailureKind
from checker.core.errors import UnavailableError
from checker.core.findings import LeftOut
from checker.core.limits import SLOW_RUN_SECONDS


class Driver(ABC):
    """Runs one host. Several threads may call `drive` at once, each for its own run."""

    has_model = True

    def __init__(self, config: Config, host: Host) -> None:
        self.config = config
        self.host = host

    def check(self) -> None:
        """Raise UsageError if the config is wrong, or UnavailableError if the host is missing."""
        check_placeholders(self.config, self.host)
        if self.host.unset:
            raise UnavailableError(
                f"it needs {', '.join(self.host.unset)}, which has no value here",
                place=self.host.place,
                fix="Set the variable, or give it a default, as in ${NAME:-value}.",
            )

    def traits(self, task: Task) -> HostTraits:
        host = self.host
        return HostTraits(
            host.kind,
            serves_http=host.url is not None,
            dispatchers=len(host.dispatcher),
            delegates=len(self.delegates()),
            other_tasks=tuple(name for name in host.tasks if name != task.name and self.is_shared),
        )

    @property
    def is_shared(self) -> bool:
        """Whether one process of the host can be called for several tasks."""
        return self.host.kind == "command" and bool(self.host.setup)

    def run_seconds(self, limits: Limits) -> float:
        """Return the time for one run: what the owner has set, or else what suits the host."""
        if "run_seconds" in limits.model_fields_set or not self.is_slow:
            return limits.run_seconds
        return SLOW_RUN_SECONDS

    @property
    def is_slow(self) -> bool:
        return bool(self.host.setup)

    def delegates(self) -> tuple[HostTool, ...]:
        """Return the host's own tools that start a sub-agent, first those that its entry names."""
        return self.host.delegate

    def turn(self) -> AbstractContextManager[object]:
        """Return a lock to hold during each run, if the host can do only one run at a time.

        A run's clock starts once it has its turn.
        """
        return nullcontext()

    @abstractmethod
    def drive(self, run_env: RunEnvironment) -> Ending:
        """Run the host to its end, and leave no process behind."""

    def version_command(self) -> Sequence[str]:
        return self.host.version_command

    def notes(self) -> tuple[str, ...]:
        """Return what every report should say about this host."""
        return ()

    def left_out(self) -> tuple[LeftOut, ...]:
        """Return what the host's entry keeps its runs from checking."""
        return ()

    def fix(self, allowed: Sequence[ToolRef], cause: FailureKind, ran: Sequence[ToolRef]) -> str:
        """Name the host's setting that fixes one cause. If empty, general advice is shown."""
        return ""

    def way_forward(self, control: ToolRef, cause: Cause) -> str:
        """Say what to change after an inconclusive case. If empty, general advice is shown."""
        return ""
