"""After an edit of `fix`, the model of access still holds, and no actor runs anything new."""

import os
from collections import Counter

import pytest

from checker.agents.table import adapter_of
from checker.config.load import load
from checker.core.errors import UsageError
from checker.core.progress import silent
from checker.formats.editing.saving import saved_like
from checker.repair.draft import Draft
from checker.repair.steps import HostSettings
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from tests.oracle.harness import CHOSEN

pytestmark = pytest.mark.external
TIMES = int(os.environ.get("ORACLE_EDITS", "1"))
"""On how many settings each edit is tried."""
EDITS = {
    f"{agent}-{name}": (agent, edit)
    for agent in CHOSEN
    for restrictor in [adapter_of(agent).restrictor]
    for name, edit in (*enumerate(restrictor.edits), ("asking", restrictor.asking))
    if edit
}


def edited_files(trial, edit):
    """Return the files that `fix` would write for this edit. It drops one that allows more."""
    try:
        config = load(trial.repo.path / "checker.yaml")
        checkout = Checkout(config.scanner.worktree.repository)
        first = draft = Draft(take_survey(config, checkout, silent, not_contacting="a test"))
        for server in config.servers:
            draft = HostSettings(draft, config.hosts["agent"]).after(edit, server) or draft
    except UsageError:
        return {}
    if draft.why_wider(first):
        return {}
    return {path: saved_like(old, new.text) for path, (old, new) in draft.edits.items()}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_lets_nothing_new_run(trial_of, record_property, name):
    agent, edit = EDITS[name]
    tried = 0
    for seed in range(100 * TIMES):
        trial = trial_of(agent, seed)
        if not (files := edited_files(trial, edit)) or not (before := trial.run()).actors:
            continue
        original = trial.describe(before)
        for path, content in files.items():
            path.write_bytes(content)
        after = trial.run()
        changes = Counter(
            {
                "ran only before": len(before.ran - after.ran),
                "ran only after": len(after.ran - before.ran),
            }
        )
        record_property("oracle", ("after an edit of fix", agent, {**after.counts, **changes}))
        story = f"Seed {seed}, before:\n{original}\n\nAfter:\n{trial.describe(after)}"
        assert after.actors, story
        assert (after.unsafe, after.ran - before.ran) == ([], set()), story
        if (tried := tried + 1) == TIMES:
            return
    pytest.fail(f"The edit applied to only {tried} of the generated settings.")
