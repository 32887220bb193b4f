"""A project with four agents, as the last release of format 1 adopted it."""

import json
from pathlib import Path

import pytest

from tests.compatibility.test_stored import unpack
from tests.compatibility.test_upgrade import replace

pytestmark = pytest.mark.slow


@pytest.fixture
def old(repo):
    return unpack(Path(__file__).with_name("second-reading"), repo)


def granting_record(repo):
    repo.run("access", "--json", "../access.json").expect(0)
    rows = json.loads((repo.path.parent / "access.json").read_text())["access"]
    wanted = {"agent": "claude-code", "actor": None, "tool": "lookup_record"}.items()
    (row,) = (row for row in rows if wanted <= row.items())
    return row["record"]


def test_it_is_green_before_and_after_a_record_with_no_grant(old):
    (adopting,) = (path.stem for path in old.path.glob(".checker/changes/*"))
    base = old.git("rev-parse", "HEAD")
    assert "older-baseline" in old.verify("--no-cases").expect(0).notices
    assert granting_record(old) == adopting
    recorded = old.record().expect(0)
    old.commit()
    result = old.verify("--no-cases", "--base", base).expect(0)
    assert "older-baseline" not in result.notices
    assert granting_record(old) == adopting
    baseline = (path.read_text() for path in old.path.glob(".checker/baseline/*"))
    for text in (recorded.out, json.dumps(result.report), *baseline):
        assert "Tulip182pond" not in text


@pytest.mark.parametrize(
    "edit",
    [
        (".claude/settings.json", "lookup_record", "label_record"),
        (".claude/settings.json", "wipe_*", "wipe_one"),
        (".codex/config.toml", 'enabled_tools = ["lookup_record", "label_record"]', ""),
    ],
)
def test_a_widening_beside_the_upgrade_needs_a_grant(old, edit):
    replace(old, *edit)
    result = old.verify("--no-cases").expect(1)
    refused = old.record().expect(1)
    assert "Tulip182pond" not in result.out + json.dumps(result.report) + refused.out
    old.record("--grant").expect(0)
    old.verify("--no-cases").expect(0)


def test_a_permission_that_was_merged_with_no_record_stays_a_finding(old):
    replace(old, ".claude/settings.json", "lookup_record", "label_record")
    old.commit()
    assert old.verify("--no-cases").expect(1).rules == {"unrecorded-change"}
