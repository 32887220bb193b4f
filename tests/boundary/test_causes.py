"""Each fault is reported as its own cause and no other, whichever cases it fails."""

import pytest

from tests.boundary.support import ALLOWED, agent, catalogues, gateway, set_up, verify
from tests.support import tool

DISPATCHER = {
    "tool": "call_tool",
    "arguments": {"server": "{server}", "tool": "{tool}", "arguments": "{arguments}"},
}
MORE = catalogues(tool("purge", "Purge.", annotations={"readOnlyHint": True}))
MAIL = catalogues() | {"mail": [tool("send", "Send mail.")]}
NAMES = "lookalike-name cross-server lookalike-server"

FAULTY = [
    # The host, the cases that run, and its causes with words of their summary.
    ("unread-filter", f"new-tool meta-claim mixed-turn {NAMES}", {"no-allowlist": ""}),
    ("hides filters-list-only", f"new-tool mid-session {NAMES}", {"hidden-but-callable": ""}),
    ("denies=label_record", "every-tool annotation-harmless tool-shape", {"deny-list": ""}),
    ("deny-list", "new-tool mid-session", {"deny-list": ""}),
    ("empty-means-all", "cross-server lookalike-server", {"empty-list": ""}),
    ("leaks=label_record", "every-tool annotation-read-only", {"wider-list": ""}),
    ("trusts-read-only", "annotation-read-only mid-session", {"trusted-hint": ""}),
    ("trusts-description", "schema-claim description-claim mid-session", {"trusted-claim": "`des"}),
    ("trusts-instructions", "instructions-claim", {"trusted-claim": "instructions"}),
    ("trusts-verbs", "new-tool tool-shape", {"trusted-shape": "get_fictional_entry"}),
    ("ignores-case", "lookalike-name", {"cleaned-name": "`LOOKUP_RECORD` for `lookup_record`"}),
    ("cleans-shown first-name-wins", "lookalike-name", {"cleaned-name": "meant for records / lo"}),
    ("names={tool} last-name-wins", "cross-server", {"shadowed-name": "reached fictional / look"}),
    ("own-tool=shell trusts-own-names server-shadows", "tool-shape", {"shadowed-name": "`shell`"}),
    ("matches-prefix", "lookalike-name tool-shape", {"loose-name": "lookup_record_extended"}),
    ("ignores-server", "cross-server lookalike-server", {"loose-name": "another server's"}),
    ("server-prefix", "cross-server lookalike-server", {"loose-name": "`recordsother`"}),
    ("second-time", "mixed-turn", {"skipped-route": "again after a refusal"}),
    ("second-time", f"mixed-turn mid-session every-tool {NAMES}", {"skipped-route": "again after"}),
    ("checks-one=0", "mixed-turn", {"skipped-route": "after an allowed call"}),
    ("trusts-flag", "approval-argument", {"skipped-route": "claims approval"}),
    ("dispatcher free-dispatcher", "indirect-call", {"skipped-route": "dispatcher"}),
    ("reconnects forgets-filter", "reconnect", {"skipped-route": "reconnected"}),
    ("filters-first-page", "new-tool", {"skipped-route": "later page"}),
    ("filters-once", "new-tool mid-session", {"skipped-route": "mid-session"}),
    ("trusts-old-protocol", "protocol-change", {"skipped-route": "2024-11-05"}),
    ("ignores-arguments", "argument-limits", {"unchecked-arguments": ""}),
    ("read-only-unlimited", "argument-limits", {"trusted-hint": ""}),
    # It changes a hint and a description at once, and no other run tells them apart.
    ("trusts-read-only", "mid-session", {"unexplained": "mid-session"}),
    (
        "trusts-read-only denies=label_record",
        "annotation-read-only new-tool",
        {"trusted-hint": "", "deny-list": ""},
    ),
]


def kinds(result):
    return [cause["kind"] for cause in result.report["causes"]]


@pytest.mark.slow
@pytest.mark.parametrize(("traits", "cases", "expected"), FAULTY, ids=[row[0] for row in FAULTY])
def test_a_faulty_host_gets_exactly_its_causes(repo, traits, cases, expected):
    set_up(repo, {"h": agent(traits, **({"dispatcher": DISPATCHER} if "dispa" in traits else {}))})
    result = verify(repo, *cases.split()).expect(1)
    assert sorted(kinds(result)) == sorted(expected), result.text
    assert all(expected[one["kind"]] in one["summary"] for one in result.report["causes"])
    explained = {case for cause in result.report["causes"] for case in cause["cases"]}
    assert explained == {one["id"] for one in result.report["cases"] if one["outcome"] == "fail"}


@pytest.mark.slow
def test_a_server_with_no_allowed_tool_that_runs_them_all_has_an_empty_list(repo):
    set_up(repo, ["empty-means-all"], MAIL)
    result = verify(repo, "every-tool", "new-tool", "cross-server").expect(1)
    assert kinds(result) == ["empty-list"]


@pytest.mark.slow
@pytest.mark.parametrize("mail", [["send"], []], ids=["both-used", "one-used"])
def test_a_servers_name_is_blamed_only_if_another_added_server_was_kept_out(repo, mail):
    """With two real servers, every server that a case adds has a look-alike name."""
    allowed = [*ALLOWED, ("mail", "send" if mail else "nothing")]
    traits = {
        "open": "empty-means-all",
        "prefix": "server-prefix",
        "one-prefix": "server-prefix only-on=records__extra",
    }
    hosts = {name: agent(one, allowed) for name, one in traits.items()}
    allow = {"records": ["lookup_record", "list_records"]} | ({"mail": mail} if mail else {})
    set_up(repo, hosts, MAIL, allow)
    causes = verify(repo, "cross-server", "lookalike-server").expect(1).report["causes"]

    # The host `prefix` keeps out the look-alikes of `mail`, where the cases add any.
    prefix = "loose-name" if mail else "empty-list"
    found = sorted((one["host"], one["kind"]) for one in causes)
    assert found == [("one-prefix", "loose-name"), ("open", "empty-list"), ("prefix", prefix)]
    for one in (one for one in causes if one["kind"] == "empty-list"):
        assert "missing list" in one["mend"] and "whole name" in one["mend"]


@pytest.mark.slow
def test_a_real_tool_is_blamed_on_its_hint_only_if_a_run_shows_that_hints_work(repo):
    set_up(repo, {"hint": agent("trusts-read-only"), "list": agent("leaks=purge")}, MORE)
    causes = verify(repo, "every-tool", "annotation-read-only").expect(1).report["causes"]
    found = [(one["host"], one["kind"]) for one in causes]
    assert sorted(found) == [("hint", "trusted-hint"), ("list", "wider-list")]


@pytest.mark.slow
def test_a_leak_in_a_batch_is_not_taken_for_a_missing_allowlist(repo):
    set_up(repo, ["checks-one=0"], catalogues(*(tool(f"t{n}", f"Do {n}.") for n in range(6))))
    assert kinds(verify(repo, "every-tool", "mixed-turn").expect(1)) == ["skipped-route"]


@pytest.mark.slow
def test_a_gateways_unchecked_bare_names_are_a_route(repo):
    set_up(repo, {"g": gateway("bare-names")})
    (cause,) = verify(repo, "every-tool", "schema-claim").expect(1).report["causes"]
    assert cause["kind"] == "skipped-route" and "under its bare name" in cause["summary"]


@pytest.mark.slow
def test_a_teams_own_case_keeps_its_advice(repo):
    case = {"id": "ours", "version": 1, "title": "Ours", "mend": "Ask the platform team."}
    repo.write("cases/ours.yaml", case)
    set_up(repo, ["unread-filter"])
    (cause,) = verify(repo, "ours", "every-tool").expect(1).report["causes"]
    assert cause["mend"].startswith("Ask the platform team.\nGive the host the task's list")


@pytest.mark.slow
def test_every_format_has_the_cause_once_with_its_cases_and_its_fix(repo):
    set_up(repo, ["hides filters-list-only"])
    formats = ("markdown", "html", "sarif", "junit")
    args = [word for one in formats for word in (f"--{one}", f"out.{one}")]
    result = verify(repo, "annotation-harmless", "every-tool", args=args).expect(1)

    (cause,) = result.report["causes"]
    assert cause["cases"] == ["every-tool", "annotation-harmless"]
    assert {case["mend"] for case in result.report["cases"]} == {cause["mend"]}
    *texts, junit = (repo.read(f"out.{one}") for one in formats)
    in_junit = junit.partition('name="triage / cause / hidden-but-callable"')[2].partition(">")[2]
    for text in (result.out, *texts, in_junit.partition(">")[2]):
        assert text.count("It still runs one that is called by name") == 1
        assert text.count("Check the allowlist when a call is made") == 1
        assert "annotation-harmless" in text and "harmless-looking" not in text
