"""A change to an argument rule is a rise unless it is certain to let no other call through."""

import pytest
from hypothesis import given, settings
from jsonschema import Draft202012Validator

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.access.widening import widenings
from tests.random_schemas import TOP_LEVEL, VALUES

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
CLOSED = {"additionalProperties": False}


def rises(old, new):
    before, after = (
        Task("t", "", tuple(Rule(Level.UNASKED, "s", "pay", limit) for limit in limits)).access
        for limits in (old, new)
    )
    return any(widenings(before, after))


def limits(**properties):
    return {"properties": properties}


def most(number):
    return limits(n={"maximum": number})


def defined(number, at="$defs"):
    return limits(n={"$ref": f"#/{at}/n"}) | {at: {"n": {"maximum": number}}}


NARROWER = {
    "a lower bound": (most(9), most(5)),
    "fewer values": (limits(n={"enum": [1, 2]}), limits(n={"enum": [1]})),
    "one value": (most(9), limits(n={"const": 3})),
    "another argument is limited": (most(9), limits(n={"maximum": 9}, to={"const": "a"})),
    "an argument is required": (most(9), most(9) | {"required": ["n"]}),
    "other arguments are forbidden": (most(9), most(9) | CLOSED),
    "an argument is no longer taken": (limits(n={}, to={}) | CLOSED, limits(n={}) | CLOSED),
    "a first pattern": (limits(to={}), limits(to={"pattern": "^a$"})),
    "a definition is lowered": (defined(9), defined(5)),
    "an alternative is removed": ({"anyOf": [most(1), {"required": ["dry"]}]}, most(1)),
}


@pytest.mark.parametrize("name", NARROWER)
def test_tightening_is_no_rise_and_the_reverse_is(name):
    wide, narrow = NARROWER[name]
    assert not rises([wide], [narrow])
    assert rises([narrow], [wide])


LOOKS_NARROWER = {
    "a limit moves to another argument": (most(5), limits(m={"maximum": 1})),
    "another pattern": (limits(to={"pattern": "^a"}), limits(to={"pattern": "^a|b"})),
    "a limit that the dialect ignores": (most(5), limits(n={"const": 1}) | DRAFT_4),
    "a limit beside a reference": (
        most(5) | DRAFT_7,
        limits(n={"$ref": "#/definitions/n", "maximum": 1}) | {"definitions": {"n": {}}} | DRAFT_7,
    ),
    "an inner dialect": (most(5), limits(n={"const": 1} | DRAFT_4)),
    "a reference into a note": (defined(5, "default"), defined(9, "default")),
    "a format in place of values": (limits(to={"enum": ["a"]}), limits(to={"format": "email"})),
}


@pytest.mark.parametrize("name", LOOKS_NARROWER)
def test_what_only_looks_narrower_is_a_rise(name):
    old, new = LOOKS_NARROWER[name]
    assert rises([old], [new])


def test_a_call_may_fit_any_of_several_rules():
    dry = {"required": ["dry"]}
    assert not rises([most(9), dry], [most(5)])
    assert rises([most(9)], [most(5), dry])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(TOP_LEVEL, TOP_LEVEL, TOP_LEVEL)
def test_a_change_that_is_no_rise_lets_no_other_call_through(shared, one, other):
    old, new = shared | one, shared | other
    if not rises([old], [new]):
        calls = filter(Draft202012Validator(new).is_valid, VALUES)
        assert all(map(Draft202012Validator(old).is_valid, calls))
