"""The installed guard, with the test itself as both the host and the server."""

import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

from checker.boundary.fixture import relay
from tests.support import CHECKER, records_config, records_tools, tool

META = "io.modelcontextprotocol/"
MODERN = {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {"roots": {}}}
PATIENCE = 120
LOOKUP, LABEL = records_tools()
READ = tool("read", "Read a file.", _meta={"built": "Monday", "owner": "us"})
READ["inputSchema"]["properties"] = {"lines": {"type": "integer"}}
TOOLS = [LOOKUP, LABEL, READ]
PROMPT = {"name": "triage", "description": "Triage a record."}
RESOURCE = {"uri": "records://index", "name": "index"}
RULE = {"properties": {"path": {"type": "string", "pattern": "^docs/"}, "lines": {"maximum": 9}}}


def adopt(repo, **server):
    catalogue = {"tools": TOOLS, "prompts": [PROMPT], "resources": [RESOURCE]}
    repo.write("records.json", catalogue | {"instructions": "Look first."})
    config = records_config()
    config["servers"]["records"] |= {"ignore": ["/tools/*/_meta/built", "/tools/live_*"], **server}
    allow = ["l*", {"tool": "read", "arguments": RULE}]
    config["tasks"]["triage"] |= {"allow": {"records": allow}, "deny": {"records": ["label_*"]}}
    config["tasks"]["narrow"] = {"allow": {"records": ["lookup_record"]}, "tools_only": True}
    repo.write("checker.yaml", config)
    repo.adopt()
    return repo


class End:
    """One side of the guard."""

    def __init__(self, connection):
        connection.settimeout(PATIENCE)
        self.connection = connection
        self.lines = connection.makefile("rb")

    def write(self, data):
        self.connection.sendall((data.encode() if isinstance(data, str) else data) + b"\n")

    def send(self, **members):
        self.write(json.dumps({"jsonrpc": "2.0", **members}))

    def get(self):
        return json.loads(self.lines.readline())

    def answer(self, method, **result):
        request = self.get()
        assert request["method"] == method, request
        self.send(id=request["id"], result=result)
        return request

    def close(self):
        self.lines.close()
        self.connection.close()


class Session:
    def __init__(self, process, host, server, log):
        self.process, self.host, self.server, self._log = process, host, server, log

    def listed(self, entries, field="tools", method=None):
        """What the host is shown when the server lists these."""
        method = method or f"{field}/list"
        self.host.send(id="list", method=method)
        self.server.answer(method, **{field: entries})
        return self.host.get()["result"][field]

    def call(self, name, arguments=None, id="call", **params):
        params = {"name": name, "arguments": arguments or {}, **params}
        self.host.send(id=id, method="tools/call", params=params)

    def runs(self, name, arguments=None):
        self.call(name, arguments)
        request = self.server.answer("tools/call", content=[])
        assert request["params"] == {"name": name, "arguments": arguments or {}}
        assert self.host.get() == {"jsonrpc": "2.0", "id": "call", "result": {"content": []}}

    def refusal(self):
        result = self.host.get()["result"]
        assert result["isError"] is True
        self.nothing_passed()
        return result["content"][0]["text"]

    def nothing_passed(self):
        """A ping is the next thing that either side gets."""
        self.host.send(id="ping", method="ping")
        self.server.answer("ping")
        assert self.host.get()["id"] == "ping"

    def logged(self, event, *fields):
        lines = map(json.loads, self._log.read_text().splitlines())
        return [tuple(map(one.get, fields)) for one in lines if one["event"] == event]


@contextlib.contextmanager
def session(repo, log: Path, *flags):
    ours, theirs = socket.socketpair()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        server = [sys.executable, "-S", relay.__file__, str(listener.getsockname()[1]), "key"]
        command = [CHECKER, "guard", "--server", "records", "--log", log, *flags, "--", *server]
        with subprocess.Popen(
            command, cwd=repo.path, env=repo.env, stdin=theirs, stdout=theirs
        ) as process:
            theirs.close()
            with (
                contextlib.closing(End(ours)) as host,
                contextlib.closing(End(listener.accept()[0])) as behind,
            ):
                behind.lines.readline()
                yield Session(process, host, behind, log)
    assert process.returncode == 0
