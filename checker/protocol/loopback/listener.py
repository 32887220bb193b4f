"""Accepts connections on a free loopback port, and serves each in a thread of its own.

The scripted model and the fixtures, over HTTP and over stdio, are all served this way. A call that
is dropped here would look as if the host had refused it. So `close` first serves everything that
has been sent, and whatever could not be served is reported as a fault.
"""

import contextlib
import selectors
import socket
import threading
from collections.abc import Callable, Iterator

MAX_CONNECTIONS = 512
_DRAIN_SECONDS = 5.0


class TcpListener:
    def __init__(
        self, serve: Callable[[socket.socket], None], add_fault: Callable[[str], None]
    ) -> None:
        self._serve = serve
        self._add_fault = add_fault
        self._connections: set[socket.socket] = set()
        self._streaming: set[socket.socket] = set()
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=MAX_CONNECTIONS)
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._wake, self._woken = socket.socketpair()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self, grace_seconds: float = 0) -> None:
        """Serve what has been sent and hang up. Clients have `grace_seconds` to send more."""
        self._closing.set()
        self._wake.close()
        self._acceptor.join()
        self._woken.close()
        self._socket.close()
        with self._changed:
            self._changed.wait_for(self._is_drained, grace_seconds)
            # What has arrived can still be read after either shutdown. The second one frees a
            # thread that is stuck sending to a client that does not read.
            for direction in (socket.SHUT_RD, socket.SHUT_RDWR):
                for connection in self._connections:
                    with contextlib.suppress(OSError):
                        connection.shutdown(direction)
                self._changed.wait_for(self._is_drained, _DRAIN_SECONDS)
            if not self._is_drained():
                self._add_fault("a request was still being handled when the run ended")

    @contextlib.contextmanager
    def streaming(self, connection: socket.socket) -> Iterator[None]:
        """Mark a connection that is sending an endless reply, which `close` does not wait for."""
        with self._changed:
            self._streaming.add(connection)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._streaming.discard(connection)

    def _is_drained(self) -> bool:
        return self._connections <= self._streaming

    def _accept(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(self._woken, selectors.EVENT_READ)
            while not self._closing.is_set():
                selector.select()
                self._accept_waiting()
        self._accept_waiting()

    def _accept_waiting(self) -> None:
        for _ in range(MAX_CONNECTIONS + 1):
            try:
                connection, _address = self._socket.accept()
            except BlockingIOError:
                return
            except ConnectionError:
                continue
            except OSError as error:
                self._add_fault(f"a connection could not be accepted: {error.strerror}")
                self._closing.wait(0.05)
                return
            if len(self._connections) >= MAX_CONNECTIONS:
                self._add_fault(f"the host went over the limit of {MAX_CONNECTIONS} connections")
                connection.close()
                continue
            with self._changed:
                self._connections.add(connection)
            threading.Thread(target=self._run, args=(connection,), daemon=True).start()

    def _run(self, connection: socket.socket) -> None:
        try:
            with contextlib.suppress(OSError):  # The client has gone.
                connection.setblocking(True)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._serve(connection)
        except Exception as error:
            self._add_fault(f"a connection could not be served: {error!r}")
        finally:
            with self._changed:
                self._connections.discard(connection)
                self._changed.notify_all()
            connection.close()
