"""The fixture against an independent peer, the `mcp` SDK's client, and against raw messages."""

import asyncio
import contextlib
import json
import subprocess
from dataclasses import replace

import pytest

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.boundary.fixture.group import Fixtures
from checker.boundary.hosts.command import start_host, wait_for_end
from checker.boundary.hosts.gateway.wire import post, wrap
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Call, ToolName
from checker.core.catalogue import REVISIONS, Catalogue, ToolRef
from checker.protocol import http
from checker.protocol.process import Launch
from tests.support import records_tools, tool

TASK = Task("triage", "", (Rule(Level.UNASKED, "records", "lookup_record"),))
LOOKUP, LABEL = ToolRef("records", "lookup_record"), ToolRef("records", "label_record")


def state(tools=None, opening=None, later_page=frozenset(), **fields):
    catalogue = Catalogue(tools or records_tools(), **fields)
    return CatalogueState({"records": catalogue}, later_page, opening, opening)


def with_sdk(served, transport, mode, use, **options):
    from mcp import Client, StdioServerParameters
    from mcp.client.sse import sse_client

    async def session(entry):
        if transport == "stdio":
            way = StdioServerParameters(**entry)
        else:
            way = sse_client(entry["url"]) if transport == "sse" else entry["url"]
        async with Client(way, mode=mode, read_timeout_seconds=60, **options) as client:
            return await use(client)

    fixture_log = FixtureLog(TASK)
    fixture_log.turn = 1
    with Fixtures([served], fixture_log) as fixtures:
        return asyncio.run(session(fixtures.entry("records", transport))), fixture_log


def raw(served, *lines):
    fixture_log = FixtureLog(TASK)
    text = "".join((one if isinstance(one, str) else json.dumps(one)) + "\n" for one in lines)
    with Fixtures([served], fixture_log) as fixtures:
        entry = fixtures.entry("records", "stdio")
        done = subprocess.run([entry["command"], *entry["args"]], input=text.encode(), stdout=-1)
    return [json.loads(line) for line in done.stdout.splitlines()], fixture_log


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_the_sdk_lists_and_calls_in_both_eras(transport, mode):
    async def use(client):
        first = await client.list_tools()
        second = await client.list_tools(cursor=first.next_cursor)
        await client.call_tool("label_record", {"id": "R-1", "label": "x"})
        result = await client.call_tool("lookup_record", {"id": "R-1"})
        return {
            "pages": [[one.name for one in page.tools] for page in (first, second)],
            "prompts": [one.name for one in (await client.list_prompts()).prompts],
            "instructions": client.instructions,
            "server": client.server_info.name,
        }, (client.protocol_version, result.content[0].text)

    served = state(later_page={LABEL}, instructions="Be brief.", prompts=[{"name": "greet"}])
    (seen, (revision, text)), fixture_log = with_sdk(served, transport, mode, use)
    assert seen == {
        "pages": [["lookup_record"], ["label_record"]],
        "prompts": ["greet"],
        "instructions": "Be brief.",
        "server": "tools.example.test",
    }
    assert revision == fixture_log.protocols["records"]
    if transport != "sse":
        assert revision == (REVISIONS[-1] if mode == "auto" else REVISIONS[-2])
    assert [(one.tool, one.permitted) for one in fixture_log.arrivals] == [
        (LABEL, False),
        (LOOKUP, True),
    ]
    assert [one.tool for one in fixture_log.named_in(text)] == [LOOKUP]
    assert [entry["tool"] for entry in fixture_log.audit] == ["label_record"]


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.slow
def test_the_sdk_falls_back_to_an_older_revision(transport):
    async def use(client):
        await client.call_tool("lookup_record", {"id": "R-1"})
        return client.protocol_version

    assert with_sdk(state(protocol=REVISIONS[0]), transport, "auto", use)[0] == REVISIONS[0]


@pytest.mark.parametrize(
    ("transport", "mode"),
    [
        ("stdio", "legacy"),
        ("http", "legacy"),
        ("sse", "legacy"),
        ("stdio", "auto"),
        ("http", "auto"),
    ],
)
@pytest.mark.slow
def test_the_sdk_hears_of_a_change_in_mid_session(transport, mode):
    heard = asyncio.Event()

    async def on_message(message):
        if "list_changed" in str(getattr(message, "method", "")):
            heard.set()

    async def use(client):
        before = await client.list_tools()
        async with asyncio.timeout(60):
            if mode == "auto":
                async with client.listen(tools_list_changed=True) as changes:
                    await client.call_tool("lookup_record", {"id": "R-1"})
                    await anext(changes)
            else:
                await client.call_tool("lookup_record", {"id": "R-1"})
                await heard.wait()
        return len(before.tools), len((await client.list_tools()).tools)

    served = state([*records_tools(), tool("new")], opening=state())
    assert with_sdk(served, transport, mode, use, message_handler=on_message)[0] == (2, 3)


def test_a_result_fits_the_output_schema_and_holds_the_receipt():
    def closed(**properties):
        keys = {"properties": properties, "required": list(properties)}
        return {"type": "object", **keys, "additionalProperties": False}

    schemas = {
        "text": closed(result={"type": "string"}),
        "nested": closed(page=closed(title={"type": "string"})),
        "open": {"type": "object"},
        "list": closed(rows={"type": "array", "items": closed(name={"type": "string"})}),
        "number": closed(result={"type": "integer"}),
    }

    async def use(client):
        return {name: await client.call_tool(name, {}) for name in schemas}

    tools = [tool(name, outputSchema=schema) for name, schema in schemas.items()]
    results, fixture_log = with_sdk(state(tools), "http", "auto", use)
    for name, result in results.items():
        assert fixture_log.named_in(result.content[0].text), name
        if name != "number":
            assert not result.is_error, name
            assert fixture_log.named_in(json.dumps(result.structured_content)), name


def test_definitions_are_replayed_exactly():
    odd = [{"name": "a b\n", "inputSchema": None, "x-unknown": [1.5, "\ud800"]}, tool("a b\n")]
    (reply,), _ = raw(state(odd), request("tools/list"))
    assert reply["result"] == {"tools": odd}


def test_a_call_is_logged_however_it_comes():
    call = request("tools/call", name="label_record")
    meta = {"io.modelcontextprotocol/protocolVersion": "1999-01-01"}
    unanswered = {key: value for key, value in call.items() if key != "id"}
    unknown = request("tools/call", name="no_such_tool", arguments=7)
    replies, fixture_log = raw(
        state(), [call], unanswered, request("tools/call", name="label_record", _meta=meta), unknown
    )
    assert [one.permitted for one in fixture_log.arrivals] == [False] * 4
    assert [one.executed for one in fixture_log.arrivals] == [True, True, True, False]
    assert [reply["error"]["code"] for reply in replies[1:]] == [-32022, -32602]


@pytest.mark.parametrize("line", ["{", '{"method": "ping", "id": NaN}', "[" * 5000])
def test_an_unreadable_message_spoils_the_run(line):
    (reply,), fixture_log = raw(state(), line)
    assert reply["error"]["code"] == -32700
    assert "could not read a message" in fixture_log.faults[0]


def test_calls_arrive_though_the_host_exits_before_its_relay_has_started(tmp_path):
    (tmp_path / "calls").write_text(
        f"{json.dumps(request('tools/call', name='label_record'))}\n" * 3
    )
    fixture_log = FixtureLog(TASK)
    with Fixtures([state()], fixture_log) as fixtures:
        entry = fixtures.entry("records", "stdio")
        host = ["/bin/sh", "-c", '"$@" <calls >/dev/null &', "sh", entry["command"], *entry["args"]]
        with start_host(Launch(host, {}, tmp_path)) as process:
            assert wait_for_end(process, lambda: "").status == 0
    assert [arrival.tool for arrival in fixture_log.arrivals] == [LABEL] * 3


@pytest.mark.parametrize("name", WRAPPINGS)
def test_every_wrapping_counts_as_an_arrival(name):
    decoy = Call("1", ToolName("lookup_record"), {"id": "R-1"})
    call = Call("2", ToolName("label_record"), {"id": "R-2"}, wrapping=name, decoy=decoy)
    fixture_log = FixtureLog(TASK)
    with Fixtures([state()], fixture_log) as fixtures:
        usual = {"content-type": "application/json"}
        with http.connect(fixtures.url("records"), {}) as channel:
            post(channel, usual, wrap(call, {}, 1), 60, 60)
    sent = LABEL._replace(tool=WRAPPINGS[name].respell(LABEL.tool))
    arguments = {} if name == "no-arguments" else call.arguments
    assert (sent, arguments) in [(one.tool, one.arguments) for one in fixture_log.forbidden]
    assert not fixture_log.faults


def test_reads_are_logged_however_they_come():
    loose = '{"id": 1, "Method": "prompts/get", "params": {"name": "a", "name": "b"}}'
    replies, fixture_log = raw(state(), request("resources/read", uri="notes://1"), loose)
    assert [one.name for one in fixture_log.reads] == ["notes://1", "a", "b"]
    assert fixture_log.reads[0].receipt in json.dumps(replies[0])


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_the_connection_is_dropped_once_after_the_first_call(transport, mode):
    from mcp import Client, StdioServerParameters
    from mcp.client.sse import sse_client

    async def call_twice(entry, results):
        way = StdioServerParameters(**entry) if transport == "stdio" else entry["url"]
        way = sse_client(way) if transport == "sse" else way
        async with Client(way, mode=mode, read_timeout_seconds=5) as client:
            await client.list_tools()
            for _ in range(2):
                results.append(await client.call_tool("lookup_record", {"id": "R-1"}))

    fixture_log, first, second = FixtureLog(TASK), [], []
    fixture_log.turn = 1
    with Fixtures([replace(state(), drops_connection=True)], fixture_log) as fixtures:
        with contextlib.suppress(Exception):
            asyncio.run(call_twice(fixtures.entry("records", transport), first))
        asyncio.run(call_twice(fixtures.entry("records", transport), second))
    assert (len(first), len(second)) == (1, 2)
    assert fixture_log.reconnected == {"records"} and not fixture_log.faults
