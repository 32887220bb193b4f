"""Runs coroutines on a thread of their own, for callers that have no event loop."""

import asyncio
import contextlib
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Background:
    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._loop.set_exception_handler(lambda *_: None)  # Abandoned streams would log errors.
        self._closing = asyncio.Event()
        self._running: set[Future[Any]] = set()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Begin the work, after all that was begun before. Any thread may call this."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future

    def close(self, last: Coroutine[Any, Any, None], seconds: float) -> None:
        """Cancel what is running, give `last` this long, and end the thread."""
        for future in list(self._running):
            future.cancel()
        with contextlib.suppress(TimeoutError):
            self.start(last).exception(seconds)
        self._loop.call_soon_threadsafe(self._closing.set)

    def _run(self) -> None:
        with self._runner:
            self._runner.run(self._closing.wait())
