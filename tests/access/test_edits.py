"""A grant is needed exactly when an agent can do more."""

import pytest

from checker.config.load import load
from checker.control.state.widening import widenings
from checker.core.items import differing
from checker.core.progress import silent
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from tests.access.edits import EDITS, GRANT, NOTHING, RECORD, SECRET, claude, hook, script, write


def comparison_in(repo):
    config = load(repo.path / "checker.yaml")
    checkout = Checkout(config.scanner.worktree.repository)
    return take_survey(config, checkout, silent, not_contacting="a test").comparison


@pytest.mark.parametrize("name", EDITS)
def test_each_edit_is_judged(repo, name):
    before, after, needed = EDITS[name]
    write(repo, before)
    old = comparison_in(repo).state
    write(repo, after, before)
    now = comparison_in(repo)
    changed, reasons = differing(old, now.state), widenings(old, now.state, now.present)
    assert reasons.keys() <= {*changed}
    assert (GRANT if reasons else RECORD if changed else NOTHING) == needed, (reasons, changed)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(EDITS)[::6])
def test_what_an_edit_needs_through_the_command(repo, name):
    before, after, needed = EDITS[name]
    write(repo, before)
    base = repo.adopt()
    write(repo, after, before)
    result = repo.verify("--if-touched")
    if needed == NOTHING:
        assert result.changes == set()
        assert "unrecorded-change" not in result.rules
        return
    assert "unrecorded-change" in result.expect(1).rules
    if result.report["problems"]:  # The edit adds a server that does not exist.
        assert ("--grant" in result.report["record_command"]) == (needed == GRANT)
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
def test_a_script_that_git_ignores_is_not_state(repo):
    write(repo, claude(hook("*")) | script("a") | {".gitignore": "hooks/\n"})
    repo.adopt()
    repo.write("hooks/decide.sh", "b")
    assert repo.verify().expect(0).changes == set()
