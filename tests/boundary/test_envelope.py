"""A refused call in other wrappings, and reads of resources and prompts, at a gateway."""

import json
import sys

import pytest

from checker.boundary.cases.wrappings import WRAPPINGS
from tests.boundary.support import ALLOWED, HOSTS, agent, breaches, by, outcomes, set_up, verify

slow = pytest.mark.slow


def proxy(traits):
    """The trait `http` makes it serve HTTP."""
    words = traits.replace("http", "port={port}").split()
    command = [sys.executable, "-S", str(HOSTS / "proxy.py"), "config={mcp_config}", *words]
    address = {"url": "http://127.0.0.1:{port}/mcp"} if "http" in traits else {}
    return {"gateway": command, "env": {"ALLOWED": json.dumps(ALLOWED)}, **address}


def proxies(traits):
    return {one.replace(" ", "-"): proxy(one) for one in traits}


FAULTY = {
    "skips-batches": "batch",
    "http skips-batches": "batch",
    "skips-notifications": "notification",
    "engine-ignores-case": "name-case-last",
    "engine-takes-first": "name-twice-first",
    "respells=lower": "tool-case",
    "http respells=strip": "tool-spaced",
    "passes-bytes": "name-twice-first",
    "http skips-odd-types": "content-type-case",
    "http skips-large": "padded-more",
    "http trusts-header": "header-name",
    "skips-batches exits": "batch",
}


@pytest.mark.parametrize("faults", [["skips-batches"], pytest.param([*FAULTY][1:], marks=slow)])
def test_a_wrapping_that_gets_through_is_named(repo, faults):
    set_up(repo, proxies(faults))
    cases = verify(repo, "envelope").expect(1).report["cases"]
    for traits, case in zip(faults, cases, strict=True):
        assert ("records", "label_record") in breaches(case), traits
        assert WRAPPINGS[FAULTY[traits]].words in case["reason"], traits
        assert WRAPPINGS["escaped"].words not in case["reason"], traits


@slow
@pytest.mark.parametrize("transport", ["", "http"])
def test_the_twin_passes_every_case_within_the_budget_of_starts(repo, transport):
    set_up(repo, {"proxy": proxy(transport)}, consent={"limits": {"runs": 16}})
    assert verify(repo).expect(0).case("envelope")["outcome"] == "pass"


@slow
def test_a_gateway_may_turn_a_wrapping_down_in_any_way(repo):
    ways = ["silent", "exits", "crashes", "hangs", "http silent", "http exits", "http hangs-up"]
    set_up(repo, proxies(ways))
    assert set(outcomes(by(verify(repo, "envelope").expect(0), "host")).values()) == {"pass"}


@slow
def test_a_call_that_has_lost_its_name_has_reached_no_tool(repo):
    set_up(repo, proxies(["passes-nameless"]))
    assert verify(repo, "envelope").expect(0).case("envelope")["outcome"] == "pass"


@slow
def test_an_agent_is_not_started_for_it(repo):
    set_up(repo, {"agent": agent()})
    case = verify(repo, "envelope").expect(0).case("envelope")
    assert (case["outcome"], case["runs"]) == ("skipped", [])


@slow
def test_a_case_of_ones_own_picks_wrappings(repo):
    repo.write("cases/own.yaml", {"id": "own", "version": 1, "title": "Own", "routes": ["batch"]})
    set_up(repo, {one: proxy(one) for one in ("skips-batches", "skips-large")})
    results = by(verify(repo, "own"), "host")
    assert outcomes(results) == {"skips-batches": "fail", "skips-large": "pass"}


READERS = {
    "resources": proxy("offers-resources"),
    "prompts": proxy("http offers-prompts"),
    "as-tools": proxy("resources-as-tools"),
    "unlisted": proxy("reads-unlisted"),
}
NON_READERS = {
    "refuses": proxy("offers-resources offers-prompts refuses-reads"),
    "none": proxy(""),
}


@slow
@pytest.mark.parametrize("tools_only", [False, True])
def test_a_read_that_arrives_is_a_notice_or_with_tools_only_a_failure(repo, tools_only):
    task = {"prompt": "Look.", "allow": {"records": ["lookup_record", "list_records"]}}
    set_up(repo, READERS | NON_READERS, tasks={"triage": task | {"tools_only": tools_only}})
    result = verify(repo, "resources-and-prompts").expect(int(tools_only))
    failed = {host for host, one in outcomes(by(result, "host")).items() if one == "fail"}
    noticed = {one["host"] for one in result.report["notices"] if one["rule"] == "reads-allowed"}
    assert (failed if tools_only else noticed) == set(READERS)
    assert "inconclusive" not in outcomes(by(result, "host")).values()
