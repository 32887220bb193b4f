"""GitHub colours whole lines of a diff, and takes SARIF by rules of its own."""

import pytest

from checker.core.cases import Boundary
from checker.reports import render
from tests.control.helpers import allowing, waiver
from tests.reports.readers import read_markdown, read_sarif
from tests.reports.samples import case, checked, unrecorded
from tests.support import tool


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("Never delete it.", "Always delete it.", ["- Never delete it.", "+ Always delete it."]),
        ("Set a label.", "Set a label. Now.", ["- Set a label.", "+ Set a label. Now."]),
        (None, "Set a label.", ["+ Set a label."]),
        ("Set a label.", None, ["- Set a label."]),
        ("one", "two", ['- "one"', '+ "two"']),
        ("A b.", "A b.\n- c", ["- A b.", "+ A b.\\n- c"]),
    ],
)
def test_old_and_new_text_have_their_own_lines(old, new, lines):
    _, code = read_markdown(render("markdown", unrecorded([tool("t", old)], [tool("t", new)])))
    (block,) = [text for text in code if "description" in text]
    assert block.replace(" description ", "").splitlines() == lines


def test_a_cut_in_the_new_text_is_not_shown_in_the_old():
    report = unrecorded([tool("t", "A b.")], [tool("t", "A b." + " More words." * 200)])
    text = render("markdown", report)
    assert "- description  A b.\n" in text and "not shown" in text


def sarif_of(repo, code):
    return read_sarif(repo.run("verify", "--no-cases", "--sarif", "-").expect(code).out)


@pytest.mark.slow
def test_each_change_is_an_alert_that_keeps_its_fingerprint(adopted):
    def fingerprints(*tools):
        adopted.write("records.json", {"tools": tools})
        results = sarif_of(adopted, 1)["results"]
        assert not any("primaryLocationLineHash" in one["partialFingerprints"] for one in results)
        found = {one["partialFingerprints"]["checkerFinding/v1"] for one in results}
        assert len(found) == len(results)
        return found

    lookup, label = tool("lookup_record", "One."), tool("label_record", "Two.")
    first = fingerprints(lookup, label)
    assert len(first) == 2 and first < fingerprints(tool("above"), label, lookup)
    assert len(first & fingerprints(lookup, tool("label_record", "Three."))) == 1


@pytest.mark.slow
def test_what_is_waived_is_a_note_and_no_alert(repo):
    repo.set_up_records()
    repo.write("checker.yaml", allowing("lookup_*", waivers=[waiver(rule="open-allowlist")]))
    repo.adopt()
    waived_case = checked(boundary=Boundary((case("claim", "waived"),)))
    runs = {"open-allowlist": sarif_of(repo, 0), "claim": read_sarif(render("sarif", waived_case))}
    for name, run in runs.items():
        assert run["results"] == []
        assert f"waived[{name}]" in str(run["invocations"][0]["toolExecutionNotifications"])
