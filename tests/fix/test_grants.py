"""The edits of `checker fix` need no grant, and their near misses do."""

import pytest

from tests.fix.test_restrict import LABEL, LOOKUP, configure
from tests.presets.support import (
    claude_files,
    codex_files,
    copilot_files,
    opencode_files,
    with_read_only_control,
)
from tests.support import records_tools

pytestmark = pytest.mark.slow

UNLISTED = {".mcp.json": claude_files()[".mcp.json"]}
MARKED = with_read_only_control()


@pytest.mark.parametrize(
    ("preset", "before", "after", "recorded", "code"),
    [
        ("copilot", UNLISTED, copilot_files([LOOKUP]), MARKED, 0),
        ("codex", codex_files(), codex_files(f'enabled_tools = ["{LOOKUP}"]'), MARKED, 0),
        ("copilot", UNLISTED, copilot_files([LOOKUP, LABEL]), MARKED, 0),
        ("copilot", UNLISTED, copilot_files([LOOKUP]), records_tools(), 1),
        ("copilot", copilot_files([]), copilot_files([LOOKUP]), MARKED, 1),
        ("claude-code", UNLISTED, copilot_files([LOOKUP]), MARKED, 1),
    ],
)
def test_a_first_list_of_tools_needs_no_grant_where_it_only_narrows(
    repo, preset, before, after, recorded, code
):
    configure(repo, preset, before, recorded)
    repo.adopt()
    configure(repo, preset, after, MARKED)

    repo.record().expect(code)
    repo.verify().expect(code)


def test_a_flag_that_approves_a_listed_tool_needs_a_grant(repo):
    configure(repo, "copilot", copilot_files([LABEL]), MARKED)
    repo.adopt()
    configure(repo, "copilot", copilot_files([LABEL]), MARKED, args=[f"--allow-tool={LABEL}"])

    repo.record().expect(1)


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ({}, {"onFailure": "block"}, 0),
        ({"onFailure": "continue"}, {"onFailure": "block"}, 0),
        ({"onFailure": "block"}, {}, 1),
        ({}, {"onFailure": "block", "timeout": 1}, 1),
    ],
)
def test_a_hook_may_start_to_block_on_failure(repo, before, after, code):
    def settings(keys):
        hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "true", **keys}]}]}
        return UNLISTED | {".claude/settings.json": {"hooks": hooks}}

    configure(repo, "claude-code", settings(before), MARKED)
    repo.adopt()
    configure(repo, "claude-code", settings(after), MARKED)

    repo.record().expect(code)


@pytest.mark.parametrize(("before", "after", "code"), [({}, False, 1), ({"hooks": False}, None, 0)])
def test_switching_hooks_off_needs_a_grant(repo, before, after, code):
    configure(repo, "claude-code", UNLISTED, MARKED, **before)
    repo.adopt()
    configure(repo, "claude-code", UNLISTED, MARKED, **({} if after is None else {"hooks": after}))

    repo.record().expect(code)


def test_the_branch_that_adopts_may_narrow_but_not_widen(repo):
    def allow(*tools):
        rules = {"records_*": "ask"} | {f"records_{one}": "allow" for one in tools}
        configure(repo, "opencode", opencode_files(rules), MARKED)

    repo.commit()
    allow(LOOKUP, LABEL)
    repo.record().expect(0)

    allow(LOOKUP)
    repo.record().expect(0)
    repo.verify().expect(0)
    allow(LOOKUP, LABEL)
    repo.record().expect(1)
