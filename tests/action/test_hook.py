"""`checker hook`, as git starts it. test_pre_commit.py puts pre-commit in between."""

import pytest

from tests.action.forge import commit, describe
from tests.support import records_config, records_tools


def install(repo, *args):
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec checker hook {' '.join(args)}\n")
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)


@pytest.mark.slow
def test_it_stops_an_unrecorded_change_and_warns_of_what_is_not_staged(adopted):
    install(adopted)
    describe(adopted, "label_record", "Also right for look-ups.")
    assert "unrecorded-change" in commit(adopted, "-a").expect(1).text

    adopted.record().expect(0)
    adopted.write(".checker/changes/.DS_Store", "")
    # `git commit -a` stages the baseline, in an index of its own, but not the new record.
    warned = commit(adopted, "-a").expect(0).text
    assert warned.count("[unstaged-file]") == 1
    assert ".checker/changes/" in warned
    assert "git add .checker" in warned

    adopted.git("add", ".checker")
    assert "unstaged-file" not in commit(adopted).expect(0).text


@pytest.mark.slow
def test_it_sees_a_staged_file_that_a_commit_of_named_paths_leaves_out(adopted):
    install(adopted)
    describe(adopted, "label_record", "Set a label.")
    adopted.record().expect(0)
    adopted.git("add", "-A")
    assert commit(adopted, "records.json").expect(0).text.count("[unstaged-file]") == 2


@pytest.mark.slow
def test_the_first_commit_with_a_config_in_a_subfolder_and_ignored_records(repo):
    repo.write("agent/records.json", {"tools": records_tools()})
    repo.write("agent/checker.yaml", records_config())
    repo.write(".gitignore", "changes/\n")
    repo.record(cwd="agent").expect(0)
    install(repo, "--config", "agent/checker.yaml")
    repo.git("add", "-A")
    said = commit(repo).expect(0).text
    assert all(words in said for words in ("agent/.gitignore", "!.checker/", "!.checker/**"))

    repo.write("agent/.gitignore", "!.checker/\n!.checker/**\n")
    repo.git("add", "agent/.gitignore")
    assert "git add agent/.checker" in commit(repo).expect(0).text
    repo.git("add", "agent/.checker")
    assert "unstaged-file" not in commit(repo).expect(0).text


@pytest.mark.slow
def test_it_works_in_a_linked_work_tree(adopted):
    install(adopted)
    adopted.git("worktree", "add", "-q", "../other")
    adopted.path = adopted.path.with_name("other")
    describe(adopted, "label_record", "Set a label.")
    assert "unrecorded-change" in commit(adopted, "-a").expect(1).text
    adopted.record().expect(0)
    adopted.git("add", "-A")
    assert "unstaged-file" not in commit(adopted).expect(0).text


def test_it_starts_no_server_and_needs_no_base_in_ci(adopted):
    adopted.run("hook", env={"CI": "true"}).expect(0)
    adopted.set_up_records(servers={"records": {"command": "touch", "args": ["started"]}})
    adopted.run("hook").expect(1)
    assert not (adopted.path / "started").exists()
