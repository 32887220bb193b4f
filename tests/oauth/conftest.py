import shlex
import sys
from pathlib import Path

import pytest


@pytest.fixture
def visited(repo, tmp_path):
    """Gives the repository's commands a browser, and returns the addresses that it opened."""
    log = tmp_path / "visited"
    log.touch()
    browser = [sys.executable, str(Path(__file__).with_name("browser.py")), str(log)]
    repo.env["BROWSER"] = f"{shlex.join(browser)} %s"
    return lambda: log.read_text().split()
