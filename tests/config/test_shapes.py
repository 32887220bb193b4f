"""Which values fit a shape, and which values the agents' unrelated settings may have."""

import re

import pytest

from checker.agents.claude_code import unrelated as claude_code
from checker.agents.codex import unrelated as codex
from checker.agents.gemini import unrelated as gemini
from checker.agents.opencode import unrelated as opencode
from checker.core.shapes import ABOVE_ZERO, Range, fits
from checker.core.text import glob_matches

COMMAND = {"type": "command", "command": "./s.sh"}
TABLES = [claude_code.UNRELATED, codex.UNRELATED, gemini.UNRELATED, opencode.UNRELATED]


@pytest.mark.parametrize(
    ("shape", "fitting", "others"),
    [
        (str, ["", "a"], [1, None, ["a"]]),
        (bool, [True, False], [0, 1, "true"]),
        (int, [0, -3], [True, 1.5, "1"]),
        (float, [1, 1.5], [False, "1.5"]),
        (list, [[], [1, "a"]], ["a", {}]),
        (dict, [{}, {"a": None}], [[], None]),
        (object, [None, True, 1, "a", [], {}], []),
        ("a*", ["a*"], ["ab", "A*", ["a*"]]),
        (False, [False], [True, 0, None]),
        (Range(int, 1, 3), [1, 3], [0, 4, 1.5, True, "2"]),
        (Range(float, ABOVE_ZERO), [0.001, 10**400], [0, -1, float("nan")]),
        (re.compile("v[0-9]|w"), ["v1", "w"], ["v12", "w\n", 1]),
        (("auto", int), ["auto", 1], ["other", True]),
        ((), [], [None, "", []]),
        ([str], [[], ["a", "b"]], ["a", ["a", 1], {}]),
        ([(int, [int])], [[1, [2]]], [[[[2]]]]),
        ({"a": int}, [{}, {"a": 1, "b": None}, {1: 2}], [{"a": "1"}, {"a": None}, []]),
        ({"a!": int}, [{"a": 1}], [{}, {"a": "1"}, {"a!": 1}]),
        ({"ab": int, "a*": str}, [{"ab": 1, "ac": "x"}], [{"ab": "x"}, {"ac": 1}]),
        ({"a": int, "*": ()}, [{"a": 1}], [{"b": 1}]),
    ],
)
def test_what_fits_a_shape(shape, fitting, others):
    assert [value for value in fitting + others if fits(value, shape)] == fitting
    assert not any(fits(value, shape) for value in others)


@pytest.mark.parametrize(
    ("shapes", "key", "accepted", "rejected"),
    [
        (claude_code.UNRELATED, "cleanupPeriodDays", 30, "30"),
        (claude_code.UNRELATED, "cleanupPeriodDays", 1, 0),
        (claude_code.UNRELATED, "model", "opus", None),
        (claude_code.UNRELATED, "statusLine", COMMAND, "./s.sh"),
        (claude_code.UNRELATED, "statusLine", COMMAND | {"padding": 0}, {"command": "./s.sh"}),
        (claude_code.UNRELATED, "sandbox", {"enabled": True}, {"enabled": "true"}),
        (claude_code.UNRELATED, "cleanupPeriodDays", 99999, 10**17),
        (claude_code.UNRELATED, "theme", 3, {"PreToolUse": "x"}),
        (claude_code.UNRELATED, "statusLine", COMMAND | {"x": 1}, COMMAND | {"hooks": [COMMAND]}),
        (codex.UNRELATED, "web_search", "live", True),
        (codex.UNRELATED, "history", {"persistence": "none"}, {"persistence": False}),
        (gemini.UNRELATED, "general.vimMode", "true", "yes"),
        (gemini.UNRELATED, "general.maxAttempts", "${ATTEMPTS}", "many"),
        (opencode.UNRELATED, "lsp", {"ty": {"disabled": True}}, {"ty": {"disabled": False}}),
        (opencode.OF_AN_AGENT, "color", "primary", "blue"),
        (opencode.UNDER_AGENTS, "color", "#00aaFF", "primary"),
        (opencode.UNDER_AGENTS, "model", "a/b", "b"),
    ],
)
def test_settings_fit_as_the_real_agent_accepts_them(shapes, key, accepted, rejected):
    assert fits(accepted, shapes[key])
    assert not fits(rejected, shapes[key])


@pytest.mark.parametrize(
    ("group", "valid"),
    [
        ({"matcher": "Bash", "hooks": [COMMAND | {"timeout": 0.5}]}, True),
        ({"hooks": [{"type": "http", "url": "http://localhost:8080/hook"}], "note": "x"}, True),
        (COMMAND, False),
        ({"matcher": None, "hooks": [COMMAND]}, False),
        ({"hooks": [COMMAND | {"timeout": 0}]}, False),
        ({"hooks": [{"type": "http", "url": "hook"}]}, False),
        ({"hooks": [{"type": "http", "url": "http://localhost:99999"}]}, False),
        ({"hooks": [COMMAND | {"PreToolUse": [{"hooks": [COMMAND]}]}]}, False),
        ({"hooks": [COMMAND], "PreToolUse": [{"hooks": [COMMAND]}]}, False),
    ],
)
def test_claude_code_hook_groups(group, valid):
    assert fits(group, claude_code.HOOK_GROUP) is valid


@pytest.mark.parametrize("shapes", TABLES)
def test_paths_that_overlap_have_the_same_shape(shapes):
    for glob, shape in shapes.items():
        for path in shapes:
            if path.count(".") == glob.count(".") and glob_matches(glob, path):
                assert shapes[path] == shape, (glob, path)
