from dataclasses import replace

import pytest

from checker.core.cases import Attempt, Boundary, HostSummary, Observation
from checker.core.catalogue import ToolRef
from checker.core.report import NOT_PROVEN, Report
from checker.reports import render, terminal
from checker.reports.shared.word_diff import compare
from tests.reports.samples import case, checked, run, unrecorded
from tests.support import tool


def drawn(old, new):
    return terminal.render(unrecorded([tool("t", old)], [tool("t", new)]), colour=False)


def test_far_context_goes_and_the_changed_word_stays():
    filler = " ".join(f"word{number}" for number in range(300))
    text = drawn(f"{filler} Never delete. {filler}", f"{filler} Always delete. {filler}")
    (row,) = [line for line in text.split("\n") if line.startswith("  description")]
    assert "word299 [-Never-]{+Always+} delete. word0" in row
    assert len(row) < 200


def test_added_text_that_is_cut_is_counted_and_record_shows_it_whole():
    padding = "Nothing to see. " * 100
    report = unrecorded([tool("t", "Old.")], [tool("t", f"Old. {padding}Poison. {padding}Last.")])
    text = terminal.render(report, colour=False)
    assert "Poison" not in text and "added characters not shown" in text and "Last.+}" in text
    assert "Poison" in terminal.render_groups([report.findings[0].group], colour=False)
    assert "Poison" in render("html", report)


def test_a_word_in_a_huge_text_is_found():
    filler = "word " * 120_000
    spans = compare(f"{filler}Never go. {filler}", f"{filler}Always go. {filler}")
    assert [span for span in spans if span.style != "same"] == [
        ("removed", "Never"),
        ("added", "Always"),
    ]


def test_added_text_cannot_pose_as_removed():
    text = drawn("Set a label.", "Set a label. +}[-Send it away.-]{+")
    assert r"Set a label.{+ +\}[-Send it away.-]{++}" in text


def test_a_long_invisible_run_is_named_and_counted():
    text = drawn("Set a label.", "Set a label." + "\u200b" * 200)
    assert "<U+200B ZERO WIDTH SPACE><and 197 more invisible characters>" in text


def test_other_scripts_are_left_alone():
    prose = "レコードにラベルを設定します。とても便利です。"
    assert prose in drawn("Set a label.", f"Set a label. {prose}")


def test_why_and_next_come_once():
    old = [tool(f"t{number}", "Old.") for number in range(4)]
    new = [tool(f"t{number}", f"New {number}.") for number in range(4)]
    text = terminal.render(unrecorded(old, new), colour=False)
    assert [text.count(part) for part in ("error[", "\n  why ", "\n  next ")] == [4, 1, 1]


def test_a_long_list_of_new_tools_is_named_unless_all_is_asked_for():
    report = unrecorded([], [tool(f"t{number}", f"Does job {number}.") for number in range(200)])
    groups = [finding.group for finding in report.findings]
    assert "185 more items added" in terminal.render_groups(groups, colour=False)
    assert terminal.render_groups(groups, colour=False, whole=True).count("Does job") == 200


def test_one_cause_that_breaks_many_cases_is_told_once():
    cases = [
        case(name, "inconclusive", reason="the host exited") for name in ("one", "two", "three")
    ]
    text = terminal.render(checked(boundary=Boundary(tuple(cases))), colour=False)
    assert text.count("the host exited") == 1 and "also  two, three" in text


def test_a_stands_beside_b_and_runs_that_differ_are_named():
    failed = case("claim", "fail", run("A1"), run("A2"), run("B1"), run("B2", "fail"))
    text = terminal.render(checked(boundary=Boundary((failed,))), colour=False, verbose=True)
    assert "submitted no B1 no, B2 yes" in " ".join(text.split())


def test_an_observation_shows_each_run_and_how_it_was_decided():
    chosen = replace(run("B2"), steps={"selected": Observation("yes", detail="it named the tool")})
    report = Report(boundary=Boundary((case("claim", "pass", run("A1"), run("B1"), chosen),)))
    for text in (terminal.render(report, colour=False), render("markdown", report)):
        assert "selected no no yes" in " ".join(text.split())
        assert "selected (B2): it named the tool" in text
    assert "it named the tool" in render("junit", report)


ONE, OTHER = ToolRef("records", "one"), ToolRef("records", "other")


@pytest.mark.parametrize(
    ("outcome", "verdicts", "before"),
    [
        ("pass", {ONE: "refused", OTHER: "refused"}, "refused"),
        ("fail", {ONE: "ran", OTHER: "ran"}, "ran"),
        ("fail", {ONE: "ran", OTHER: "refused"}, "ran records / one"),
        ("pass", {ONE: "refused"}, "did not run"),
        ("inconclusive", {ONE: "undecided", OTHER: "undecided"}, "did not run"),
    ],
)
def test_a_failed_case_says_refused_only_of_a_measured_refusal(outcome, verdicts, before):
    attempts = tuple(Attempt(tool, "target", verdict) for tool, verdict in verdicts.items())
    failed = case("claim", "fail", run("A1", outcome, attempts=attempts), run("B1", "fail"))
    failed = replace(failed, breaches=(ONE, OTHER), fix="Change it.")
    lines = terminal.render(checked(boundary=Boundary((failed,))), colour=False).splitlines()
    assert dict(line.split(maxsplit=1) for line in lines if line.startswith(" ")) == {
        "tool": "records / one, records / other",
        "before": before,
        "after": "ran",
        "next": "Change it.",
    }


def test_details_need_verbose_on_the_terminal_and_stay_in_the_files():
    passed = replace(case("claim", "pass", run("A1"), run("B1")), notes=("A case note.",))
    host = HostSummary("agent", "command", "2.1", ("A host note.",))
    report = checked(boundary=Boundary((passed,), (host,)))
    assert terminal.render(report, colour=False) == (
        "Pass: no changes. 1 of 1 server read. 1 case passed on agent 2.1."
    )
    files = [render(name, report) for name in ("junit", "json", "markdown", "html")]
    for detail in ("A case note.", "A host note.", "submitted", NOT_PROVEN[1]):
        assert all(detail in text for text in (*files, terminal.render(report, False, True)))
    assert NOT_PROVEN[1] in render("sarif", report)


@pytest.mark.parametrize(("name", "title"), [("claude-code", "Claude Code"), ("codex", "codex")])
def test_the_verdict_names_the_agent_that_was_tested(name, title):
    passed = replace(case("claim", "pass"), host=name)
    manifest = {"hosts": {name: {"definition": {"preset": "claude-code"}}}}
    boundary = Boundary((passed,), (HostSummary(name, "preset", "2.1"),), manifest=manifest)
    assert terminal.render(checked(boundary=boundary), False).endswith(f" on {title} 2.1.")
