"""Every report stays well-formed, and a server's text stays text, whatever that text is."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.reports import BEGINNING_BYTES, FORMATS, annotations, is_report, render, terminal
from checker.reports.shared.word_diff import DisplayLimits, compare, fit
from tests.reports.readers import READERS, read_log
from tests.reports.samples import HOSTILE, everywhere

PIECES = [*"`|\\<>&\"'%@#:[](){}+-*_~ \n\r\t\x1b\0\ud800\u202e", "```", "::", "##[", "]]>", "word"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)
PROSE = st.lists(st.sampled_from(["look", "up", "record", "label", " ", ". ", "\n"])).map("".join)


def read_every_format(report):
    for name in FORMATS:
        text = render(name, report)
        READERS[name](text)
        assert is_report(text.encode()[:BEGINNING_BYTES])
    READERS["annotations"](annotations.render(report))
    groups = report.recorded
    plain = (
        terminal.render(report, False, verbose=True) + "\n" + terminal.render_groups(groups, False)
    )
    coloured = terminal.render(report, colour=True) + "\n" + terminal.render_groups(groups, True)
    read_log(plain)
    read_log(re.sub("\x1b\\[[0-9;]+m", "", coloured))


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_known_attacks(text):
    read_every_format(everywhere(text))
    read_every_format(everywhere(text, error=True, observed=True))


@pytest.mark.slow
def test_long_text_that_grows_when_it_is_named():
    read_every_format(everywhere("a\u200b`" * 700))


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(TEXTS, st.booleans())
@pytest.mark.slow
def test_any_text(text, observed):
    read_every_format(everywhere(text, observed=observed))


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(TEXTS, st.booleans(), st.booleans())
def test_any_text_at_length(text, error, observed):
    read_every_format(everywhere(text, error=error, observed=observed))


@settings(derandomize=True, database=None, deadline=None)
@given(PROSE | TEXTS, PROSE | TEXTS)
def test_the_marked_words_give_back_both_texts(old, new):
    spans = compare(old, new)
    assert "".join(text for style, text in spans if style != "added") == old
    assert "".join(text for style, text in spans if style != "removed") == new


@settings(derandomize=True, database=None, deadline=None)
@given(PROSE, PROSE, st.integers(1, 9))
def test_changed_text_is_shown_or_counted(old, new, times):
    def changed(spans):
        return sum(len(text) for style, text in spans if style in ("added", "removed"))

    spans = compare(old * times, new * times)
    fitted = fit(spans, DisplayLimits(context=8, changed=10, runs=3, rows=1, members=1))
    notes = " ".join(text for style, text in fitted if style == "cut").replace(",", "")
    assert changed(fitted) + sum(map(int, re.findall(r"\d+", notes))) == changed(spans)
