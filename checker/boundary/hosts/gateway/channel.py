"""The channel to a gateway, which gives up waiting where the gateway need not answer."""

import math
import time
from collections.abc import Callable

from checker.boundary.hosts.gateway.wire import FIRST_ID
from checker.protocol import framing
from checker.protocol.faults import MalformedError, ProcessEndedError
from checker.protocol.session import POLL_SECONDS, Channel


class RunOverError(Exception):
    """The gateway has ended, or the run must stop for the reason in the message."""


class SilenceError(Exception):
    """The gateway did not answer in the time that it was given."""


class GatewayChannel:
    """Wraps a channel, to give up waiting once the run must stop or the gateway has ended."""

    def __init__(self, channel: Channel, halt: Callable[[], str]) -> None:
        self.send = channel.send
        self.reopen = channel.reopen
        self.give_up_at = math.inf
        """When `receive` raises `SilenceError`, as a `time.monotonic` value."""
        self.hides_odd_replies = False
        """Whether `receive` leaves out what may be a late reply to a wrapped call."""
        self._channel = channel
        self._halt = halt

    def receive(self, until: float) -> bytes | None:
        while frame := self.receive_any(min(until, self.give_up_at)):
            if not (self.hides_odd_replies and is_odd_reply(frame)):
                return frame
        if time.monotonic() >= self.give_up_at:
            raise SilenceError
        return frame

    def receive_any(self, until: float) -> bytes | None:
        while not (reason := self._halt()):
            try:
                frame = self._channel.receive(min(until, time.monotonic() + POLL_SECONDS))
            except ProcessEndedError:
                break  # It must not be taken for the gateway's answer to a call.
            if frame is not None or time.monotonic() >= until:
                return frame
        raise RunOverError(reason)


def is_odd_reply(frame: bytes) -> bool:
    """Whether the frame is unreadable, or a reply with no id or with that of a wrapped call."""
    try:
        ids = [one.get("id") for one in framing.decode(frame) if "method" not in one]
    except MalformedError:
        return True
    return any(one is None or (isinstance(one, int) and one >= FIRST_ID) for one in ids)
