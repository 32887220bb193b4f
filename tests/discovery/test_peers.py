"""Against other people's implementations."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from checker.core.catalogue import REVISIONS
from checker.protocol import http, port
from checker.protocol.opening import open_pinned
from checker.protocol.session import Session
from tests.discovery.helpers import free_port, names, notices

pytestmark = pytest.mark.slow

SDK = str(Path(__file__).parent.parent / "servers" / "sdk.py")


@pytest.fixture(scope="module")
def sdk_origin():
    number = free_port()
    with subprocess.Popen([sys.executable, SDK, str(number)]) as process:
        while not port.is_serving(("127.0.0.1", number)):
            assert process.poll() is None
            time.sleep(0.1)
        yield f"http://127.0.0.1:{number}"
        process.kill()


def check(catalogue, revision):
    assert catalogue.protocol == revision
    assert catalogue.instructions == "Look before you label."
    assert catalogue.server_info["name"] == "records"
    assert catalogue.tools[0]["description"] == "Look up a record \u2013 by its id."
    lists = (catalogue.tools, catalogue.prompts, catalogue.resources, catalogue.templates)
    assert list(map(names, lists)) == [["lookup_record"], ["triage"], ["index"], ["one"]]


@pytest.mark.parametrize("path", ["/events/mcp", "/json/mcp"])
@pytest.mark.parametrize("revision", [None, *REVISIONS])
def test_streamable_http(servers, sdk_origin, path, revision):
    found = servers.catalogue({"url": sdk_origin + path}, protocol=revision)
    check(found, revision or REVISIONS[-1])


@pytest.mark.parametrize("transport", [None, "sse"])
@pytest.mark.parametrize("revision", [None, "2024-11-05"])
def test_legacy_sse(servers, sdk_origin, transport, revision):
    found = servers.catalogue({"url": f"{sdk_origin}/sse"}, transport=transport, preferred=revision)
    check(found, revision or "2025-11-25")


def test_a_modern_call_carries_its_name_in_a_header_as_gateways_need(sdk_origin):
    with http.connect(f"{sdk_origin}/json/mcp", {}) as channel:
        session = Session(channel, 60, time.monotonic() + 60)
        call = {"name": "lookup_record", "arguments": {"id": "R-1"}}
        result = session.call("tools/call", open_pinned(session, REVISIONS[-1]).params | call)
    assert result["content"][0]["text"] == "R-1"


@pytest.mark.parametrize("revision", REVISIONS)
def test_stdio(servers, revision):
    check(
        servers.catalogue({"command": sys.executable, "args": [SDK]}, protocol=revision), revision
    )


def test_the_newer_era_is_noticed(servers, sdk_origin, unhurried):
    for entry in ({"command": sys.executable, "args": [SDK]}, {"url": f"{sdk_origin}/events/mcp"}):
        listing = servers.read(entry, preferred="2025-06-18")
        check(listing.catalogue, "2025-06-18")
        assert notices(listing) == ["newer-protocol"]
        assert "2026-07-28" in listing.notices[0].message


def test_a_server_is_started_listed_over_http_and_stopped(servers):
    number = free_port()
    entry = {"command": sys.executable, "args": [SDK, str(number)]}
    check(servers.catalogue(entry, url=f"http://127.0.0.1:{number}/events/mcp"), REVISIONS[-1])
    assert not port.is_serving(("127.0.0.1", number))
