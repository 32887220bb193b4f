"""How the guard starts and ends."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.guard.support import TOOLS
from tests.servers import scripted
from tests.support import CHECKER, Repo, default_sigint

pytestmark = pytest.mark.slow
GUARD = ("guard", "--server", "records")
SERVER, POLICY = ".checker/baseline/records.json", ".checker/baseline/policy.json"


@pytest.mark.parametrize(
    ("file", "edit", "flags", "says"),
    [
        (".checker", None, (), "there is no baseline"),
        ("checker.yaml", None, (), "there is no checker.yaml"),
        (POLICY, None, (), "is missing"),
        (SERVER, lambda text: text[:99], (), "records.json"),
        (SERVER, lambda text: text.replace('"format": 2', '"format": 9'), (), "newer"),
        (SERVER, lambda _: '{"format": 1, "server": "records"}', (), "never been recorded"),
        (POLICY, lambda text: f"<<<<<<< HEAD\n{text}", (), "policy.json"),
        (POLICY, lambda text: text.replace('"l*"', "5"), ("--task", "triage"), "structure"),
        (POLICY, str, ("--task", "triag"), "Did you mean `triage`?"),
        (POLICY, str, ("--server", "record"), "Did you mean `records`?"),
        (POLICY, str, ("--config", "other.yaml"), "no such file"),
        (POLICY, str, ("--log", "checker.yaml/log"), "cannot write the log"),
    ],
)
def test_nothing_starts_without_a_sound_baseline(recorded, tmp_path, file, edit, flags, says):
    repo = Repo(shutil.copytree(recorded.path, tmp_path / "repo"))
    if edit:
        repo.write(file, edit(repo.read(file)))
    else:
        (repo.path / file).rename(tmp_path / "gone")

    result = repo.run(*GUARD, *flags, "--", "touch", "started").expect(2)

    assert says in result.err and not result.out and not (repo.path / "started").exists()


def test_stderr_and_the_exit_status_are_the_servers(recorded):
    script = "echo $WORD >&2; exit 7"
    result = recorded.run(*GUARD, "--", "sh", "-c", script, env={"WORD": "hello"}, cwd=".checker")

    assert (result.code, result.out, result.err) == (7, "", "hello\n")
    assert "could not be started" in recorded.run(*GUARD, "--", "no-such-server").expect(2).err


def test_a_call_just_before_the_end_of_input_is_answered(recorded, tmp_path):
    script = tmp_path / "script.json"
    script.write_text(json.dumps({"tools": TOOLS, "on": {"tools/call": {"result": {"done": 1}}}}))
    entry = scripted.entry(script)
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read"}}

    result = recorded.run(*GUARD, "--", entry["command"], *entry["args"], stdin=json.dumps(call))

    assert json.loads(result.expect(0).out)["result"] == {"done": 1}


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_stubborn_server_and_its_child_are_ended(recorded, ending):
    script = "trap '' TERM; sleep 500 & echo up >&2; sleep 500"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [CHECKER, *GUARD, "--", "sh", "-c", script]
    with subprocess.Popen(
        command, cwd=recorded.path, env=recorded.env, preexec_fn=default_sigint, **pipes
    ) as process:
        assert process.stderr.readline() == b"up\n"
        process.stdin.write(b"?\n")
        process.stdin.flush()
        assert b"not JSON" in process.stdout.readline()
        if ending:
            os.kill(process.pid, ending)

        # Both children hold stderr, so it ends only once they are gone.
        process.communicate(timeout=120)

    assert process.returncode == {None: 0, signal.SIGKILL: -9}.get(ending, 130)


def test_it_starts_without_the_slow_libraries(recorded):
    command = [sys.executable, "-X", "importtime", "-m", "checker", *GUARD, "--task", "triage"]
    done = subprocess.run(
        [*command, "--", "true"], cwd=recorded.path, input="", capture_output=True, text=True
    )

    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "checker.guard.proxy" in loaded
    assert not loaded & {"pydantic", "yaml", "jsonschema", "mcp", "checker.agents"}
