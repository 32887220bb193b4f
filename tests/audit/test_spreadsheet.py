"""Text in a CSV cell stays text in a spreadsheet."""

import csv
import io

import pytest

from checker.reports.shared.spreadsheet import as_csv, cell

FORMULAS = ["=1+1", "+a", "-a", "@SUM(A1)", "  =a", "\uff1da", "\uff0ba", "\uff20a", '"=a', "#N/A"]
NUMBERS = ["1e5", "007", "1.5", "1,000", "50%", "$5", "(5)", "\uff11\uff12", "1" * 40, "12e345"]
DATES = ["1-2", "1/2", "2027-01-02", "2027-01-02T10:00Z", "10:30", "5 pm", "Sept2", "1-Mar"]
PLAIN = [
    *(
        "lookup_record",
        "context7",
        "s3",
        "t1",
        "e2e",
        "1password",
        "*",
        ".",
        ".mcp.json",
        "~/.claude.json",
    ),
    *("2027-01-02-adopt-176418a7", "12ab34", "may", "Zoë <z@example.test>", "a;b", "a=b", ""),
]


@pytest.mark.parametrize("text", [*FORMULAS, *NUMBERS, *DATES, "TRUE", "false", "'quoted"])
def test_text_that_would_become_something_else_is_marked(text):
    assert cell(text) == f"'{text}"


@pytest.mark.parametrize("text", PLAIN)
def test_other_text_is_left_as_it_is(text):
    assert cell(text) == text


@pytest.mark.parametrize(
    ("value", "written"),
    [(7, "7"), (True, "true"), (False, "false"), (None, ""), ("\t=a", "<U+0009 TAB>=a")],
)
def test_other_values(value, written):
    assert cell(value) == written


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_separator_gives_a_formula_or_a_number(separator):
    texts = [f"a{gap}{text}{gap}b" for gap in ",;\t\n" for text in (*FORMULAS, "007")]
    rows = csv.reader(io.StringIO(as_csv(["x", text] for text in texts)), delimiter=separator)
    cells = [text.lstrip(' "') for row in rows for text in row]
    assert len(cells) >= len(texts)
    assert [text for text in cells if text.startswith((*"=+-@\uff1d", "007"))] == []


def test_only_a_file_with_other_letters_than_ascii_says_that_it_is_utf_8():
    assert as_csv([["Zoe"]]) == "Zoe\r\n"
    assert as_csv([["Zoë", "記録"]]) == "\ufeffZoë,記録\r\n"
