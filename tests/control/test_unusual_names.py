"""A task knows a tool by its real name, where an agent's rule must spell it otherwise."""

import pytest

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from tests.fix.test_restrict import configure
from tests.presets.support import claude_files
from tests.support import tool

ALLOW, DENY = Level.UNASKED, Level.REFUSED


@pytest.mark.parametrize(
    ("rules", "tools", "allowed"),
    [
        ([(ALLOW, "a_b")], ["a.b"], ["a.b"]),
        ([(ALLOW, "a_*")], ["a.b", "a_c", "b"], ["a.b", "a_b", "a_c"]),
        ([(ALLOW, "a_b")], ["a.b", "a_b"], ["a_b"]),
        ([(ALLOW, "a_b")], ["a.b", "a/b"], ["a_b"]),
        ([(DENY, "a_b"), (ALLOW, "*")], ["a.b", "a/b", "a_b", "b"], ["b"]),
    ],
)
def test_a_rule_stands_for_the_one_tool_that_is_spelled_so(rules, tools, allowed):
    written = tuple(Rule(level, "s", name, cleans=True) for level, name in rules)

    task = Task("", "", written).with_real_names({"s": tools})

    assert [name for name in sorted({*tools, "a_b"}) if task.permission("s", name)] == allowed


@pytest.mark.slow
def test_the_permission_is_recorded_under_the_real_name(repo):
    files = claude_files(allow=["mcp__records__notes_search"])
    configure(repo, "claude-code", files, [tool("notes.search")])
    repo.adopt()

    assert "unmatched-rule" not in repo.verify().expect(0).notices
    assert "permission records / notes.search" in repo.run("log").out


@pytest.mark.slow
def test_a_tasks_deny_says_that_the_agent_still_runs_the_tool(repo):
    configure(repo, "claude-code", claude_files(allow=["mcp__records__drop"]), [tool("drop")])
    repo.adopt()
    denying = "  work:\n    deny: {records: [drop]}\n"
    repo.write("checker.yaml", repo.read("checker.yaml").replace("  work:\n", denying))

    assert "Claude Code still runs that" in repo.record().expect(0).out
    assert "ignored-rule" in repo.verify().expect(0).notices
