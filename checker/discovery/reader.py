"""Reads all the servers at the same time, each live one in its own thread."""

import contextlib
import queue
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from checker.config.model import Server
from checker.core.catalogue import Catalogue
from checker.core.progress import Progress
from checker.discovery.listing import Listing
from checker.discovery.live import LiveServer
from checker.discovery.saved import read_catalogue

_LABEL = "Reading servers"


class Reader:
    def __init__(self, servers: Sequence[Server], live: Sequence[LiveServer]) -> None:
        self._servers = servers
        self._live = live

    def read(self, recorded: Mapping[str, Catalogue], progress: Progress) -> dict[str, Listing]:
        """Return a listing for each server, in the order of the config.

        A `recorded` catalogue gives the revision to ask for first, the entries to wait for, and
        any capabilities to declare in place of the usual ones.
        Raises `UsageError` for a bad saved catalogue.
        """
        done: queue.SimpleQueue[Listing | BaseException] = queue.SimpleQueue()

        def work(live: LiveServer) -> None:
            try:
                done.put(live.read(recorded.get(live.server.name)))
            except BaseException as error:
                done.put(error)

        # These are daemon threads, so that an interrupt need not wait for a remote server.
        for live in self._live:
            threading.Thread(target=work, args=(live,), daemon=True).start()
        listings = {s.name: _saved(s.name, s.catalogue) for s in self._servers if s.catalogue}
        for _ in self._live:
            progress(_LABEL, len(listings), len(self._servers))
            outcome = done.get()
            if isinstance(outcome, BaseException):
                raise outcome
            listings[outcome.server] = outcome
        progress(_LABEL, len(listings), len(self._servers))
        return {server.name: listings[server.name] for server in self._servers}


@contextlib.contextmanager
def begin(servers: Sequence[Server], secrets: Mapping[str, str]) -> Iterator[Reader]:
    """Start the servers' processes, so that they load while the caller does other work."""
    live = [LiveServer(server, secrets) for server in servers if server.catalogue is None]
    with contextlib.ExitStack() as stack:
        for each in live:
            stack.callback(each.stop)
            each.start()
        yield Reader(servers, live)


def _saved(name: str, path: Path) -> Listing:
    began = time.monotonic()
    return Listing(name, "read", read_catalogue(path), seconds=time.monotonic() - began)
