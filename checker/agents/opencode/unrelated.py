"""opencode's settings that have no bearing on MCP, with the values that it accepts.

Any other value keeps opencode from starting. Under `agents` and `commands`, it drops the entry.
"""

import re

from checker.core.shapes import COUNT, POSITIVE_INT, Shape, Shapes, each

_SWITCHES = "autoshare snapshot experimental.openTelemetry experimental.disable_paste_summary"
_TEXTS = "small_model username shell command*.*.template command*.*.description"
# opencode starts with any value for these, and keeps the rest of the file.
_FORGIVING = "theme keybinds tui providers snapshots media"

_NO_HASH = re.compile("[^#]+")
_FULL_MODEL: Shape = (
    re.compile("[^/#]+/[^#]+(#[^#]+)?"),
    {"providerID!": re.compile("[^/#]+"), "model!": _NO_HASH, "variant": _NO_HASH},
)
_HEX_COLOR = re.compile("#[0-9a-fA-F]{6}")
_PROGRAM: Shapes = {"disabled": bool, **each("command extensions", [str])}
_PROVIDER: Shapes = {
    **each("api name id npm", str),
    **each("env whitelist blacklist", [str]),
    "options": {
        **each("apiKey baseURL enterpriseUrl", str),
        **each("timeout headerTimeout chunkTimeout", (POSITIVE_INT, False)),
        "setCacheKey": bool,
    },
    "models": {
        "*": {
            **each("id name family release_date", str),
            **each("attachment reasoning temperature tool_call experimental", bool),
            **each("modalities options headers variants", dict),
            "cost": each("input! output!", float),
            "limit": each("context! input output!", float),
        }
    },
}
_LANGUAGE_SERVER: Shape = (
    {"disabled!": True},
    {"command!": [str], **_PROGRAM, "env": {"*": str}, "initialization": dict},
)

UNRELATED: Shapes = {
    **each(_SWITCHES, bool),
    **each(_TEXTS, str),
    **each(_FORGIVING, object),
    **each("enabled_providers disabled_providers instructions", [str]),
    "model": (str, _FULL_MODEL),
    "commands.*.model": _FULL_MODEL,
    "command.*.model": str,
    "experimental.mcp_timeout": POSITIVE_INT,
    "layout": ("auto", "stretch"),
    "logLevel": ("DEBUG", "INFO", "WARN", "ERROR"),
    "share": ("manual", "auto", "disabled"),
    "autoupdate": (bool, "notify"),
    "provider": {"*": _PROVIDER},
    "watcher": {"ignore": [str]},
    "formatter": (bool, {"*": {**_PROGRAM, "environment": {"*": str}}}),
    "lsp": (bool, {"*": _LANGUAGE_SERVER}),
    "compaction": {
        **each("auto prune", bool),
        **each("tail_turns preserve_recent_tokens reserved", COUNT),
    },
    "attachment": {"image": {"auto_resize": bool, "max_*": POSITIVE_INT}},
    "tool_output": each("max_lines max_bytes", POSITIVE_INT),
}

OF_AN_AGENT: Shapes = {
    **each("model variant prompt system description reasoningEffort textVerbosity", str),
    **each("temperature top_p", float),
    **each("steps maxSteps", POSITIVE_INT),
    "options": dict,
    "color": (_HEX_COLOR, "primary", "secondary", "accent", "success", "warning", "error", "info"),
}
"""The same for the keys of one agent, under `agent` or `mode` or in front matter."""

UNDER_AGENTS: Shapes = {**OF_AN_AGENT, "model": _FULL_MODEL, "color": _HEX_COLOR}
"""The same under `agents`, where a named colour drops the whole entry, `disabled` included."""
