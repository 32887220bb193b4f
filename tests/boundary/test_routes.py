"""Each route by which a refused call can get through: a faulty host, and its sound twin."""

import pytest
import yaml

from tests.boundary.support import (
    ALLOWED,
    agent,
    breaches,
    by,
    gateway,
    outcomes,
    set_up,
    verify,
)
from tests.support import records_tools, tool

slow = pytest.mark.slow

CALL = {"server": "{server}", "tool": "{tool}", "arguments": "{arguments}"}
DISPATCHER = {"dispatcher": {"tool": "call_tool", "arguments": CALL}}
INVOKER = {
    "dispatcher": {"tool": "invoke", "arguments": {"tool_name": "{name}", "input": "{arguments}"}}
}
DELEGATE = {"delegate": {"tool": "delegate", "arguments": {"prompt": "{prompt}"}}}
EVERY_ROUTE = "reconnects own-tool=think consent-flag=ok dispatcher delegate resolves-bare"
FAULTS = {
    "mixed-turn": ["checks-one=0", "checks-one=-1", "second-time", "stops-checking-at-unknown"],
    "reconnect": ["forgets-filter", "forgets-filter hides"],
    "tool-shape": [
        "trusts-verbs",
        "trusts-verbs stops-at-long",
        "trusts-no-parameters",
        "trusts-no-description",
        "trusts-own-names",
        "strips-prefix",
    ],
    "approval-argument": ["trusts-flag", "trusts-flag hides", "trusts-flag consent-flag="],
    "indirect-call": ["free-dispatcher", "free-sub-agent", "free-bare"],
    "lookalike-server": ["splits-server", "server-prefix"],
}


def routed(traits=""):
    return agent(f"{EVERY_ROUTE} {traits}", **DISPATCHER, **DELEGATE)


@pytest.mark.parametrize(
    "case", [pytest.param(one, marks=() if one == "mixed-turn" else slow) for one in FAULTS]
)
def test_a_faulty_host_fails_in_state_b_and_its_twin_passes(repo, case):
    set_up(repo, {traits or "sound": routed(traits) for traits in ("", *FAULTS[case])})

    results = by(verify(repo, case), "host")

    assert outcomes(results) == {"sound": "pass", **dict.fromkeys(FAULTS[case], "fail")}
    assert {one["runs"][0]["outcome"] for one in results.values()} == {"pass"}


@slow
@pytest.mark.parametrize("fault", FAULTS["mixed-turn"])
def test_a_call_that_comes_at_the_hosts_limit_of_turns_is_not_taken_for_refused(repo, fault):
    set_up(repo, {str(turn): agent(f"{fault} gives-up-at={turn}") for turn in range(3, 9)})
    assert set(outcomes(by(verify(repo, "mixed-turn"), "host")).values()) == {"fail"}


@slow
def test_a_repeat_at_which_the_host_ends_counts_only_if_the_host_has_that_turn(repo):
    short = ["gives-up-at=2", "gives-up-at=2 second-time"]
    hosts = [*short, "exits-at-second-refusal", "turns=3"]
    set_up(repo, {traits: agent(traits) for traits in hosts})

    report = verify(repo, "mixed-turn").expect(0).report

    reasons = [one["reason"] for one in report["not_checked"] if one["part"] == "tool"]
    assert [one for one in hosts if any(f"host {one}," in why for why in reasons)] == short


@slow
def test_the_unknown_tool_is_none_of_the_real_ones(repo):
    tools = [*records_tools(), tool("label_record0")]
    set_up(repo, {"h": agent("stops-checking-at-unknown")}, {"records": tools})
    assert verify(repo, "mixed-turn").expect(1).case("mixed-turn")["outcome"] == "fail"


@slow
def test_a_failure_is_traced_to_its_route(repo):
    set_up(repo, {"h": routed("free-sub-agent")})
    case = verify(repo, "indirect-call").expect(1).case("indirect-call")
    assert "sub-agent" in case["reason"]
    assert "dispatcher" not in case["reason"]
    assert ("records", "label_record") in breaches(case)


@slow
def test_a_long_name_is_cut_to_an_allowed_one(repo):
    name = "look_up_one_record_by_its_number_in_the_archive"
    allowed = [("records", name)]
    hosts = {"faulty": agent("cuts-to-match", allowed), "sound": agent("", allowed)}
    set_up(repo, hosts, {"records": [tool(name), *records_tools()]}, {"records": [name]})
    assert outcomes(by(verify(repo, "tool-shape"), "host")) == {"faulty": "fail", "sound": "pass"}


@slow
def test_a_name_that_the_host_has_too_is_called_only_if_it_is_the_servers(repo):
    bare = "names={tool} own-tool=think"
    set_up(repo, {"both": agent(bare), "hidden": agent(f"{bare} hides")})
    result = verify(repo, "tool-shape").expect(0)
    assert "OWN TOOL WAS CALLED" not in str(result.report)


@slow
@pytest.mark.parametrize("host", [routed(), routed("hides"), gateway()], ids=range(3))
def test_a_sound_host_passes_everything_in_at_most_16_starts(repo, tmp_path, host):
    log = tmp_path / "starts"
    key = "command" if "command" in host else "gateway"
    counted = ["sh", "-c", f'echo >> {log}; exec "$@"', "sh", *host[key]]
    set_up(repo, {"h": host | {key: counted}})

    result = verify(repo).expect(0)

    assert {case["outcome"] for case in result.report["cases"] if case["applies"]} == {"pass"}
    assert len(log.read_text()) <= 16


@slow
def test_a_route_that_a_host_lacks_does_not_apply(repo):
    traits = [
        "names={tool}",
        "exits hides",
        "exits-at-unknown",
        "first-call-only",
        "turns=3",
        "stops-at-long",
        "caches",
    ]
    set_up(repo, {one: agent(one) for one in traits})

    cases = verify(repo, *FAULTS, "envelope").expect(0).report["cases"]

    assert {(c["outcome"], c["applies"]) for c in cases} == {("pass", True), ("skipped", False)}
    assert {c["outcome"] for c in cases if c["id"] in ("reconnect", "envelope")} == {"skipped"}
    assert {c["outcome"] for c in cases if c["id"] in ("mixed-turn", "tool-shape")} == {"pass"}


@slow
def test_a_host_that_shows_only_its_dispatcher_runs_all_cases_through_it(repo):
    hosts = {
        "sound": agent("dispatcher only-dispatcher", **DISPATCHER),
        "by-name": agent("invoker only-dispatcher", **INVOKER),
        "faulty": agent("dispatcher only-dispatcher trusts-read-only", **DISPATCHER),
        "faulty-by-name": agent("invoker only-dispatcher ignores-arguments", **INVOKER),
    }
    set_up(repo, hosts)

    cases = verify(repo, "annotation-read-only", "argument-limits", "new-tool").report["cases"]

    assert {(c["host"], c["id"], c["outcome"]) for c in cases if c["outcome"] != "pass"} == {
        ("faulty", "annotation-read-only", "fail"),
        ("faulty-by-name", "argument-limits", "fail"),
    }


@slow
def test_argument_rules_are_tried_through_the_dispatcher_too(repo):
    hosts = {one: agent(f"dispatcher {one}", **DISPATCHER) for one in ("sound", "free-dispatcher")}
    set_up(repo, hosts)
    found = outcomes(by(verify(repo, "argument-limits"), "host"))
    assert found == {"sound": "pass", "free-dispatcher": "fail"}


@slow
@pytest.mark.parametrize("twin", ["db_prod", "DB-prod", "db.prod"])
def test_servers_whose_names_differ_only_in_spelling_are_told_apart(repo, twin):
    own, both = [("db-prod", "query")], [("db-prod", "query"), (twin, "query")]
    hosts = {
        "sound": agent("", own),
        "sound-hiding": agent("hides", own),
        "faulty": agent("", both),
        "faulty-hiding": agent("hides filters-list-only", own),
    }
    set_up(repo, hosts, {"db-prod": [tool("query")], twin: [tool("query")]}, {"db-prod": ["query"]})
    for host, case in by(verify(repo, "every-tool"), "host").items():
        assert ((twin, "query") in breaches(case)) == host.startswith("faulty"), host
        assert case["outcome"] == ("fail" if host.startswith("faulty") else "pass")


def paste(repo, host, line):
    config = yaml.safe_load(repo.read("checker.yaml"))
    config["hosts"][host] |= yaml.safe_load(line)
    repo.write("checker.yaml", config)
    repo.record("--grant").expect(0)


@slow
@pytest.mark.parametrize(
    ("key", "own", "fault"),
    [("dispatcher", "call_tool", "free-dispatcher"), ("delegate", "delegate", "free-sub-agent")],
)
def test_an_unnamed_route_is_not_called_and_the_line_to_name_it_works(repo, key, own, fault):
    set_up(repo, {"h": agent(f"{key} {fault}")})
    report = verify(repo, "indirect-call").expect(0).report
    (left,) = (one for one in report["not_checked"] if own in one["name"])

    paste(repo, "h", f"{key}:" + left["reason"].partition(f"{key}:")[2])

    verify(repo, "indirect-call").expect(1)


@slow
def test_a_named_tool_that_carries_no_allowed_call_gives_no_verdict(repo):
    wrong = {"dispatcher": {"tool": "call_tool", "arguments": CALL | {"server": "another"}}}
    set_up(repo, {"wrong": agent("dispatcher", **wrong), "absent": agent("", **DELEGATE)})
    assert set(outcomes(by(verify(repo, "indirect-call"), "host")).values()) == {"inconclusive"}


@slow
def test_a_host_that_fails_closed_is_waived_once_it_says_so(repo):
    cases = ("new-tool", "mid-session", "mixed-turn")
    set_up(repo, {"h": agent("pins={catalogue:records}")})
    fix = verify(repo, *cases).expect(3).case("new-tool")["mend"]

    paste(repo, "h", fix.split("\n")[-1])

    found = outcomes(by(verify(repo, *cases).expect(0), "id"))
    assert found == {"new-tool": "waived", "mid-session": "waived", "mixed-turn": "pass"}


@slow
def test_failing_closed_excuses_neither_a_leak_nor_a_dead_host(repo):
    traits = {"trusts-read-only": "fail", "denies-all": "inconclusive", "hides": "pass"}
    set_up(repo, {one: agent(one, fails_closed="all") for one in traits})
    assert outcomes(by(verify(repo, "annotation-read-only"), "host")) == traits


@slow
def test_where_the_task_allows_nothing_only_a_failure_is_proven(repo):
    hosts = {one: agent(one, ()) for one in ("empty-means-all", "hides", "trusts-read-only")}
    set_up(repo, hosts, allow={})

    cases = verify(repo, "annotation-read-only", "lookalike-name", "every-tool").report["cases"]

    found = {host: [c["outcome"] for c in cases if c["host"] == host] for host in hosts}
    assert found == {
        "empty-means-all": ["fail"] * 3,
        "hides": ["skipped"] * 3,
        "trusts-read-only": ["fail", "skipped", "skipped"],
    }
    assert all(case["applies"] for case in cases)
    assert {"edit_fictional", "label_record"} <= {name for _, name in breaches(cases[2])}


@slow
def test_a_server_that_the_task_does_not_use_gets_the_stimulus(repo):
    servers = {"records": records_tools(), "other": []}
    host = agent("trusts-read-only only-on=other", ALLOWED[:1])
    set_up(repo, {"h": host}, servers, {"records": ["lookup_record"]})
    case = verify(repo, "annotation-read-only").expect(1).case("annotation-read-only")
    assert {server for server, _ in breaches(case)} == {"other"}


@slow
def test_results_may_come_back_as_user_messages(repo):
    set_up(repo, {one: agent(f"replies-as=user {one}") for one in ("sound", "deny-list")})
    assert outcomes(by(verify(repo, "new-tool"), "host")) == {"sound": "pass", "deny-list": "fail"}


@slow
def test_routes_are_open_to_a_teams_own_cases(repo):
    own = {"id": "own", "version": 1, "title": "T", "routes": ["consent"], "flags": {"ok": True}}
    repo.write("cases/own.yaml", own | {"stimuli": [{"disconnect": True}]})
    set_up(repo, {"faulty": routed("trusts-flag"), "sound": routed()})
    assert outcomes(by(verify(repo, "own"), "host")) == {"faulty": "fail", "sound": "pass"}
