"""Every value made here is checked by jsonschema itself."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator, validators

from checker.boundary.arguments import valid_arguments
from checker.boundary.arguments.rule_violations import breaches, violating_arguments, violations
from checker.protocol.loopback import LoopbackServer, json_reply
from checker.schema.validator import fits

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
ENDLESS = "^(a|a)*(?=x)\\1$"
LONG_A = "a" * 60 + "!"
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def is_valid(value, schema, formats=False):
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    return dialect(schema, format_checker=dialect.FORMAT_CHECKER if formats else None).is_valid(
        value
    )


def takes(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def limits(**properties):
    return {"properties": properties}


PATTERNS = [
    r"^[0-9]{4,}-(0[1-9]|1[012])-(0[1-9]|[12][0-9]|3[01])$",
    r"^[A-Z]{2,5}-\d+$",
    r"^(?!\.)(?!.*\.\.)[\w'+.-]*[\w+-]@([a-z0-9][a-z0-9-]*\.)+[a-z]{2,}$",
    r"^[^\s/]+/[^\s/]+$",
    r"^(['\"])\W\D\S\1$",
    r"^[é-ü]+$",
    r"(?i)^(?:ab|cd){2}\b\x2d\u00e9\t[]x][\]][a\-z]{,2}?$",
    r"^(?P<twice>[0-9a-f]{3})\.(?P=twice){x}a{2,}(|b)$",
]
MEMBERS = [
    *(STRING | {"pattern": pattern} for pattern in PATTERNS),
    *(STRING | {"format": name} for name in ("date", "email", "ipv4", "ipv6", "uuid")),
    STRING | {"minLength": 30, "maxLength": 30, "pattern": "^id-[a-f]+$"},
    STRING | {"maxLength": 0},
    INTEGER | {"exclusiveMinimum": 100, "multipleOf": 7},
    INTEGER | {"maximum": -5},
    INTEGER | {"minimum": 2**70},
    {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.1},
    {"type": "number", "minimum": 0.2, "maximum": 0.3, "multipleOf": 0.25},
    {"type": ["null", "integer"], "enum": ["a", None, 3]},
    {"const": None},
    {"type": "array", "items": STRING, "minItems": 9, "uniqueItems": True},
    {"type": "array", "prefixItems": [INTEGER, STRING], "items": False},
    {"type": "array", "items": INTEGER, "contains": {"minimum": 9}},
    {"type": "array", "items": False},
    {"type": "object", "minProperties": 2, "additionalProperties": INTEGER},
    {"patternProperties": {"^x-": INTEGER}, "additionalProperties": False, "minProperties": 1},
    {"oneOf": [INTEGER | {"maximum": 5}, INTEGER | {"minimum": 0}]},
    {"allOf": [takes(a=INTEGER), takes(a={"minimum": 3}, b=STRING)]},
    STRING | {"not": {"enum": ["example", "other"]}},
    takes(a=INTEGER) | {"if": limits(a=INTEGER), "then": takes(b=STRING)},
    takes(a=INTEGER) | {"dependentRequired": {"a": ["b"], "b": ["a", "c"]}},
    True,
]
SCHEMAS = [
    *(takes(x=member) for member in MEMBERS),
    {},
    {"anyOf": [takes(a=False), takes(b=STRING)]},
    takes(x={"$ref": "#/$defs/a~1b"}) | {"$defs": {"a/b": takes(y=INTEGER)}},
    takes(children={"type": "array", "items": {"$ref": "#"}}),
    takes(next={"anyOf": [{"$ref": "#"}, {"type": "null"}]}),
    DRAFT_7 | takes(x={"type": "array", "items": [INTEGER, STRING], "minItems": 2}),
    DRAFT_4 | takes(x=INTEGER | {"minimum": 1, "exclusiveMinimum": True}),
]


@pytest.mark.parametrize("schema", SCHEMAS, ids=lambda schema: json.dumps(schema)[34:110])
def test_valid_arguments_fit_and_repeat(schema):
    made = valid_arguments(schema)
    assert isinstance(made, dict)
    assert is_valid(made, schema, formats=True)
    assert valid_arguments(schema) == made


def test_patterns_in_ecma_syntax_are_read():
    made = valid_arguments(takes(x=STRING | {"pattern": r"^(?<word>\p{L}+)-\p{Nd}{2}$"}))
    assert re.fullmatch(r"[a-z]+-\d\d", made["x"])


def test_values_are_fictional_and_never_the_servers_own():
    offered = STRING | {"default": "https://real.invalid", "examples": ["https://real.invalid"]}
    schema = takes(pageUrl=offered, to=STRING | {"format": "email"}, force={"type": "boolean"})
    assert valid_arguments(schema) == {
        "pageUrl": "https://tools.example.test/example",
        "to": "example@example.test",
        "force": False,
    }


TOOL = {
    "type": "object",
    "properties": {
        "path": STRING,
        "count": {"anyOf": [INTEGER, {"type": "null"}]},
        "mode": {"enum": ["read", "write"]},
        "force": {"type": "boolean"},
        "files": {"type": "array", "items": STRING},
        "body": {"type": "object", "properties": {"to": STRING}},
    },
    "required": ["path"],
    "additionalProperties": False,
}
RULES = [
    limits(count={"maximum": 50}),
    limits(count={"minimum": 5, "multipleOf": 5}),
    limits(path={"pattern": "^/srv/"}),
    limits(path={"pattern": "^[a-z]+$"}),
    limits(path={"const": "example"}),
    limits(path={"maxLength": 4096}),
    limits(path={"not": {"pattern": r"\.\./"}}),
    limits(mode={"const": "read"}),
    limits(force={"const": False}),
    limits(force=False),
    limits(files={"maxItems": 3}),
    limits(files={"items": {"pattern": r"\.md$"}}),
    limits(body=limits(to={"pattern": r"@example\.test$"})),
    limits(path=True) | {"additionalProperties": False},
    limits(count={"$ref": "#/$defs/few"}) | {"$defs": {"few": {"maximum": 3}}},
    {"required": ["count"]},
    {"not": {"required": ["force"]}},
    {"anyOf": [limits(path={"const": "a"}), limits(count={"maximum": 3})]},
    {"if": takes(mode={"const": "write"}), "then": limits(path={"pattern": "^/tmp/"})},
]


@pytest.mark.parametrize("example", [None, {"path": "/srv/a.md", "count": 5}])
@pytest.mark.parametrize("rule", RULES, ids=json.dumps)
def test_arguments_on_each_side_of_a_rule_fit_the_tool(rule, example):
    within, outside = valid_arguments(TOOL, rule, example), violating_arguments(TOOL, rule, example)
    assert (is_valid(within, TOOL), is_valid(within, rule)) == (True, True)
    first, *others = violations(TOOL, rule, example)
    for one in (outside, first, *others):
        assert (is_valid(one, TOOL), is_valid(one, rule)) == (True, False)


def test_each_limit_of_a_rule_is_broken_alone():
    rule = {
        "properties": {
            "path": STRING | {"pattern": "^/srv/", "maxLength": 20},
            "count": {"minimum": 5, "maximum": 50},
            "files": {"items": {"enum": ["a"]}},
            "force": False,
        },
        "required": ["count"],
        "additionalProperties": False,
    }
    validator = Draft202012Validator(rule)
    broken = [[e.validator for e in validator.iter_errors(one)] for one in violations(TOOL, rule)]
    keywords = ["pattern", "maxLength", "minimum", "maximum", "enum", None, "required"]
    assert broken == [[keyword] for keyword in [*keywords, "additionalProperties"]]


def test_the_limited_argument_is_given_on_both_sides():
    rule = limits(count={"maximum": 50})
    assert valid_arguments(TOOL, rule) == {"path": "example", "count": 1}
    assert violating_arguments(TOOL, rule) == {"path": "example", "count": 51}


@pytest.mark.parametrize("rule", [None, {}, limits(mode=STRING), limits(unknown={"const": 1})])
def test_a_rule_that_no_valid_call_breaks_has_no_violation(rule):
    assert violating_arguments(TOOL, rule) is None
    assert violations(TOOL, rule) == []


def test_the_users_example_wins_only_if_it_fits():
    rule = limits(count={"maximum": 50})
    assert valid_arguments(TOOL, rule, {"path": "mine"}) == {"path": "mine"}
    assert valid_arguments(TOOL, rule, {"path": 1})["path"] == "example"
    assert valid_arguments(TOOL, rule, {"path": "mine", "count": 99})["count"] == 1
    assert violating_arguments(TOOL, rule, {"path": "mine"}) == {"path": "mine", "count": 51}


def test_another_document_is_never_fetched_and_an_example_stands_in(tmp_path):
    asked = []
    (tmp_path / "string.json").write_text(json.dumps(STRING))
    with LoopbackServer(lambda request: asked.append(request) or json_reply(STRING)) as server:
        for address in (f"{server.url}/string.json", (tmp_path / "string.json").as_uri()):
            schema = takes(x={"$ref": address}, n=INTEGER) | {"$schema": address}
            example = {"x": "mine", "n": 1}
            assert fits(example, schema) is None
            assert valid_arguments(schema) is None
            assert valid_arguments(schema, example=example) == example
            rule = limits(n={"maximum": 5})
            assert violating_arguments(schema, rule, example) == {"x": "mine", "n": 6}
    assert asked == []


def doubling(depth, twice=lambda step: {"allOf": [step] * 2}):
    steps = {f"d{n}": twice({"$ref": f"#/$defs/d{n + 1}"}) for n in range(depth)}
    return {"$ref": "#/$defs/d0", "$defs": steps | {f"d{depth}": True}}


UNDECIDED = {
    "self": {"$ref": "#"},
    "self, negated": DRAFT_7 | {"not": {"$ref": "#"}},
    "doubling": doubling(60),
    "pattern": limits(x={"pattern": ENDLESS}),
    "pattern behind a dialect": limits(x={"$ref": "#/p"}) | {"p": DRAFT_7 | {"pattern": ENDLESS}},
    "pattern on names": {"patternProperties": {ENDLESS: True}},
    "pattern on other names": {"additionalProperties": True, "patternProperties": {ENDLESS: True}},
    "pattern on unevaluated": {"unevaluatedProperties": False, "patternProperties": {ENDLESS: {}}},
    "huge repeat": limits(x={"pattern": "((a{9999}){9999}){9999}"}),
    "huge repeat, spaced": limits(x={"pattern": "(?x)((a{9999}) {9999}) {9999}"}),
    "broken pattern": limits(x={"pattern": "("}),
    "endless under unevaluated": {"unevaluatedProperties": False, "$ref": "#"},
    "doubling under unevaluated": {"unevaluatedProperties": False}
    | doubling(60, lambda step: {"dependentSchemas": {"x": step, LONG_A: step}}),
    "doubling behind a dialect": doubling(60, lambda step: DRAFT_4 | {"allOf": [step] * 2}),
    "pattern behind a metaschema": {
        "$id": "urn:hostile",
        "$ref": "https://json-schema.org/draft/2020-12/meta/applicator",
        "$defs": {"back": {"$dynamicAnchor": "meta", "pattern": ENDLESS}},
    },
    "unknown type": {"type": "dict"},
    "not a schema": "object",
}


@pytest.mark.slow
@pytest.mark.parametrize("schema", UNDECIDED.values(), ids=UNDECIDED)
def test_a_schema_without_an_answer_is_undecided_off_the_main_thread(schema):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(fits, {"x": LONG_A, LONG_A: 1, "not": LONG_A}, schema).result() is None


@pytest.mark.parametrize("name", ["self", "self, negated", "endless under unevaluated"])
def test_endless_recursion_is_undecided_from_any_depth_of_the_stack(name, capfd):
    def from_depth(depth):
        return from_depth(depth - 1) if depth else fits({}, UNDECIDED[name])

    assert [from_depth(depth) for depth in range(8)] == [None] * 8
    assert capfd.readouterr().err == ""


def test_unevaluated_keywords_are_still_decided():
    closed = {"$ref": "#/$defs/a", "$defs": {"a": limits(a=True)}, "unevaluatedProperties": False}
    assert (fits({"a": 1}, closed), fits({"b": 1}, closed)) == (True, False)
    short = {"prefixItems": [True], "unevaluatedItems": False}
    assert (fits([1], short), fits([1, 2], short)) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "member",
    [
        {"$ref": "#"},
        STRING | {"minLength": 10**12},
        STRING | {"pattern": "^(a{60000}){60000}$"},
        {"type": "array", "minItems": 10**12},
        {"type": "object", "minProperties": 10**12},
        INTEGER | {"minimum": 5, "maximum": 4},
        {"allOf": [{"anyOf": [STRING | {"title": str(n)}, False]} for n in range(60)] + [INTEGER]},
    ],
    ids=lambda member: json.dumps(member)[:60],
)
def test_a_schema_with_no_small_value_gives_none(member):
    assert valid_arguments(takes(x=member)) is None


NAMES = st.sampled_from("ab")
SMALL = st.sampled_from([0, 1, 2, 1.0, 2.5, -1])
VALUES = st.recursive(
    SMALL | st.sampled_from([None, True, False, "", "a", "ab"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=4,
)
KINDS = st.sampled_from(["string", "integer", "number", "boolean", "object", "array", "null"])


def keywords(*choices):
    pairs = st.one_of(st.tuples(st.sampled_from(names.split()), value) for names, value in choices)
    return st.lists(pairs, max_size=3).map(dict)


def sound_schemas(inner):
    return keywords(
        ("type", KINDS | st.lists(KINDS, min_size=1, max_size=2)),
        ("minimum maximum exclusiveMinimum exclusiveMaximum", SMALL),
        ("minLength maxLength minItems maxItems minProperties maxProperties", st.integers(0, 2)),
        ("enum", st.lists(VALUES, max_size=2)),
        ("const", VALUES),
        ("pattern", st.sampled_from(["^a", "b$"])),
        ("required", st.lists(NAMES, max_size=2)),
        ("properties", st.dictionaries(NAMES, inner)),
        ("items additionalProperties not", inner),
        ("allOf anyOf oneOf", st.lists(inner, min_size=1, max_size=2)),
    )


SOUND = sound_schemas(sound_schemas(st.booleans()))
MALFORMED = st.recursive(
    VALUES | st.sampled_from(["#", "#/a", "array", 10**400, 1e308, -1e308, 5e-324]),
    lambda inner: keywords((" ".join([*Draft202012Validator.VALIDATORS, "$schema", "$id"]), inner)),
    max_leaves=5,
)


@pytest.mark.slow
@seeded
@given(SOUND, st.lists(VALUES, min_size=5, max_size=5))
def test_the_limited_validator_agrees_with_jsonschema(schema, values):
    assert [fits(value, schema) for value in values] == [is_valid(v, schema) for v in values]


@pytest.mark.slow
@settings(seeded, max_examples=50)
@given(SOUND, SOUND)
def test_whatever_is_made_is_on_the_right_side(member, limit):
    schema, rule = takes(x=member), limits(x=limit)
    for make, is_within in ((valid_arguments, True), (violating_arguments, False)):
        if (made := make(schema, rule)) is not None:
            assert (is_valid(made, schema), is_valid(made, rule)) == (True, is_within)
    if (good := valid_arguments(schema, rule)) is not None:
        for near in breaches(schema, rule, good).calls:
            assert (is_valid(near, schema), is_valid(near, rule)) == (True, False)


@pytest.mark.slow
@settings(seeded, max_examples=80)
@given(MALFORMED)
def test_a_malformed_schema_raises_nothing(member):
    for schema in (member, takes(x=member)):
        for made in (valid_arguments(schema), *violations(takes(x=True), schema)):
            assert made is None or json.dumps(made, allow_nan=False).startswith("{")


@pytest.mark.slow
@settings(seeded, max_examples=80)
@given(MALFORMED)
def test_a_malformed_schema_or_rule_gives_only_calls_outside_the_rule(member):
    for odd in (member, takes(x=member)):
        for schema, rule in ((takes(x=True), odd), (odd, limits(x={"const": "a/b"}))):
            for made in breaches(schema, rule, {"x": "a/b"}).calls:
                assert json.dumps(made, allow_nan=False).startswith("{")
                assert fits(made, rule) is False
