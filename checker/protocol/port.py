"""Chooses and watches the port of a program that the checker starts and then reaches over HTTP."""

import contextlib
import random
import socket
import threading
import time

from checker.core.errors import UnavailableError
from checker.protocol.addresses import HostAndPort, is_this_machine
from checker.protocol.faults import MalformedError, ProcessEndedError
from checker.protocol.process import ChildProcess

_POLL_SECONDS = 0.02
_PORTS = range(10_000, 32_768)
"""The system gives out higher ports by itself, and might give ours away before it is opened."""
_lock = threading.Lock()
_given: set[int] = set()


def unused_port() -> int:
    """Return a port that is free now, and that this process has not lately given out."""
    with _lock:
        if len(_given) > 2_000:
            _given.clear()
        for port in random.sample(_PORTS, 200):
            if port not in _given:
                with socket.socket() as probe, contextlib.suppress(OSError):
                    probe.bind(("127.0.0.1", port))
                    _given.add(port)
                    return port
    raise UnavailableError("no port on 127.0.0.1 is free", fix="Check that loopback is up.")


def require_free(address: HostAndPort) -> None:
    """Make sure that whatever answers at `address` later is the program that we start."""
    if not is_this_machine(address.host):
        raise MalformedError(
            f"was not started: its `url` points to {address.host}, which is not on this machine",
            fix="A server with a `command` runs here, so set its `url` to the address that it "
            "listens on, such as http://127.0.0.1:8000/mcp. To read the remote server instead, "
            "remove `command`.",
        )
    if is_serving(address):
        raise MalformedError(
            f"was not started: another program already listens on port {address.port}",
            fix="Stop that program. To read a server that is already running, remove `command`.",
        )


def wait_until_open(address: HostAndPort, process: ChildProcess, until: float) -> bool:
    """Return whether the port has opened by `until`. It is an error if the process exits first."""
    while not is_serving(address):
        if process.wait(_POLL_SECONDS):
            raise ProcessEndedError(
                f"{process.describe_end()} before it opened port {address.port}",
                fix="Run the server's command yourself to see why. It must stay in the foreground.",
            )
        if time.monotonic() >= until:
            return False
    return True


def is_serving(address: HostAndPort) -> bool:
    try:
        connection = socket.create_connection(address, timeout=1)
    except (OSError, UnicodeError):
        return False
    # Until a container's server is ready, Docker accepts each connection and then closes it.
    with connection:
        connection.settimeout(_POLL_SECONDS)
        try:
            connection.recv(1)
        except TimeoutError:
            return True
        except OSError:
            pass
    return False
