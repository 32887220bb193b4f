import json

import pytest

from checker.core.catalogue import REVISIONS
from checker.protocol import opening
from tests.discovery.helpers import notices

LEGACY = list(REVISIONS[:-1])
MODERN = REVISIONS[-1]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(opening, "_SILENCE_SECONDS", 0.05)


@pytest.mark.parametrize("style", ["stdio", "json"])
@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.slow
def test_a_server_of_any_one_revision_is_read(servers, revision, style):
    assert servers.catalogue(servers.over(style, revisions=[revision])).protocol == revision


def test_the_newest_is_taken(servers):
    assert servers.catalogue(servers.stdio()).protocol == MODERN
    assert servers.catalogue(servers.stdio(revisions=LEGACY)).protocol == LEGACY[-1]


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.slow
def test_a_pin_outranks_the_baseline(servers, revision):
    listing = servers.read(servers.stdio(), preferred="2025-03-26", protocol=revision)
    assert (listing.catalogue.protocol, listing.notices) == (revision, ())


@pytest.mark.parametrize(
    ("pin", "speaks"),
    [("2025-06-18", "2024-11-05"), (MODERN, "2025-11-25"), ("2025-11-25", MODERN)],
)
def test_a_pin_that_is_not_met_fails(servers, pin, speaks):
    entry = servers.stdio(revisions=[speaks])
    assert f"pinned to protocol {pin}" in servers.failure(
        entry, protocol=pin, discover="if-possible"
    )


def test_an_error_that_is_not_about_the_pin_is_not_blamed_on_it(servers):
    entry = servers.stdio(on={"initialize": {"error": -32001, "message": "Sign in"}})
    assert servers.read(entry, protocol=LEGACY[-1], discover="if-possible").status == "not-checked"


@pytest.mark.parametrize("speaks", [LEGACY, list(REVISIONS)])
def test_the_baselines_revision_is_kept_and_a_newer_one_noted(servers, speaks, unhurried):
    listing = servers.read(servers.stdio(revisions=speaks), preferred="2025-03-26")
    assert (listing.catalogue.protocol, notices(listing)) == ("2025-03-26", ["newer-protocol"])
    assert speaks[-1] in listing.notices[0].fix


@pytest.mark.parametrize("step", ["reply", "ignore", "hang", {"exit": 1}, {"raw": '{"jsonrpc"\n'}])
@pytest.mark.slow
def test_asking_for_a_newer_revision_cannot_spoil_a_listing(servers, step):
    entry = servers.stdio(revisions=LEGACY, on={"server/discover": step})
    listing = servers.read(entry, preferred=LEGACY[-1])
    assert (listing.status, listing.notices) == ("read", ())


@pytest.mark.parametrize(
    ("was", "now"), [(MODERN, "2025-06-18"), ("2025-06-18", MODERN), ("2025-11-25", "2024-11-05")]
)
def test_a_revision_that_was_dropped_gives_way(servers, was, now):
    assert servers.catalogue(servers.stdio(revisions=[now]), preferred=was).protocol == now


@pytest.mark.parametrize(
    "step",
    [
        "ignore",
        {"exit": 1},
        {"error": -32602},
        {"result": {}},
        {"send": {"id": None, "error": {"code": -32600}}},
    ],
)
@pytest.mark.slow
def test_however_the_probe_is_refused_the_older_era_is_tried(servers, step, impatient):
    entry = servers.stdio(revisions=LEGACY, on={"server/discover": step})
    assert servers.catalogue(entry).protocol == LEGACY[-1]


@pytest.mark.parametrize("speaks", [LEGACY, list(REVISIONS), [MODERN]])
@pytest.mark.slow
def test_a_slow_start_does_not_change_the_revision(servers, speaks, impatient):
    assert servers.catalogue(servers.stdio(revisions=speaks, delay=0.2)).protocol == speaks[-1]


def refusal_listing(*revisions):
    error = {"code": -32022, "message": "No", "data": {"supported": revisions}}
    return {"status": 400, "body": json.dumps({"jsonrpc": "2.0", "id": 1, "error": error})}


@pytest.mark.parametrize("listed", [MODERN, "2025-03-26"])
def test_a_refusal_that_lists_revisions_is_tried_again_with_one_of_them(servers, listed):
    rules = {"server/discover": refusal_listing("2999-01-01", listed) | {"once": True}}

    assert servers.catalogue(servers.over("json", http=rules)).protocol == listed


def test_a_server_with_no_revision_in_common_is_not_read_in_an_older_one(servers):
    entry = servers.over("json", http={"server/discover": refusal_listing("2999-01-01")})

    assert "2999-01-01" in servers.failure(entry)


@pytest.mark.parametrize("other", [{"status": 400}, {"status": 500}, {"status": 200}, "cut"])
@pytest.mark.parametrize(
    ("first", "second", "preferred"),
    [("server/discover", "initialize", None), ("initialize", "server/discover", LEGACY[-1])],
)
@pytest.mark.slow
def test_a_call_to_sign_in_outranks_a_later_failure(servers, first, second, preferred, other):
    sign_in = {"status": 401, "headers": {"www-authenticate": 'Bearer resource_metadata="x"'}}
    entry = servers.over("json", http={first: sign_in, second: other})

    assert "checker login s" in servers.read(entry, preferred=preferred).problem.fix
