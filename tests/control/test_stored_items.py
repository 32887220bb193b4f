"""Items are read back as the typed values that they were written from, or not at all."""

import pytest

from checker.core.items import Key
from checker.store.config_items import (
    StoredConfig,
    StoredHost,
    StoredServer,
    StoredWaiver,
    config_in,
    config_items,
    setting_key,
)
from checker.store.item_shapes import checked_item

WAIVER = StoredWaiver("Known.", "2030-01-01", rule="open-allowlist", task="triage")
EVERYTHING = StoredConfig(
    servers={
        "plain": StoredServer({"url": "https://a.example/"}),
        "set": StoredServer({"command": "x"}, "never", ("/prompts",), 5, {"find": {"id": 1}}),
    },
    hosts={"own": StoredHost({"preset": "codex", "tasks": ["triage"], "fails_closed": "all"})},
    waivers=(WAIVER, WAIVER._replace(until="2031-01-01")),
    files={"cases/own.yaml": "sha256:1"},
    imports=("b.json", "a.json"),
    exclude=("old/**",),
    watch=("policy.py",),
    triggers=(),
    cases="own-cases",
    authorization={"owner": "security", "scope": ["a"]},
)
RULE = Key("rule", name="allow s / t", agent="codex", part="approvals")


@pytest.mark.parametrize("config", [StoredConfig(), EVERYTHING])
def test_a_config_is_read_back_whole(config):
    items = {key: checked_item(key, item.value) for key, item in config_items(config).items()}
    assert config_in(items) == config


def test_a_default_has_no_item():
    assert [*config_items(StoredConfig({"s": StoredServer({"command": "x"})}))] == [
        Key("server", "s")
    ]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        (setting_key("import"), "a.json"),
        (setting_key("triggers"), [1]),
        (Key("setting", "s", "ignore"), {"/tools": True}),
        (Key("server", "s"), {"command": "x", "args": 5}),
        (setting_key("own", "hosts"), {"tasks": "triage"}),
        (setting_key("triage", "tasks"), {}),
        (setting_key("open-allowlist", "waivers"), {"why": "No date."}),
        (RULE, {"level": "sometimes", "tool": "t"}),
        (RULE, {"level": "unasked", "tool": "t", "unless": "x"}),
        (Key("allowlist", task="triage"), {"allow": {"s": "t"}}),
        (Key("actor", agent="codex"), {"kind": "main", "gates": ["approvals"]}),
        (Key("agent_server", name="s", agent="codex"), {}),
        (Key("residue", name="x", agent="codex"), {"value": "v", "effect": "harmless"}),
    ],
)
def test_a_value_of_another_shape_is_refused(key, value):
    with pytest.raises(TypeError):
        checked_item(key, value)
