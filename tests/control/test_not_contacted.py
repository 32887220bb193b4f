"""Servers that are not read: --offline, `discover`, --if-touched, and `record --from`."""

import json
import shutil

import pytest

from tests.control.helpers import ship
from tests.support import ROOT, records_config, tool

TOKEN = {"RECORDS_TOKEN": "fictional-token-value"}
BASELINE = ".checker/baseline/records.json"


def configure(repo, args=(), keys=None, **server):
    config = records_config(**(keys or {}))
    launch = {"command": "sh", "args": ["start.sh", *args], "env": {"T": "${RECORDS_TOKEN}"}}
    config["servers"]["records"] = launch | server
    repo.write("checker.yaml", config)


def was_started(repo):
    mark = repo.path.parent / "started"
    started = mark.exists()
    mark.unlink(missing_ok=True)
    return started


def reword(repo):
    repo.write("server.py", repo.read("server.py").replace("Set a label", "Put a label"))


def not_checked(result):
    return {entry["name"] for entry in result.report["not_checked"] if entry["part"] == "server"}


@pytest.fixture
def live(repo):
    shutil.copy(ROOT / "examples/records/server.py", repo.path)
    repo.write("start.sh", "touch ../started; exec python3 -S server.py\n")
    configure(repo, discover="if-possible", keys={"triggers": ["*.py"], "watch": ["start.sh"]})
    repo.adopt(env=TOKEN)
    assert was_started(repo)
    return repo


@pytest.mark.slow
def test_the_recorded_catalogue_stands_in_and_is_listed(live):
    reword(live)
    for result in (live.verify(), live.verify("--offline", env=TOKEN)):
        assert (result.code, result.changes) == (0, set())
        assert (not_checked(result), result.report["complete"]) == ({"records"}, False)
    assert not was_started(live)
    live.verify(env=TOKEN).expect(1)


@pytest.mark.slow
def test_it_does_not_stand_in_for_a_server_that_starts_differently(live):
    live.write("checker.yaml", live.read("checker.yaml").replace("- start.sh", "- ./start.sh", 1))
    before = live.stored()
    (problem,) = live.verify().report["problems"]
    assert (problem["part"], problem["name"]) == ("server", "records")
    assert "args" in problem["message"]
    live.record().expect(3)
    assert live.stored() == before
    live.record("--grant", env=TOKEN).expect(0)
    live.verify().expect(0)


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), [("Set a label", "Put a label"), ('"sh"', '"dash"')])
def test_a_hand_edit_cannot_be_recorded_as_if_it_had_been_read(live, old, new):
    live.write(BASELINE, live.read(BASELINE).replace(old, new))
    if "dash" in new:
        live.write(
            "checker.yaml", live.read("checker.yaml").replace("command: sh", "command: dash")
        )
    assert live.verify().expect(1).rules == {"unrecorded-change"}
    live.record().expect(3)


@pytest.mark.slow
def test_a_failing_server_has_not_lost_its_tools(live):
    configure(live)
    live.record("--grant", env=TOKEN).expect(0)
    live.write("server.py", "raise SystemExit('The database is down.')")
    result = live.verify(env=TOKEN).expect(3)
    assert "The database is down." in result.out
    assert not any(change["kind"] == "tool" for change in result.report["changes"])
    live.record(env=TOKEN).expect(3)


@pytest.mark.slow
def test_never_is_never_and_a_server_can_be_adopted_unread(repo):
    repo.write("start.sh", "touch ../started\n")
    configure(repo, discover="never")
    repo.adopt(env=TOKEN)
    assert not_checked(repo.verify(env=TOKEN).expect(0)) == {"records"}
    assert not was_started(repo)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("notes.md", False),
        ("server.py", True),
        ("deep/new.py", True),
        ("start.sh", True),
        ("checker.yaml", True),
        (".checker/notes.md", True),
        ("cases/notes.md", True),
    ],
)
def test_if_touched(live, path, counts):
    exists = (live.path / path).exists()
    live.write(path, (live.read(path) if exists else "") + "# A comment.\n")
    index = (live.path / ".git/index").stat().st_ino
    (live.path / "server.py").touch()
    result = live.verify("--if-touched", env=TOKEN)
    assert (live.path / ".git/index").stat().st_ino == index
    assert was_started(live) == counts
    assert not_checked(result) == (set() if counts else {"records"})


@pytest.mark.slow
def test_with_no_triggers_every_path_counts(live):
    configure(live)
    live.record("--grant", env=TOKEN).expect(0)
    live.commit()
    was_started(live)
    live.verify("--if-touched", env=TOKEN).expect(0)
    assert not was_started(live)
    live.write("notes.md", "Notes.")
    live.verify("--if-touched", env=TOKEN).expect(0)
    assert was_started(live)


@pytest.mark.slow
def test_record_from_records_what_the_report_saw(live):
    reword(live)
    seen = live.verify(env=TOKEN).expect(1).report
    live.write("../seen.json", seen)
    was_started(live)
    live.record("--from", "../seen.json").expect(0)
    assert not was_started(live)
    assert "Put a label" in live.read(BASELINE)
    live.verify(env=TOKEN).expect(0)
    assert "another baseline" in live.record("--from", "../seen.json").expect(2).err


@pytest.mark.slow
def test_record_from_refuses_a_report_that_saw_nothing_or_is_damaged(live):
    configure(live)
    failed = live.verify().report
    before = live.stored()
    damaged = json.loads(json.dumps(failed))
    damaged["state"]["items"] = [{"kind": "tool", "server": "records", "name": "x", "value": 1}]
    for report, code in ((failed, 3), (damaged, 2), ({"format": 1}, 2), ("<html>", 2)):
        live.write("../seen.json", report)
        assert "seen.json" in live.record("--grant", "--from", "../seen.json").expect(code).err
    assert live.stored() == before


@pytest.mark.slow
def test_the_reports_of_a_matrix_are_recorded_in_turn(repo):
    def serve(text):
        task = {"prompt": text, "allow": {"a": ["t"], "b": ["t"]}}
        servers = {name: {"catalogue": "c.json"} for name in "ab"}
        repo.write("checker.yaml", {"version": 1, "servers": servers, "tasks": {"task": task}})
        repo.write("c.json", [tool("t", text)])

    serve("Old.")
    repo.adopt()
    serve("New.")
    for name in "ab":
        repo.write(f"../{name}.json", repo.verify("--server", name).expect(1).report)
    for name in "ab":
        repo.record("--from", f"../{name}.json").expect(0)
    repo.verify().expect(0)
    serve("Newer.")
    repo.record().expect(0)
    assert "another baseline" in repo.record("--from", "../a.json").expect(2).err


@pytest.mark.slow
def test_record_from_takes_the_base_of_the_report(adopted):
    ship(adopted, "label_record", "B")
    adopted.git("switch", "-qc", "undo")
    adopted.git("revert", "--no-edit", "HEAD")
    adopted.write("../seen.json", adopted.verify("--base", "main").expect(1).report)
    adopted.record("--from", "../seen.json").expect(0)
    adopted.verify("--base", "main").expect(0)
