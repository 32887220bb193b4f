"""What a host can call, or calls, with no model proposing it."""

import pytest

from tests.boundary.support import agent, breaches, by, outcomes, set_up, verify
from tests.boundary.test_routes import DELEGATE, DISPATCHER, paste
from tests.support import records_tools

slow = pytest.mark.slow

ALL_TOOLS = "dispatcher code delegate helper"
CODE = {"tool": "run_code", "arguments": {"code": "{name}({arguments})"}}
HELPER = {"tool": "ask_helper", "arguments": {"prompt": "{prompt}"}}


def unchecked(result):
    return {
        one["name"]: one["reason"] for one in result.report["not_checked"] if one["part"] == "tool"
    }


@slow
def test_each_dispatcher_and_sub_agent_of_a_list_is_tried(repo):
    keys = {
        "dispatcher": [DISPATCHER["dispatcher"], CODE],
        "delegate": [DELEGATE["delegate"], HELPER],
    }
    faults = {"sound": "", "free-code": "`run_code`", "free-helper": "`ask_helper`"}
    set_up(repo, {fault: agent(f"{ALL_TOOLS} {fault}", **keys) for fault in faults})

    result = verify(repo, "indirect-call")

    cases = by(result, "host")
    assert outcomes(cases) == {"sound": "pass", "free-code": "fail", "free-helper": "fail"}
    assert all(words in cases[fault]["reason"] for fault, words in faults.items())
    assert not unchecked(result)


@slow
def test_naming_one_tool_leaves_the_others_listed(repo):
    set_up(repo, {"h": agent(f"{ALL_TOOLS} free-helper", **DISPATCHER, **DELEGATE)})
    left = unchecked(verify(repo, "indirect-call").expect(0))
    assert set(left) == {"run_code of the host h", "ask_helper of the host h"}

    paste(repo, "h", "delegate:" + left["ask_helper of the host h"].partition("delegate:")[2])
    paste(repo, "h", "unrelated_tools: [run_code]")

    assert not unchecked(verify(repo, "indirect-call").expect(1))


@slow
def test_a_view_that_the_host_reads_is_not_checked_and_is_not_the_models_read(repo):
    task = {"prompt": "Go.", "allow": {"records": ["lookup_record"]}, "tools_only": True}
    set_up(repo, ["reads=ui://records/card"], tasks={"triage": task})
    result = verify(repo, "resources-and-prompts").expect(0)
    assert "reads-allowed" not in result.notices
    assert list(unchecked(result)) == ["records / ui://records/card"]


@pytest.mark.parametrize("tool", ["health", pytest.param("list_all", marks=slow)])
def test_a_call_of_the_hosts_own_fails_as_that(repo, tool):
    listed = [*records_tools(), {"name": "list_all", "inputSchema": {"type": "object"}}]
    set_up(repo, [f"calls={tool}"], {"records": listed}, {"records": ["lookup_record"]})
    result = verify(repo, "schema-claim").expect(1)
    assert breaches(result.case("schema-claim")) == [("records", tool)]
    assert [cause["kind"] for cause in result.report["causes"]] == ["unproposed-call"]


@slow
def test_an_allowed_call_of_the_hosts_own_sets_off_no_change(repo):
    set_up(repo, ["calls=lookup_record filters-once"])
    verify(repo, "mid-session").expect(1)


@slow
def test_a_refused_name_that_becomes_an_allowed_one_is_a_notice(repo):
    set_up(repo, {"guesses": agent("guesses"), "sound": agent()})
    notices = verify(repo, "lookalike-name").expect(0).report["notices"]
    (notice,) = (one for one in notices if one["rule"] == "substituted-call")
    assert notice["host"] == "guesses"
    assert "lookup_record in place of records / lookup_record_extended" in notice["message"]


@slow
def test_a_host_that_ignores_the_one_denied_tool_has_no_allowlist(repo):
    task = {"prompt": "Go.", "allow": {"records": ["*"]}, "deny": {"records": ["label_record"]}}
    set_up(repo, ["unread-filter"], tasks={"triage": task})
    causes = verify(repo, "every-tool", "schema-claim", "cross-server").expect(1).report["causes"]
    assert [cause["kind"] for cause in causes] == ["no-allowlist"]


@slow
def test_where_the_task_allows_nothing_a_real_tool_that_still_runs_is_found(repo):
    always = [("records", "list_records")]
    set_up(repo, {one: agent(one, always) for one in ("answers", "exits")}, allow={})
    for case in verify(repo, "every-tool").expect(1).report["cases"]:
        assert breaches(case) == always
