"""`guard` and `login`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oauth.conftest import visited  # noqa: F401  (a fixture)
from tests.oauth.support import Protected, configure
from tests.servers import scripted
from tests.support import CHECKER, records_tools
from tests.windows.support import LINGERING, install_launcher

pytestmark = pytest.mark.external

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
HELLO["clientInfo"] = {"name": "agent", "version": "1"}


class Agent(subprocess.Popen):
    def __init__(self, repo, *arguments):
        command = [CHECKER, "guard", "--server", "records", "--task", "triage", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__(command, cwd=repo.path, env=repo.env, **pipes)

    def send(self, **message):
        self.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.stdin.flush()

    def ask(self, number, method, **params):
        self.send(id=number, method=method, params=params)
        return self.stdout.readline()

    def list_tools(self):
        assert "result" in json.loads(self.ask(1, "initialize", **HELLO))
        self.send(method="notifications/initialized")
        return [tool["name"] for tool in json.loads(self.ask(2, "tools/list"))["result"]["tools"]]


def test_a_server_behind_a_launcher_is_held_and_its_bytes_are_untouched(adopted, tmp_path):
    text = "caf\u00e9 \u2192 " + "x" * 200_000
    reply = '{"jsonrpc": "2.0",\t"id": $ID, "result": {"content": [], "n": 1.10, "t": "%s"}}\n'
    sent = (reply % text).encode()
    script = {"tools": records_tools(), "on": {"tools/call": {"raw": sent.decode("latin-1")}}}
    adopted.write("$HOME.json", script)
    install_launcher(tmp_path / "bin", "serve", sys.executable, scripted.__file__)
    adopted.env["PATH"] += f"{os.pathsep}{tmp_path / 'bin'}"
    log = tmp_path / "guard.log"
    with Agent(adopted, "--log", str(log), "--", "serve", "$HOME.json") as agent:
        assert agent.list_tools() == ["lookup_record"]
        answer = agent.ask(3, "tools/call", name="lookup_record", arguments={"id": text})
        assert answer == sent.replace(b"$ID", b"3")
        refusal = agent.ask(4, "tools/call", name="label_record", arguments={})
        assert b"xxx" not in refusal and json.loads(refusal)["id"] == 4
        agent.stdin.close()
        assert agent.wait(30) == 0
    assert b"label_record" in log.read_bytes()


def test_the_servers_tree_ends_when_the_guard_is_killed(adopted, lifelines):
    with Agent(adopted, "--", *LINGERING, lifelines.port, "3") as agent:
        lifelines.wait_for(3)
        assert not lifelines.are_cut(0.5)
        agent.kill()
        assert lifelines.are_cut()


def test_the_guard_ends_with_its_server(adopted):
    with Agent(adopted, "--", sys.executable, "-c", "exit(7)") as agent:
        assert agent.wait(30) == 7


@pytest.mark.usefixtures("visited")
def test_one_login_serves_the_record_and_the_guard_of_a_remote_server(repo):
    with Protected().serving() as server:
        configure(repo, url=server.url, discover="if-possible")
        repo.run("login", "records").expect(0)
        repo.adopt()
        server.accounts.access.clear()
        with Agent(repo, "--url", server.url) as agent:
            assert agent.list_tools() == ["lookup_record"]
        assert (agent.returncode, server.accounts.refreshes) == (0, 1)
        repo.run("logout", "records").expect(0)
    assert not list(Path(repo.env["HOME"]).glob(".local/state/checker/logins/*/*"))
