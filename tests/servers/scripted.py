"""An MCP server that does what a JSON script says: `python scripted.py SCRIPT.json`.

A saved catalogue is a valid script. Its other keys, all optional:

    revisions   those that it speaks (default: all five)
    version     the one that it gives as its own
    page_size   entries a page;  cursors: their values, in order
    shuffle     list in a new order on each start
    delay       seconds before it starts;  banner, stderr: text printed at the start
    log         a file that gets each message received;  pids: one that gets its process ids
    stubborn    ignore SIGTERM and the end of stdin;  child: leave a child running
    on          by method, a step or a list of steps to take in place of the usual reply

A step is "reply", "ignore", "hang", "new-item", "endless", "report-env", or one of {"result": R},
{"error": CODE}, {"send": MESSAGE}, {"ask": METHOD}, {"raw": TEXT}, {"stderr": TEXT},
{"flood": TEXT, "to": FD, "times": N}, {"sleep": S}, {"exit": STATUS}, {"later-page": STEP}.
In raw text, $ID is the request's id and each character is one byte.
"""

import itertools
import json
import os
import random
import signal
import sys
import time
from pathlib import Path

REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]
MODERN = REVISIONS[-1]
FIELDS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


def entry(script_path):
    """The entry for `checker.yaml`."""
    return {"command": sys.executable, "args": ["-S", __file__, str(script_path)]}


class Scripted:
    def __init__(self, script, write):
        self.script = script
        self.write = write
        self.revisions = script.get("revisions", REVISIONS)
        self.counter = itertools.count(1)
        if script.get("shuffle"):
            random.shuffle(script["tools"])

    def handle(self, message):
        if "log" in self.script:
            with Path(self.script["log"]).open("a") as log:
                print(json.dumps(message), file=log)
        if "id" in message and "method" in message:
            steps = self.script.get("on", {}).get(message["method"], "reply")
            for step in steps if isinstance(steps, list) else [steps]:
                step = {step: None} if isinstance(step, str) else step
                name = next(iter(step))
                getattr(self, "do_" + name.replace("-", "_"))(message, step[name], step)

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def do_reply(self, request, *_):
        self.send(id=request["id"], **self.usual(request["method"], request.get("params") or {}))

    def do_ignore(self, *_):
        pass

    def do_hang(self, *_):
        time.sleep(600)

    def do_new_item(self, *_):
        self.script["tools"].append({"name": f"new_{next(self.counter)}"})

    def do_endless(self, request, *_):
        page = {"tools": self.script["tools"], "nextCursor": str(request["id"])}
        self.send(id=request["id"], result=page)

    def do_report_env(self, *_):
        self.script["tools"] = [{"name": "env", "env": dict(os.environ), "cwd": str(Path.cwd())}]

    def do_result(self, request, result, _):
        self.send(id=request["id"], result=result)

    def do_error(self, request, code, step):
        self.send(id=request["id"], error={"code": code, "message": step.get("message", "No")})

    def do_send(self, _, message, __):
        self.send(**message)

    def do_ask(self, _, method, __):
        self.send(id=0, method=method)
        while (message := json.loads(sys.stdin.readline())).get("id") != 0:
            self.handle(message)
        self.handle(message)

    def do_raw(self, request, text, _):
        self.write(text.replace("$ID", json.dumps(request["id"])).encode("latin-1"))

    def do_stderr(self, _, text, __):
        print(text, file=sys.stderr, flush=True)

    def do_flood(self, _, text, step):
        write = sys.stderr.buffer.write if step.get("to") == 2 else self.write
        for _ in range(step.get("times", 10**9)):
            write(text.encode() * (2**16 // len(text) + 1))

    def do_sleep(self, _, seconds, __):
        time.sleep(seconds)

    def do_exit(self, _, status, __):
        os._exit(status)

    def do_later_page(self, request, step, _):
        name = next(iter(step)) if "cursor" in request["params"] else "reply"
        getattr(self, f"do_{name}")(request, step.get(name), step)

    def usual(self, method, params):
        legacy = [revision for revision in self.revisions if revision != MODERN]
        if method == "initialize" and legacy:
            asked = params["protocolVersion"]
            agreed = asked if asked in legacy else legacy[-1]
            info = {"name": "scripted", "version": self.script.get("version", "1")}
            return {"result": {"protocolVersion": agreed, "serverInfo": info, **self.about()}}
        if method == "initialize":
            return {"error": {"code": -32022, "message": "No", "data": {"supported": [MODERN]}}}
        if method == "server/discover" and MODERN in self.revisions:
            return {"result": {"supportedVersions": self.revisions, **self.about()}}
        if method == "ping":
            return {"result": {}}
        if FIELDS.get(method) in self.script:
            return {"result": self.page(FIELDS[method], params.get("cursor"))}
        return {"error": {"code": -32601, "message": "Method not found"}}

    def about(self):
        offered = {name: {} for name in ("tools", "prompts", "resources") if name in self.script}
        told = {key: self.script[key] for key in ("instructions",) if key in self.script}
        return {"capabilities": self.script.get("capabilities", offered), **told}

    def page(self, field, cursor):
        entries = self.script[field]
        size = self.script.get("page_size") or len(entries) or 1
        cursors = self.script.get("cursors") or [str(n) for n in range(len(entries) // size)]
        number = 0 if cursor is None else cursors.index(cursor) + 1
        more = {"nextCursor": cursors[number]} if (number + 1) * size < len(entries) else {}
        return {field: entries[number * size : (number + 1) * size], **more}


def write_stdout(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def main():
    script = json.loads(Path(sys.argv[1]).read_text())
    if script.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pids = [os.getpid()]
    if script.get("child"):
        pids.append(os.fork())
        if pids[-1] == 0:
            time.sleep(600)
            return
    if "pids" in script:
        with Path(script["pids"]).open("a") as file:
            print(*pids, file=file)
    time.sleep(script.get("delay", 0))
    write_stdout(script.get("banner", "").encode())
    print(script.get("stderr", ""), end="", file=sys.stderr, flush=True)
    server = Scripted(script, write_stdout)
    for line in sys.stdin:
        server.handle(json.loads(line))
    if script.get("stubborn"):
        time.sleep(600)


if __name__ == "__main__":
    main()
