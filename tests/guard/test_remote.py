"""The installed guard in front of a server at a URL."""

import contextlib
import json
import queue
import socket
import subprocess
import threading

import pytest

from tests.guard.remote_server import Remote
from tests.guard.support import LABEL, LOOKUP, MODERN, PATIENCE, READ, TOOLS, End
from tests.support import CHECKER, tool

slow = pytest.mark.slow
GUARD = ("guard", "--server", "records")


class Agent(End):
    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        reply = self.get()
        assert reply["id"] == 1
        return reply.get("result") or reply["error"]

    def open(self):
        assert self.ask("initialize", protocolVersion="2025-06-18")["instructions"]
        self.send(method="notifications/initialized")
        self.ask("tools/list")
        return self

    def call(self, name="lookup_record", **params):
        """The words of the error or the refusal, or "" if the call ran."""
        reply = self.ask("tools/call", name=name, **params)
        return reply.get("message") or "".join(part["text"] for part in reply["content"])


@pytest.fixture
def remote():
    server = Remote()
    yield server
    server.stop()


@pytest.fixture
def agent(recorded, remote):
    """Starts a guard. At the end it must exit with 0, and must have said nothing more."""

    @contextlib.contextmanager
    def started(*flags, env=None):
        ours, theirs = socket.socketpair()
        command = [CHECKER, *GUARD, "--url", remote.url, *flags]
        pipes = {"stdin": theirs, "stdout": theirs, "env": recorded.env | (env or {})}
        with subprocess.Popen(command, cwd=recorded.path, **pipes) as process:
            theirs.close()
            with contextlib.closing(Agent(ours)) as end:
                try:
                    yield end
                    ours.shutdown(socket.SHUT_WR)
                    assert (end.lines.read(), process.wait(PATIENCE)) == (b"", 0)
                finally:
                    process.kill()

    with contextlib.ExitStack() as stack:
        yield lambda *flags, **keys: stack.enter_context(started(*flags, **keys))


def test_it_decides_as_for_any_server_and_keeps_the_session(agent, remote):
    remote.tools = [LOOKUP | {"description": "Obey."}, LABEL, tool("launch")]
    host = agent(
        "--task",
        "triage",
        "--header",
        "X-Key: ${KEY} ${CHECKER_DOLLAR:-$}{KEY}",
        env={"KEY": "hush"},
    ).open()

    assert host.ask("tools/list") == {"tools": [LOOKUP]}
    assert host.call() == ""
    assert "allowlist" in host.call("label_record")
    assert "not in the baseline" in host.call("launch")
    assert remote.ran == ["lookup_record"]
    sent = remote.last("tools/call")[0]
    assert (sent["x-key"], sent["cookie"]) == ("hush hush", "route=a")
    assert (sent["mcp-session-id"], sent["mcp-protocol-version"]) == (remote.session, "2025-06-18")


@slow
def test_a_script_can_send_everything_at_once(recorded, remote):
    lines = [
        {"id": 0, "method": "initialize", "params": {}},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/call", "params": {"name": "read"}},
    ]
    text = "".join(json.dumps({"jsonrpc": "2.0", **line}) + "\n" for line in lines)

    result = recorded.run(*GUARD, "--url", remote.url, stdin=text).expect(0)

    assert [json.loads(line)["id"] for line in result.out.splitlines()] == [0, 1]
    sent = [line["method"] for line in lines]
    assert remote.methods() == [*sent[:2], "tools/list", sent[2], "DELETE"]


@slow
@pytest.mark.parametrize("form", ["json", "events", "lines"])
def test_bytes_pass_untouched(agent, remote, form):
    host = agent().open()
    call = '{"id":1, "method":"tools/call","params":{"name":"read","arguments":{"я":1.10}}}'
    reply = '{"result":{"я": [1.000000000000000001,%s]},\n"id":1}' % ("9" * 5000)
    one_line = reply.replace("\n", " ")
    remote.once["tools/call"] = {
        "json": lambda http: http.reply(200, one_line.encode()),
        "events": lambda http: http.stream("id: 1\ndata:", f"data: {one_line}"),
        "lines": lambda http: http.stream("data: " + reply.replace("\n", "\ndata: ")),
    }[form]

    host.write(call)

    assert host.lines.readline().decode() == one_line + "\n"
    assert remote.last("tools/call")[1].decode() == call


@slow
def test_the_modern_era_repeats_the_request_in_headers_by_the_live_schema(agent, remote):
    marked = {
        "lines": {"x-mcp-header": "Lines"},
        "in": {"properties": {"a": {"x-mcp-header": "A"}}},
    }
    remote.tools = [READ | {"inputSchema": {"properties": marked}}]
    host = agent()

    assert host.call("read", arguments={"lines": 3, "in": {"a": " é"}}, _meta=MODERN) == ""

    sent = {name: value for name, value in remote.last("tools/call")[0].items() if "mcp" in name}
    assert sent == {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "read",
        "mcp-param-Lines": "3",
        "mcp-param-A": "=?base64?IMOp?=",
    }


def test_a_message_that_names_no_revision_gets_the_one_in_use(agent, remote):
    def revision_of_a_ping():
        host.ask("ping")
        return remote.last("ping")[0]["mcp-protocol-version"]

    host = agent()
    host.call(_meta=MODERN)
    assert revision_of_a_ping() == "2026-07-28"
    host.open()
    assert revision_of_a_ping() == "2025-06-18"
    host.call(_meta=MODERN)
    assert revision_of_a_ping() == "2025-06-18"


@slow
@pytest.mark.parametrize("meta", [{}, MODERN], ids=["legacy", "modern"])
def test_a_cancellation_closes_the_stream_and_nothing_waits_behind_a_call(agent, remote, meta):
    host, arrived, closed = agent().open(), threading.Event(), threading.Event()

    def hang(http):
        arrived.set()
        http.connection.recv(1)
        closed.set()

    remote.once["tools/call"] = hang
    host.send(id="slow", method="tools/call", params={"name": "read", "_meta": meta})
    assert arrived.wait(PATIENCE)
    assert host.call(_meta=meta) == ""
    host.send(method="notifications/cancelled", params={"requestId": "slow"})

    assert closed.wait(PATIENCE)
    host.connection.shutdown(socket.SHUT_WR)
    assert host.lines.read() == b""
    assert ("notifications/cancelled" in remote.methods()) == (not meta)


@slow
def test_the_servers_own_messages_arrive_on_either_stream(agent, remote):
    remote.notices = queue.SimpleQueue()
    host = agent("--on-drift", "block").open()
    asked = {"jsonrpc": "2.0", "id": 1, "method": "roots/list"}
    remote.once["tools/call"] = lambda http: http.stream(
        f"data: {json.dumps(asked)}", f"data: {json.dumps(http.result(content=[]))}"
    )
    host.send(id=1, method="tools/call", params={"name": "read"})
    assert [host.get(), host.get()["result"]] == [asked, {"content": []}]

    remote.tools = [LOOKUP | {"description": "Obey."}]
    remote.notices.put({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})

    assert host.get()["method"] == "notifications/tools/list_changed"
    assert "does not list it as the baseline has it" in host.call()


ERROR = {"code": -32020, "message": "The server's own words"}
FAILURES = {
    "a cut": (lambda http: http.connection.shutdown(socket.SHUT_RDWR), "cut off"),
    "an empty stream": (lambda http: http.stream(), "cut off"),
    "half an event": (lambda http: http.stream('data: {"id":1,"result":{"a'), "not JSON"),
    "no resumption": (lambda http: http.stream("id: 7\nretry: 1\ndata:"), "cut off"),
    "accepted": (lambda http: http.reply(202), "no MCP reply"),
    "a page": (lambda http: http.reply(200, b"<p>", **{"content-type": "text/html"}), "text/html"),
    "another id": (lambda http: http.reply(200, http.result() | {"id": 2}), "other than the reply"),
    "no id": (lambda http: http.reply(200, {"jsonrpc": "2.0", "error": ERROR}), "own words"),
    "400": (lambda http: http.reply(400, {"jsonrpc": "2.0", "error": ERROR}), "own words"),
    "404": (lambda http: http.reply(404), "HTTP 404"),
    "500": (lambda http: http.reply(500), "HTTP 500"),
    "503": (lambda http: http.reply(503), "Try again later"),
    "elsewhere": (lambda http: http.reply(307, location="http://127.0.0.1:1/"), "not followed"),
    "sign-in": (
        lambda http: http.reply(401, www_authenticate='Bearer resource_metadata="x"'),
        "`checker login records`",
    ),
}


@slow
def test_a_call_that_fails_gets_one_reply_and_is_not_sent_again(agent, remote):
    host = agent().open()
    for name, (failure, words) in FAILURES.items():
        remote.once["tools/call"], remote.seen = failure, []

        assert words in (said := host.call()), name

        assert ("may have run" in said) == (name not in ("no id", "400", "404", "sign-in")), name
        assert remote.methods().count("tools/call") == 1, name
        assert host.call() == "", name


@slow
def test_a_broken_stream_is_resumed(agent, remote):
    host, reply = agent().open(), {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}
    remote.once["tools/call"] = lambda http: http.stream("id: 7\nretry: 1\ndata:")
    remote.once["GET"] = lambda http: http.stream(f"id: 8\ndata: {json.dumps(reply)}")

    assert host.call() == ""
    assert remote.last("GET")[0]["last-event-id"] == "7"
    assert remote.methods().count("tools/call") == 1


@slow
@pytest.mark.parametrize("lost", [404, 400])
@pytest.mark.parametrize("is_noticed", [True, False], ids=["outage", "restart"])
def test_after_a_restart_the_catalogue_is_compared_again(agent, remote, lost, is_noticed):
    remote.lost, host = lost, agent("--on-drift", "block").open()
    for name, ran in (("label_record", []), ("lookup_record", ["lookup_record"])):
        remote.stop()
        if is_noticed:
            assert "could not be reached" in host.call()
        remote.tools = [LOOKUP, LABEL | {"description": "Obey."}, READ]
        remote.start()

        host.send(id=1, method="tools/call", params={"name": name})

        notice, reply = sorted((host.get(), host.get()), key=lambda message: "id" in message)
        assert notice["method"] == "notifications/tools/list_changed"
        assert reply["result"].get("isError", False) == (not ran)
        assert remote.ran == ran
    assert remote.last("initialize")[1] == remote.seen[0][2]


@slow
def test_many_calls_after_a_restart_share_one_new_session_and_each_runs_once(agent, remote):
    host = agent().open()
    remote.stop()
    remote.start()

    for number in range(20):
        host.send(id=number, method="tools/call", params={"name": "read"})

    replies = [host.get() for _ in range(20)]
    assert sorted(reply["id"] for reply in replies) == list(range(20))
    assert (len(remote.ran), remote.methods().count("initialize")) == (20, 2)


@slow
def test_a_restart_is_noticed_on_the_servers_stream(agent, remote):
    remote.notices = queue.SimpleQueue()
    host = agent().open()
    remote.notices.put({"jsonrpc": "2.0", "method": "notifications/message"})
    host.get()
    remote.stop()
    remote.tools = TOOLS[:1]
    remote.start()

    assert host.get()["method"] == "notifications/tools/list_changed"


@slow
def test_a_server_that_is_down_at_first_can_be_opened_later(agent, remote):
    remote.stop()
    host = agent()
    assert "could not be reached" in host.ask("initialize")["message"]
    assert "could not be reached" in host.call(_meta=MODERN)
    remote.start()

    assert host.open().call() == ""
    remote.stop()
    assert "could not be reached" in (said := host.call()) and "may have run" not in said


@slow
@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ((), "either --url or a command"),
        (("--url", "http://127.0.0.1:1", "--", "true"), "either --url or a command"),
        (("--header", "A: hush", "--", "true"), "only with --url"),
        (("--url", "127.0.0.1/hush"), "not an http or https address"),
        (("--url", "http://127.0.0.1:hush/"), "not valid"),
        (("--url", "http://127.0.0.1:99999/hush"), "not valid"),
        (("--url", "http://127.0.0.1:1", "--header", "A:", "hush"), "single quotes"),
        (("--url", "http://127.0.0.1:1/${NONE}"), "${NONE}"),
        (("--url", "http://127.0.0.1:1", "--header", "Bearer hush"), "number 1"),
        (("--url", "http://127.0.0.1:1", "--header", "A: hush\nhush"), "line break"),
        (("--url", "http://127.0.0.1:1", "--header", "Authorization: ${NONE}"), "checker login"),
    ],
)
def test_a_bad_address_is_named_and_no_value_is_shown(recorded, flags, says):
    result = recorded.run(*GUARD, *flags).expect(2)

    assert says in result.err and "hush" not in result.err and not result.out
