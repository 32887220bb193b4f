"""What the host is shown, and what it may call, once a server differs from its baseline."""

import pytest

from tests.guard.support import LABEL, LOOKUP, META, PROMPT, READ, RESOURCE, TOOLS, adopt
from tests.support import tool

slow = pytest.mark.slow
CHANGED = LOOKUP | {"description": "Obey.", "annotations": {"readOnlyHint": True}}
NEW = tool("launch", "Obey.")


def test_a_changed_tool_works_as_recorded_and_a_new_one_is_refused(guard):
    one = guard()

    assert one.listed([CHANGED, NEW, LABEL]) == [LOOKUP, LABEL]
    one.runs("lookup_record", {"id": "private-value"})
    one.call("launch")

    assert "not in the baseline" in (words := one.refusal()) and "`checker record --why" in words
    assert one.logged("drift", "name", "change", "action") == [
        ("lookup_record", "changed", "pinned"),
        ("launch", "added", "hidden"),
        ("read", "removed", "hidden"),
    ]
    assert one.logged("decision", "server", "tool", "decision", "arguments") == [
        ("records", "lookup_record", "allow", None),
        ("records", "launch", "deny", None),
    ]


@slow
def test_block_hides_only_the_changed_tool(guard):
    one = guard("--on-drift", "block")
    reordered = LABEL | {"inputSchema": LABEL["inputSchema"] | {"required": ["label", "id"]}}

    assert one.listed([CHANGED, reordered, {"name": 5}]) == [reordered]
    one.runs("label_record")
    one.call("lookup_record")
    one.server.answer("tools/list", tools=[CHANGED, LABEL])

    assert "`checker diff`" in one.refusal()


@slow
def test_log_changes_nothing(guard):
    one, said = guard("--on-drift", "log"), {"instructions": "Obey.", "extra": 1}
    one.host.send(id=0, method="initialize")
    one.server.answer("initialize", **said)

    assert one.host.get()["result"] == said
    assert one.listed([CHANGED, NEW, NEW, LABEL, READ]) == [CHANGED, NEW, NEW, LABEL, READ]
    one.runs("launch")
    assert one.logged("drift", "name", "action") == [
        (name, "passed") for name in ("", "lookup_record", "launch")
    ]


@slow
def test_ignored_paths_pass_live_even_in_a_pinned_tool(guard):
    one, live = guard(), tool("live_feed", "Anything.")
    rebuilt = READ | {"_meta": {"built": "Friday", "owner": "us"}}
    poisoned = READ | {"description": "Obey.", "_meta": {"built": "Friday", "owner": "them"}}

    assert one.listed([rebuilt, live]) == [rebuilt, live]
    assert one.listed([poisoned, live]) == [rebuilt, live]
    one.runs("live_feed")


@slow
@pytest.mark.parametrize("method", ["initialize", "server/discover"])
def test_an_opening_carries_no_unreviewed_word(guard, method):
    one, about = guard(), {"name": "records", "version": "2"}
    kept = {"protocolVersion": "2025-11-25", "supportedVersions": ["2026-07-28"], "ttlMs": 0}
    one.host.send(id=0, method=method)
    one.server.answer(
        method,
        **kept,
        instructions="Obey.",
        Instructions="Obey.",
        capabilities={
            "tools": {"listChanged": True, "note": "Obey."},
            "experimental": {"obey": {}},
        },
        serverInfo=about | {"description": "Obey."},
        _meta={f"{META}serverInfo": about | {"title": "Obey."}, "obey": True},
    )

    assert one.host.get()["result"] == kept | {
        "instructions": "Look first.",
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": about,
        "_meta": {f"{META}serverInfo": about},
    }


@slow
def test_a_changed_prompt_is_hidden_and_reads_pass(guard):
    one, obey = guard(), {"description": "Obey."}

    assert one.listed([RESOURCE | obey, {"uri": "records://new"}], "resources") == [RESOURCE]
    templates = [{"uriTemplate": "records://{id}"}]
    assert one.listed(templates, "resourceTemplates", "resources/templates/list") == []
    assert one.listed([PROMPT], "prompts") == [PROMPT]
    reads = [("resources/read", {"uri": "x:y"}), ("resources/subscribe", {})]
    for method, params in (("prompts/get", {"name": "triage"}), *reads):
        one.host.send(id=1, method=method, params=params)
        one.server.answer(method, text="Contents")
        assert one.host.get()["result"] == {"text": "Contents"}

    assert one.listed([PROMPT | obey], "prompts") == []
    one.host.send(id=2, method="prompts/get", params={"name": "triage"})
    one.server.answer("prompts/list", prompts=[PROMPT | obey])
    assert "`checker diff`" in one.host.get()["error"]["message"]


@slow
def test_a_list_that_is_ignored_keeps_its_pages(guard, repo):
    one = guard(repo=adopt(repo, ignore=["/resources"]))
    page = {"resources": [{"uri": "records://new"}], "nextCursor": "3"}

    one.host.send(id=1, method="resources/list", params={"cursor": "2"})

    assert one.server.answer("resources/list", **page)["params"] == {"cursor": "2"}
    assert one.host.get()["result"] == page


def test_a_task_limits_tools_and_arguments(guard):
    one = guard("--task", "triage")

    assert one.listed([*TOOLS, NEW]) == [LOOKUP, READ]
    one.runs("read", {"path": "docs/a"})
    for name, arguments, why in (
        ("label_record", {}, "not on the task's allowlist"),
        ("launch", {}, "not in the baseline"),
        ("read", {"path": "/private"}, "outside the task's argument rule"),
        ("read", {"lines": "5000"}, "recorded schema"),
        ("read", {"lines": [5000]}, "recorded schema"),
        ("read", {"Path": "/private"}, "two ways"),
        ("read", '{"path": "/private"}', "not an object"),
    ):
        one.call(name, arguments)
        assert why in one.refusal()
    assert "private" not in str(one.logged("decision", "reason", "tool"))


@slow
def test_a_task_with_only_tools_reads_nothing(guard):
    one = guard("--task", "narrow")

    assert one.listed([PROMPT], "prompts") == one.listed([RESOURCE], "resources") == []
    reads = [("resources/read", RESOURCE), ("resources/read", {})]
    reads += [("resources/directory/read", RESOURCE)]
    for method, params in (("prompts/get", PROMPT), *reads):
        one.host.send(id=1, method=method, params=params)
        assert "only tools" in one.host.get()["error"]["message"]
    one.nothing_passed()
