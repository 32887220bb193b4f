"""Strict JSON: no string's content may hide a repeated key or change what a limit counts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.formats import jsontext

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)
SPELLINGS = ['\\"', "\\\\", "\\u0022", "\\u005c", "\\n", "\\/", "\\ud800", "\ud800", "é", "😀"]
CONTENTS = ['\\":', "\\\\", '\\\\\\":', ":", '\\"\\"', "\\\\" * 1000]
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
        assert json.JSONDecoder().raw_decode(text, caught.value.pos)[0] in repeated
    else:
        assert jsontext.parse(text) == json.loads(text)


@pytest.mark.slow
@quick
@given(texts)
def test_a_text_is_refused_exactly_when_it_repeats_a_key(text):
    check(text)


@pytest.mark.parametrize("last", ["a", "b", "\\u0061"])
@pytest.mark.parametrize("content", CONTENTS, ids=range(len(CONTENTS)))
def test_escapes_do_not_hide_a_repeated_key(content, last):
    check(f'{{"a":"{content}","{last}":":"}}')


@pytest.mark.parametrize("fault", ['"a": 2', '"c": NaN', '"c": -Infinity', '"c": 1e999'])
def test_the_error_is_on_the_line_of_the_fault_not_of_a_lookalike(fault):
    text = f'{{"a": "NaN -Infinity 1e999",\n"b": {{"a": "a"}},\n{fault}\n}}'
    with pytest.raises(UsageError) as caught:
        jsontext.parse_file(text, Place("f"))
    assert caught.value.place == Place("f", 3)


@pytest.mark.slow
def test_only_punctuation_outside_strings_counts_as_values():
    commas = "," * limits.JSON_VALUES
    assert jsontext.parse(f'["\\"{commas}"]') == [f'"{commas}']
    most = "[" + "0," * (limits.JSON_VALUES - 1) + '","'
    assert len(jsontext.parse(most + "]")) == limits.JSON_VALUES
    with pytest.raises(jsontext.TooManyValuesError):
        jsontext.parse(most + ",0]")


@pytest.mark.parametrize("text", ['[{"a": ","}]', b'[{"a": ","}]'])
def test_the_count_of_values_adds_up_over_several_texts(text):
    assert jsontext.limit_values(text, also="{", so_far=10) == 14
    with pytest.raises(jsontext.TooManyValuesError):
        jsontext.limit_values(text, so_far=limits.JSON_VALUES - 2)


def test_an_integer_has_at_most_4300_digits():
    assert jsontext.parse("9" * 4300) == 10**4300 - 1
    with pytest.raises(jsontext.AmbiguousJsonError):
        jsontext.parse("9" * 4301)


@pytest.mark.parametrize("inside", ['"]]]}}}"', '"[[[{{{"', '"\\"]"', "0"])
@pytest.mark.parametrize("shape", ["[%s]", '{"]":%s}', "[[],%s,{}]", '["\\\\",%s]'])
def test_nesting_is_counted_outside_strings(shape, inside):
    text = f"[{inside}]"
    for _ in range(99):
        text = shape % text
    assert jsontext.parse(text) == json.loads(text)
    with pytest.raises(jsontext.AmbiguousJsonError, match="nesting limit of 100"):
        jsontext.parse(shape % text)
