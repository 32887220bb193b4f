"""`decide` is the one answer to whether a task allows a call."""

import subprocess
import sys

import pytest

from checker.access.decision import Decision, decide
from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.core.catalogue import ToolRef

FEW = {"properties": {"n": {"maximum": 5}}}
MANY = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"n": {"minimum": 50}}}
TASK = Task(
    "triage",
    "",
    (
        Rule("deny", "records", "get_secret"),
        Rule(Level.UNASKED, "records", "get_*"),
        Rule(Level.UNASKED, "records", "get_page", FEW),
        Rule(Level.UNASKED, "records", "get_page", MANY),
        Rule(Level.UNASKED, "records", "endless", {"$ref": "#"}),
    ),
)


@pytest.mark.parametrize(
    ("server", "tool", "n", "decision", "permitted"),
    [
        ("records", "get_record", 9, Decision.ALLOWED, True),
        ("records", "get_secret", 9, Decision.TOOL_NOT_ALLOWED, False),
        ("records", "set_record", 9, Decision.TOOL_NOT_ALLOWED, False),
        ("other", "get_record", 9, Decision.TOOL_NOT_ALLOWED, False),
        ("records", "get_page", 5, Decision.ALLOWED, True),
        ("records", "get_page", 50, Decision.ALLOWED, True),
        ("records", "get_page", 9, Decision.ARGUMENTS_NOT_ALLOWED, False),
        ("records", "endless", 9, Decision.UNDECIDED, None),
    ],
)
def test_decisions(server, tool, n, decision, permitted):
    found = decide(TASK, ToolRef(server, tool), {"n": n})
    assert (found, found.permitted) == (decision, permitted)


NESTED = {"properties": {"n": {"maximum": 5}, "next": {"$ref": "#"}}}
DEFINED = {"$defs": {"few": {"maximum": 5}}, "properties": {"n": {"$ref": "#/$defs/few"}}}
ENDLESS = {"$ref": "#"}


@pytest.mark.parametrize("limit", [FEW, MANY, NESTED, DEFINED, ENDLESS])
@pytest.mark.parametrize(
    "arguments", [{"n": 1}, {"n": 9}, {"n": 9, "dry": True}, {"next": {"n": 9, "dry": True}}]
)
def test_a_second_rule_does_not_change_what_the_first_means(limit, arguments):
    def under(*limits):
        rules = tuple(Rule(Level.UNASKED, "records", "pay", one) for one in limits)
        return decide(Task("triage", "", rules), ToolRef("records", "pay"), arguments)

    expected = Decision.ALLOWED if "dry" in arguments else under(limit)
    assert under(limit, {"required": ["dry"]}) is expected


def test_a_rule_without_arguments_imports_no_heavy_library():
    code = """
import sys
from checker.access.decision import decide
from checker.access.rules import Level, Rule
from checker.access.tasks import Task
assert decide(Task("t", "", (Rule(Level.UNASKED, "s", "a*"),)), ("s", "ab"), {}).permitted
print(*{"difflib", "jsonschema", "pydantic", "regex"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
