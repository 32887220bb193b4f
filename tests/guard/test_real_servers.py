"""The guard between the SDK's client and servers that other people wrote."""

import contextlib
import json
import os
import sys
import time
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from checker.protocol import port
from checker.protocol.addresses import address_of
from checker.protocol.process import ChildProcess, Launch
from tests.guard.support import PATIENCE
from tests.support import CHECKER

external = pytest.mark.external


def installed(path):
    return str(Path(os.environ["REAL_SERVERS"], path))


def on_node(name, *args):
    return [
        "node",
        installed(f"node_modules/@modelcontextprotocol/server-{name}/dist/index.js"),
        *args,
    ]


async def answer(_context, _params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


class OverHttp:
    """A server that listens on the port in $PORT."""

    def __init__(self, repo, command):
        self.repo, self.command, self.port = repo, command, port.unused_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    def __enter__(self):
        env = self.repo.env | {"PORT": str(self.port)}
        self.process = ChildProcess(Launch(self.command, env, self.repo.path))
        assert port.wait_until_open(address_of(self.url), self.process, time.monotonic() + PATIENCE)
        return self

    def __exit__(self, *_):
        self.process.__exit__()

    def restart(self):
        self.__exit__()
        self.__enter__()


def talk(repo, server, conversation, allow=None, mode="auto"):
    """Record the server, hold the conversation through the guard, and return the guard's log."""
    if isinstance(server, OverHttp):
        entry, words = {"url": server.url}, ["--url", server.url]
    else:
        entry, words = {"command": server[0], "args": server[1:]}, ["--", *server]
    config = {"version": 1, "servers": {"real": entry}}
    repo.write(
        "checker.yaml", config | ({"tasks": {"t": {"allow": {"real": allow}}}} if allow else {})
    )
    repo.adopt()
    log = repo.path.parent / "guard.jsonl"
    args = ["guard", "--server=real", f"--log={log}", *["--task=t"] * bool(allow), *words]
    guard = StdioServerParameters(command=CHECKER, args=args, cwd=repo.path, env=repo.env)

    async def main():
        with anyio.fail_after(PATIENCE):
            async with Client(guard, mode=mode, elicitation_callback=answer) as client:
                await conversation(client)

    anyio.run(main)
    return [json.loads(line) for line in log.read_text().splitlines()]


async def text_of(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return " ".join(part.text for part in result.content)


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def cancel_on_progress(client, name, arguments, meanwhile):
    """Start a long call, make another while it runs, and then cancel the first."""
    has_begun = anyio.Event()

    async def on_progress(*_):
        has_begun.set()

    async with anyio.create_task_group() as group:
        group.start_soon(client.call_tool, name, arguments, None, on_progress)
        await has_begun.wait()
        await meanwhile()
        group.cancel_scope.cancel()


def served(repo, command, over_http):
    """`over_http` are the arguments that make the server listen, or none for stdio."""
    return OverHttp(repo, command + over_http) if over_http else contextlib.nullcontext(command)


@external
@pytest.mark.parametrize("over_http", [[], ["streamableHttp"]], ids=["stdio", "http"])
def test_everything(repo, over_http):
    async def conversation(client):
        async def echo():
            assert "hello" in await text_of(client, "echo", message="hello")

        long = {"duration": 1000, "steps": 10_000}
        await cancel_on_progress(client, "trigger-long-running-operation", long, echo)
        if over_http:
            server.restart()
        await echo()
        assert "Ada" in await text_of(client, "trigger-elicitation-request")
        assert client.instructions and {"echo", "get-sum"} < await names(client)
        assert (await client.get_prompt("simple-prompt")).messages
        first = (await client.list_resources()).resources[0]
        assert (await client.read_resource(first.uri)).contents
        assert (await client.list_resource_templates()).resource_templates

    with served(repo, on_node("everything"), over_http) as server:
        log = talk(repo, server, conversation)

    # The checker declares more capabilities than this client, and so is offered more tools.
    assert {one["change"] for one in log if one["event"] != "decision"} <= {"removed"}


@external
def test_filesystem(repo):
    notes = repo.write("docs/notes.txt", "Our notes")
    rule = {"properties": {"path": {"type": "string", "pattern": r"/docs/\w+\.txt$"}}}

    async def conversation(client):
        assert await names(client) == {"read_text_file"}
        assert await text_of(client, "read_text_file", path=str(notes)) == "Our notes"
        assert "argument rule" in await text_of(client, "read_text_file", path="checker.yaml")
        assert "allowlist" in await text_of(client, "write_file", path=str(notes), content="")

    allow = [{"tool": "read_text_file", "arguments": rule}]
    log = talk(repo, on_node("filesystem", "."), conversation, allow)

    assert [one.get("decision") for one in log] == ["allow", "deny", "deny"]
    assert notes.read_text() == "Our notes"


@external
def test_git(repo):
    async def conversation(client):
        assert await names(client) == {"git_log", "git_status"}
        assert "Adopt" in await text_of(client, "git_log", repo_path=".")
        await text_of(client, "git_create_branch", repo_path=".", branch_name="refused")

    log = talk(repo, [installed("bin/mcp-server-git")], conversation, ["git_log", "git_status"])

    assert [one.get("decision") for one in log] == ["allow", "deny"]
    assert "refused" not in repo.git("branch")


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
@pytest.mark.parametrize("over_http", [[], ["http"]], ids=["stdio", "http"])
def test_the_sdks_server_in_either_era(repo, mode, revision, over_http):
    async def conversation(client):
        async def greet():
            assert await text_of(client, "greet") == "Hello, Ada"

        assert client.protocol_version == revision
        await cancel_on_progress(client, "wait", {}, greet)
        while not (repo.path / "cancelled").exists():
            await anyio.sleep(0.05)
        assert "not in the baseline" in await text_of(client, "launch")
        if over_http:
            server.restart()
            await greet()

    command = [sys.executable, str(Path(__file__).with_name("asking_server.py"))]
    with served(repo, command, over_http) as server:
        log = talk(repo, server, conversation, mode=mode)

    assert {line["event"] for line in log} == {"decision"}
