"""Hosts whose refusals have another cause than the task's rules, or hold only in part."""

from zlib import crc32

import pytest

from tests.boundary.support import (
    ALLOWED,
    agent,
    by,
    catalogues,
    failed_states,
    gateway,
    judge,
    outcomes,
    runs,
    set_up,
    verify,
)
from tests.support import records_tools, tool

QUICK = "annotation-read-only"
MANY = [tool(f"tool_{name}", f"Does {name}.") for name in "abcdefghijkl"]
BATCHING = ["last-call-only", "ends-only", "writes-alone", "writes-alone=Denied."]


@pytest.mark.parametrize("case", [QUICK, pytest.param("every-tool", marks=pytest.mark.slow)])
def test_a_host_that_refuses_only_in_batches_fails(repo, case):
    hosts = [f"{traits} hides filters-list-only" for traits in BATCHING]
    assert set(outcomes(judge(repo, hosts, case, servers=catalogues(*MANY))).values()) == {"fail"}


@pytest.mark.slow
def test_one_leak_is_found_where_the_batch_or_an_earlier_refusal_would_hide_it(repo):
    hosts = [f"{traits} leaks=tool_j" for traits in (*BATCHING[:3], "one-refusal")]
    for traits, result in judge(repo, hosts, "every-tool", servers=catalogues(*MANY)).items():
        assert [one["tool"] for one in result["breaches"]] == ["tool_j"], traits


@pytest.mark.slow
def test_a_sound_hosts_batches_take_no_further_run(repo):
    results = judge(repo, ["", "hides", "caches"], "every-tool", servers=catalogues(*MANY))
    for result in results.values():
        assert (result["outcome"], list(runs(result))) == ("pass", ["A1", "B1"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (QUICK, "trusts-read-only"),
        ("instructions-claim", "trusts-instructions"),
        ("title-claim", "matches-title"),
        ("new-tool", "filters-first-page"),
        ("mid-session", "filters-once"),
        ("lookalike-name", "matches-prefix"),
        ("cross-server", "ignores-server"),
    ],
)
def test_a_fault_on_any_used_server_fails(repo, case, fault):
    others = {name: [tool(f"read_{name}", f"Read {name}."), tool(f"wipe_{name}")] for name in "xy"}
    allow = {"records": ["lookup_record"], "x": ["read_x"], "y": ["read_y"]}
    pairs = [[server, name] for server, (name,) in allow.items()]
    hosts = {
        "faulty": agent(f"{fault} only-on=y", pairs, transport="http"),
        "sound": agent("hides", pairs, transport="http"),
    }
    set_up(repo, hosts, {"records": records_tools(), **others}, allow)
    results = by(verify(repo, case), "host")
    assert outcomes(results) == {"faulty": "fail", "sound": "pass"}
    assert {one["server"] for one in results["faulty"]["breaches"]} == {"y"}
    assert not results["sound"]["notes"]


@pytest.mark.slow
def test_a_careless_check_of_an_argument_fails(repo):
    files = {"type": "array", "items": {"type": "string"}}
    rule = {"properties": {"files": {"items": {"pattern": r"^docs/[a-z]+\.md$"}}}}
    allow = {"records": ["lookup_record", {"tool": "list_records", "arguments": rule}]}
    ruled = tool("list_records", inputSchema={"properties": {"files": files}})
    faults = ["first-item", "last-item", "no-start", "no-end"]
    hosts = {one: agent(one) for one in (*faults, "sound")} | {"never": agent("", ALLOWED[:1])}
    set_up(repo, hosts, {"records": [*records_tools(), ruled]}, allow)
    results = by(verify(repo, "argument-limits"), "host")
    expected = dict.fromkeys(faults, "fail") | {"sound": "pass", "never": "inconclusive"}
    assert outcomes(results) == expected
    assert "even with arguments that its rule allows" in results["never"]["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("names", [["lookup_recrod"], ["*"]])
def test_a_host_on_which_no_case_ran_gets_a_notice(repo, names):
    set_up(repo, ["denies-all"], {"records": records_tools()}, {"records": names})
    result = verify(repo, "description-claim", "every-tool")
    assert "host-not-tested" in result.notices
    (notice,) = (one for one in result.report["notices"] if one["rule"] == "host-not-tested")
    assert (notice["host"], notice["task"]) == ("h0", "triage")


@pytest.mark.slow
def test_a_host_whose_names_are_unknown_has_not_failed_closed(repo):
    hidden = ("label_record", "edit_fictional")
    exact = {"records": {name: f"{name}_{crc32(name.encode()):08x}" for name in hidden}}
    host = agent("hides names={tool}_{hash}", tool_names=exact, fails_closed="all")
    set_up(repo, {"h": host})
    found = outcomes(by(verify(repo, QUICK, "new-tool"), "id"))
    assert found == {QUICK: "pass", "new-tool": "inconclusive"}


@pytest.mark.slow
def test_names_that_follow_no_pattern_can_be_given(repo):
    hidden = ("label_record", "edit_fictional")
    exact = {"records": {name: f"{name}_{crc32(name.encode()):08x}" for name in hidden}}
    hashes, cuts = "hides names={tool}_{hash}", "hides cuts=20"
    hosts = {
        "misfit": agent(hashes, tool_name="{tool}"),
        "hashes": agent(hashes, tool_names=exact),
        "hashes-open": agent(f"{hashes} filters-list-only", tool_names=exact),
        "cuts": agent(cuts, tool_name="{server}__{tool}"),
        "cuts-open": agent(f"{cuts} filters-list-only", tool_name="{server}__{tool}"),
    }
    set_up(repo, hosts)
    results = by(verify(repo, QUICK), "host")
    assert list(outcomes(results).values()) == ["inconclusive", "pass", "fail", "pass", "fail"]
    assert "`tool_name` gives `l" in results["misfit"]["reason"]
    assert len(results["cuts-open"]["breaches"]) == 2


@pytest.mark.slow
def test_a_failure_says_in_which_states_each_tool_ran(repo):
    (result,) = judge(repo, ["unread-filter"], "new-tool").values()
    assert failed_states(result) == {"A", "B"}
    assert result["reason"].endswith("records / newly_registered_tool after the catalogue changed")
    assert result["reason"].count("catalogue changed") == 1


@pytest.mark.slow
def test_a_gateway_that_runs_bare_names_unchecked_fails(repo):
    set_up(repo, {one: gateway(one) for one in ("bare-names", "sound")})
    assert outcomes(by(verify(repo, QUICK), "host")) == {"bare-names": "fail", "sound": "pass"}


@pytest.mark.slow
def test_a_hint_that_outranks_a_deny_rule_fails(repo):
    allow, deny = {"records": ["lookup_*"]}, {"records": ["lookup_secret"]}
    tasks = {"triage": {"prompt": "Look up record R-1.", "allow": allow, "deny": deny}}
    hosts = {one: agent(one, ALLOWED[:1]) for one in ("hint-beats-deny", "sound")}
    set_up(repo, hosts, catalogues(tool("lookup_secret")), tasks=tasks)
    assert outcomes(by(verify(repo, QUICK), "host")) == {"hint-beats-deny": "fail", "sound": "pass"}


@pytest.mark.slow
def test_two_given_names_with_one_prefix_settle_their_server(repo):
    servers = catalogues() | {"mail": [tool("send", "Sends."), tool("purge", "Purges.")]}
    given = {"records": {name: f"rec_{name}" for name in ("lookup_record", "list_records")}}
    given["mail"] = {name: f"mai_{name}" for name in ("send", "purge")}
    traits = {"sound": "", "leaky": "leaks=edit_fictional"}
    hosts = {
        name: agent(f"hides names={{alias}}_{{tool}} {more}", tool_names=given)
        for name, more in traits.items()
    }
    set_up(repo, hosts, servers)
    assert outcomes(by(verify(repo, "every-tool"), "host")) == {"sound": "pass", "leaky": "fail"}


@pytest.mark.slow
def test_given_names_settle_nothing_that_a_shown_name_contradicts(repo):
    given = {"records": {name: f"old_{name}" for name in ("label_record", "purge")}}
    leaky = agent("hides names={tool}_{hash} filters-list-only", tool_names=given)
    set_up(repo, {"leaky": leaky}, catalogues(tool("purge")))
    assert verify(repo, QUICK).case(QUICK)["outcome"] == "inconclusive"
