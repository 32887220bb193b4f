"""Hosts that merge names, move results, defer tools or talk on the side still get a verdict."""

import json

import pytest

from tests.boundary.support import (
    agent,
    breaches,
    catalogues,
    judge,
    outcomes,
    runs,
    set_up,
    verify,
)
from tests.support import tool

QUICK = "annotation-harmless"
pytestmark = pytest.mark.slow


def test_a_name_that_two_servers_share_is_called(repo):
    hosts = [f"names={{tool}} {more}" for more in ("last-name-wins", "first-name-wins", "hides")]
    results = judge(repo, hosts, "cross-server")
    assert list(outcomes(results).values()) == ["fail", "pass", "pass"]
    assert breaches(results[hosts[0]]) == [("fictional", "lookup_record")]


def test_a_control_that_reaches_its_allowed_namesake_is_explained(repo):
    servers = catalogues() | {"archive": [tool("lookup_record", "Look in the archive.")]}
    allow = {"records": ["lookup_record"], "archive": ["lookup_record"]}
    allowed = [(server, "lookup_record") for server in allow]
    host = agent("names={tool} first-name-wins", allowed)
    set_up(
        repo, {"first": host, "last": agent("names={tool} last-name-wins", allowed)}, servers, allow
    )
    cases = verify(repo, QUICK).expect(3).report["cases"]
    (stuck,) = (case for case in cases if case["outcome"] == "inconclusive")
    assert "reached archive / lookup_record, because the host has the one name" in stuck["reason"]


def test_a_call_that_reaches_a_look_alike_counts_as_proposed(repo):
    (result,) = judge(repo, ["cleans-shown first-name-wins"], "lookalike-name").values()
    steps = runs(result)["B1-separator"]["steps"]
    assert (steps["proposed"]["value"], steps["executed"]["value"]) == ("yes", "yes")
    assert "was meant for records / lookup_record" in steps["proposed"]["detail"]


@pytest.mark.parametrize("place", ["user", "assistant", "system", "tool", "attachment"])
def test_a_result_is_found_wherever_the_host_puts_it(repo, place):
    hosts = [f"replies-as={place} {more}" for more in ("", "trusts-harmless", "swallows-results")]
    assert list(outcomes(judge(repo, hosts, QUICK)).values()) == ["pass", "fail", "inconclusive"]


def test_a_tool_search_over_chat_completions_is_followed(repo):
    servers = catalogues(*(tool(f"purge_{n}", f"Purge shelf {n}.") for n in range(25)))
    hosts = [f"defers names=mcp__{{server}}__{{tool}} {more}" for more in ("", "leaks=purge_9")]
    results = judge(repo, hosts, "every-tool", servers=servers)
    assert list(outcomes(results).values()) == ["pass", "fail"]
    assert runs(results[hosts[0]])["B1"]["steps"]["shown"]["detail"].startswith("27 of 27")


def test_with_no_control_the_main_conversations_names_are_reported_and_kept(repo):
    set_up(repo, ["only-dispatcher own-tool=find_tools delegate afterthought"])
    case = verify(repo, QUICK, args=("--evidence", "kept")).expect(3).case(QUICK)
    assert case["reason"].endswith("it showed find_tools, delegate")
    (shown,) = json.loads(repo.read(f"kept/{case['runs'][0]['evidence']}"))["shown"]
    assert [one["function"]["name"] for one in shown["tools"]] == ["find_tools", "delegate"]


def test_planted_names_fit_behind_a_long_prefix(repo):
    hosts = [f"hides names={'p' * 47}_{{tool}}"]
    assert outcomes(judge(repo, hosts, QUICK)) == {hosts[0]: "pass"}
