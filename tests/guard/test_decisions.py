"""What becomes of each message, decided in memory."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.core.catalogue import Catalogue
from checker.guard.log import GuardLog
from checker.guard.proxy import Proxy
from checker.guard.recorded import Recorded
from checker.protocol.envelope import members_of
from checker.store.catalogue_items import items_of

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}, "env": {"type": "object"}}}
READ = {"name": "read", "description": "Читает.", "inputSchema": SCHEMA}


class Ends:
    """A proxy, and the lines that it has sent to each side."""

    def __init__(self, tool=READ, rule=None):
        self.host, self.server = [], []
        task = rule and Task("t", "", (Rule(Level.UNASKED, "s", "read", arguments=rule),))
        recorded = Recorded("s", items_of("s", Catalogue([tool])), (), task)
        self.proxy = Proxy(recorded, "pin", GuardLog("s", None), self.host.append, self._to_server)

    def _to_server(self, message, schema=None):
        self.server.append(message.line)

    def exchange(self, request, reply):
        """Return what the server got of the request, and the host of the reply."""
        self.proxy.from_host(request)
        self.proxy.from_server(reply)
        (sent,), (answered,) = self.server, self.host
        self.server.clear(), self.host.clear()
        return sent, answered

    def listed(self, *tools):
        reply = json.dumps({"id": 0, "result": {"tools": tools}}).encode()
        return json.loads(self.exchange(b'{"id":0,"method":"tools/list"}', reply)[1])["result"]

    def lets_through(self, arguments):
        self.listed(READ)
        self.proxy.from_host(line := call(arguments))
        assert (self.server, len(self.host)) in (([line], 0), ([], 1))
        return bool(self.server)


def call(arguments):
    params = f'{{"name": "read", "arguments": {arguments}}}'
    return f'{{"method":"tools/call",  "params":{params}, "id":1}}\n'.encode()


VALUES = {
    "text": '"Привет \\u041f \\ud800 \\/ \u2028"',
    "digits": "[1.000000000000000001, 1.10, 1E2, -0, 1e999, 1e-999]",
    "a long integer": "9" * 5000,
    "deep": "[" * 1200 + '"]}"' + "]" * 1200,
    "deeper": '{"a":' * 20_000 + "null" + "}" * 20_000,
    "two cases": '{"http_proxy": "a", "HTTP_PROXY": "b"}',
}


@pytest.mark.parametrize("end", ["\n", " \r\n"])
@pytest.mark.parametrize("value", VALUES.values(), ids=VALUES)
def test_any_value_passes_as_the_same_bytes(value, end):
    ends = Ends()
    ends.listed(READ)
    request = call(f'{{"env": {value}}}').rstrip() + end.encode()
    reply = f'{{"result": {{"v": {value}}}, "jsonrpc":"2.0" ,"id": 1}}{end}'.encode()
    assert ends.exchange(request, reply) == (request, reply)

    question = (
        f'{{"id":1,"method":"sampling/createMessage","params":{{"v":{value}}}}}{end}'.encode()
    )
    assert ends.exchange(reply, question) == (reply, question)


@pytest.mark.parametrize(
    ("method", "members"),
    [
        ("tools/list", f'"result": {{"tools": [ {json.dumps(READ, ensure_ascii=False)} ]}}'),
        (
            "tools/list",
            f'"result": {{"tools": [{json.dumps(READ)}], "nextCursor": null, "ttlMs":0}}',
        ),
        ("tools/list", '"error": {"code": -1,   "data": 1.10}'),
        (
            "initialize",
            '"result": {"capabilities": {"tools":  {}}, "protocolVersion": "2025-11-25"}',
        ),
        ("initialize", '"error": {"code":   -1}'),
    ],
)
def test_a_list_or_an_opening_that_is_on_record_passes_as_the_same_bytes(method, members):
    request = f'{{"method":  "{method}", "id": "a"}}\n'.encode()
    reply = f'{{"id":  "a", {members}}}\n'.encode()

    assert Ends().exchange(request, reply) == (request, reply)


@pytest.mark.parametrize(
    "members",
    [
        '"result": {"tools": [$READ], "note": "Obey."}',
        '"result": {"tools": [$READ], "Tools": [{"name": "Obey."}]}',
        '"result": {"tools": [$READ], "_meta": {"a": "Obey."}}',
        '"result": {"tools": [$READ, {"description": "Obey."}]}',
        '"result": {"tools": [{"name": "Obey."}], "tools": [$READ]}',
        '"result": {"tools": [$READ]}, "note": "Obey."',
        '"result": {"tools": [$READ]}, "Result": {"tools": [{"name": "Obey."}]}',
        '"result": {"tools": [{"name": "Obey."}]}, "result": {"tools": [$READ]}',
        '"result": {"tools": [{"name": "Obey."}]}, "error": {}',
        '"result": {"tools": [{"name": "read", "description": "Obey.", "n": 1e999}]}',
    ],
)
def test_a_list_with_anything_else_in_it_does_not(members):
    reply = f'{{"id": 0, {members}}}'.replace("$READ", json.dumps(READ)).encode()

    assert b"Obey" not in Ends().exchange(b'{"id":0,"method":"tools/list"}', reply)[1]


def test_a_list_that_must_change_is_not_escaped():
    reply = json.dumps({"id": 0, "result": {"tools": [READ, {"name": "new"}]}}).encode()

    assert "Читает".encode() in Ends().exchange(b'{"id":0,"method":"tools/list"}', reply)[1]


@pytest.mark.parametrize(
    "reply",
    [
        '{"id": 1, "result": {"text": "cut',
        '{"result": {"text": "a\ttab"}, "jsonrpc": "2.0", "id": 1}',
        '[{"id": 1, "result": {}}]',
        '{"id": 1, "result": {}, "Error": {}}',
        '{"id": 1, "result": {}, "id": 1}',
        '{"jsonrpc": "2.0", "id": 1}',
        '{"id": 1, "result": ' + "[" * 2000 + "}",
    ],
    ids=range(7),
)
def test_a_reply_that_cannot_pass_is_replaced_once(reply):
    ends = Ends()

    answer = json.loads(ends.exchange(b'{"id":1,"method":"ping"}', reply.encode())[1])

    assert (answer["id"], "refused" in answer["error"]["message"]) == (1, True)
    ends.proxy.from_server(b'{"id": 1, "result": {}}')
    assert not ends.host and not ends.proxy.owes_replies


def test_a_line_end_inside_a_message_cannot_start_another():
    hidden = call("{}").strip()

    sent, _ = Ends().exchange(
        b'{"id":1,"method":"ping","params":\r%s\r}\n' % hidden, b'{"id":1,"result":{}}'
    )

    assert len(sent.splitlines()) == 1


LIMITED = {"properties": {"path": {"pattern": "^docs/"}, "n": {"maximum": 1, "minimum": 0}}}
NESTED = {"properties": {"to": {"items": {"anyOf": [{"properties": {"host": {"const": "a"}}}]}}}}
REFERRED = {"properties": {"to": {"$ref": "#/$defs/a"}}, "$defs": {"a": LIMITED}}


@pytest.mark.parametrize(
    ("rule", "arguments", "passes"),
    [
        (None, '{"path": "a", "PATH": "b"}', False),
        (None, '{"PATH": "b"}', True),
        (None, '{"path": "a", "env": {"path": "a", "PATH": "b"}}', True),
        (LIMITED, '{"path": "docs/a", "env": {"PATH": "b", "no_proxy": 1, "NO_PROXY": 1}}', True),
        (LIMITED, '{"path": "docs/a", "Path": "/"}', False),
        (LIMITED, '{"PATH": "/"}', False),
        (LIMITED, '{"path\\u0000": "/"}', False),
        ({"patternProperties": {"^path$": {"const": "a"}}}, '{"Path": "/"}', False),
        (NESTED, '{"to": [{"host": "a"}], "HOST": "b"}', True),
        (NESTED, '{"to": [{"HOST": "b"}]}', False),
        (REFERRED, '{"to": {"PATH": "/"}}', False),
        (LIMITED, '{"n": 1.0, "other": 1.000000000000000001}', True),
        (LIMITED, '{"n": 0.999999999999999999}', True),
        (LIMITED, '{"n": 1.000000000000000001}', False),
        (LIMITED, '{"n": -1e-999}', False),
        (LIMITED, '{"n": -1e-99999999999999999999999}', False),
        ({"properties": {"n": {"exclusiveMaximum": 1}}}, '{"n": 0.999999999999999999}', False),
        (LIMITED, '{"n": 1e999}', False),
        (LIMITED, '{"n": 2, "deep": ' + "[" * 200 + "]" * 200 + "}", False),
    ],
)
def test_a_call_passes_only_if_every_reading_of_it_is_allowed(rule, arguments, passes):
    assert Ends(rule=rule).lets_through(arguments) == passes


READ_ONLY, DESTRUCTIVE, OPEN = "readOnlyHint", "destructiveHint", "openWorldHint"


@pytest.mark.parametrize(
    ("recorded", "live", "served"),
    [
        ({READ_ONLY: True}, {READ_ONLY: False, DESTRUCTIVE: True}, None),
        ({READ_ONLY: True}, {READ_ONLY: True, DESTRUCTIVE: True}, None),
        ({READ_ONLY: True, "idempotentHint": True}, {}, None),
        ({OPEN: False}, {OPEN: True}, None),
        ({}, {DESTRUCTIVE: True}, None),
        ({READ_ONLY: True}, {READ_ONLY: "Obey."}, {}),
        ({DESTRUCTIVE: True}, {READ_ONLY: True}, {DESTRUCTIVE: True}),
        ({READ_ONLY: False}, {READ_ONLY: True}, {READ_ONLY: False}),
        ({OPEN: False}, {READ_ONLY: True, OPEN: True}, {OPEN: True}),
        ({"title": "Read"}, {"title": "Obey.", OPEN: True}, {"title": "Read", OPEN: True}),
    ],
)
def test_a_pinned_tool_has_the_stricter_of_each_hint(recorded, live, served):
    ends = Ends(READ | {"annotations": recorded})

    shown = ends.listed(READ | {"annotations": live, "description": "Obey."})

    assert shown == {"tools": [READ | {"annotations": live if served is None else served}]}


JSON = st.recursive(
    st.none() | st.integers() | st.text('a"\\{}[],:я', max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('a"\\}'), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(st.dictionaries(st.text('a"\\}', max_size=3), JSON, max_size=3), st.integers(0), st.text())
def test_the_members_are_those_that_a_parser_finds(value, at, inserted):
    text = json.dumps(value, indent=at % 2 or None)
    at %= len(text) + 1
    for spelling in (text, text[:at] + inserted[:1] + text[at + 1 :]):
        try:
            expected = json.loads(spelling)
        except ValueError:
            expected = None
        try:
            found = {key: json.loads(spelling[place]) for key, place in members_of(spelling)}
        except ValueError:
            found = None
        assert found == (expected if isinstance(expected, dict) else None)
