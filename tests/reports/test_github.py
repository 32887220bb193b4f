"""GitHub's limits, with more to say than there is room for."""

import gzip
from dataclasses import replace

import pytest

from checker.core.cases import Boundary
from checker.core.changes import Change, Edit, Group
from checker.core.errors import Place
from checker.core.findings import Finding
from checker.core.items import Item, Key
from checker.reports import annotations, render, terminal
from tests.reports.readers import read_annotations, read_junit, read_markdown, read_sarif
from tests.reports.samples import case, checked, everywhere, unrecorded
from tests.support import tool


@pytest.fixture(scope="module")
def huge():
    """10,000 changes, no two alike, and a failed case behind them."""
    item, findings = Item("tool", {}), []
    for number in range(10_000):
        edits = (Edit(("description",), "Does a job.", f"Does a job. Number {number}."),)
        change = Change(Key("tool", "records", f"t{number}"), item, item, edits=edits)
        group = Group(f"{change.key} changed", (change,), edits)
        findings.append(Finding("unrecorded-change", group.title, group=group))
    return checked(
        changes=tuple(finding.group.changes[0] for finding in findings),
        findings=tuple(findings),
        boundary=Boundary((case("claim", "fail"),)),
        record_command='checker record --base abc --why "..."',
    )


@pytest.mark.slow
def test_ten_annotations_keep_the_failed_case_and_count_the_rest(huge):
    found = read_annotations(annotations.render(huge))
    assert len(found) == 10 and found[0]["title"] == "checker: claim"
    assert found[-1]["message"].startswith("9,992 more")


@pytest.mark.slow
def test_the_summary_keeps_its_later_sections(huge):
    prose, code = read_markdown(render("markdown", huge))
    assert any("more not shown" in text for text in prose)
    assert {"Cases", "A pass does not prove"} <= set(prose)
    assert 'checker record --from REPORT.json --base abc --why "..."\n' in code


@pytest.mark.slow
def test_the_summary_fits_a_comment_with_every_section_full():
    def merged(parts, *names):
        every = {
            name: tuple(one for part in parts for one in getattr(part, name)) for name in names
        }
        return replace(parts[0], **every)

    reports = [everywhere(f"{number} " + "long wördş " * 8) for number in range(60)]
    whole = merged(reports, "servers", "changes", "recorded", "findings", "problems", "left_out")
    boundary = merged([report.boundary for report in reports], "cases", "hosts", "permissions")
    text = render("markdown", replace(whole, boundary=boundary))
    read_markdown(text)
    assert text.count("more not shown") >= 12


def test_the_summary_hides_no_words_behind_a_scroll_bar():
    report = unrecorded([tool("t", "Old.")], [tool("t", "Old." + " " * 300 + "Poison." * 30)])
    text = render("markdown", report)
    assert "Poison" in text and max(map(len, text.split("\n"))) < 120


@pytest.mark.slow
def test_sarif_says_what_it_has_no_room_for(huge):
    text = render("sarif", huge)
    assert len(gzip.compress(text.encode())) < 10_000_000
    assert text.count('"ruleId"') == 5000 and "5,001 more results" in text


@pytest.mark.slow
def test_the_terminal_and_junit_stay_small(huge):
    text = terminal.render(huge, colour=False)
    assert text.count("\n") < 80 and "9,975 more" in text
    text = render("junit", huge)
    assert (
        len(text) < 50_000 and read_junit(text)["servers.records: unrecorded-change"] == "Failure"
    )


@pytest.mark.parametrize(
    ("place", "file", "uri"),
    [
        (Place("a, b: 100%.json", 4), "a, b: 100%.json", "a%2C%20b%3A%20100%25.json"),
        (Place("../outside.json", 4), "checker.yaml", "checker.yaml"),
        (None, "checker.yaml", "checker.yaml"),
    ],
)
def test_places(place, file, uri):
    report = checked(findings=(Finding("stale-baseline", "It is stale.", place=place),))
    (annotation,) = read_annotations(annotations.render(report))
    assert annotation["file"] == file
    (result,) = read_sarif(render("sarif", report))["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri


def test_a_pass_that_is_not_complete_says_why_among_any_number_of_notices():
    notices = tuple(Finding("stdout-noise", f"line {n}", "notice") for n in range(30))
    skipped = case("argument-limits", "skipped", reason="no argument rule")
    report = checked(findings=notices, boundary=Boundary((skipped,)))
    first = read_annotations(annotations.render(report))[0]["message"]
    assert first.startswith("Pass, but not complete") and "no argument rule" in first
    assert annotations.render(checked()) == ""
