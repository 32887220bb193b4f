import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.protocol import framing
from checker.protocol.faults import MalformedError

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
PIECES = [b"{", b"}", b"[", b"]", b'"jsonrpc"', b":", b",", b"1", b"NaN", b"\xff", b"\n", b"\r"]
soup = st.lists(st.sampled_from(PIECES)).map(b"".join)


@quick
@given(st.lists(soup))
def test_chunking_does_not_move_a_line_end(chunks):
    lines = framing.LineSplitter()
    whole = [line for chunk in chunks for line in lines.feed(chunk)]
    assert [*whole, lines.unfinished()] == b"".join(chunks).split(b"\n")


@pytest.mark.parametrize(
    "chunks", [[b"12345"], [b"123", b"45\n"], [b"\n12345\n"], [b"\n123", b"45"]]
)
def test_the_limit_holds_wherever_the_line_falls(chunks):
    for chunk in chunks:
        framing.LineSplitter(limit=5).feed(chunk)
    lines = framing.LineSplitter(limit=4)
    with pytest.raises(MalformedError, match="size limit"):
        [lines.feed(chunk) for chunk in chunks]


@quick
@given(soup)
def test_any_line_is_noise_or_refused_or_what_json_reads(line):
    try:
        messages = framing.decode(line)
    except MalformedError:
        assert b'"jsonrpc"' in line
    else:
        assert not messages or json.loads(line) in (messages, messages[0])
    assert b"".join(framing.split_banner(line)) == line


@quick
@given(st.text())
@pytest.mark.slow
def test_what_is_encoded_is_one_line_that_decodes(text):
    message = {"jsonrpc": "2.0", "method": text}
    (line,) = framing.LineSplitter().feed(framing.encode(message))
    assert framing.decode(line) == [message]
