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
