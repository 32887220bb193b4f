"""The table of agents, and the look-ups that are derived from it.

The table holds data only. An agent's folder is imported when one of its files is there.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from checker.agents.common.agent import (
    Agent,
    Form,
    HookNames,
    JobWords,
    ManagedKeys,
    OwnFolder,
    Preset,
)

if TYPE_CHECKING:
    from checker.agents.common.adapter import Adapter

ANY_AGENT = "coding"
"""Stands for whichever agent is pointed at a plain `mcp.json`, and names its task."""
JOBS = "workflows"
"""Reads workflows and scripts, and hands each job to the agent that it starts."""
UNKNOWN = "unknown"
"""Tracks the files that no adapter understands."""

CODE_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_COPILOT_SERVERS = (".mcp.json", ".github/mcp.json")
_OPENCODE = tuple(f"{at}opencode.{end}" for at in ("", ".opencode/") for end in ("json", "jsonc"))
_OPENCODE_AGENTS = (".opencode/agent*/**/*.md", ".opencode/mode*/*.md")
_APPROVALS = ("autoApprove", "alwaysAllow", "disabledTools")
_EDITOR_WRAPPERS = ("devcontainer.json", ".devcontainer.json", "*.code-workspace")

_CLAUDE_HOOKS = HookNames(
    before_a_tool=("PreToolUse", "PermissionRequest", "PermissionDenied"),
    unrelated=(
        *("PostToolUse", "PostToolUseFailure", "PostToolBatch", "UserPromptSubmit", "Notification"),
        *("SessionStart", "SessionEnd", "Setup", "Stop", "StopFailure", "InstructionsLoaded"),
        *("SubagentStart", "SubagentStop", "TeammateIdle", "TaskCreated", "TaskCompleted"),
        *("PreCompact", "PostCompact", "WorktreeCreate", "WorktreeRemove"),
        *("CwdChanged", "FileChanged"),
    ),
)

_EDITOR_EVENTS = (
    *("sessionStart", "sessionEnd", "stop", "agentStop", "subagentStart", "subagentStop"),
    *("userPromptSubmit", "userPromptSubmitted", "preCompact", "errorOccurred", "notification"),
    *("postToolUse", "postToolUseFailure", "afterMCPExecution", "afterShellExecution"),
    *("afterFileEdit", "afterTabFileEdit", "afterAgentResponse", "afterAgentThought"),
    *("beforeShellExecution", "beforeReadFile", "beforeTabFileRead", "beforeSubmitPrompt"),
)
_EDITOR_HOOKS = HookNames(
    unrelated=(*_EDITOR_EVENTS, *(name[0].upper() + name[1:] for name in _EDITOR_EVENTS)),
    approving=(
        "preToolUse",
        "PreToolUse",
        "permissionRequest",
        "PermissionRequest",
        "beforeMCPExecution",
    ),
)
"""The form with a list of commands for each event. Its names may start with a capital letter."""


def _code_in(folder: str) -> tuple[str, ...]:
    return tuple(f"{folder}/**/*{ending}" for ending in CODE_ENDINGS)


def _in_config(folder: str) -> tuple[str, ...]:
    return f"$XDG_CONFIG_HOME/{folder}", f"~/.config/{folder}"


def _in_vscode(kinds: dict[str, str]) -> tuple[OwnFolder, ...]:
    """Return VS Code's folders for a person's files, on Linux, macOS and Windows."""
    on_macos, on_windows = "~/Library/Application Support/Code/User", "$APPDATA/Code/User"
    places = _in_config("Code/User"), (on_macos,), (on_windows,)
    return tuple(OwnFolder(one, kinds) for one in places)


def _below(folder: str, *names: str) -> dict[str, str]:
    """Map each name to the kind that it has in that folder of a project."""
    return {name: f"{folder}/{name}" for name in names}


_OWN_OPENCODE = _below(
    ".opencode", "opencode.json", "opencode.jsonc", "agent*/**/*.md", "mode*/*.md"
)

AGENTS = (
    Agent(
        "claude-code",
        "Claude Code",
        "claude_code",
        files=(".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
        more_files=(
            *("SKILL.md", "commands/**/*.md", "agents/**/*.md"),
            *(".claude-plugin/*.json", "hooks/hooks.json"),
        ),
        folder=".claude",
        own_folders=(
            OwnFolder(("$CLAUDE_CONFIG_DIR", "~"), {".claude.json": ".claude.json"}),
            OwnFolder(
                ("$CLAUDE_CONFIG_DIR", "~/.claude"),
                {
                    "settings.json": ".claude/settings.json",
                    "skills/*/SKILL.md": "SKILL.md",
                    "commands/**/*.md": "commands/**/*.md",
                    "agents/**/*.md": "agents/**/*.md",
                },
            ),
        ),
        programs=("claude", "claude-code"),
        permission_flags=(
            "--dangerously-",
            "--permission-mode",
            "--settings",
            "--allowed",
            "mcp-config",
        ),
        job_words=JobWords(
            unrelated_switches=("--no-session-persistence", "--include-partial-messages"),
            unrelated_with_value=(
                *("--fallback-model", "--(?:append-)?system-prompt(?:-file)?"),
                *("--json-schema", "--effort"),
            ),
            server_flags=("--mcp-config",),
            approving_flags=(r"--dangerously-skip[\w-]*",),
            about_mcp=("--dangerously", "--plugin"),
            server_inputs=("plugins", "plugin_marketplaces"),
        ),
        hooks=_CLAUDE_HOOKS,
        grant_keys=("pretooluse",),
        front_matter=r"(?ms)^(?:mcp-?servers:|allowed-tools:.*mcp__)",
        front_matter_words=("skills:", "agent:"),
        action="claude-code",
        preset=Preset(
            "claude",
            "@anthropic-ai/claude-code@2.1.358",
            servers=(".mcp.json",),
            permissions=(".claude/settings.json",),
        ),
    ),
    Agent(
        "codex",
        "Codex",
        "codex",
        files=(".codex/config.toml",),
        more_files=(".codex/agents/*.toml", ".codex-plugin/plugin.json", ".codex/hooks.json"),
        folder=".codex",
        own_folders=(
            OwnFolder(
                ("$CODEX_HOME", "~/.codex"),
                _below(".codex", "config.toml", "hooks.json", "agents/*.toml"),
            ),
        ),
        programs=("codex",),
        permission_flags=("--dangerously-", "--yolo"),
        spellings={"headers": ("http_headers",)},
        job_words=JobWords(
            unrelated_switches=("--skip-git-repo-check", "--ephemeral"),
            approving_flags=(r"--dangerously-bypass[\w-]*",),
            about_mcp=("--dangerously",),
            server_inputs=(r"\w+[-_]home",),
        ),
        hooks=_CLAUDE_HOOKS._replace(approving=("PermissionRequest",)),
        action="codex-action",
        preset=Preset(
            "codex",
            "@openai/codex@0.177.3",
            servers=(".codex/config.toml",),
            permissions=(".codex/config.toml",),
        ),
    ),
    Agent(
        "gemini",
        "Gemini CLI",
        "gemini",
        files=(".gemini/settings.json",),
        more_files=(".gemini/policies/*.toml", ".gemini/agents/**/*.md", "gemini-extension.json"),
        apart=(".gemini/policies/*.toml", "gemini-extension.json"),
        folder=".gemini",
        own_folders=(
            OwnFolder(
                ("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
                {"extensions/*/gemini-extension.json": "gemini-extension.json"}
                | _below(".gemini", "settings.json", "policies/*.toml", "agents/**/*.md"),
            ),
        ),
        programs=("gemini", "gemini-cli"),
        permission_flags=("--yolo", "--approval-mode", "--allowed"),
        http_keys=("httpUrl",),
        job_words=JobWords(
            about_mcp=("--approval-mode", "--extension", "--(?:admin-)?policy"),
            server_inputs=("extensions",),
        ),
        action="run-gemini-cli",
        preset=Preset(
            "gemini",
            "@google/gemini-cli@0.72.0",
            servers=(".gemini/settings.json",),
            permissions=(".gemini/settings.json",),
        ),
    ),
    Agent(
        "copilot",
        "Copilot CLI",
        "copilot",
        files=(".github/mcp.json", ".copilot/mcp-config.json"),
        more_files=(
            *(".github/agents/**/*.md", "*.agent.md", "*.chatmode.md", "*.prompt.md"),
            *(".github/hooks/*.json", ".github/copilot/settings*.json"),
            *_code_in(".github/extensions"),
        ),
        apart=(".copilot/mcp-config.json",),
        borrows={
            ".mcp.json": ("tools", "excludeTools"),
            **dict.fromkeys((".claude/settings.json", ".claude/settings.local.json"), ()),
            "agents/**/*.md": (),
        },
        own_folders=(
            OwnFolder(
                ("$COPILOT_HOME", "~/.copilot"),
                {"settings.json": ".github/copilot/settings*.json"}
                | _below(".copilot", "mcp-config.json", "permissions-config.json")
                | _below(".github", "hooks/*.json", "agents/**/*.md"),
            ),
        ),
        programs=("copilot",),
        permission_flags=("--allow-", "--yolo", "mcp-config"),
        job_words=JobWords(
            unrelated_switches=("--no-auto-update",),
            server_flags=("--additional-mcp-config",),
            approving_flags=("--allow-tool", "--allow-all-tools"),
        ),
        hooks=_EDITOR_HOOKS,
        preset=Preset(
            "copilot",
            "@github/copilot@1.0.102",
            servers=_COPILOT_SERVERS,
            permissions=_COPILOT_SERVERS,
        ),
    ),
    Agent(
        "opencode",
        "opencode",
        "opencode",
        files=_OPENCODE,
        more_files=(*_OPENCODE_AGENTS, *_code_in(".opencode/plugin*")),
        always_read=_OPENCODE_AGENTS,
        folder=".opencode",
        own_folders=(
            OwnFolder(_in_config("opencode"), {"config.json": "opencode.json"} | _OWN_OPENCODE),
            OwnFolder(("$OPENCODE_CONFIG",), {"": "opencode.json"}),
            OwnFolder(("~/.opencode",), _OWN_OPENCODE, overrides=True),
            OwnFolder(("$OPENCODE_CONFIG_DIR",), _OWN_OPENCODE, overrides=True),
        ),
        programs=("opencode", "opencode-ai"),
        spellings={"env": ("environment",)},
        job_words=JobWords(unrelated_with_value=("--format", "--title", "--share")),
        preset=Preset("opencode", "opencode-ai@1.19.5", servers=_OPENCODE, permissions=_OPENCODE),
    ),
    Agent(
        "litellm",
        "LiteLLM",
        "litellm",
        spellings={"headers": ("static_headers",)},
        preset=Preset(
            "litellm",
            "litellm[proxy]==1.108.22",
            servers=(),
            permissions=(),
            installer="pipx install",
            file_flags=("--config", "-c"),
            is_slow=True,
            host_keys={
                "url": "http://127.0.0.1:{port}/mcp/",
                "headers": {
                    "Authorization": "Bearer sk-dummy-key-for-the-checker-and-nothing-else"
                },
                "transport": "http",
                "env": {
                    "LITELLM_MODE": "PRODUCTION",  # Otherwise it looks for a .env file.
                    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
                    "LITELLM_ENABLE_MCP_STDIO": "true",
                    "LITELLM_TELEMETRY": "False",
                },
            },
        ),
    ),
    Agent(
        "vscode",
        "VS Code",
        "vscode",
        files=(".vscode/mcp.json", ".vscode/settings.json"),
        more_files=_EDITOR_WRAPPERS,
        shared_with_others=(".vscode/settings.json",),
        apart=_EDITOR_WRAPPERS,
        own_folders=_in_vscode(_below(".vscode", "mcp.json", "settings.json")),
        grant_keys=("chat.tools",),
    ),
    Agent(
        "cursor",
        "Cursor",
        "cursor",
        files=(".cursor/mcp.json", ".cursor/permissions.json", ".cursor/cli.json"),
        more_files=(".cursor/hooks.json",),
        apart=(".cursor/cli.json",),
        own_folders=(
            OwnFolder(
                ("~/.cursor",), _below(".cursor", "mcp.json", "permissions.json", "hooks.json")
            ),
            OwnFolder(
                ("$CURSOR_CONFIG_DIR", "$XDG_CONFIG_HOME/cursor", "~/.cursor"),
                {"cli-config.json": ".cursor/cli.json"},
                is_apart=True,
            ),
        ),
        programs=("cursor-agent",),
        hooks=_EDITOR_HOOKS,
    ),
    Agent(
        "zed",
        "Zed",
        "zed",
        more_files=(".zed/settings.json",),
        own_folders=(
            OwnFolder(("$APPDATA/Zed", *_in_config("zed")), _below(".zed", "settings.json")),
        ),
        server_keys=("context_servers",),
    ),
    Agent("mcpb", "The bundle's host", "mcpb"),
    Agent(
        "kiro",
        "Kiro",
        "plain",
        files=(".kiro/settings/mcp.json",),
        own_folders=(OwnFolder(("~/.kiro",), _below(".kiro", "settings/mcp.json")),),
    ),
    Agent(
        "roo",
        "Roo",
        "plain",
        files=(".roo/mcp.json",),
        own_folders=_in_vscode(
            {"globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json": ".roo/mcp.json"}
        ),
    ),
    Agent(
        ANY_AGENT,
        "The agent",
        "plain",
        files=("mcp.json",),
        apart=("mcp.json",),
        borrows=dict.fromkeys((*_COPILOT_SERVERS, ".copilot/mcp-config.json"), _APPROVALS),
        spellings={"url": ("serverUrl", "baseUrl")},
    ),
    Agent(
        JOBS,
        "The repository",
        "workflows",
        more_files=(
            *(".github/workflows/*.y*ml", "action.yml", "action.yaml"),
            ".github/workflows/**/*.md",
        ),
        front_matter=(
            r"(?m)^(?:mcp-servers|safe-outputs|safe-inputs|mcp-scripts):"
            r"|^tools:(?:.|\n(?![a-z]))*?[\s{,](?:github|playwright|serena|agentic-workflows):"
        ),
        front_matter_words=("safe-", "imports"),
    ),
    Agent(UNKNOWN, "An unknown agent", "unknown"),
)
"""`init` imports the agents' files in this order."""

MANAGED = ManagedKeys(
    "allowedMcpServers", "deniedMcpServers", "serverName", "serverUrl", "serverCommand"
)
"""Claude Code, Copilot CLI and VS Code share these."""

_JSON = (".json", ".jsonc", ".json5")
FORMS = (
    Form("litellm", (".yaml", ".yml"), ("mcp_servers",)),
    Form("gemini", (".toml",), ("rule",)),
    Form("codex", (".toml",), ("mcp_servers", "approval_policy", "profiles")),
    Form("gemini", _JSON, folder=".gemini"),
    Form("cursor", _JSON, folder=".cursor"),
    Form(ANY_AGENT, _JSON, ("mcpServers",)),
    Form("vscode", _JSON, ("servers",)),
    Form("cursor", _JSON, ("mcpAllowlist",)),
    Form("opencode", _JSON, ("mcp", "permission")),
    Form("claude-code", _JSON, ("permissions",)),
    Form("mcpb", _JSON, ("server",)),
    Form("claude-code", (".md",), ("allowed-tools", "tools", "mcpServers")),
)
"""For a file under an unknown name, the first form that fits decides."""

BY_NAME = {agent.name: agent for agent in AGENTS}
PRESETS = {agent.name: agent.preset for agent in AGENTS if agent.preset}
"""The presets that `checker.yaml` may name."""
PROJECT_FILES = tuple(kind for agent in AGENTS for kind in agent.files)
"""The kinds of the settings files that the agents keep in a project."""
OWNERS = {kind: agent for agent in AGENTS for kind in (*agent.files, *agent.more_files)}
"""The agent that each kind of file belongs to."""
SHOWS_USE_OF = dict.fromkeys(("*.chatmode.md", "*.prompt.md"), "vscode")
"""The kinds that are in one agent's form, though it is another that loads them."""
PROGRAMS = {program: agent.name for agent in AGENTS for program in agent.programs}
JOB_WORDS = JobWords(
    *(sum(words, ()) for words in zip(*(a.job_words for a in AGENTS), strict=True))
)
"""Those of all the agents together."""


@cache
def adapter_of(agent: str) -> "Adapter":
    adapter: Adapter = import_module(f"checker.agents.{BY_NAME[agent].package}").ADAPTER
    return adapter
