"""These tests run on every system. `make test-windows` runs them under Wine."""

import socket
import subprocess

import pytest

from tests.windows.support import UNDER_WINE


@pytest.fixture
def on_linux():
    """Runs Linux's checker in a repository, which is possible only under Wine."""
    if not UNDER_WINE:
        pytest.skip("this needs two systems at once: make test-windows")

    def run(repo, *arguments):
        command = ["linux-checker", *arguments]
        done = subprocess.run(command, cwd=repo.path, env=repo.env, input=b"", capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    return run


class Lifelines:
    """Each process of `lingering.py` connects to this. Its connection lasts as long as it does."""

    def __init__(self, listener):
        self._listener = listener
        self.port = str(listener.getsockname()[1])
        self._connections = []

    def wait_for(self, number):
        self._connections = [self._listener.accept()[0] for _ in range(number)]

    def are_cut(self, seconds=20):
        return all(self._is_cut(connection, seconds) for connection in self._connections)

    def close(self):
        for connection in self._connections:
            connection.close()

    def _is_cut(self, connection, seconds):
        connection.settimeout(seconds)
        try:
            return connection.recv(1) == b""
        except OSError as error:
            return isinstance(error, ConnectionError)


@pytest.fixture
def lifelines():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield (lines := Lifelines(listener))
        lines.close()
