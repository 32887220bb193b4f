"""A grant is needed exactly when an agent can do more."""

import os
import sys
from pathlib import Path

import pytest

from checker.config.load import load
from checker.control.state.widening import widenings
from checker.core.items import differing
from checker.core.progress import silent
from checker.store.baseline import parse_baseline, render_baseline
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from tests.access.edits import (
    CLAUDE,
    EDITS,
    GRANT,
    LABEL,
    LOOKUP,
    MCP,
    NOTHING,
    RECORD,
    RUN,
    SECRET,
    claude,
    hook,
    mcp,
    script,
    write,
)
from tests.support import Repo, records_tools

SCRIPTED = Path(__file__).parents[1] / "servers/scripted.py"
SAMPLE = list(EDITS)[::8]
"""The edits that CI has time to send through the command."""


def comparison_in(repo):
    config = load(repo.path / "checker.yaml")
    checkout = Checkout(config.scanner.worktree.repository)
    return take_survey(config, checkout, silent, not_contacting="a test").comparison


def install_server(repo):
    """Put the program that the edits' files start on PATH."""
    repo.write("../bin/tools.json", {"tools": records_tools()})
    folder = repo.path.parent / "bin"
    program = folder / RUN["command"]
    program.write_text(f"#!/bin/sh\nexec {sys.executable} {SCRIPTED} {folder}/tools.json\n")
    program.chmod(0o755)
    repo.env["PATH"] = f"{folder}{os.pathsep}{repo.env['PATH']}"


@pytest.mark.parametrize("name", EDITS)
def test_each_edit_is_judged(repo, name):
    before, after, needed = EDITS[name]
    write(repo, before)
    old = comparison_in(repo).contents
    write(repo, after, before)
    now = comparison_in(repo)
    changed, reasons = differing(old.items, now.state), widenings(old, now.contents, now.present)
    assert reasons.keys() <= {*changed}
    stored = parse_baseline(render_baseline(now.state, repo.path), repo.path)
    assert (stored.unreadable, differing(stored.state, now.state)) == ({}, [])
    assert (GRANT if reasons else RECORD if changed else NOTHING) == needed, (reasons, changed)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLE)
def test_a_sample_of_edits_through_the_command(repo, name):
    check_through_the_command(repo, name)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in EDITS if name not in SAMPLE])
def test_the_other_edits_through_the_command(repo, name):
    check_through_the_command(repo, name)


def check_through_the_command(repo, name):
    before, after, needed = EDITS[name]
    install_server(repo)
    write(repo, before)
    base = repo.adopt()
    write(repo, after, before)
    result = repo.verify("--if-touched")
    if needed == NOTHING:
        assert result.changes == set()
        assert "unrecorded-change" not in result.rules
        return
    assert "unrecorded-change" in result.expect(1).rules
    assert ("--grant" in result.report["record_command"]) == (needed == GRANT)
    if result.report["problems"]:  # The edit adds a server that does not exist.
        return
    repo.record().expect(1 if needed == GRANT else 0)
    if needed == GRANT:
        repo.record("--grant").expect(0)
    repo.commit()
    assert repo.verify("--base", base).rules <= {
        "open-allowlist",
        "duplicate-name",
        "untested-task",
    }
    assert SECRET not in result.text + str(repo.stored())


@pytest.mark.slow
def test_a_lost_limit_is_shown_in_the_file_that_had_it(repo):
    before, after, _ = EDITS["a sub-agent loses its tools line"]
    write(repo, before)
    repo.adopt()
    write(repo, after, before)
    (file,) = (name for name in after if name.endswith(".md"))
    places = {line for line in repo.verify().expect(1).out.splitlines() if "-->" in line}
    assert places == {f"  --> {file}:1"}


@pytest.mark.slow
def test_a_script_that_git_ignores_is_not_state(repo):
    write(repo, claude(hook("*")) | script("a") | {".gitignore": "hooks/\n"})
    repo.adopt()
    repo.write("hooks/decide.sh", "b")
    assert repo.verify().expect(0).changes == set()


@pytest.mark.slow
def test_a_submodule_bump_that_widens_a_skill_needs_a_grant(repo):
    skills = Repo.create(repo.path.parent / "skills")
    skills.write("tidy/SKILL.md", f"---\nallowed-tools: {LOOKUP}\n---\n")
    skills.commit()
    local = ("-c", "protocol.file.allow=always")
    repo.git(*local, "submodule", "add", "-q", str(skills.path), ".claude/skills")
    repo.write(CLAUDE, claude()[CLAUDE])
    repo.set_up_records(**{"import": [CLAUDE, ".claude/skills/**"]})
    base = repo.adopt()
    skills.write("tidy/SKILL.md", f"---\nallowed-tools: {LABEL}\n---\n")
    skills.commit()
    repo.git(*local, "submodule", "update", "-q", "--remote")
    repo.commit()
    assert repo.verify("--if-touched", "--base", base).expect(1).rules == {"unrecorded-change"}
    repo.record().expect(1)
    repo.record("--grant").expect(0)
    repo.verify("--base", base).expect(0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "entry",
    [
        {"args": ["--first", "--key", SECRET]},
        {"env": {"FIRST": "one", "KEY": SECRET}},
        {"command": None, "url": "https://a.example/mcp", "headers": {"A": "b", "Key": SECRET}},
        {"command": None, "url": f"https://a.example/{SECRET}"},
    ],
)
def test_a_changed_hidden_value_is_pointed_to_and_not_shown(repo, entry):
    write(repo, mcp(**entry))
    repo.adopt()
    repo.write(MCP, repo.read(MCP).replace(SECRET, "another-long-value"))
    (line,) = (n for n, text in enumerate(repo.read(MCP).splitlines(), 1) if "another" in text)
    result = repo.verify().expect(1)
    assert f"{MCP}:{line}\n" in result.out
    assert "another-long-value" not in result.text + str(result.report)
