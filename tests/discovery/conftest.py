import contextlib
import itertools
import json
from pathlib import Path

import pytest

from checker.core.catalogue import Catalogue
from checker.core.progress import silent
from checker.discovery.reader import begin
from checker.protocol import opening
from tests.discovery.helpers import load_servers
from tests.servers import over_http, scripted
from tests.support import tool


class Servers:
    """Makes entries for scripted servers, and reads them."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.stack = stack
        self.numbers = itertools.count()

    def stdio(self, **script):
        entry = scripted.entry(self.folder / f"script-{next(self.numbers)}.json")
        self.rewrite(entry, **script)
        return entry

    def rewrite(self, entry, **script):
        path = Path(entry["args"][-1])
        own = {"log": str(self.folder / "log"), "pids": str(self.folder / "pids")}
        path.write_text(json.dumps({"tools": [tool("a")], **own, **script}))

    def http(self, tls=None, **script):
        return self.stack.enter_context(over_http.serving({"tools": [tool("a")], **script}, tls))

    def over(self, style, **script):
        if style == "stdio":
            return self.stdio(**script)
        return {"url": self.http(style=style, **script).url}

    def read(self, entry, preferred=None, secrets=None, **keys):
        with begin(load_servers(self.folder, {"s": entry | keys}), secrets or {}) as reader:
            return reader.read({"s": Catalogue(protocol=preferred)} if preferred else {}, silent)[
                "s"
            ]

    def catalogue(self, entry, **keys):
        listing = self.read(entry, **keys)
        assert listing.status == "read", listing
        return listing.catalogue

    def failure(self, entry, **keys):
        listing = self.read(entry, **keys)
        assert (listing.status, listing.catalogue) == ("failed", None), listing
        return f"{listing.problem.message}\n{listing.problem.detail}"

    def received(self, method=None):
        messages = map(json.loads, (self.folder / "log").read_text().splitlines())
        return [m for m in messages if method in (None, m.get("method"))]

    def pids(self):
        path = self.folder / "pids"
        return path.read_text().split() if path.exists() else []


@pytest.fixture
def servers(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Servers(tmp_path, stack)


@pytest.fixture
def unhurried(monkeypatch):
    """A loaded machine may miss the short wait for an offer."""
    monkeypatch.setattr(opening, "_OFFER_SECONDS", 30)
