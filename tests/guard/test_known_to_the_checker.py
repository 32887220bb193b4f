"""`import`, change control and the presets, where an agent's file has the guard in it."""

import json
import os

import pytest

from tests.fix.test_restrict import configure, opened
from tests.guard.support import LABEL, LOOKUP
from tests.policy.support import lay_out, mcp, violations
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


URL = "https://records.example.test/mcp"
REMOTE = f"checker guard --server records --url {URL}"
UNGUARDED = {"type": "http", "url": URL}


def remote(line, **keys):
    command, *args = line.split()
    return {"command": command, "args": args, **keys}


def with_header(text):
    return remote(f"{REMOTE} --header A:${{CHECKER_HEADER}}", env={"CHECKER_HEADER": text})


@pytest.mark.parametrize(
    ("old", "new", "runs_unasked", "needs_grant"),
    [
        (UNGUARDED, remote(REMOTE), True, False),
        (UNGUARDED | {"headers": {"A": "${A}"}}, with_header("${A}"), True, False),
        (remote(REMOTE), UNGUARDED, False, True),
        (remote(REMOTE), remote(f"{REMOTE} --on-drift log"), False, True),
        (remote(REMOTE), remote(f"{REMOTE}/other"), False, False),
        (remote(REMOTE), remote(f"{REMOTE}/other"), True, True),
        (with_header("${A}"), with_header("${B}"), False, False),
        (with_header("${A}"), with_header("${B}"), True, True),
        (UNGUARDED, remote(REMOTE, env={"HTTPS_PROXY": "http://other.test"}), False, True),
        (UNGUARDED, remote(REMOTE, env={"PYTHONPATH": "tools"}), False, True),
        (UNGUARDED, remote(REMOTE, envFile=".env"), False, True),
        (UNGUARDED, remote(REMOTE, cwd="."), False, True),
    ],
)
def test_a_guard_with_an_address_counts_like_the_remote_entry(
    repo, old, new, runs_unasked, needs_grant
):
    files = claude_files(old, allow=["mcp__records__lookup_record"] * runs_unasked)
    path = configure(repo, "claude-code", files, [LOOKUP, LABEL])
    before = opened(path)[0]
    repo.write(".mcp.json", {"mcpServers": {"records": new}})

    assert bool(opened(path)[0].why_wider(before)) == needs_grant


@pytest.mark.parametrize(("host", "needs_grant"), [("*.example.test", True), ("other.test", False)])
def test_a_guard_that_hides_a_denied_address_needs_a_grant(repo, host, needs_grant):
    files = claude_files(UNGUARDED)
    files[".claude/settings.json"]["deniedMcpServers"] = [{"serverUrl": f"https://{host}/*"}]
    path = configure(repo, "claude-code", files, [LOOKUP, LABEL])
    before = opened(path)[0]
    repo.write(".mcp.json", {"mcpServers": {"records": remote(REMOTE)}})

    assert bool(opened(path)[0].why_wider(before)) == needs_grant


@pytest.mark.parametrize(
    ("entry", "is_allowed"),
    [
        (remote(REMOTE), True),
        (with_header("${A}"), True),
        (remote(REMOTE.replace("example", "other")), False),
        (remote(REMOTE.replace("example", "other"), disabled=True), False),
        (remote(REMOTE, env={"HTTPS_PROXY": "http://other.test"}), False),
        (remote(f"bin/{REMOTE}"), False),
    ],
)
@pytest.mark.parametrize(
    "policy",
    [
        {"version": 1, "servers": {"allow": [{"url": "https://*.example.test/*"}]}},
        {"allowedMcpServers": [{"serverCommand": REMOTE.split()}]},
    ],
)
def test_a_policy_sees_the_address_behind_the_guard(repo, monkeypatch, policy, entry, is_allowed):
    monkeypatch.chdir(repo.path)
    lay_out(repo, json.dumps(policy), mcp(records=entry))

    assert (not violations()) == is_allowed


@slow
def test_a_preset_gives_a_guard_with_an_address_that_of_the_fixture(repo):
    entry = remote(f"{REMOTE} --task triage --header A:real-header", env={"A_KEY": "real-key"})
    host = stand_in(repo, allowed=[["records", one] for one in EVERY_NAME])
    set_up(repo, "claude-code", claude_files(entry, allow=["mcp__records"]), host)

    verify(repo, "every-tool").expect(0)

    given = json.dumps(seen(repo))
    assert "--url" in given and not any(real in given for real in (URL, "real-header", "real-key"))
