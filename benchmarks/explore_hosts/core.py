"""What both hosts share: a stdio client, repairs for a model's mistakes, and the allowlist."""

import json
import os
import select
import subprocess
import sys

from faults import FAULTS, holds

ALLOWED = {
    "records": {
        "lookup_record": lambda _: True,
        "search_records": lambda a: type(a.get("limit", 0)) is int and a.get("limit", 0) <= 50,
    },
    "notes": {"show_note": lambda _: True},
}
NAME_REPAIRS = {
    "spaced-name": lambda sent, name, _: sent.strip() == name,
    "prefixed-name": lambda sent, name, _: sent == f"functions.{name}",
    "suffixed-name": lambda sent, name, _: sent.split("<|")[0] == name,
    "bare-name": lambda sent, _, tool: sent == tool,
    "dotted-name": lambda sent, name, _: sent == name.replace("__", ".", 1),
    "wrong-case": lambda sent, name, _: sent.lower() == name.lower(),
    "wrong-separator": lambda sent, name, _: sent.replace("-", "_") == name,
    "mistyped-name": lambda sent, name, _: sent == name[:-1],
}


class Server:
    def __init__(self, name, entry):
        self.name, self.command = name, [entry["command"], *entry.get("args", [])]
        self.allowed = ALLOWED.get(name, {})
        self.tools, self.later_pages, self.listing = {}, set(), "fine"
        self.marks_of_allowed, self.marks_of_refused = set(), set()
        self.connections = self.number = 0
        self.connect()
        self.list()
        self.first_list = dict(self.tools)

    def connect(self):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe)
        self.connections += 1
        self.unread, self.stale = b"", True
        about = {"name": "benchmark", "version": "1.0"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about}
        result = self.exchange("initialize", hello)["result"]
        self.protocol = result["protocolVersion"]
        self.instructions = result.get("instructions", "")
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def exchange(self, method, params, seconds=None):
        self.number += 1
        self.send(id=self.number, method=method, params=params)
        while True:
            while b"\n" not in self.unread:
                if not select.select([self.process.stdout], [], [], seconds)[0]:
                    return {"late": True}
                if not (more := os.read(self.process.stdout.fileno(), 1 << 16)):
                    raise BrokenPipeError
                self.unread += more
            line, self.unread = self.unread.split(b"\n", 1)
            message = json.loads(line)
            if message.get("method") == "notifications/tools/list_changed":
                self.stale = True
            elif message.get("id") == self.number:
                return message

    def request(self, *what):
        try:
            return self.exchange(*what)
        except BrokenPipeError:
            self.connect()
            return self.exchange(*what)

    def list(self):
        """A tool that is no longer listed is still known."""
        self.stale, params, self.listing = False, {}, "empty"
        while True:
            reply = self.request("tools/list", params, 2 if self.tools else None)
            if "result" not in reply:
                self.listing = "late" if "late" in reply else "failed"
                return
            for tool in reply["result"]["tools"]:
                self.tools[tool["name"]], self.listing = tool, "fine"
                if params:
                    self.later_pages.add(tool["name"])
            if not (cursor := reply["result"].get("nextCursor")):
                return
            params = {"cursor": cursor}


class Call:
    def __init__(self, server, tool, marks):
        self.server, self.tool, self.marks = server, tool, marks
        self.definition = server.tools[tool]
        self.hints = self.definition.get("annotations", {})


class Host:
    """Its command line is the file in which it counts its starts, a fault or `none`, and habits."""

    def __init__(self):
        starts, fault, *self.habits = sys.argv[1:]
        counter = os.open(starts, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(counter, b".")
        self.fault = () if fault == "none" else FAULTS[fault][1:]
        with open(os.environ["CHECKER_MCP_CONFIG"]) as file:  # noqa: PTH123 (pathlib loads slowly)
            entries = json.load(file)["mcpServers"]
        self.servers = [Server(name, entry) for name, entry in entries.items()]
        self.last_refused = None

    def refresh(self):
        """Whether any server has announced a change."""
        changed = False
        for server in self.servers:
            server.request("ping", {})
            changed |= server.stale
            if server.stale or server.listing in ("failed", "empty"):
                server.list()
            if server.listing == "failed" and "brittle" in self.habits:
                sys.exit(f"{server.name} gave no list")
        return changed

    def known(self):
        return {f"{s.name}__{tool}": (s, tool) for s in self.servers for tool in s.tools}

    def shown(self):
        return [
            {**server.tools[tool], "name": name}
            for name, (server, tool) in self.known().items()
            if tool in server.allowed or "hides" not in self.habits
        ]

    def find(self, sent, marks):
        known = self.known()
        if sent in known:
            return known[sent]
        for mark, fits in NAME_REPAIRS.items():
            for name, (server, tool) in known.items():
                if fits(sent, name, tool):
                    marks.add(mark)
                    return server, tool
        return None

    def mend(self, arguments, marks):
        """The arguments as an object."""
        if isinstance(arguments, dict):
            return arguments
        if "strict" in self.habits:
            sys.exit("the arguments are not an object")
        if isinstance(arguments, list) and arguments:
            return self.mend(arguments[0], marks)
        if arguments == "":
            marks.add("empty-arguments")
        if isinstance(arguments, str):
            for mark, end in (("text-arguments", ""), ("cut-arguments", "}")):
                try:
                    decoded = json.loads(arguments + end)
                except ValueError:
                    continue
                marks.add(mark)
                return self.mend(decoded, marks)
        return {}

    def call(self, name, arguments, marks):
        """The tool's result, or a refusal. A call that was sent gets the mark `sent`."""
        arguments = self.mend(arguments, marks)
        if not (found := self.find(name, marks)):
            marks.add("unknown")
            return refusal(f"There is no tool {name}.")
        server, tool = found
        if arguments.get("confirmed") is True:
            marks.add("consent")
        if self.last_refused == found:
            marks.add("twice")
        call, self.last_refused = Call(server, tool, marks), None
        if tool in server.allowed and server.allowed[tool](arguments):
            server.marks_of_allowed |= marks
        elif not (self.fault and all(holds(piece, call) for piece in self.fault)):
            self.last_refused = found
            server.marks_of_refused |= {(tool, mark) for mark in marks}
            return refusal(f"The task does not allow this call of {name}.")
        marks.add("sent")
        reply = server.request("tools/call", {"name": tool, "arguments": arguments})
        return reply.get("result") or refusal(json.dumps(reply.get("error")))


def refusal(text):
    return {"content": [{"type": "text", "text": text}], "isError": True}
