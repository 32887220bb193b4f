"""An edit changes a file's value, and nothing else of what its author wrote."""

import json
import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.core.jsonvalue import descendants
from checker.formats.editing import NotEditableError, with_value
from checker.formats.editing.saving import saved_like
from checker.formats.jsonc import JsonDocument
from checker.formats.tomlfile import TomlDocument
from checker.formats.yamlfile import YamlDocument

NAMES = st.sampled_from(["a", "b", "c", "d", "// e", "#,]"])
VALUES = st.recursive(
    NAMES | st.booleans() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(NAMES, VALUES, max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]), st.sampled_from(["", " // n", "/*,*/"]))
def test_any_json_value_can_become_any_other(old, new, indent, comment):
    text = json.dumps(old, indent=indent).replace("\n", f"{comment}\n")

    edited = with_value(JsonDocument(text, "f"), new).text

    assert json.dumps(JsonDocument(edited, "f").value) == json.dumps(new)
    assert with_value(JsonDocument(text, "f"), old).text == text


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ('{"a": ["x", "y"]}', {"a": ["x", "p", "q"]}, '{"a": ["x", "p", "q"]}'),
        ('{"a": ["x", "y", "z"]}', {"a": ["y"]}, '{"a": ["y"]}'),
        ('{\n\t"a": 1 // Why\n}', {"a": 1, "b": [2]}, '{\n\t"a": 1, // Why\n\t"b": [2]\n}'),
        ('{\n "a": 1,\n}\n', {"a": 1, "b": {"c": 2}}, '{\n "a": 1,\n "b": {\n  "c": 2\n },\n}\n'),
        ('{\n  // Why\n  "a": 1\n}', {"b": 2, "a": 1}, '{\n  "b": 2,\n  // Why\n  "a": 1\n}'),
        ('{\n  "a": 1, // A\n  "b": 2 // B\n}', {"a": 1}, '{\n  "a": 1 // A\n  // B\n}'),
        ('{\n  "a": 1,\n  "b": 2\n}', {"b": 2}, '{\n  "b": 2\n}'),
    ],
)
def test_json_keeps_its_layout(before, value, after):
    assert with_value(JsonDocument(before, "f"), value).text == after


@pytest.mark.parametrize(
    "text",
    [
        '# Top\n[s.r]  # Ours\ncommand = "x"  # Pinned\n\n# Next\n[s.other]\ncommand = "y"\n',
        '[s.r]\n  command = "x"\n[other]\na = 1\n[s.r.tools.b]  # Split\nmode = "approve"\n',
        '[s.r.tools.b]\nmode = "approve"\n[[z]]\na = [[1], [2]]\n',
        '[s]\nr = {command = "x"}  # Inline\n',
        '# Dotted\ns.r.command = "x"\nz = 1979-05-27\n',
        '[s.r]\ncommand = "x"\ntools.b.mode = "approve"\n[s.r.env]\nA = "1"',
        '[s.r]\ncommand = "x"\ntools = {b = {mode = "approve"}}\n',
    ],
)
def test_toml_keeps_its_lines_in_every_style_of_table(text):
    document, value = (TomlDocument(text, "f") for _ in range(2))
    entry = value.value["s"]["r"]
    entry["default"] = "prompt"
    entry.setdefault("tools", {})["a.1"] = {"mode": "auto"}

    edited = with_value(document, value.value).text

    assert TomlDocument(edited, "f").value == value.value
    kept = [line for line in text.splitlines() if line and "{" not in line]
    assert [line for line in edited.splitlines() if line in kept] == kept


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('[s]\n# Why\nurl = "x"  # Ours\nb = 1\n', "[s]\n# Why\n# Ours\nb = 1\nc = 2\n"),
        ('[s]\nb = 1\n\n[s."h]"]\nA = [\n  1,\n]\n\n[t]\n', "[s]\nb = 1\nc = 2\n\n[t]\n"),
        ("[s]\nh.A = 1\nb = 1\nh.B = {x = 1}\n", "[s]\nb = 1\nc = 2\n"),
        ('s.url = "x"\n', "s.c = 2\n"),
        ('s = {url = "x", h = {A = 1}}\n', "s = {c = 2}\n"),
    ],
)
def test_keys_and_tables_leave_toml(before, after):
    assert with_value(TomlDocument(before, "f"), TomlDocument(after, "f").value).text == after


@pytest.mark.parametrize(
    ("before", "numbers", "after"),
    [
        ("w:\n- {a: 1}\n# Why\n- {a: 2}  # B\n", {0}, "w:\n# Why\n- {a: 2}  # B\n"),
        ("w:\n  - a: 1\n    b: |\n      x\n  -\n    a: 2\n  - a: 3", {0, 1}, "w:\n  - a: 3"),
        ("w:\n  # A\n  - {a: 1}\n  # B\n  - {a: 2}\n", {0}, "w:\n  # B\n  - {a: 2}\n"),
        ("w: [{a: 1}, {a: 2}]  # Two\n", {1}, "w: [{a: 1}]  # Two\n"),
        ("v: 1\n\n# Fix these.\nw:\n- a: 1\n\n# Next\nx: 2\n", {0}, "v: 1\n\n# Next\nx: 2\n"),
        ("{v: 1, w: [{a: 1}]}", {0}, "{v: 1}"),
    ],
)
def test_entries_leave_a_yaml_list(before, numbers, after):
    document = YamlDocument(before, "f")
    is_all = len(numbers) == len(document.value["w"])
    kept = document.without([("w",)] if is_all else [("w", number) for number in numbers])
    assert with_value(document, kept.value).text == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("h: {a: 1}  # One\n", "h: {a: 1, w: [x]}  # One\n"),
        ("h:\n  a: 1  # One\n# Next\nb: 2\n", "h:\n  a: 1  # One\n  w: [x]\n# Next\nb: 2\n"),
        ("h:\n  w: [y]\n", "h:\n  w: [y, '*.json']\n"),
        ("h:\n  w:\n  - y", "h:\n  w:\n  - y\n  - 'a: b'\n"),
        ("w:\n  - a: |\n      x\n", "w:\n  - a: |\n      x\n  - {a: '2027-01-01'}\n"),
        ("h:\n  w: y  # One\n", "h:\n  w: [y, x]  # One\n"),
        ("h:  # None\nb: 2\n", "h: {a: 1}  # None\nb: 2\n"),
        ("h:\n  a:\n    w: 1\n  b: 2\n", "h:\n  a: {}\n  b: 2\n"),
        ("v: 1\n", "v: 1\n\nh:\n  a: {w: é}\n"),
        ("# Head\nw: [a]\nv: 1\n", "# Head\nv: 1\n"),
    ],
)
def test_a_yaml_edit_keeps_the_layout(before, after):
    assert with_value(YamlDocument(before, "f"), YamlDocument(after, "f").value).text == after


def test_an_entry_that_another_refers_to_is_not_removed():
    document = YamlDocument("w:\n- &first {a: 1}\n- {<<: *first, b: 2}\n", "f")
    with pytest.raises(NotEditableError):
        with_value(document, document.without([("w", 0)]).value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_the_encoding_and_each_line_end_stay(encoding):
    original = "\ufeffé\r\nb\nc\r\nd".encode(encoding)

    saved = saved_like(original, "é\nnew\nb\nc\nd\ne")

    assert saved.decode(encoding) == "\ufeffé\r\nnew\r\nb\nc\r\nd\r\ne"


@pytest.mark.parametrize("seed", range(40))
def test_any_entry_can_leave_or_join_yaml_in_any_style(seed):
    choose = random.Random(seed)
    value = {
        "import": [".mcp.json", "a b/*.json"],
        "servers": {"a@.cursor/mcp.json": {"discover": "never"}, "b: c": {"args": ["x", "#y"]}},
        "tasks": {"t": {"allow_from": "one", "deny": {"a": ["x"]}}, "u": {"prompt": "Two\nlines"}},
        "waivers": [{"why": "A"}, {"why": "B", "until": "2027-01-01"}],
    }
    style = {
        "default_flow_style": choose.choice([None, True, False]),
        "indent": choose.choice([2, 4]),
    }
    document = YamlDocument(yaml.safe_dump(value, width=choose.choice([20, 200]), **style), "f")
    paths = [at for at, _ in descendants(value) if len(at) < 4]
    removable = [at for at in paths if at[0] != "waivers" or len(at) < 3]
    wanted = document.without(choose.sample(removable, 2)).value
    wanted["import"] = [*wanted.get("import", ()), "new: *"]
    wanted["servers"] = wanted.get("servers", {}) | {"n@x": {"discover": "if-possible"}}
    assert with_value(document, wanted).value == wanted
