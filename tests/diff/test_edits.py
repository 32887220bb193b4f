import subprocess
import sys

import pytest

from tests.diff.pairs import by_name, diff_pairs, run_diff, takes
from tests.support import records_config, tool

X = ["inputSchema", "properties", "x"]


def edit(path, **sides):
    return {"path": path, **sides}


EDITS = {
    "true against 1": ({"a": True}, {"a": 1}, [edit(["a"], old=True, new=1)]),
    "false against 0, deep": (
        {"a": [{"b": [0]}]},
        {"a": [{"b": [False]}]},
        [edit(["a", 0, "b", 0], old=0, new=False)],
    ),
    "1.0 beside a real edit": (
        {"a": [1, 2], "b": 1},
        {"a": [1.0, 3], "b": 1.0},
        [edit(["a", 1], old=2, new=3)],
    ),
    "null against absent": ({}, {"a": None}, [edit(["a"], new=None)]),
    "an empty list against absent": (
        {"inputSchema": {}},
        {"inputSchema": {"required": []}},
        [edit(["inputSchema", "required"], new=[])],
    ),
    "private-looking keys": (
        {"a": [{"__b": 1}]},
        {"a": [{"__b": 2}]},
        [edit(["a", 0, "__b"], old=1, new=2)],
    ),
    "no key in common": (
        {"a": {"b": 1}},
        {"a": {"c": 1}},
        [edit(["a", "b"], old=1), edit(["a", "c"], new=1)],
    ),
    "both quotes in a key": ({"'\"": 1}, {"'\"": 2}, [edit(["'\""], old=1, new=2)]),
    "members of required": (
        {"inputSchema": {"required": ["b", "c"]}},
        {"inputSchema": {"required": ["c", "a"]}},
        [edit(["inputSchema", "required"], old="b"), edit(["inputSchema", "required"], new="a")],
    ),
    "a repeat in an enum": (
        takes(x={"enum": [1, 2]}),
        takes(x={"enum": [1, 2, 1]}),
        [edit([*X, "enum"], new=1)],
    ),
    "an enum that is data": (
        takes(x={"default": {"enum": [1, 2]}}),
        takes(x={"default": {"enum": [2, 1]}}),
        [edit([*X, "default", "enum"], old=[1, 2], new=[2, 1])],
    ),
    "insertions do not shift what follows": (
        {"a": [{"n": 1}, {"n": 2}, {"n": 3}, {"n": 4}]},
        {"a": ["first", {"n": 1}, {"n": 2}, {"n": 3}, {"n": 4}, "last"]},
        [edit(["a", 0], new="first"), edit(["a", 5], new="last")],
    ),
    "a long list": (
        {"a": list(range(300))},
        {"a": list(range(1, 301))},
        [edit(["a"], old=list(range(300)), new=list(range(1, 301)))],
    ),
    "the first annotations": (
        {},
        {"annotations": {"title": "T", "readOnlyHint": False}},
        [edit(["annotations", "readOnlyHint"], new=False), edit(["annotations", "title"], new="T")],
    ),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return dict(zip(EDITS, diff_pairs(tmp_path_factory.mktemp("d"), EDITS.values()), strict=True))


@pytest.mark.parametrize("name", EDITS)
def test_edits_and_fields(found, name):
    expected = EDITS[name][2]
    # By their spelling, since Python holds True equal to 1.
    assert repr(found[name]["edits"]) == repr(expected)
    assert found[name]["fields"] == sorted({one["path"][0] for one in expected})


def test_several_definitions_under_one_name(tmp_path):
    one, two = takes(x={"type": "string"}), takes(x={"type": "null"})
    old = [tool("edited", "A"), tool("edited", "B", **one), tool("doubled", "A")]
    old += [tool("copied"), tool("swapped", "A"), tool("swapped", "B")]
    new = [tool("edited", "B", **two), tool("edited", "A"), tool("doubled", "A")]
    new += [tool("doubled", "B"), tool("copied"), tool("copied")]
    new += [tool("swapped", "B"), tool("swapped", "A")]
    changes = by_name(run_diff(tmp_path, old, new))
    assert changes.keys() == {"edited", "doubled", "copied"}
    assert changes["edited"]["edits"] == [edit([*X, "type"], old="string", new="null")]
    assert changes["edited"]["flags"] == ["schema-tightened"]
    assert changes["doubled"]["edits"] == [edit([], new=tool("doubled", "B"))]
    assert changes["doubled"]["fields"] == ["description"]
    assert changes["copied"]["edits"] == [edit([], new=tool("copied"))]


@pytest.mark.slow
def test_an_allowlist_gains_and_loses_names(adopted):
    config = records_config()
    config["tasks"]["triage"]["allow"]["records"] = ["label_record"]
    adopted.write("checker.yaml", config)
    changes = adopted.verify().expect(1).report["changes"]
    assert {(c["name"], c["change"]) for c in changes if c["kind"] == "allowlist"} == {
        ("allow records / lookup_record", "removed"),
        ("allow records / label_record", "added"),
    }


@pytest.mark.slow
def test_deepdiff_is_not_loaded_for_scalars_and_sets(repo):
    repo.write("old.json", [tool("a", "Old.", **takes(x={"enum": [1]}))])
    repo.write("new.json", [tool("a", "New.", **takes(x={"enum": [1, 2]}))])
    command = [sys.executable, "-X", "importtime", "-m", "checker", "diff", "old.json", "new.json"]
    done = subprocess.run(command, cwd=repo.path, env=repo.env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "checker.control.diff.edits" in done.stderr
    assert "deepdiff" not in done.stderr
