"""What a host that stays up needs: its `setup` command, and a sign that the conversation is over.

A host that is stopped while it still holds a call would seem to have refused it. So it is stopped
only when the model has heard back on every call, or when the `setup` that was waiting for the
host's answer has returned. Even then it first gets some quiet time.
"""

import math
import threading
import time
from collections.abc import Callable
from typing import Self

from checker.boundary.logs.messages import Answer, Request
from checker.boundary.logs.run_log import Ending
from checker.boundary.model.parts import Parts
from checker.core.errors import UnavailableError
from checker.protocol import port
from checker.protocol.addresses import HostAndPort
from checker.protocol.process import ChildProcess, Launch

QUIET_SECONDS = 5.0
"""How long a host has, after the conversation, to exit or to deliver a call that it held back."""

SETUP_FIX = (
    "Run the host and its `setup` yourself. It must exit with 0 once the host has answered it, "
    "even if a service answers a refused call with an error."
)


class Conversation:
    """Passes requests on to the model, and notes when the last one came and how it ended."""

    def __init__(self, parts: Parts, on_answer: Callable[[], None]) -> None:
        self.parts = parts
        self._on_answer = on_answer
        self._lock = threading.Lock()
        self.answered_at = math.inf
        """When the model last answered, as a `time.monotonic` value. Infinite while it is asked."""
        self.is_finished = False
        """Whether the model has had its last word."""

    def respond(self, request: Request) -> Answer:
        self.answered_at = math.inf
        with self._lock:
            answer = self.parts.respond(request)
            self._on_answer()
        # A side request gets a last word too, but then a call still awaits its reply.
        turns = self.parts.script.model_log.turns
        heard_back = bool(turns) and all(one.reply is not None for one in turns[-1])
        self.is_finished = heard_back and not (answer.calls or answer.search or answer.wait)
        self.answered_at = time.monotonic()
        return answer

    def next_caller(self) -> bool:
        """Start the part of the next caller, if one is due. Return whether it did."""
        if not (self.is_finished and self.parts.next_spec):
            return False
        with self._lock:
            self.parts.advance()
            self.is_finished, self.answered_at = False, math.inf
        return True

    def is_over(self, setup_ended_at: float) -> bool:
        """A `setup` that ended before the model's last answer was not waiting for the host."""
        if self.is_finished:
            return time.monotonic() - self.answered_at >= QUIET_SECONDS
        return self.answered_at < setup_ended_at <= time.monotonic() - QUIET_SECONDS


class Setup:
    """One run of a host's `setup` command, if it has one. Leaving the `with` block ends it."""

    def __init__(self, launch: Launch, address: HostAndPort) -> None:
        self._launch = launch
        self._address = address
        self._process: ChildProcess | None = None
        self.ended_at = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.__exit__()

    def run_again(self, launch: Launch) -> None:
        """Get ready to run `setup` again, for the next task. Its last run must have ended."""
        self.__exit__()
        self._launch, self._process, self.ended_at = launch, None, math.inf

    @property
    def is_pending(self) -> bool:
        return bool(self._launch.command) and self.ended_at == math.inf

    @property
    def failure(self) -> str:
        """How it failed, or "" if it has not."""
        if self._process and not self.is_pending and self._process.status:
            return f"the host's `setup` {self._process.describe_end()}"
        return ""

    def advance(self) -> None:
        """Start it once the host's port is open, and note when it has ended. This never waits."""
        if not self.is_pending:
            return
        if self._process:
            self.ended_at = math.inf if self._process.status is None else time.monotonic()
        elif port.is_serving(self._address):
            try:
                self._process = ChildProcess(self._launch)
            except UnavailableError as error:
                raise UnavailableError(
                    f"the host's `setup` {error.message}",
                    fix="Install the program, or correct `setup`. It runs in the config's folder.",
                ) from None

    def added_to(self, ending: Ending) -> Ending:
        """Say in a run's ending what became of `setup`, unless it succeeded."""
        if self.is_pending and ending.stopped:
            state = "still running" if self._process else "waiting for the host's port to open"
            ending = ending._replace(stopped=f"{ending.stopped} (its `setup` was {state})")
        if not self._process or self._process.status == 0:
            return ending
        self._process.wait_for_output(0 if self.is_pending else 1)
        printed = (self._process.stdout.tail() + self._process.stderr.tail()).strip()
        if not printed:
            return ending
        return ending._replace(stderr=f"{ending.stderr}\nThe output of `setup`:\n{printed}".strip())
