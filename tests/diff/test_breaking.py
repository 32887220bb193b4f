"""`diff --fail-on breaking` fails where callers can break, and only there."""

import json
from itertools import product

import pytest
from hypothesis import given, settings
from jsonschema import Draft202012Validator

from checker.schema.inclusion import misfits
from tests.control.helpers import describe
from tests.diff.pairs import by_name, diff_pairs, run_diff, takes
from tests.random_schemas import TOP_LEVEL, VALUES
from tests.reports.readers import read_log, read_markdown
from tests.reports.samples import HOSTILE
from tests.support import records_tools, tool

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


def holding(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def tagged(name, **properties):
    return holding(["kind"], kind={"const": name}, **properties)


def tree(leaf):
    node = holding(leaf=leaf, children={"type": "array", "items": {"$ref": "#/$defs/node"}})
    return {**holding(x={"$ref": "#/$defs/node"}), "$defs": {"node": node}}


# The second of each pair accepts more than the first.
WIDER = [
    (TEXT, {"type": ["string", "null"]}),
    (TEXT, {"anyOf": [TEXT, NULL]}),
    (TEXT, {"oneOf": [TEXT, WHOLE]}),
    (TEXT, {}),
    (WHOLE, {"type": "number"}),
    ({"enum": ["a"]}, {"enum": ["a", "b"]}),
    ({"const": "a"}, TEXT),
    ({"enum": [1]}, {"enum": [1, True]}),
    ({**TEXT, "maxLength": 5}, {**TEXT, "maxLength": 6}),
    ({**TEXT, "pattern": "^a"}, TEXT),
    ({**TEXT, "format": "uri"}, TEXT),
    ({**WHOLE, "exclusiveMinimum": 0}, {**WHOLE, "minimum": 0}),
    ({**WHOLE, "multipleOf": 4}, {**WHOLE, "multipleOf": 2}),
    ({"type": "array", "items": WHOLE}, {"type": "array"}),
    ({"type": "array", "uniqueItems": True}, {"type": "array"}),
    (holding(["a"], a=TEXT), holding(a=TEXT)),
    ({**holding(a=TEXT), "additionalProperties": False}, holding(a=TEXT)),
    ({"type": "object", "additionalProperties": TEXT}, {"type": "object"}),
    ({"allOf": [TEXT, {"minLength": 1}]}, TEXT),
    ({**TEXT, "not": {"const": "a"}}, TEXT),
    ({"oneOf": [tagged("a"), tagged("b")]}, {"oneOf": [tagged("a"), tagged("b"), tagged("c")]}),
    ({"oneOf": [TEXT, {"maxLength": 3}]}, {}),
]
ALIKE = [
    ({**TEXT, "description": "A.", "default": "a"}, {**TEXT, "title": "B", "default": "b"}),
    ({"type": ["string", "null"]}, {"anyOf": [NULL, TEXT]}),
    ({"const": "a"}, {**TEXT, "enum": ["a"]}),
    (TEXT, {**TEXT, "minLength": 0, "maximum": 3}),
    (TEXT, {"allOf": [TEXT]}),
    ({"type": "object"}, {"type": "object", "propertyNames": TEXT, "additionalProperties": {}}),
    ({"not": {**TEXT, "description": "A."}}, {"not": {**TEXT, "description": "B."}}),
]
UNPROVEN = [
    ({"pattern": "^a"}, {"pattern": "^b"}),
    ({"not": TEXT}, {"not": WHOLE}),
    ({"x-vendor": 1}, {}),
    ({"if": TEXT, "then": {"minLength": 1}}, {"if": WHOLE, "then": {"minLength": 1}}),
    ({"$ref": "other.json"}, {"$ref": "third.json"}),
    ({"$ref": "#/properties/x"}, TEXT),
    ({"type": "strin"}, TEXT),
    ({"required": 3}, {"required": ["a"]}),
]


def both_ways(old, new, breaks_input, breaks_output):
    return [
        ({"inputSchema": old}, {"inputSchema": new}, breaks_input),
        ({"outputSchema": old}, {"outputSchema": new}, breaks_output),
    ]


def rows():
    for table, forth, back in [
        (WIDER, (False, True), (True, False)),
        (ALIKE, (False, False), (False, False)),
        (UNPROVEN, (True, True), (True, True)),
    ]:
        for one, other in table:
            yield from both_ways(holding(x=one), holding(x=other), *forth)
            yield from both_ways(holding(x=other), holding(x=one), *back)
    closed = {"additionalProperties": False}
    yield from both_ways(holding(a=TEXT), holding(a=TEXT, b=TEXT), False, False)
    yield from both_ways(holding(a=TEXT), holding(["b"], a=TEXT, b=TEXT), True, False)
    yield from both_ways(holding(a=TEXT, b=TEXT), holding(a=TEXT), True, True)
    yield from both_ways(holding() | closed, holding(a=TEXT) | closed, False, True)
    yield from both_ways(holding(a=holding()), holding(a=holding(b=TEXT)), True, False)
    yield from both_ways(holding(description=TEXT), holding(), True, True)
    yield from both_ways(tree(TEXT), tree({"type": ["string", "null"]}), False, True)
    yield from both_ways(tree({}), tree(TEXT), True, False)
    inline, shared = holding(x=TEXT), holding(x={"$ref": "#/$defs/a"}) | {"$defs": {"a": TEXT}}
    yield from both_ways(inline | DRAFT_7, shared, False, False)
    pair = holding(x={"prefixItems": [TEXT]})
    yield from both_ways(pair | DRAFT_7, pair, True, True)
    yield {}, takes(a=TEXT), False
    yield {}, {"outputSchema": holding()}, False
    yield {"outputSchema": holding()}, {}, True
    yield {}, {"description": "New.", "annotations": {"readOnlyHint": False}}, False
    yield {}, {"execution": {"taskSupport": "forbidden"}}, False
    yield {}, {"execution": {"taskSupport": "required"}}, True


def test_which_changes_to_a_tool_break_callers(tmp_path):
    table = list(rows())
    changes = diff_pairs(tmp_path, table)
    found = zip(table, changes, strict=True)
    assert [(row, one["breaking"]) for row, one in found if bool(one["breaking"]) != row[2]] == []


@pytest.mark.slow
def test_prompts_and_resources(tmp_path):
    def prompt(name, **required):
        return {
            "name": name,
            "arguments": [{"name": k, "required": v} for k, v in required.items()],
        }

    old = [prompt("lost", a=False), prompt("needs", a=False), prompt("eased", a=True)]
    new = [prompt("lost"), prompt("needs", a=True), prompt("eased", a=False, b=False)]
    sides = {"prompts": old, "resources": [{"uri": "a://b"}]}, {"prompts": new, "instructions": "A"}
    assert {k: one["breaking"] for k, one in by_name(run_diff(tmp_path, *sides)).items()} == {
        "lost": ["argument a was removed"],
        "needs": ["argument a is now required"],
        "eased": [],
        "a://b": ["removed"],
        "instructions": [],
    }


@pytest.mark.slow
@pytest.mark.parametrize("files", [("old.json", "records.json"), ()], ids=["files", "pending"])
def test_exit_codes_and_markdown(adopted, files):
    def diff(code, *flags):
        result = adopted.run("diff", *files, "--markdown", "../diff.md", *flags).expect(code)
        return result.out, *read_markdown(adopted.read("../diff.md"))

    adopted.write("old.json", records_tools())
    assert diff(0)[1][0] == "checker: No changes"
    describe(adopted, "lookup_record", "Find a record.")
    diff(1)
    _, prose, code = diff(0, "--fail-on", "breaking")
    assert prose[0] == "checker: Changes, none breaking"
    assert "+ description  Find a record." in "".join(code)
    adopted.write("records.json", json.loads(adopted.read("records.json"))["tools"][:1])
    out, prose, code = diff(1, "--fail-on", "breaking")
    assert prose[0] == "checker: Breaking changes"
    assert out.index("break callers") < out.index("label_record: removed") < out.index("Find")
    adopted.write("records.json", "{")
    assert diff(2, "--fail-on", "breaking")[1][0] == "checker: Error"


@pytest.mark.slow
def test_a_server_that_was_not_read_is_not_called_safe(adopted):
    adopted.write("checker.yaml", {"version": 1, "servers": {"records": {"command": "false"}}})
    result = adopted.run("diff", "--fail-on", "breaking", "--markdown", "-").expect(3)
    assert read_markdown(result.out)[0][0] == "checker: Inconclusive"
    for flags in [(), ("--offline",)]:
        written = json.loads(adopted.run("diff", "--json", "-", *flags).out)
        assert written["unread_servers"] == ["records"]


@pytest.mark.slow
def test_hostile_and_many_changes_fit_a_comment_as_text(repo):
    names = [f"{number} {text}" for number, text in product(range(30), HOSTILE)]
    repo.write("old.json", [tool(name, "Old.", **takes(**{name: TEXT})) for name in names])
    repo.write("new.json", [tool(name, name * 5) for name in names])
    result = repo.run("diff", "old.json", "new.json", "--markdown", "-").expect(1)
    read_log(result.err)
    assert any("more not shown" in text for text in read_markdown(result.out)[0])


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(*[TOP_LEVEL] * 3)
def test_an_output_that_is_called_safe_fits_the_old_schema(shared, one, other):
    new, old = shared | one, shared | other
    if not misfits(new, old, "output"):
        returned = filter(Draft202012Validator(new).is_valid, VALUES)
        assert all(map(Draft202012Validator(old).is_valid, returned))
