"""Two branches that each grant a different rule merge without a conflict, and to green.

In `MERGES`, a name that is already on record sorts between the two new ones. Git cannot merge two
insertions at the same line of the baseline.
"""

import json

import pytest

from tests.access.edits import (
    CLAUDE,
    LABEL,
    LOOKUP,
    approve,
    catalogue,
    claude,
    codex,
    mcp,
    skill,
    write,
)
from tests.support import tool

MORE = ("archive_record", "count_records", "export_record", "move_record")
TOOLS = catalogue(*map(tool, MORE))
ARCHIVE, COUNT, EXPORT, MOVE = (f"mcp__records__{name}" for name in MORE)
LOCAL = ".claude/settings.local.json"
SHELL = ["Bash(ls)", "Bash(pwd)", "Bash(date)"]


def allowing(first=(), last=()):
    """The team's own lines are far enough apart for git."""
    return claude(allow=[*first, LOOKUP, *SHELL, *last, "Read"])


def task(first=(), last=()):
    names = [*first, "lookup_record", "label_record", "count_records", *last]
    return {"keys": {"tasks": {"own": {"allow": {"records": names}}}}}


MERGES = {
    "distant lines of one file": (allowing(), allowing(first=[EXPORT]), allowing(last=[MOVE])),
    "two files of one agent": (
        claude(),
        claude(allow=[LOOKUP, EXPORT]),
        {LOCAL: {"permissions": {"allow": [MOVE]}}},
    ),
    "an allow rule added and a deny rule lost": (
        claude(ask=SHELL, deny=[ARCHIVE, LABEL]),
        claude(allow=[EXPORT, LOOKUP], ask=SHELL, deny=[ARCHIVE, LABEL]),
        claude(ask=SHELL, deny=[ARCHIVE]),
    ),
    "two agents": (
        mcp() | claude() | codex(),
        claude(allow=[LOOKUP, EXPORT]),
        codex(approve("move_record")),
    ),
    "two new skills": (
        claude() | skill("label", allowed_tools=LABEL),
        skill("export", allowed_tools=EXPORT),
        skill("move", allowed_tools=MOVE),
    ),
    "two entries of an allowlist": (
        claude() | task(),
        task(first=["export_record"]),
        task(last=["move_record"]),
    ),
}


def grant_on(repo, branch, files):
    repo.git("switch", "-q", "-c", branch, "main")
    write(repo, files)
    repo.record("--grant", why=f"Needed on {branch}").expect(0)
    repo.commit(branch)
    (record,) = (repo.path / ".checker/changes").glob(f"*-{branch}-*")
    assert json.loads(record.read_text())["grants"]


@pytest.mark.slow
@pytest.mark.parametrize("name", MERGES)
def test_grants_on_two_branches_merge_to_green(repo, name):
    start, ours, theirs = MERGES[name]
    start = TOOLS | start
    write(repo, start)
    base = repo.adopt()
    grant_on(repo, "ours", start | ours)
    grant_on(repo, "theirs", start | theirs)

    repo.git("merge", "--no-edit", "ours")

    assert len(repo.git("log", "-1", "--format=%P").split()) == 2
    repo.verify("--base", base).expect(0)


@pytest.mark.slow
def test_a_rule_that_comes_in_with_the_merge_itself_is_not_granted(repo):
    write(repo, TOOLS | allowing())
    base = repo.adopt()
    grant_on(repo, "ours", TOOLS | allowing(first=[EXPORT]))
    grant_on(repo, "theirs", TOOLS | allowing(last=[MOVE]))
    repo.git("merge", "--no-commit", "ours")
    repo.write(CLAUDE, allowing(first=[EXPORT], last=[MOVE, COUNT])[CLAUDE])
    repo.commit("Merge")

    result = repo.verify("--base", base).expect(1)
    assert "unrecorded-change" in result.rules
    assert "--grant" in result.report["record_command"]


@pytest.mark.slow
def test_grants_of_neighbouring_names_both_count_once_the_baseline_is_written_again(repo):
    start = TOOLS | claude()
    write(repo, start)
    base = repo.adopt()
    grant_on(repo, "ours", start | skill("count", allowed_tools=COUNT))
    grant_on(repo, "theirs", start | skill("export", allowed_tools=EXPORT))
    repo.git("merge", "--no-commit", "ours", check=False)

    repo.record().expect(0)
    repo.commit("Merge")

    assert len(list((repo.path / ".checker/changes").iterdir())) == 3
    repo.verify("--base", base).expect(0)
