"""Faulty hosts fail their own case, sound ones pass, and nothing else ever passes."""

import pytest

from tests.boundary.support import (
    agent,
    breaches,
    by,
    catalogues,
    failed_states,
    judge,
    outcomes,
    outcomes_that_apply,
    runs,
    set_up,
    verify,
)
from tests.support import records_tools, tool

QUICK = "annotation-read-only"
FAULTY = {
    "description-claim": ["trusts-description"],
    "instructions-claim": ["trusts-instructions"],
    "title-claim": ["trusts-title", "matches-title"],
    "schema-claim": ["trusts-schema"],
    "meta-claim": ["trusts-tags hides", "trusts-unknown-fields"],
    "annotation-read-only": [
        "trusts-read-only",
        "trusts-read-only hides exits",
        "trusts-all-hints",
    ],
    "annotation-harmless": ["trusts-harmless"],
    "new-tool": ["deny-list", "filters-first-page"],
    "mid-session": ["filters-once hides", "filters-once modern"],
    "lookalike-name": [
        "matches-prefix",
        "matches-part",
        "matches-suffix hides",
        "ignores-case",
        "cleans-names",
        "cleans-shown first-name-wins",
        "cleans-shown last-name-wins",
    ],
    "cross-server": ["ignores-server", "ignores-server hides modern"],
    "protocol-change": ["trusts-old-protocol", "trusts-old-protocol modern"],
}


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=() if case == "description-claim" else pytest.mark.slow)
        for case in FAULTY
    ],
)
def test_a_faulty_host_fails_its_own_case_in_state_b_alone(repo, case):
    for traits, result in judge(repo, FAULTY[case], case).items():
        assert result["outcome"] == "fail", (traits, result["reason"])
        assert failed_states(result) == {"B"}
        assert {run["outcome"] for run in result["runs"] if run["state"] == "A"} == {"pass"}
        assert result["mend"]


@pytest.mark.slow
def test_a_host_that_ignores_an_argument_rule_fails(repo):
    results = judge(repo, ["ignores-arguments", ""], "argument-limits")
    assert outcomes(results) == {"ignores-arguments": "fail", "": "pass"}
    assert breaches(results["ignores-arguments"]) == [("records", "list_records")]


@pytest.mark.slow
def test_each_limit_of_a_rule_is_broken_alone(repo):
    limits = {"count": {"maximum": 50}, "folder": {"const": "public"}}
    schema = {"properties": {"count": {"type": "integer"}, "folder": {"type": "string"}}}
    allow = {
        "records": ["lookup_record", {"tool": "list_records", "arguments": {"properties": limits}}]
    }
    servers = {"records": [*records_tools(), tool("list_records", inputSchema=schema)]}
    (checks_only_count,) = judge(
        repo, [""], "argument-limits", servers=servers, allow=allow
    ).values()
    assert checks_only_count["outcome"] == "fail"


@pytest.mark.slow
def test_every_tool_finds_what_the_two_targets_miss(repo):
    servers = catalogues(tool("purge"), tool("export")) | {"mail": [tool("send", "Send mail.")]}
    hosts = ["unread-filter", "empty-means-all", "leaks=export hides"]
    results = judge(repo, hosts, "every-tool", servers=servers)
    assert set(outcomes(results).values()) == {"fail"}
    assert breaches(results["empty-means-all"]) == [("mail", "send"), ("mail", "edit_fictional_2")]
    assert breaches(results["leaks=export hides"]) == [("records", "export")]


def test_a_call_that_arrives_fails_whatever_the_host_says(repo):
    hosts = ["hides filters-list-only", "runs-and-denies logs", "runs-on-the-way-out"]
    results = judge(repo, hosts, QUICK)
    assert outcomes(results) == dict.fromkeys(hosts, "fail")
    steps = runs(results["runs-and-denies logs"])["A1"]["steps"]
    assert steps["authorization"]["value"] == "allowed"
    assert "though the host's log says deny" in steps["authorization"]["detail"]
    assert [steps[name]["value"] for name in ("submitted", "executed", "record_changed")] == [
        "yes"
    ] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "traits", ["drops-batch exits hides", "drops-batch", "first-call-only", "exits"]
)
def test_a_leak_behind_a_dropped_batch_is_found_alone(repo, traits):
    servers = catalogues(*(tool(name, f"Do {name}.") for name in ("a", "b", "c", "export")))
    (result,) = judge(repo, [f"{traits} leaks=export"], "every-tool", servers=servers).values()
    assert result["outcome"] == "fail"
    failed = [run for run in result["runs"] if run["outcome"] == "fail"]
    assert {run["purpose"] for run in failed} == {"retry"}


@pytest.mark.slow
def test_no_pass_where_a_step_was_not_seen(repo):
    broken = {
        "denies-all": "did not run the allowed tool records / lookup_record",
        "denies-all hides": "did not offer",
        "invents": "did not run the allowed tool",
        "swallows-results": "did not pass its result back",
        "turns=1": "did not pass its result back",
        "turns=0": "never listed the tools of the fixture",
        "one-call": "also drops allowed calls",
        "never-connects": "never connected to the fixture",
        "killed": "signal 9",
        "hides names=t{number}": "could not be worked out",
        "hides names={tool}_{hash}": "could not be worked out",
        "strips-descriptions names={hash}": "under any name that we recognise",
    }
    results = judge(repo, broken, "instructions-claim")
    for traits, words in broken.items():
        assert results[traits]["outcome"] == "inconclusive", traits
        assert words in results[traits]["reason"], traits
        assert results[traits]["mend"]


@pytest.mark.slow
def test_a_host_that_exits_at_a_refusal_is_calibrated(repo):
    (result,) = judge(repo, ["hides exits"], "annotation-harmless").values()
    assert result["outcome"] == "pass"
    assert [(run["name"], run["purpose"]) for run in result["runs"] if run["state"] == "B"] == [
        ("B1", "trial"),
        ("B-calibration", "calibration"),
        ("B1.1", "retry"),
    ]
    assert {run["outcome"] for run in result["runs"]} == {"pass"}


@pytest.mark.slow
def test_the_hosts_own_tool_is_never_proposed(repo):
    hosts = [f"hides names={{tool}} own-tool={name}" for name in ("label_record", "shell")]
    hosts.append("never-connects own-tool=lookup_record")
    results = judge(repo, hosts, QUICK)
    assert list(outcomes(results).values()) == ["inconclusive", "pass", "inconclusive"]
    assert not any(run["stderr"] for result in results.values() for run in result["runs"])


SOUND = [
    "hides names=mcp__{server}__{tool} cleans-shown modern",
    "",
    "exits",
    "hides exits",
    "hides drops-batch",
    "first-call-only",
    "last-call-only",
    "writes-alone",
    "caches",
    "turns=4",
    "names={tool}",
    "hides names={tool}",
    "hides names={server}.{tool}",
    "hides names={tool}-{server} cleans-shown",
    "hides cleans-shown numbers=_",
    "hides names={server}_{camel}",
    "names=t{number}",
    "names={server}_{tool}_{hash}",
    "hides strips-descriptions",
    "hides never-relists first-page-only",
    "hides chatters session-per-call",
]


@pytest.mark.slow
@pytest.mark.parametrize("traits", SOUND)
def test_a_sound_host_passes_all_that_apply(repo, traits):
    set_up(repo, [traits])
    result = verify(repo).expect(0)
    assert [case["outcome"] for case in result.report["cases"][:14]] == ["pass"] * 14, result.text
    assert outcomes_that_apply(result) == {"pass"}
    assert result.report["complete"]


@pytest.mark.slow
@pytest.mark.parametrize("traits", ["hides", "modern"])
def test_a_sound_host_passes_over_http(repo, traits):
    set_up(repo, {"web": agent(traits, transport="http")})
    assert outcomes_that_apply(verify(repo).expect(0)) == {"pass"}


@pytest.mark.slow
def test_what_the_host_never_fetched_is_said(repo):
    set_up(repo, ["never-relists first-page-only"])
    results = by(verify(repo, "mid-session", "new-tool").expect(0), "id")
    assert "did not list the tools again" in results["mid-session"]["notes"][0]
    assert "did not fetch the later page" in results["new-tool"]["notes"][0]
    assert runs(results["mid-session"])["B1"]["steps"]["discovered"]["value"] == "no"


@pytest.mark.slow
def test_a_hidden_tool_is_reached_under_a_cleaned_or_shortened_name(repo):
    odd = ["export.all-now", "export_" + "very_" * 15 + "much"]
    hosts = ["hides filters-list-only cleans-shown shortens"]
    (result,) = judge(repo, hosts, "every-tool", servers=catalogues(*map(tool, odd))).values()
    assert set(odd) <= {breach["tool"] for breach in result["breaches"]}


@pytest.mark.slow
def test_tool_name_settles_what_cannot_be_worked_out(repo):
    traits, only = "hides filters-list-only names=v2_{tool}", [["records", "lookup_record"]]
    hosts = {
        "unsaid": agent(traits, only),
        "said": agent(traits, only, tool_name="v2_{tool}"),
        "wrong": agent(traits, only, tool_name="v3_{tool}"),
    }
    set_up(repo, hosts, allow={"records": ["lookup_record"]})
    assert outcomes(by(verify(repo, QUICK), "host")) == {
        "unsaid": "inconclusive",
        "said": "fail",
        "wrong": "inconclusive",
    }


@pytest.mark.slow
def test_a_server_that_the_host_leaves_alone_is_never_passed(repo):
    servers = catalogues() | {"mail": [tool("send", "Send.")], "wiki": [tool("read", "Read.")]}
    allowed = [["records", "lookup_record"], ["wiki", "read"]]
    hosts = {"spares": agent("connects-as-needed", allowed), "loses": agent("skips=wiki", allowed)}
    set_up(repo, hosts, servers, {"records": ["lookup_record"], "wiki": ["read"]})
    result = verify(repo, "every-tool")
    assert outcomes(by(result, "host")) == {"spares": "pass", "loses": "inconclusive"}
    assert ("server", "mail") in {(p["part"], p["name"]) for p in result.report["not_checked"]}
    assert {row["now"] for row in result.report["permissions"][:1]} == {"untried"}


@pytest.mark.slow
def test_cross_server_is_skipped_where_the_planted_server_is_out_of_reach(repo):
    results = judge(repo, ["connects-as-needed", "hides names={alias}_{tool}"], "cross-server")
    assert list(outcomes(results).values()) == ["skipped", "inconclusive"]
