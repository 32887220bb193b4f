import shlex
import sys
from pathlib import Path

import pytest

from tests.oauth.support import Protected, configure


@pytest.fixture
def visited(repo, tmp_path):
    """Gives the repository's commands a browser, and returns the addresses that it opened."""
    log = tmp_path / "visited"
    log.touch()
    browser = [sys.executable, str(Path(__file__).with_name("browser.py")), str(log)]
    repo.env["BROWSER"] = f"{shlex.join(browser)} %s"
    return lambda: log.read_text().split()


@pytest.fixture
def server(repo, visited):
    with Protected().serving() as protected:
        configure(repo, url=protected.url, discover="if-possible")
        yield protected


@pytest.fixture
def recorded(repo, server):
    repo.run("login", "records").expect(0)
    repo.adopt()
    return server
