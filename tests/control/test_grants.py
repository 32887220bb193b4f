"""Registration is not authorization."""

import copy

import pytest

from tests.control.helpers import add_tools, allowing, edit_json, record_named, waiver
from tests.support import records_tools, tool

HOST = {"command": ["agent"]}
LIMITED = {"tool": "lookup_record", "arguments": {"properties": {"id": {"maxLength": 5}}}}


def strict():
    config = allowing(LIMITED, watch=["a.txt", "b.txt"], triggers=["a/**", "b/**"])
    config["tasks"]["audit"] = {"prompt": "Read.", "allow": {"records": ["lookup_record"]}}
    config["hosts"] = {"one": dict(HOST), "two": dict(HOST)}
    config["authorization"] = {"owner": "Test team", "scope": ["one"]}
    config["waivers"] = [waiver(rule="duplicate-name")]
    config["servers"]["records"] |= {"ignore": ["/prompts"], "discover": "if-possible"}
    return copy.deepcopy(config)


def allowed(config):
    return config["tasks"]["triage"]["allow"]["records"]


def server(config):
    return config["servers"]["records"]


WIDENINGS = {
    "permission": lambda c: allowed(c).append("label_record"),
    "argument rule": lambda c: allowed(c).__setitem__(0, "lookup_record"),
    "waiver added": lambda c: c["waivers"].append(waiver(rule="open-allowlist")),
    "waiver changed": lambda c: c["waivers"][0].update(until="2999-02-02"),
    "ignore": lambda c: server(c)["ignore"].append("/resources"),
    "discover": lambda c: server(c).update(discover="never"),
    "host": lambda c: c["hosts"].pop("two"),
    "host's task": lambda c: c["hosts"]["two"].update(tasks=["audit"]),
    "task": lambda c: c["tasks"].pop("audit"),
    "trigger": lambda c: c["triggers"].pop(),
    "watch": lambda c: c["watch"].pop(),
}


@pytest.fixture
def strictly(repo):
    repo.write("records.json", records_tools())
    repo.write("a.txt", "a")
    repo.write("b.txt", "b")
    repo.write("checker.yaml", strict())
    repo.adopt()
    return repo


@pytest.mark.slow
@pytest.mark.parametrize("name", WIDENINGS)
def test_a_widening_needs_a_record_that_grants(strictly, name):
    config = strict()
    WIDENINGS[name](config)
    strictly.write("checker.yaml", config)
    before = strictly.stored()
    assert "--grant" in strictly.verify().expect(1).out
    assert "--grant" in strictly.record().expect(1).err
    assert strictly.stored() == before

    strictly.record("--grant", why="Meant").expect(0)
    strictly.verify().expect(0)
    edit_json(record_named(strictly, "Meant"), grants=False)
    assert strictly.verify().expect(1).rules == {"ungranted-widening"}
    edit_json(record_named(strictly, "Meant"), adopts=True, follows=[])
    strictly.verify().expect(1)
    strictly.record("--grant").expect(0)
    strictly.verify().expect(0)


@pytest.mark.slow
def test_narrowing_needs_a_record_but_no_grant(strictly):
    config = strict()
    config["tasks"]["audit"]["allow"]["records"] = []
    config["hosts"]["three"] = dict(HOST)
    config["triggers"].append("c/**")
    config["watch"].append("records.json")
    del config["waivers"], server(config)["ignore"], server(config)["discover"]
    strictly.write("checker.yaml", config)
    assert "--grant" not in strictly.verify().expect(1).out
    strictly.record().expect(0)
    strictly.verify().expect(0)


@pytest.mark.slow
def test_a_new_tool_that_a_pattern_catches_is_a_new_permission(repo):
    add_tools(repo)
    repo.write("checker.yaml", allowing("lookup_*", waivers=[waiver(rule="open-allowlist")]))
    repo.adopt()
    add_tools(repo, tool("lookup_and_delete"))
    assert repo.verify().expect(1).changes == {
        ("tool", "lookup_and_delete", "added"),
        ("permission", "lookup_and_delete", "added"),
    }
    repo.record().expect(1)


@pytest.mark.slow
def test_ignoring_a_tool_does_not_hide_its_permission(repo):
    config = allowing("lookup_record", "later")
    server(config)["ignore"] = ["/tools/later"]
    add_tools(repo)
    repo.write("checker.yaml", config)
    repo.adopt()
    add_tools(repo, tool("later"))
    assert repo.verify().expect(1).changes == {("permission", "later", "added")}


@pytest.mark.slow
def test_the_measured_table_marks_a_tool_that_the_base_did_not_allow(adopted):
    adopted.write("checker.yaml", allowing("lookup_record", "label_record"))
    shown = adopted.verify("--case", "every-tool", "--verbose", cases=True).expect(1).out
    (row,) = [line for line in shown.splitlines() if "newly allowed" in line]
    assert "label_record" in row
