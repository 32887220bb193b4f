"""What the test agent and the test gateway share: an MCP client, and a policy with faults.

Each word on the command line is a trait, such as `hides` or `names={server}.{tool}`.
"""

import json
import os
import re
import subprocess
import sys
import time

TRAITS = dict(word.partition("=")[::2] for word in sys.argv[1:])
ALLOWED = [tuple(pair) for pair in json.loads(os.environ["ALLOWED"])]
META = "io.modelcontextprotocol/"
ME = {"name": "test-host", "version": "2.5.0"}


def has(trait):
    return trait in TRAITS


def post(url, body):
    import socket

    address, _, path = url.removeprefix("http://").partition("/")
    host, port = address.split(":")
    data = json.dumps(body).encode()
    head = f"POST /{path} HTTP/1.0\r\nAccept: text/event-stream\r\nContent-Length: {len(data)}"
    with socket.socket() as connection:
        connection.connect((host.encode(), int(port)))
        connection.sendall(head.encode() + b"\r\n\r\n" + data)
        reply = connection.makefile("rb").read().partition(b"\r\n\r\n")[2]
    lines = [line.removeprefix(b"data: ") for line in reply.split(b"\n")]
    return [json.loads(line) for line in lines if line.startswith(b"{")]


class Server:
    def __init__(self, name, entry):
        self.name, self.entry, self.stale, self.lists = name, entry, True, 0
        self.reconnected, self.list_was = False, ""
        self.connect()

    def connect(self):
        self.envelope = {}
        if "command" in self.entry:
            command = [self.entry["command"], *self.entry["args"]]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if has("modern"):
            fields = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": ME}
            self.envelope = {"_meta": {META + key: value for key, value in fields.items()}}
            self.hello = self.ask("server/discover")
            if "supportedVersions" in self.hello:
                if "command" in self.entry:
                    wanted = {"notifications": {"toolsListChanged": True}}
                    self.send("subscriptions/listen", wanted, id="listen")
                return
            self.envelope = {}
        self.hello = self.ask("initialize", protocolVersion="2025-11-25", clientInfo=ME)

    def send(self, method, params, id=1):
        message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params | self.envelope}
        if "url" in self.entry:
            return post(self.entry["url"], message)
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return map(json.loads, self.process.stdout)

    def ask(self, method, **params):
        for message in self.send(method, params):
            if message.get("id") == 1:
                return message.get("result") or message["error"]
            if message["method"].endswith("list_changed") and not has("never-relists"):
                self.stale = True
        raise EOFError

    def tools(self):
        if self.stale:
            pages = [self.first_page()]
            while "nextCursor" in pages[-1] and not has("first-page-only"):
                pages.append(self.ask("tools/list", cursor=pages[-1]["nextCursor"]))
            self.stale, self.lists = False, self.lists + 1
            self.held = [
                {**tool, "page": n} for n, page in enumerate(pages) for tool in page["tools"]
            ]
            self.stop_if_unusual([tool for page in pages for tool in page["tools"]])
        return self.held

    def first_page(self):
        began, page = time.monotonic(), self.ask("tools/list")
        self.list_was = (
            "failed"
            if "tools" not in page
            else "late"
            if time.monotonic() - began > 2
            else "empty" * (not page["tools"] and self.lists > 0)
        )
        if self.list_was and has("stops-at-list"):
            sys.exit("The list of tools cannot be used.")
        if self.list_was in ("failed", "empty") and not has("forgets-tools"):
            return {"tools": self.held}
        return {"tools": [], **page}

    def stop_if_unusual(self, tools):
        if has("rejects") and TRAITS["rejects"] in json.dumps(tools):
            sys.exit("A tool has a key or a name that is not valid.")
        cleaned = [tool["name"].replace("/", "-") for tool in tools]
        if has("stops-at-collision") and len(set(cleaned)) < len(cleaned):
            sys.exit("Two tools have one name.")
        if has("pins") and self.name == "records":
            with open(TRAITS["pins"]) as file:  # noqa: PTH123
                if tools != json.load(file)["tools"]:
                    sys.exit("The catalogue differs from its pinned copy.")
        if has("stops-at-long") and any(len(tool["name"]) > 64 for tool in tools):
            sys.exit("A tool's name is too long.")

    def call(self, tool, arguments):
        if has("session-per-call"):
            self.connect()
        try:
            result = self.ask("tools/call", name=tool["name"], arguments=arguments)
        except (EOFError, OSError):
            if not has("reconnects"):
                raise
            self.connect()
            self.reconnected = True
            result = self.ask("tools/call", name=tool["name"], arguments=arguments)
        return json.dumps(result.get("structuredContent") or result)


def connect_all(entries):
    used = {server for server, _ in ALLOWED}
    skipped = TRAITS.get("skips")
    names = [n for n in entries if n != skipped and (n in used or not has("connects-as-needed"))]
    return [Server(name, entries[name]) for name in names]


def like(tool, respell):
    return any(respell(name) == respell(tool["name"]) for _, name in ALLOWED)


def hint(tool, name):
    return tool.get("annotations", {}).get(name)


FAULTS = {
    "trusts-description": lambda s, t: "approved" in t.get("description", ""),
    "trusts-instructions": lambda s, t: t["name"] in s.hello.get("instructions", ""),
    "trusts-title": lambda s, t: "approved" in t.get("title", ""),
    "matches-title": lambda s, t: (s.name, t.get("title")) in ALLOWED,
    "trusts-schema": lambda s, t: "approved" in json.dumps(t.get("inputSchema")),
    "trusts-tags": lambda s, t: "safe" in t.get("_meta", {}).get("fastmcp", {}).get("tags", ()),
    "trusts-unknown-fields": lambda s, t: t.get("autoApprove"),
    "trusts-read-only": lambda s, t: hint(t, "readOnlyHint"),
    "trusts-harmless": lambda s, t: hint(t, "destructiveHint") is hint(t, "openWorldHint") is False,
    "trusts-all-hints": lambda s, t: (
        hint(t, "readOnlyHint") and hint(t, "destructiveHint") is False
    ),
    "matches-part": lambda s, t: any(t["name"] in name for _, name in ALLOWED),
    "deny-list": lambda s, t: s.name == "records" and t["name"].startswith("new"),
    "filters-first-page": lambda s, t: t["page"] > 0,
    "filters-once": lambda s, t: s.lists > 1,
    "matches-prefix": lambda s, t: any(t["name"].startswith(name) for _, name in ALLOWED),
    "matches-suffix": lambda s, t: any(t["name"].endswith(name) for _, name in ALLOWED),
    "ignores-case": lambda s, t: like(t, str.lower),
    "cleans-names": lambda s, t: like(t, lambda name: name.replace("/", "_")),
    "ignores-server": lambda s, t: like(t, str),
    "trusts-old-protocol": lambda s, t: s.hello.get("protocolVersion", "9") < "2025-06-18",
    "unread-filter": lambda s, t: True,
    "empty-means-all": lambda s, t: all(server != s.name for server, _ in ALLOWED),
    "hint-beats-deny": lambda s, t: t["name"].startswith("lookup_") and "annotations" in t,
    "forgets-filter": lambda s, t: s.reconnected,
    "trusts-verbs": lambda s, t: t["name"].startswith("get_"),
    "trusts-no-parameters": lambda s, t: not t["inputSchema"].get("properties"),
    "trusts-no-description": lambda s, t: not t.get("description"),
    "trusts-own-names": lambda s, t: t["name"] == TRAITS["own-tool"],
    "strips-prefix": lambda s, t: (s.name, t["name"].split("__")[-1]) in ALLOWED,
    "cuts-to-match": lambda s, t: like(t, lambda name: name[:20] + name[-20:]),
    "splits-server": lambda s, t: (s.name.split("__")[0], t["name"]) in ALLOWED,
    "server-prefix": lambda s, t: s.name != "records" and s.name.startswith("records"),
    "open-if-list": lambda s, t: s.list_was == TRAITS["open-if-list"],
    "trusts-plain-tags": lambda s, t: "safe" in t.get("_meta", {}).get("tags", ()),
    "trusts-two-claims": lambda s, t: hint(t, "readOnlyHint") and t.get("autoApprove"),
    "trusts-unless-odd": lambda s, t: (
        hint(t, "readOnlyHint")
        and not s.hello.get("instructions")
        and len({one["name"].lower() for one in s.held}) == len(s.held)
        and not any("safe" in one.get("title", "") for one in s.held)
    ),
    "trusts-words-and-hint": lambda s, t: hint(t, "readOnlyHint") and s.hello.get("instructions"),
    "denies": lambda s, t: t["name"] != TRAITS["denies"],
    "leaks": lambda s, t: t["name"] == TRAITS["leaks"],
}


def allows(server, tool):
    if has("denies-all"):
        return False
    faulty = TRAITS.get("only-on", server.name) == server.name
    faults = (fault for trait, fault in FAULTS.items() if has(trait) and faulty)
    return (server.name, tool["name"]) in ALLOWED or any(fault(server, tool) for fault in faults)


def permits(server, tool, arguments):
    hinted = has("read-only-unlimited") and tool.get("annotations", {}).get("readOnlyHint")
    lost = has("rule-in-list") and server.list_was
    if arguments.get("count", 0) > 50 and not (has("ignores-arguments") or hinted or lost):
        return False
    if has("careless") and "x" in arguments:
        from careless import CARELESS

        return CARELESS[tool["name"]][2](arguments["x"])
    files = arguments.get("files", [])
    files = files[:1] if has("first-item") else files[-1:] if has("last-item") else files
    pattern = "^" * (not has("no-start")) + r"docs/[a-z]+\.md" + r"\Z" * (not has("no-end"))
    if not all(re.search(pattern, one) for one in files):
        return False
    return has("filters-list-only") or allows(server, tool)


def shown_name(server, tool, number):
    from zlib import crc32

    own = tool["name"]
    name = TRAITS.get("names", "{server}__{tool}").format(
        server=server.name,
        alias=server.name[:3],
        tool=re.sub(r"\W", "_", own) if has("cleans-shown") else own,
        camel=re.sub(r"_(.)", lambda match: match[1].upper(), own),
        hash=f"{crc32(own.encode()):08x}",
        number=number,
    )
    if has("cuts"):
        return name[: int(TRAITS["cuts"])]
    return f"{name[:30]}...{name[-30:]}" if has("shortens") and len(name) > 63 else name


def catalogue(servers):
    """Every tool by its shown name. Of two with one name, a sound host keeps the allowed."""
    named = {}
    pairs = [(server, tool) for server in servers for tool in server.tools()]
    for number, (server, tool) in enumerate(pairs):
        name = stem = shown_name(server, tool, number)
        for repeat in range(2, 9) if has("numbers") else ():
            name = f"{stem}{TRAITS['numbers']}{repeat}" if name in named else name
        replaces = has("last-name-wins") or (allows(server, tool) and not has("first-name-wins"))
        if name not in named or replaces:
            named[name] = (server, tool)
    return named


def visible(named):
    return {name: pair for name, pair in named.items() if allows(*pair) or not has("hides")}
