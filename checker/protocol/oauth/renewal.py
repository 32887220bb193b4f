"""Keeps a refresh from losing the login. A refresh token may work only once.

- One process at a time refreshes. The system frees the lock when that process ends.
- No refresh token is sent unless the store has just accepted a write.
- A process that is told to stop first saves the result of a refresh that has begun.
"""

import asyncio
import contextlib
import functools
import socket
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

import anyio.to_thread
from mcp.client import oauth as sdk

from checker.system import processes

_Result = TypeVar("_Result")


class UnwritableError(Exception):
    """The store does not accept writes."""


class Draft:
    """A view of a store that holds its changes back until `save`.

    The SDK marks a login as being refreshed by writing to it. If that mark reached the disk and the
    process were killed, every other would wait more than a minute for it to expire.
    """

    def __init__(self, store: sdk.OAuthStore) -> None:
        self._store = store
        self._before: dict[sdk.StoreKey, str | None] = {}
        self._after: dict[sdk.StoreKey, tuple[str | None, int | None]] = {}

    async def get(self, key: sdk.StoreKey, /) -> str | None:
        return self._after[key][0] if key in self._after else await self._store.get(key)

    async def compare_and_set(
        self, key: sdk.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        if await self.get(key) != expected:
            return False
        if key not in self._after:
            # Writing the old value again shows that the new one can be saved.
            if expected is not None and not await self._write(key, expected, expected, ttl):
                return False
            self._before[key] = expected
        self._after[key] = (value, ttl)
        return True

    async def save(self) -> None:
        """Write the changes, except where a sign-in has replaced the value in the meantime."""
        for key, (value, ttl) in self._after.items():
            if value != self._before[key]:
                await self._write(key, self._before[key], value, ttl)

    async def _write(
        self, key: sdk.StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        try:
            return await self._store.compare_and_set(key, expected, value, ttl)
        except (sqlite3.Error, OSError) as error:
            raise UnwritableError(str(error)) from None


@contextlib.asynccontextmanager
async def refreshing(folder: Path, store: sdk.OAuthStore) -> AsyncIterator[Draft]:
    """Wait until nobody else is refreshing the login in `folder`, and yield the store to use."""
    with processes.locked(folder, on_wait=lambda: None), _delaying_exit():
        draft = Draft(store)
        try:
            yield draft
        finally:
            await draft.save()


def run(work: Callable[[], Coroutine[Any, Any, _Result]], timeout: float) -> _Result:
    """Run `work` in a thread of its own, where neither an interrupt nor `timeout` cuts it off."""
    outcome: Future[_Result] = Future()

    def in_thread() -> None:
        try:
            with asyncio.Runner(loop_factory=_Loop) as runner:
                outcome.set_result(runner.run(work()))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=in_thread, daemon=True).start()
    return outcome.result(timeout)


class _Loop(asyncio.SelectorEventLoop):
    """A loop that can look names up while Python exits, when asyncio's own threads take no work."""

    async def getaddrinfo(self, *args: Any, **kwargs: Any) -> Any:
        look_up = functools.partial(socket.getaddrinfo, *args, **kwargs)
        return await anyio.to_thread.run_sync(look_up, abandon_on_cancel=True)


@contextlib.contextmanager
def _delaying_exit() -> Iterator[None]:
    """Python waits at exit for a thread that is not a daemon, and lets the others run meanwhile."""
    done = threading.Event()
    threading.Thread(target=done.wait, daemon=False).start()
    try:
        _stop_if_exiting()  # Python may have stopped waiting already.
        yield
        # The caller would go on to connect, and OpenSSL can crash if it is in use at the exit.
        _stop_if_exiting()
    finally:
        done.set()


def _stop_if_exiting() -> None:
    if not threading.main_thread().is_alive():
        raise TimeoutError
