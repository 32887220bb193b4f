"""Duplicate keys and nesting are told from the punctuation, which no string's content may fool."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.system import jsontext
from checker.system.outline import STRETCH

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)
SPELLINGS = ['\\"', "\\\\", "\\u0022", "\\u005c", "\\n", "\\/", "\\ud800", "\ud800", "é", "😀"]
CONTENTS = ['\\":', "\\\\", '\\\\\\":', ":", '\\"\\"', "\\\\" * STRETCH]
strings = st.lists(st.sampled_from([*SPELLINGS, *"[]{}:,a "]), max_size=5).map(
    lambda parts: '"' + "".join(parts) + '"'
)
keys = st.sampled_from(['"a"', '"\\u0061"', '"b"', '""']) | strings
blanks = st.sampled_from(["", " ", "\r\n\t"])
texts = st.recursive(
    strings | st.sampled_from(["1", "null"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda parts: "[" + ",".join(parts) + "]")
        | st.lists(st.tuples(keys, blanks, inner), max_size=3).map(
            lambda pairs: "{" + ",".join(f"{k}{blank}:{v}" for k, blank, v in pairs) + "}"
        )
    ),
    max_leaves=8,
)


def repeated_keys(text):
    found = []

    def note(pairs):
        names = [name for name, _ in pairs]
        found.extend(name for name in names if names.count(name) > 1)

    json.loads(text, object_pairs_hook=note)
    return found


def check(text):
    if repeated := repeated_keys(text):
        with pytest.raises(jsontext.AmbiguousJsonError, match="duplicate key") as caught:
            jsontext.parse(text)
        assert json.loads(caught.value.token) in repeated
    else:
        assert jsontext.parse(text) == json.loads(text)


@quick
@given(texts, st.integers(1, 20))
def test_a_text_is_refused_exactly_when_it_repeats_a_key(text, before_the_cut):
    check(text)
    check(" " * (STRETCH - before_the_cut) + text)


@quick
@given(texts, texts)
def test_a_value_within_a_text_is_held_to_the_same_and_its_neighbours_are_not(text, neighbour):
    whole, start = f"[{neighbour},{text},{neighbour}]", len(neighbour) + 2
    if repeated_keys(text):
        with pytest.raises(jsontext.AmbiguousJsonError, match="duplicate key"):
            jsontext.parse_at(whole, start)
    else:
        assert jsontext.parse_at(whole, start) == (json.loads(text), start + len(text))


@pytest.mark.parametrize("last", ["a", "b"])
@pytest.mark.parametrize("content", CONTENTS, ids=range(len(CONTENTS)))
def test_a_long_text_may_be_cut_anywhere(content, last):
    for shift in range(20):
        check(" " * (STRETCH - shift) + f'{{"a":"{content}","{last}":":"}}')


def test_a_string_may_span_many_cuts():
    long = json.dumps('{"a":[,\\' * STRETCH)
    check(f'{{"a":{long},"b":1}}')
    check(f'{{"a":{long},"a":1}}')


@pytest.mark.parametrize("inside", ['"]]]}}}"', '"[[[{{{"', '"\\"]"', "0"])
@pytest.mark.parametrize("shape", ["[%s]", '{"]":%s}', "[[],%s,{}]", '["\\\\",%s]'])
def test_nesting_is_counted_outside_strings(shape, inside):
    text = f"[{inside}]"
    for _ in range(99):
        text = shape % text
    assert jsontext.parse(text) == json.loads(text)
    with pytest.raises(jsontext.AmbiguousJsonError, match="nesting limit of 100"):
        jsontext.parse(shape % text)
    with pytest.raises(jsontext.AmbiguousJsonError, match="nesting limit of 100"):
        jsontext.parse_at(shape % text, 0)
