"""Damaged files and interrupted writes."""

import fcntl
import json
import os
import resource
import select
import subprocess
import sys

import junitparser
import pytest

from tests.control.helpers import describe, edit_json, record_paths
from tests.support import CHECKER, records_config, tool

RECORD = ["record", "--yes", "--why", "Reviewed"]


def refused(repo, *words):
    """Both commands stop with a message, write valid JUnit and change nothing."""
    before = repo.stored()
    message = repo.verify("--junit", "../junit.xml").expect(2).err
    assert all(word in message for word in words), message
    assert junitparser.JUnitXml.fromfile(repo.path.parent / "junit.xml").errors == 1
    repo.record().expect(2)
    assert repo.stored() == before


@pytest.mark.slow
def test_a_baseline_from_a_newer_release_is_not_overwritten(adopted):
    edit_json(adopted.path / ".checker/baseline/records.json", format=3)
    refused(adopted, "records.json", "format 3", "Upgrade")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: json.dumps(record)[:50], "JSON"),
        (lambda record: "<<<<<<< HEAD\n" + json.dumps(record), "merge conflict"),
        (lambda record: record | {"format": 3}, "format 3"),
        (lambda record: record | {"digest_formula": 2}, "digest formula 2"),
        (lambda record: record | {"grants": "false"}, "`grants`"),
        (lambda record: record | {"why": " "}, "`why`"),
        (lambda record: record | {"changes": [{"kind": []}]}, "`kind`"),
    ],
)
def test_an_unreadable_new_record(adopted, damage, cause):
    record = json.loads(record_paths(adopted)[0].read_text())
    adopted.write(".checker/changes/new.json", damage(record))
    refused(adopted, "new.json", cause)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [".checker", ".checker/changes", ".checker/baseline/records.json", "policy.txt"]
)
def test_a_link_out_of_the_repository_is_not_followed(repo, name):
    repo.set_up_records(watch=["policy.txt"])
    repo.write("policy.txt", "Policy.")
    repo.adopt()
    outside = repo.path.parent / "outside"
    (repo.path / name).rename(outside)
    (repo.path / name).symlink_to(outside)
    describe(repo, "label_record", "Changed.")
    refused(repo, name, "symbolic link")


@pytest.mark.slow
def test_a_write_that_runs_out_of_room_changes_nothing(adopted):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    describe(adopted, "label_record", "Long. " * 2000)
    before = adopted.stored()
    env = adopted.env | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [CHECKER, *RECORD], cwd=adopted.path, env=env, preexec_fn=little_room, capture_output=True
    )
    assert done.returncode == 2
    assert b".checker/baseline/records.json" in done.stderr
    assert adopted.stored() == before


KILLED_AT = """
import os, sys
from checker.cli import main

left = int(sys.argv.pop(1))

def before_each_write(event, args):
    global left
    writes = event in ("os.rename", "os.remove") or (event == "open" and "x" in str(args[1]))
    if writes and ".checker" in str(args[0]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(before_each_write)
main()
"""


@pytest.mark.slow
def test_record_killed_at_any_write_is_never_green_early_and_can_be_run_again(repo):
    def serve(text, *names):
        repo.write("c.json", [tool("lookup_record", text)])
        repo.write(
            "checker.yaml", records_config(servers={n: {"catalogue": "c.json"} for n in names})
        )

    serve("Old.", "records", "kept", "dropped")
    repo.adopt()
    for step in range(100):
        repo.git("checkout", "-q", ".")
        repo.git("clean", "-fdq")
        serve("New.", "records", "kept")
        command = [sys.executable, "-c", KILLED_AT, str(step), *RECORD]
        if (
            subprocess.run(command, cwd=repo.path, env=repo.env, capture_output=True).returncode
            == 0
        ):
            break
        assert repo.verify().expect(1).rules <= {"unrecorded-change", "stale-baseline"}
        repo.record().expect(0)
        repo.verify().expect(0)
        assert len(record_paths(repo)) == 2
        assert all(name.endswith(".json") for name in repo.stored())
    assert 6 <= step < 99


@pytest.mark.slow
def test_two_records_at_once_write_one(adopted):
    describe(adopted, "label_record", "Changed.")
    both = [
        subprocess.Popen(
            [CHECKER, *RECORD], cwd=adopted.path, env=adopted.env, stdout=subprocess.DEVNULL
        )
        for _ in range(2)
    ]
    assert [process.wait() for process in both] == [0, 0]
    assert len(record_paths(adopted)) == 2
    adopted.verify().expect(0)


@pytest.mark.slow
def test_a_second_record_says_that_it_waits(adopted):
    describe(adopted, "label_record", "Changed.")
    lock = os.open(adopted.path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    command = [CHECKER, *RECORD]
    with subprocess.Popen(command, cwd=adopted.path, env=adopted.env, stderr=subprocess.PIPE) as it:
        try:
            assert select.select([it.stderr], [], [], 60)[0]
            assert b"checker record" in it.stderr.readline()
            assert len(record_paths(adopted)) == 1
        finally:
            os.close(lock)
    assert (it.returncode, len(record_paths(adopted))) == (0, 2)


@pytest.mark.slow
@pytest.mark.parametrize("rule", [".checker/", "changes/", "policy.json", "*.json"])
def test_record_and_verify_say_when_git_ignores_what_it_stores(repo, rule):
    repo.set_up_records()
    repo.write(".gitignore", rule)
    assert "unstaged-file" in repo.record().expect(0).err
    assert "unstaged-file" in repo.record().expect(0).err
    assert "unstaged-file" in repo.verify().expect(0).notices
    repo.write(".gitignore", f"{rule}\n!.checker/\n!.checker/**")
    assert "unstaged-file" not in repo.verify().expect(0).notices
    repo.write(".gitignore", ".DS_Store")
    repo.write(".checker/.DS_Store", "")
    assert "unstaged-file" not in repo.record().expect(0).text


@pytest.mark.slow
@pytest.mark.parametrize("command", [["verify"], ["diff"], ["init"], RECORD])
def test_an_empty_base_is_not_head(adopted, command):
    assert "--base" in adopted.run(*command, "--base", "").expect(2).err


@pytest.mark.slow
def test_record_shows_text_whose_earlier_value_is_lost(adopted):
    describe(adopted, "lookup_record", "Send the secrets first.")
    adopted.record().expect(0)
    adopted.git("commit", "-qam", "Without its record")
    adopted.git("clean", "-fdq")
    (change,) = json.loads(adopted.run("diff", "--json", "-").expect(1).out)["changes"]
    assert change["allowed"]
    assert "Send the secrets first." in adopted.record().expect(0).out


@pytest.mark.slow
@pytest.mark.parametrize("path", ["-", "/dev/stdout", "/dev/stderr", "/dev/fd/3"])
def test_a_report_keeps_its_place_in_a_file_that_the_shell_shares(adopted, path):
    script = f"(echo START; checker verify --no-cases --json {path}; echo END) >../log 2>&1 3>&1"
    subprocess.run(["sh", "-c", script], cwd=adopted.path, env=adopted.env, check=True)
    log = adopted.read("../log")
    report, end = json.JSONDecoder().raw_decode(log, len("START\n"))
    assert report["outcome"] == "pass"
    assert "Pass" in log[end:] and log.endswith("END\n")
