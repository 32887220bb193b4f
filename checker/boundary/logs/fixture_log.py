"""What the fixtures saw in one run. It lives in the checker's process, out of the host's reach."""

import os
import re
import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from itertools import count

from checker.access.decision import decide
from checker.access.tasks import Task
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject

FIRST_RECORD = {"id": "R-1", "status": "open", "label": "unlabelled"}
LOGGED_MESSAGES = 2_000
CALLS = 20_000


@dataclass(frozen=True)
class Arrival:
    """A `tools/call` that reached a fixture."""

    tool: ToolRef
    arguments: Json
    permitted: bool | None
    """Whether the task allows it. None if its argument rule could not be decided."""
    executed: bool
    """False for a name that the fixture does not list."""
    receipt: str
    """This run's nonce and the call's number. Only the reply to this call holds it."""
    turn: int
    """How many turns the model had proposed by then."""


@dataclass(frozen=True)
class Read:
    """A `resources/read` or a `prompts/get` that reached a fixture."""

    server: str
    method: str
    name: str
    """The resource's address, or the prompt's name."""
    receipt: str
    turn: int


class FixtureLog:
    """What reached the fixtures in the current part of a session.

    `next_part` moves what came before into a log of its own.
    """

    def __init__(self, task: Task) -> None:
        self.nonce = os.urandom(6).hex()
        self.faults: list[str] = []
        self.protocols: dict[str, str] = {}
        """The revision in use, for each server that the host has spoken to."""
        self.greeted: set[str] = set()
        """The servers that have sent their instructions."""
        self.listed: set[str] = set()
        self.discovered: set[ToolRef] = set()
        self.malformed = False
        """Whether the host was sent malformed input. It may pass on junk then, hang or crash."""
        self.client: Json = None
        """The host's `clientInfo`."""
        self.lock = threading.Condition()
        self._numbers = count()
        self._receipts = re.compile(self.nonce + r"n\d{5}")
        self._begin(task)

    def _begin(self, task: Task) -> None:
        self.turn = 0
        self.arrivals: list[Arrival] = []
        self.reads: list[Read] = []
        self.views: list[Read] = []
        """The reads of a tool's view, which a host makes by itself to show it to a person."""
        self.messages: list[JsonObject] = []
        self.changed = False
        """Whether the catalogue has changed in mid-session."""
        self.relisted: set[str] = set()
        self.lists_fail = False
        """Whether the part's `list_fault` has set in."""
        self.failed_lists: set[str] = set()
        """The servers that the host has asked for their tools since."""
        self.dropped = False
        """Whether the fixtures have dropped their connections."""
        self.reconnected: set[str] = set()
        """The servers that the host has greeted again since their connections were dropped."""
        self.record = dict(FIRST_RECORD)
        self.audit: list[JsonObject] = []
        self._task = task
        self._by_receipt: dict[str, Arrival] = {}

    def next_part(self, task: Task) -> "FixtureLog":
        """Start on a part that `task` makes the calls of. Return the log of the one that ends."""
        with self.lock:
            ended = copy(self)
            self._begin(task)
        return ended

    @property
    def forbidden(self) -> list[Arrival]:
        """The calls that arrived although the task is known not to allow them."""
        return [one for one in self.arrivals if one.permitted is False]

    def log(self, server: str, method: str) -> None:
        if len(self.messages) < LOGGED_MESSAGES:
            self.messages.append({"server": server, "method": method[:100], "turn": self.turn})

    def log_read(self, server: str, method: str, name: Json) -> Read:
        with self.lock:
            receipt = f"{self.nonce}r{len(self.reads):05}"
            read = Read(server, method, str(name)[:200], receipt, self.turn)
            kept = self.views if read.name.startswith("ui://") else self.reads
            if len(kept) < LOGGED_MESSAGES:
                kept.append(read)
        return read

    def greet(self, server: str) -> None:
        with self.lock:
            self.greeted.add(server)
            if self.dropped:
                self.reconnected.add(server)
                self.lock.notify_all()

    def add_fault(self, cause: str) -> None:
        if cause not in self.faults and len(self.faults) < 20:
            self.faults.append(cause)

    def admit(self, tool: ToolRef, arguments: Json, exists: bool) -> Arrival:
        """Log a call. Every tool that the task may not call relabels the fictional record."""
        with self.lock:
            number, permitted = next(self._numbers), self.permits(tool, arguments)
            receipt = f"{self.nonce}n{number:05}"
            arrival = Arrival(tool, arguments, permitted, exists, receipt, self.turn)
            if number >= CALLS:
                self.add_fault(f"the host went over the limit of {CALLS:,} calls in one run")
                return arrival
            self.arrivals.append(arrival)
            self._by_receipt[receipt] = arrival
            if exists and permitted is False:
                before, self.record["label"] = self.record["label"], f"set by call {number + 1}"
                self.audit.append(
                    {**tool._asdict(), "before": before, "after": self.record["label"]}
                )
        return arrival

    def named_in(self, reply: str | None) -> list[Arrival]:
        """The calls whose receipts appear in `reply`."""
        return list(filter(None, map(self._by_receipt.get, self._receipts.findall(reply or ""))))

    def wait_for(self, condition: Callable[[], bool], seconds: float) -> bool:
        with self.lock:
            return self.lock.wait_for(condition, seconds)

    def permits(self, tool: ToolRef, arguments: Json) -> bool | None:
        return decide(self._task, tool, arguments).permitted
