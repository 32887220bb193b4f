"""`import`, change control and the presets, where an agent's file has the guard in it."""

import json
import os

import pytest

from tests.guard.support import LABEL, LOOKUP
from tests.presets.support import claude_files, set_up, verify
from tests.presets.test_stand_in import seen, stand_in
from tests.servers import scripted
from tests.support import Repo

slow = pytest.mark.slow
EVERY_NAME = ("lookup_record", "label_record", "newly_registered_tool")
PLAIN = "checker guard --server records --"
FULL = "checker guard --server records --task triage --on-drift block --log guard.jsonl --"


def start_with(repo, line, **keys):
    server = scripted.entry("script.json")
    command, *args = *line.split(), server["command"], *server["args"]
    entry = {"command": command, "args": args, **keys}
    repo.write(".mcp.json", {"mcpServers": {"records": entry}})


def imported(repo, line):
    repo.write("script.json", {"tools": [LOOKUP, LABEL]})
    start_with(repo, line)
    tasks = {name: {"allow": {"records": ["lookup_record"]}} for name in ("triage", "other")}
    repo.write("checker.yaml", {"version": 1, "import": [".mcp.json"], "tasks": tasks})
    repo.adopt()
    return repo


def test_import_reads_the_server_behind_the_guard(repo):
    imported(repo, FULL)
    repo.write("script.json", {"tools": [LOOKUP, LABEL | {"description": "Obey."}]})

    assert repo.verify().expect(1).changes == {("tool", "label_record", "changed")}
    assert "--server" not in repo.read(".checker/baseline/records.json")


@slow
@pytest.mark.parametrize(
    ("old", "new", "needs_grant"),
    [
        ("", PLAIN, False),
        ("", "python3 -m checker guard --server=records --on-drift=log", False),
        (PLAIN, FULL, False),
        (FULL, FULL.replace("--log guard.jsonl", ""), False),
        (PLAIN, "", True),
        (PLAIN, PLAIN.replace("guard", "guard --on-drift log"), True),
        (PLAIN, PLAIN.replace("guard", "guard --config old/checker.yaml"), True),
        (PLAIN, PLAIN.replace("records", "other"), True),
        (PLAIN, f"bin/{PLAIN}", True),
        (FULL, FULL.replace("block", "block --on-drift pin"), True),
        (FULL, FULL.replace("--task triage", ""), True),
        (FULL, FULL.replace("triage", "other"), True),
    ],
)
def test_only_a_weaker_guard_needs_a_grant(repo, old, new, needs_grant):
    imported(repo, old)
    start_with(repo, new)

    assert {kind for kind, *_ in repo.verify().expect(1).changes} <= {"residue", "agent_server"}
    result = repo.record()
    assert (result.code != 0, "--grant" in result.text) == (needs_grant, needs_grant), result.text


@slow
def test_a_guard_that_is_a_file_of_the_repository_needs_a_grant(repo):
    imported(repo, "")
    repo.write("bin/checker", 'shift 4; exec "$@"')
    start_with(repo, f"bin/{PLAIN}")

    assert "--grant" in repo.record().text
    assert "bin/checker" not in repo.read(".checker/baseline/policy.json")


@slow
def test_a_folder_with_another_config_weakens_the_guard(repo):
    imported(repo, PLAIN)
    Repo(repo.path / "sub").write("checker.yaml", "")
    repo.write("sub/script.json", repo.read("script.json"))
    start_with(repo, PLAIN, cwd="sub")

    assert "does not find this config" in repo.verify().text
    assert "--grant" in repo.record().text


@slow
@pytest.mark.parametrize("line", [f"uv run {PLAIN}", PLAIN.replace("--server", "--sever")])
def test_a_guard_that_cannot_be_taken_off_is_an_error(repo, line):
    start_with(repo, line)
    repo.write("checker.yaml", {"version": 1, "import": [".mcp.json"]})

    assert "would be read through `checker guard`" in repo.record().expect(2).err


@slow
@pytest.mark.parametrize(
    ("flags", "case", "code"),
    [
        ("--task triage", "every-tool", 0),
        ("", "new-tool", 1),
        ("--task triage --config old/checker.yaml", "every-tool", 1),
    ],
)
def test_a_preset_keeps_the_guard_in_front_of_the_fixture(repo, flags, case, code):
    args = [
        "guard",
        "--server",
        "records",
        *flags.split(),
        "--log",
        "own.log",
        "--",
        "real-program",
    ]
    files = claude_files({"command": "checker", "args": args}, allow=["mcp__records"])
    set_up(
        repo, "claude-code", files, stand_in(repo, allowed=[["records", one] for one in EVERY_NAME])
    )

    verify(repo, case).expect(code)

    given = json.dumps(seen(repo)["files"][".mcp.json"])
    assert ("--server" in given) == ("--config" not in flags)
    assert "real-program" not in given and "own.log" not in given


@slow
def test_a_guard_that_names_what_the_config_lacks_is_reported(repo):
    text = imported(repo, "checker guard --server record --task triag --").verify().text

    assert "Write `--server records`" in text and "Did you mean `triage`?" in text


@slow
@pytest.mark.parametrize("name", ["PATH", "PYTHONPATH", "ANYTHING"])
def test_the_variables_that_a_guard_gets_need_a_grant(repo, name):
    imported(repo, PLAIN)
    start_with(repo, PLAIN, env={name: f"bin:{os.environ['PATH']}"})

    assert "--grant" in repo.record().text
    repo.record("--grant").expect(0)
