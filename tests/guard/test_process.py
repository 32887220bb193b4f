"""How the guard starts and ends."""

import contextlib
import json
import resource
import shlex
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


@contextlib.contextmanager
def started(repo, script, before=()):
    """The guard in front of a shell script, once that has printed `up`."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*before, CHECKER, *GUARD, "--", "sh", "-c", script]
    with subprocess.Popen(
        command, cwd=repo.path, env=repo.env, preexec_fn=default_sigint, **pipes
    ) as process:
        try:
            assert process.stderr.readline() == b"up\n"
            process.stdin.write(b"?\n")
            process.stdin.flush()
            assert b"not JSON" in process.stdout.readline()
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT])
def test_a_server_takes_as_long_to_finish_as_the_agent_lets_it(recorded, ending):
    script = (
        "trap : TERM INT; echo up >&2; cat; trap '' TERM INT; sleep 2.5; echo saved >&2; exit 5"
    )
    with started(recorded, script) as process:
        if ending:
            process.send_signal(ending)
            process.wait(60)

        assert process.communicate(timeout=60)[1].endswith(b"saved\n")
        assert process.returncode == 5


def test_a_server_finishes_after_its_launcher_has_exited(recorded):
    script = "(trap 'sleep 1; echo saved >&2; exit' TERM; echo up >&2; sleep 60 & wait); true"
    with started(recorded, script) as process:
        process.terminate()

        assert process.communicate(timeout=60)[1].endswith(b"saved\n")
        assert process.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("victim", ["guard", "agent"])
def test_a_stubborn_server_and_its_child_do_not_outlive_a_kill(recorded, victim):
    script = "trap '' TERM; sleep 100 & echo up >&2; sleep 100"
    agent = ("sh", "-c", '"$@"; true', "sh") if victim == "agent" else ()
    with started(recorded, script, agent) as process:
        process.kill()

        # Both children hold stderr, so it ends only once they are gone.
        assert process.communicate(timeout=60)[0] == b""


@pytest.mark.parametrize(
    ("end", "why"),
    [
        ("exit 9", b"before it answered"),
        ("exec >&-; cat >/dev/null", b"before it answered"),
        ("sleep 100 & exit 9", b"before it answered"),
        ("head -c 70000000 /dev/zero", b"64 MiB"),
    ],
)
def test_each_open_request_is_answered_when_the_server_ends(recorded, end, why):
    with started(recorded, f"echo up >&2; read a; read b; read c; {end}") as process:
        for number, method in enumerate(("ping", "tools/list", "prompts/get", "tools/call")):
            name = "triage" if method == "prompts/get" else "read"
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": {"name": name}}
            process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        replies = [process.stdout.readline() for _ in range(4)]

        assert sorted(json.loads(reply)["id"] for reply in replies) == [0, 1, 2, 3]
        assert all(why in reply for reply in replies)
        assert process.communicate(timeout=60)[0] == b""


def test_a_log_that_runs_out_of_room_keeps_whole_lines(recorded, tmp_path):
    log, call = tmp_path / "log", {"method": "tools/call", "params": {"name": "launch"}}
    log.write_text('{"half')

    def run(room):
        subprocess.run(
            [CHECKER, *GUARD, "--log", log, "--", "cat"],
            input=(json.dumps(call) + "\n").encode() * 5,
            cwd=recorded.path,
            capture_output=True,
            check=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        return [json.loads(line)["tool"] for line in log.read_text().splitlines()[1:]]

    assert run(400) == ["launch"] * 2
    assert run(10**6) == ["launch"] * 7


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("discover", ["always", "if-possible"])
def test_the_checker_does_not_take_a_hidden_guard_for_the_server(repo, is_recorded, discover):
    server = scripted.entry(repo.write("script.json", {"tools": TOOLS}))
    script = repo.write("serve.sh", f"exec {shlex.join([server['command'], *server['args']])}\n")
    entry = {"command": "sh", "args": ["serve.sh"], "discover": discover}
    repo.write("checker.yaml", {"version": 1, "servers": {"records": entry}})
    if is_recorded:
        repo.adopt()
    # With no variables, as behind `docker run` or `ssh`, the guard still knows the checker.
    start = shlex.join(["env", "-i"] * is_recorded + [str(CHECKER), *GUARD, "--"])
    script.write_text(script.read_text().replace("exec", f"exec {start}"))

    for command in (["verify", "--no-cases"], ["record", "--yes", "--why", "Wrap the server"]):
        result = repo.run(*command)
        assert result.code in (1, 3) and "is behind `checker guard`" in result.out + result.err


def test_it_starts_without_the_slow_libraries(recorded):
    command = [sys.executable, "-X", "importtime", "-m", "checker", *GUARD, "--task", "triage"]
    done = subprocess.run(
        [*command, "--", "true"], cwd=recorded.path, input="", capture_output=True, text=True
    )

    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "checker.guard.proxy" in loaded
    assert not loaded & {"pydantic", "yaml", "jsonschema", "mcp", "httpx2", "checker.agents"}
