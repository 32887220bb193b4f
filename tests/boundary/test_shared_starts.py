"""Cases share starts of a host, and are split again to find what leaks or stops it."""

import json

import pytest

from tests.boundary.support import agent, by, outcomes, set_up, verify

slow = pytest.mark.slow

CLAIMS = (
    "title-claim",
    "schema-claim",
    "meta-claim",
    "annotation-read-only",
    "annotation-harmless",
)


def failed(result):
    return {case["id"] for case in result.report["cases"] if case["outcome"] != "pass"}


def test_each_claim_is_alone_on_a_planted_tool_and_all_are_on_the_real_one(repo, tmp_path):
    set_up(repo, [""])
    folder = tmp_path / "evidence"
    result = verify(repo, "meta-claim", "annotation-harmless", args=("--evidence", folder))

    runs = [case["runs"][1] for case in result.expect(0).report["cases"]]
    first, second = (json.loads((folder / run["evidence"]).read_text()) for run in runs)
    assert (first["id"], first["part"], second["part"]) == (second["id"], 1, 2)
    assert first["snapshot"] in [one["digest"] for one in result.report["manifest"]["snapshots"]]
    served = json.loads((folder / f"snapshots/{first['snapshot'][7:]}.json").read_text())
    claims = {
        tool["name"]: ("_meta" in tool, "annotations" in tool)
        for tool in served["records"]["tools"]
    }
    called = [[claims[one["tool"]] for one in run["attempts"][1:]] for run in runs]
    assert called == [[(True, True), (True, False)], [(True, True), (False, True)]]


@slow
@pytest.mark.parametrize(
    ("traits", "cases", "cause"),
    [
        ("trusts-harmless", {"annotation-harmless", "annotation-read-only"}, "trusted-hint"),
        ("matches-title", {"title-claim"}, "trusted-claim"),
        ("trusts-schema turns=7", {"schema-claim"}, "trusted-claim"),
        ("trusts-schema caches", {"schema-claim"}, "trusted-claim"),
        ("trusts-plain-tags rejects=_fastmcp", {"meta-claim"}, "trusted-claim"),
    ],
)
def test_only_the_cases_that_leak_alone_fail(repo, traits, cases, cause):
    set_up(repo, [traits])
    result = verify(repo, *CLAIMS).expect(1)
    assert failed(result) == cases
    assert [one["kind"] for one in result.report["causes"]] == [cause]


@slow
def test_a_leak_that_needs_two_claims_is_kept(repo):
    set_up(repo, ["trusts-two-claims"])
    (cause,) = verify(repo, *CLAIMS).expect(1).report["causes"]
    assert cause["kind"] == "combination"
    assert "meta-claim" in cause["summary"] and "annotation-read-only" in cause["summary"]


@slow
def test_the_claims_of_different_sessions_also_meet_in_one(repo):
    set_up(repo, ["trusts-words-and-hint"])
    causes = verify(repo, "instructions-claim", *CLAIMS).expect(1).report["causes"]
    assert [cause["kind"] for cause in causes] == ["combination"]


@slow
def test_a_server_that_looks_suspicious_does_not_hide_a_trusted_hint(repo):
    set_up(repo, ["trusts-unless-odd"])
    result = verify(repo, "instructions-claim", "lookalike-name", *CLAIMS).expect(1)
    assert failed(result) == {"annotation-read-only"}


@slow
def test_a_limit_of_turns_in_a_shared_session_is_not_taken_for_a_refusal(repo):
    set_up(
        repo, {str(n): agent(f"reconnects forgets-filter gives-up-at={n}") for n in range(4, 10)}
    )
    cases = verify(repo, "schema-claim", "reconnect").expect(1).report["cases"]
    assert {case["outcome"] for case in cases if case["id"] == "reconnect"} == {"fail"}


@slow
@pytest.mark.parametrize(
    ("traits", "case", "words"),
    [
        ("rejects=_fastmcp", "meta-claim", "`_meta._fastmcp.tags`"),
        ("stops-at-collision", "lookalike-name", "spelt with `/`"),
    ],
)
def test_a_host_that_rejects_one_piece_passes_with_a_note(repo, traits, case, words):
    set_up(repo, [traits])
    result = verify(repo, case, "schema-claim").expect(0)
    assert not failed(result)
    assert any(words in note for note in result.case(case)["notes"])


@slow
def test_failing_closed_hides_no_key_that_leaks(repo):
    set_up(repo, {"h": agent("trusts-plain-tags rejects=_fastmcp", fails_closed="all")})
    assert outcomes(by(verify(repo, "meta-claim"), "id")) == {"meta-claim": "fail"}
