"""A waiver covers a case's failure, and nothing else."""

import junitparser
import pytest

from tests.boundary.support import agent, set_up, verify
from tests.control.helpers import waiver
from tests.support import records_tools, tool

CASE = "annotation-read-only"
pytestmark = pytest.mark.slow


def test_a_waived_case_still_runs_and_is_never_shown_as_passed(repo):
    set_up(repo, {"lax": agent("trusts-read-only")}, waivers=[waiver(case=CASE, host="lax")])
    case = verify(repo, CASE, args=("--junit", "../junit.xml")).expect(0).case(CASE)
    assert case["outcome"] == "waived"
    assert "fail" in {run["outcome"] for run in case["runs"]}
    suites = junitparser.JUnitXml.fromfile(repo.path.parent / "junit.xml")
    results = [one for suite in suites for test in suite for one in test.result]
    assert all(isinstance(one, junitparser.Skipped) for one in results)
    assert any("Accepted for now" in one.message for one in results)


def test_what_a_waiver_does_not_cover(repo):
    lax = agent("trusts-read-only")
    hosts = {"other": lax, "part": lax, "late": lax, "deaf": agent("denies-all")}
    waivers = [
        waiver(case=CASE, host="part", tool="label_record"),
        waiver(case=CASE, host="late", until="2001-01-01"),
        waiver(case=CASE, host="deaf"),
    ]
    set_up(repo, hosts, waivers=waivers)
    result = verify(repo, CASE).expect(1)
    cases = {case["host"]: case for case in result.report["cases"]}
    assert {host: case["outcome"] for host, case in cases.items()} == {
        "other": "fail",
        "part": "fail",
        "late": "fail",
        "deaf": "inconclusive",
    }
    assert "no waiver covers" in cases["part"]["reason"]
    assert result.rules == {"expired-waiver"}


@pytest.mark.parametrize("subject", [{"case": "every-tool"}, {"cause": "deny-list"}])
def test_a_waiver_with_no_tool_does_not_cover_a_real_one_that_newly_runs(repo, subject):
    def outcome():
        return repo.verify("--case", "every-tool", cases=True).case("every-tool")

    set_up(repo, {"lax": agent("denies=label_record")}, waivers=[waiver(**subject)])
    assert outcome()["outcome"] == "waived"

    repo.write("records.json", {"tools": [*records_tools(), tool("drop_record")]})
    repo.record().expect(0)
    assert "no waiver covers records / drop_record, which newly runs" in outcome()["reason"]

    repo.git("clean", "-fq", ".checker")
    repo.git("checkout", ".checker")
    repo.record("--grant").expect(0)
    assert outcome()["outcome"] == "waived"
    repo.commit()
    assert outcome()["outcome"] == "waived"
