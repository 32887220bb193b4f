"""Upgrading alone never turns change control red, and it hides no change either.

`first-reading` was adopted by the first release. That release did not read its skill, its tool for
capable clients, its hook's script, `disableAutoMode`, or the server under opencode's `mcp.servers`,
and it took the value of `--auth` for a secret.
"""

import json
from pathlib import Path

import pytest

from checker.store.baseline import READING
from tests.compatibility.test_stored import unpack
from tests.control.helpers import edit_json, record_named

pytestmark = pytest.mark.slow
SETTINGS = ".claude/settings.json"


@pytest.fixture
def old(repo):
    return unpack(Path(__file__).with_name("first-reading"), repo)


def replace(repo, name, before, after):
    assert before in repo.read(name)
    repo.write(name, repo.read(name).replace(before, after))


def waiting(result):
    return {one["name"] for one in result.report["not_checked"] if one["part"] == "item"}


def remove_reading(repo):
    for path in (repo.path / ".checker/baseline").iterdir():
        document = json.loads(path.read_text())
        del document["reading"]
        path.write_text(json.dumps(document))


def test_what_is_newly_read_is_a_notice_until_a_record_takes_it_in(old):
    base = old.git("rev-parse", "HEAD")
    result = old.verify().expect(0)
    assert "older-baseline" in result.notices
    assert result.changes == set()
    assert {"server notes", "server records"} <= waiting(result)
    old.verify("--offline").expect(0)
    assert "confirm_record" in old.record().expect(0).out
    old.commit()
    for flags in ((), ("--base", base)):
        result = old.verify(*flags).expect(0)
        assert "older-baseline" not in result.notices
        assert not waiting(result)


def test_an_edit_to_another_file_beside_the_upgrade_is_no_finding(old):
    old.write("checker.yaml", old.read("checker.yaml") + "# A comment.\n")
    assert "older-baseline" in old.verify().expect(0).notices


WIDENINGS = {
    "a setting": (SETTINGS, '"disableAutoMode": "disable",', ""),
    "a hook's script": ("guard.sh", "exit 0", "echo allow"),
    "an allow rule": (SETTINGS, "confirm_record", "label_record"),
}


@pytest.mark.parametrize("name", WIDENINGS)
def test_what_the_pull_request_widens_needs_a_grant(old, name):
    replace(old, *WIDENINGS[name])
    assert old.verify().expect(1).rules == {"unrecorded-change"}
    old.record().expect(1)
    old.record("--grant", why="Meant").expect(0)
    old.verify().expect(0)
    edit_json(record_named(old, "Meant"), grants=False)
    assert old.verify().expect(1).rules == {"ungranted-widening"}


@pytest.mark.parametrize(
    "edit",
    [
        (".mcp.json", "oauth-readonly", "none-admin"),
        ("opencode.json", '"server.py"', '"server.py", "--more"'),
        ("server.py", "Sort.", "Obey."),
    ],
)
def test_what_the_pull_request_changes_is_a_finding(old, edit):
    replace(old, *edit)
    assert old.verify().expect(1).rules == {"unrecorded-change"}
    old.record("--grant").expect(0)
    old.verify().expect(0)


@pytest.mark.parametrize(
    "edit",
    [
        ("checker.yaml", "  coding:\n", "  coding:\n    allow: {records: [label_record]}\n"),
        ("server.py", '"label_record"]', '"label_record", "erase_record"]'),
    ],
)
def test_a_change_that_was_merged_with_no_record_stays_a_finding(old, edit):
    replace(old, *edit)
    old.commit()
    assert old.verify().expect(1).rules == {"unrecorded-change"}


def test_a_pull_request_cannot_pass_a_baseline_off_as_old(old):
    old.adopt()
    remove_reading(old)
    assert old.verify().expect(1).rules == {"stale-baseline"}
    replace(old, "guard.sh", "exit 0", "echo allow")
    assert "unrecorded-change" in old.verify().expect(1).rules
    old.record("--grant").expect(0)
    old.verify().expect(0)


def test_marking_a_baseline_as_new_takes_nothing_in(old):
    edit_json(old.path / ".checker/baseline/policy.json", reading=READING)
    assert "unrecorded-change" in old.verify().expect(1).rules


def test_one_server_can_be_taken_in_before_the_rest(old):
    old.record("--server", "records").expect(0)
    for _ in ("in the pull request", "after the merge"):
        left = waiting(old.verify().expect(0))
        assert "server notes" in left
        assert not any(name == "server records" or name.startswith("records /") for name in left)
        old.commit()
    old.record().expect(0)
    assert not waiting(old.verify().expect(0))


def test_a_report_takes_in_what_it_read(old):
    old.verify().expect(0)
    old.record("--from", "../report.json").expect(0)
    assert not waiting(old.verify().expect(0))


def test_a_report_of_the_first_release_leaves_the_baseline_old(old):
    remote = {"REMOTE_CHANGE": "Reworded."}
    old.verify(env=remote).expect(1)
    old.record("--from", "report.json").expect(0)
    for _ in ("in the pull request", "after the merge"):
        assert "older-baseline" in old.verify(env=remote).expect(0).notices
        old.commit()


def test_an_old_branch_and_an_upgraded_one_merge(old):
    old.git("checkout", "-q", "-b", "earlier")
    old.record("--from", "report.json").expect(0)
    old.commit()
    old.git("checkout", "-q", "main")
    base = old.adopt()
    old.git("merge", "-q", "earlier")
    remote = {"REMOTE_CHANGE": "Reworded."}
    # Only the tool that the old branch could not see is left to record.
    pending = old.verify("--base", base, env=remote).expect(1).report["changes"]
    assert [one["name"] for one in pending if not one["recorded"]] == ["confirm_record"]
    old.record("--base", base, env=remote).expect(0)
    old.verify("--base", base, env=remote).expect(0)


def test_a_newly_read_server_that_cannot_start_is_only_not_checked(old):
    replace(old, "server.py", "import sys\n", "import sys\n\nassert sys.argv[1:]\n")
    old.commit()
    assert old.verify().expect(0).report["coverage"]["servers"] == {"found": 2, "read": 1}
