import pytest

from tests.discovery.helpers import names, notices, raw_tools
from tests.support import tool

STYLES = ["stdio", "json", "events", "sse"]
CHANGED = {"send": {"method": "notifications/tools/list_changed"}}


@pytest.mark.parametrize("style", [*STYLES, "resumed"])
def test_every_page_of_every_list_is_kept_as_sent(servers, style):
    tools = [
        tool("b", inputSchema={"properties": {"x": True}}, unknown=[1, {"__x": None}]),
        tool("a", inputSchema={"anyOf": [{}]}, annotations={"readOnlyHint": "yes"}),
        tool("a", inputSchema=None),
        {"name": "../../etc/passwd", "description": "\ud800 \u2028 \0", "maximum": 10**400},
        tool("long", "x" * 2_000_000),
    ]
    lists = {
        "prompts": [{"name": f"p{n}"} for n in range(3)],
        "resources": [{"uri": f"r://{n}", "size": n} for n in range(3)],
        "resourceTemplates": [{"uriTemplate": f"r://{n}/{{x}}"} for n in range(3)],
    }
    entry = servers.over(
        style, tools=tools, **lists, instructions=" Be\r\nkind. ", page_size=2, cursors=["", "2"]
    )
    listing = servers.read(entry)
    found = listing.catalogue
    assert found.tools == tools
    assert [found.prompts, found.resources, found.templates] == list(lists.values())
    assert found.instructions == " Be\r\nkind. "
    assert found.capabilities == {"tools": {}, "prompts": {}, "resources": {}}
    assert listing.notices == ()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.slow
def test_utf8_is_read_as_utf8(servers, style):
    text = "\u00e9\u0085\u2028\U0001f600"
    script = raw_tools(f'{{"name": "{text.encode().decode("latin-1")}"}}')
    assert names(servers.catalogue(servers.over(style, **script)).tools) == [text]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"name": "a", "name": "b"}', 'duplicate key "name"'),
        ('{"name": "a", "x": NaN}', "NaN"),
        ('{"name": "\xff"}', "0xFF is not valid UTF-8"),
        ('{"name": "a"}, {"title": "b"}', "tool 2 has no name"),
        ("[" * 5000 + "]" * 5000, "nesting limit"),
    ],
    ids=["duplicate", "nan", "bytes", "nameless", "deep"],
)
@pytest.mark.slow
def test_every_transport_is_as_strict_even_if_possible(servers, style, text, cause):
    assert cause in servers.failure(servers.over(style, **raw_tools(text)), discover="if-possible")


@pytest.mark.parametrize("result", [{}, {"tools": {}}, {"tools": ["a"]}, [], None])
def test_a_reply_without_a_list_is_not_an_empty_list(servers, result):
    assert "tools/list" in servers.failure(servers.stdio(on={"tools/list": {"result": result}}))


def test_a_repeated_cursor_is_an_error(servers):
    page = {"tools": [tool("a")], "nextCursor": "again"}
    entry = servers.stdio(on={"tools/list": {"result": page}})
    assert "repeated a cursor" in servers.failure(entry)


def test_a_change_notice_with_every_reply_costs_one_more_reading(servers):
    entry = servers.stdio(on={"tools/list": [CHANGED, "reply"]})
    assert names(servers.catalogue(entry).tools) == ["a"]
    assert len(servers.received("tools/list")) == 2


def test_a_list_that_never_settles_is_an_error(servers):
    entry = servers.stdio(on={"tools/list": ["new-item", CHANGED, "reply"]})
    assert "changed its tools each of the 4 times" in servers.failure(entry)
    assert len(servers.received("tools/list")) == 4


def test_a_change_while_another_list_is_read_is_caught(servers):
    entry = servers.stdio(prompts=[], on={"prompts/list": ["new-item", CHANGED, "reply"]})
    assert names(servers.catalogue(entry).tools) == ["a", "new_1"]


@pytest.mark.parametrize(
    "banner", ["[dotenv] injecting env (0)\n", "Ready", '{"level": 30, "x": NaN}\r\n\n', "[1]\n"]
)
@pytest.mark.parametrize("preferred", [None, "2025-06-18"])
@pytest.mark.slow
def test_a_banner_is_skipped_with_a_notice(servers, banner, preferred):
    listing = servers.read(servers.stdio(banner=banner, revisions=["2025-06-18"]), preferred)
    assert names(listing.catalogue.tools) == ["a"]
    assert notices(listing) == ["stdout-noise"]
    assert banner.strip() in listing.notices[0].message


def test_the_servers_own_requests_are_answered(servers):
    asks = [{"ask": method} for method in ("roots/list", "ping", "unknown/method")]
    assert names(servers.catalogue(servers.stdio(on={"tools/list": [*asks, "reply"]})).tools) == [
        "a"
    ]
    answers = [m.get("result", m.get("error")) for m in servers.received() if m.get("id") == 0]
    assert answers == [{"roots": []}, {}, {"code": -32601, "message": "Method not found"}]


def test_a_batch_and_a_last_line_with_no_end_are_read(servers):
    batch = '[{"jsonrpc": "2.0", "id": $ID, "result": {"tools": [{"name": "b"}]}}]'
    entry = servers.stdio(on={"tools/list": [{"raw": batch}, {"exit": 0}]})
    assert names(servers.catalogue(entry).tools) == ["b"]


def test_tools_that_are_not_advertised_are_still_read(servers):
    listing = servers.read(servers.stdio(capabilities={}))
    assert (names(listing.catalogue.tools), notices(listing)) == (["a"], ["listing-quirk"])


def test_no_tools_is_fine_only_where_none_are_advertised(servers):
    refusal = {"tools/list": {"error": -32601}}
    assert servers.catalogue(servers.stdio(capabilities={}, on=refusal)).tools == []
    assert "-32601" in servers.failure(servers.stdio(on=refusal))


def test_resources_without_templates_are_usual(servers):
    listing = servers.read(servers.stdio(resources=[{"uri": "r://1"}]))
    assert (listing.catalogue.templates, listing.notices) == ([], ())


def test_an_ignored_list_is_never_asked_for(servers):
    entry = servers.stdio(resources=[], prompts=[], on={"resources/list": {"error": -32603}})
    servers.catalogue(entry, ignore=("/resources", "/prompts", "/resourceTemplates"))
    assert [m["method"] for m in servers.received()] == ["server/discover", "tools/list"]
    assert "resources/list" in servers.failure(entry)
