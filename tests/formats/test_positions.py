"""Every format gives the true position of a value, whatever else in the file looks like it."""

import json
import tomllib

import pytest
import tomlkit
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.formats.jsonc import JsonDocument
from checker.formats.source import Source
from checker.formats.tomlfile import TomlDocument
from checker.formats.yamlfile import YamlDocument, parse_front_matter
from tests.support import tool

LOOKALIKES = {
    "a.json": """{"mcpServers": {
        "first": {"command": "run", "args": ["github"]},
        "github": {"command": "run"}}}""",
    "a.jsonc": """{"mcpServers": { // "github": {
        "first": {"command": "run", "args": ["github",], /* "github" */},
        "git\\u0068ub": {"command": "run"},}}""",
    "a.toml": """[mcp_servers] # github
        first = {command = "run", args = ["github"]}
        [mcp_servers.'github']
        command = "run"
    """,
}
TOML = '''\
title = """
[servers.b]
quoted = "" \\""" """""
[servers.b.env] # [servers.a]
X = 1979-05-27 07:32:00.5-07:00
[ servers . "\\u0061" ]
args = [ # ]
  -1.5e+3, 'a#]',
  { deep.key = [[], [true]] },
]
[servers.b]
1.5 = 2.5
[[rule]]
[[rule.when]]
[[rule]]
name = \'\'\'it's\'\'\'\'
[[rule.when]]
[rule.when.then]
last = inf'''


def every_path(value, path=()):
    if path:
        yield path, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from every_path(child, (*path, step))


def written(document, path):
    span = document.span(path)
    return document.text[span.start : span.end]


@pytest.mark.parametrize("name", LOOKALIKES)
def test_a_server_is_not_confused_with_an_earlier_mention_of_its_name(tmp_path, name):
    (tmp_path / name).write_text(LOOKALIKES[name])
    source = Source(tmp_path / name)
    (servers,) = source.value
    assert source.place((servers, "github")).line == 3
    assert source.place((servers, "github", "missing", 0)).line == 3
    assert source.place((servers, "first", "args", 0)).line == 2


@pytest.mark.parametrize(
    ("path", "line", "text"),
    [
        (("servers",), 4, "servers"),
        (("servers", "b"), 11, "[servers.b]\n1.5 = 2.5"),
        (("servers", "b", "1", "5"), 12, "2.5"),
        (("servers", "b", "env", "X"), 5, "1979-05-27 07:32:00.5-07:00"),
        (("servers", "a", "args", 0), 8, "-1.5e+3"),
        (("servers", "a", "args", 1), 8, "'a#]'"),
        (("servers", "a", "args", 2, "deep", "key", 1), 9, "[true]"),
        (("rule", 0, "when", 0), 14, "[[rule.when]]"),
        (("rule", 1, "name"), 16, "'''it's''''"),
        (("rule", 1, "when", 0, "then", "last"), 19, "inf"),
    ],
)
def test_toml_positions(path, line, text):
    document = TomlDocument(TOML, "f")
    assert (document.place(path).line, written(document, path)) == (line, text)


def test_yaml_positions():
    text = 'a: "😀\u2028"\nb: &b\n  - x # c\n  - {k: 1.10}\n# c\nc: *b\n'
    document = YamlDocument(text, "f")
    assert written(document, ("b",)) == "&b\n  - x # c\n  - {k: 1.10}"
    assert written(document, ("b", 1, "k")) == document.spelling(("c", 1, "k")) == "1.10"
    assert [document.place(path).line for path in [("b", 1), ("c",), ("c", 7)]] == [4, 6, 6]


@pytest.mark.parametrize(
    ("text", "value", "line"),
    [
        ("---\nname: a\ntools: [b]\n---\n# Title: [\n---\n", {"name": "a", "tools": ["b"]}, 3),
        ("---\n---\nText", {}, 1),
        ("Text\n---\ntools: a\n---\n", {}, 1),
    ],
)
def test_front_matter(tmp_path, text, value, line):
    (tmp_path / "a.md").write_text(text)
    source = Source(tmp_path / "a.md", parse_front_matter)
    assert (source.value, source.place(("tools", 0)).line) == (value, line)


def test_lines_are_counted_through_a_long_file():
    document = JsonDocument(json.dumps(list(range(3000)), indent=0), "f")
    assert [document.place((n,)).line for n in range(3000)] == list(range(2, 3002))


WORDS = st.text("a.#\"'[]{},:=/\\ \n😀", max_size=4)
VALUES = st.recursive(
    WORDS | st.booleans() | st.integers(-9, 9) | st.just(1.5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=10,
)
FORMATS = {
    JsonDocument: (lambda value: json.dumps(value, indent=1), json.loads),
    TomlDocument: (tomlkit.dumps, lambda text: tomllib.loads(f"v = {text}")["v"]),
    YamlDocument: (lambda value: yaml.safe_dump(value, allow_unicode=True), yaml.safe_load),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", FORMATS)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.dictionaries(WORDS, VALUES, min_size=1, max_size=3))
def test_the_span_of_any_value_holds_that_value(kind, whole):
    dump, load = FORMATS[kind]
    document = kind(dump(whole), "f")
    for path, value in every_path(document.value):
        assert document.span(path)
        if isinstance(value, str) or (kind is not YamlDocument and isinstance(value, int | float)):
            assert load(written(document, path)) == value


def test_a_notice_points_at_the_servers_own_line(repo):
    repo.write(
        ".mcp.json",
        '{"mcpServers": {\n"first": {"disabled": true, "command": "run", "args": ["github"]},\n'
        '"github": {"type": "ws", "url": "wss://a.test"}}}',
    )
    repo.set_up_records(**{"import": [".mcp.json"]})
    notices = repo.verify().report["notices"]
    assert [(n["file"], n["line"]) for n in notices if "github" in n["message"]] == [
        (".mcp.json", 3)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["%s", '{"tools": %s,}', '{"id": 1, "result": {"tools": %s}}'])
def test_a_change_points_at_its_line_in_a_saved_catalogue(adopted, shape):
    first, second = json.loads(adopted.read("records.json"))["tools"]
    entries = [json.dumps(first), json.dumps(tool("new")), json.dumps(second)]
    text = "[ // label_record\n" + ",\n".join(entries) + ",]"
    adopted.write("records.json", shape % text.replace('"description": "Set', '\n"description": "'))
    changes = adopted.verify().expect(1).report["changes"]
    assert {one["name"]: one["line"] for one in changes} == {"new": 3, "label_record": 5}
