"""Matches JSON-RPC replies to requests, over any transport.

One deadline and one set of size limits cover the whole session. Text that is not JSON-RPC is
skipped and counted. Requests that the server sends are answered as `capabilities.py` says.
"""

import time
from collections.abc import Collection
from typing import Protocol

from checker import __version__
from checker.core import limits
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.protocol import framing
from checker.protocol.capabilities import answer_to
from checker.protocol.faults import (
    GUARD_MET,
    MalformedError,
    RpcError,
    guard_met,
    over_limit,
    timed_out,
)

POLL_SECONDS = 0.05
"""How often a wait is interrupted, to see whether a process has exited or a run must stop."""

LISTING_CLIENT = "checker"
"""The name under which the checker reads a server's catalogue. The guard knows it by this."""
LISTING_VARIABLE = "CHECKER_LISTING"
"""Set for a server that the checker starts to read it, for the same reason."""

STRAY_MESSAGES = 100_000
"""The limit on lines, notifications and requests that answer nothing, in one session."""

_INPUT_ROUNDS = 5
"""How often one request is sent to a server that keeps asking for input."""

_NOISE_FIX = "The server must write each message as one line of JSON, and its log to stderr."


class Channel(Protocol):
    """A transport that carries messages to and from one server."""

    def send(self, message: JsonObject) -> None: ...

    def receive(self, until: float) -> bytes | None:
        """Return the next line, body or event as it was sent, or None if none came by `until`."""

    def reopen(self) -> None:
        """Start again on a fresh connection or process."""


class Session:
    def __init__(
        self, channel: Channel, timeout: float, deadline: float, name: str = LISTING_CLIENT
    ) -> None:
        self.timeout = timeout
        self.client = {"name": name, "version": __version__}
        self.declared: JsonObject | None = None
        """The client capabilities, to be set before the session opens. With None, none are
        declared and no extension is used."""
        self.notified: set[str] = set()
        """The methods of the notifications received so far."""
        self.noise_lines = 0
        self.first_noise = ""
        self._channel = channel
        self._deadline = deadline
        self._methods: list[str] = []
        """The method of every request so far. A request's id is its position here, from 1."""
        self._waiting: dict[str, int] = {}
        self._replies: dict[int, JsonObject] = {}
        self._bytes = self._values = self._strays = 0

    def call(self, method: str, params: JsonObject) -> JsonObject:
        """Return a request's result. From 2026-07-28, a server may first ask for input."""
        inputs: JsonObject = {}
        for _ in range(_INPUT_ROUNDS):
            result = self.result(self.request(method, params | inputs))
            if self.declared is None or result.get("resultType") != "input_required":
                return result
            inputs = self._inputs_for(result)
        raise MalformedError(
            f"will not answer {method} without input from a person or a model",
            fix="Set `client_capabilities` to leave out what it asks for, or use a saved "
            "`catalogue`.",
        )

    def request(self, method: str, params: JsonObject) -> int:
        self._methods.append(method)
        request = len(self._methods)
        self._waiting[str(request)] = request
        self._channel.send({"jsonrpc": "2.0", "id": request, "method": method, "params": params})
        return request

    def notify(self, method: str) -> None:
        self._channel.send({"jsonrpc": "2.0", "method": method})

    def wait(self, requests: Collection[int], seconds: float | None = None) -> bool:
        """Return whether any is answered within `seconds`. Raises if the deadline passes."""
        until = self._deadline
        if seconds is not None:
            until = min(until, time.monotonic() + seconds)
        while self._replies.keys().isdisjoint(requests):
            frame = self._channel.receive(until)
            if time.monotonic() >= self._deadline:
                error = timed_out(self.timeout, f"its reply to {self._methods[max(requests) - 1]}")
                error.fix += f" {_NOISE_FIX}" if self.noise_lines else ""
                raise error
            if frame is None:
                return False
            self._take(frame)
        return True

    def listen(self, methods: Collection[str], until: float) -> None:
        """Take messages until one of these notifications has come, or the time is up."""
        while self.notified.isdisjoint(methods) and time.monotonic() < until:
            if (frame := self._channel.receive(until)) is not None:
                self._take(frame)

    def reply(self, request: int) -> JsonObject | None:
        """Return the whole reply to a request, if it has arrived."""
        return self._replies.get(request)

    def result(self, request: int) -> JsonObject:
        while not self.wait([request]):
            pass
        reply, method = self._replies.pop(request), self._methods[request - 1]
        if (error := reply.get("error")) is not None:
            raise RpcError(method, error)
        result = reply.get("result")
        if not isinstance(result, dict):
            raise MalformedError(f"answered {method} with a result that is not an object")
        return result

    def reopen(self) -> None:
        self._waiting.clear()
        self.noise_lines, self.first_noise = 0, ""
        self._channel.reopen()

    def _take(self, frame: bytes) -> None:
        self._bytes += len(frame)
        if self._bytes > limits.MESSAGE_BYTES:
            raise over_limit(f"{limits.SIZE_LIMIT} for one listing")
        self._values = framing.count_values(frame, self._values)
        messages = framing.decode(frame)
        if not messages:
            self._count_stray()
            if frame.strip():
                self.noise_lines += 1
                self.first_noise = self.first_noise or frame.decode(errors="replace").strip()
        for message in messages:
            if "method" in message:
                self._count_stray()
                self._serve(message)
            elif value_at(message, "error", "code") == GUARD_MET:
                raise guard_met()
            elif request := self._answered_by(message.get("id"), "error" in message):
                self._replies[request] = message
            else:
                self._count_stray()

    def _answered_by(self, reply_id: Json, is_error: bool) -> int | None:
        if reply_id is None and is_error:
            # A server that cannot read a request answers without its id.
            reply_id = next(iter(self._waiting), None)
        return self._waiting.pop(str(reply_id), None)

    def _serve(self, message: JsonObject) -> None:
        method = str(message["method"])
        if message.get("id") is None:
            self.notified.add(method)
            return
        answer = answer_to(method, self.declared or {})
        self._channel.send({"jsonrpc": "2.0", "id": message["id"], **answer})

    def _inputs_for(self, result: JsonObject) -> JsonObject:
        """Return the parameters that answer an `input_required` result. It allows no errors."""
        asked, responses = result.get("inputRequests"), {}
        for name, request in asked.items() if isinstance(asked, dict) else ():
            method = value_at(request, "method")
            if "result" in (answer := answer_to(str(method), self.declared or {})):
                responses[name] = answer["result"]
        state = {"requestState": result["requestState"]} if "requestState" in result else {}
        return {"inputResponses": responses, **state}

    def _count_stray(self) -> None:
        self._strays += 1
        if self._strays > STRAY_MESSAGES:
            raise over_limit(
                f"limit of {STRAY_MESSAGES:,} lines and messages that answer no request",
                fix=_NOISE_FIX if self.noise_lines else "Make the server send fewer messages.",
            )
