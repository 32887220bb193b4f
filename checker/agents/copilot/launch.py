"""How to start Copilot CLI on fixtures, and how to make its settings allow less."""

import json
import shlex
from collections.abc import Mapping, Sequence

from checker.agents.common.editing import drop
from checker.agents.common.launch import Advice, Grant, Launcher, LaunchRequest, Runner
from checker.agents.common.remedies import (
    HIDES,
    Editable,
    Goal,
    Remedies,
    Remedy,
    is_plain,
    show_only,
)
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject

_PROJECT_FILES = (".mcp.json", ".github/mcp.json")
_SERVER_FILES = ("~/.copilot/mcp-config.json", *_PROJECT_FILES)
# Settings that reach a real service, run a program, or bring servers.
_REMOVED = "model proxyUrl statusLine enabledPlugins extraKnownMarketplaces"


class CopilotAdvice(Advice):
    on_arguments = (
        "Copilot CLI has no setting that limits an MCP tool's arguments. Check them in a "
        "preToolUse hook, and set `hooks: true` on the host."
    )

    def approving_args(self, control: ToolRef) -> list[str]:
        return [f"--allow-tool={control.server}({control.tool})"]

    def to_allow(self, control: ToolRef) -> str:
        args = json.dumps(self.approving_args(control))
        return (
            "Check that the server's `tools` list lets it through. Copilot CLI takes approvals "
            "from its command line, so give the host the flags that your team uses, or add this "
            f"to the host in checker.yaml:\nargs: {args}"
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        effect = (
            "Copilot CLI then offers the model only these tools. "
            if tools
            else "The task allows no tool of this server, and an empty list hides them all from "
            "Copilot CLI. Put the tools that your team needs in the list. "
        )
        return (
            f"In .mcp.json or .github/mcp.json, give the server {server}:\n"
            f'"tools": {json.dumps(list(tools))}\n{effect}'
            "--allow-tool is not enough, because a tool marked read-only runs without it."
        )


class CopilotLauncher(Launcher):
    title = "Copilot CLI"
    files = (
        *_SERVER_FILES,
        "~/.copilot/settings.json",
        ".github/copilot/settings.json",
        ".claude/settings.json",
    )
    local_files = (".github/copilot/settings.local.json", ".claude/settings.local.json")
    withheld = (".github/lsp.json", ".lsp.json", ".vscode/mcp.json")
    hook_files = (".github/hooks", ".github/extensions")
    agent_folders = (".github/agents", ".claude/agents")
    delegate = (
        "task",
        {
            "agent_type": "general-purpose",
            "name": "part",
            "description": "A part",
            "prompt": "{prompt}",
        },
    )
    server_flags = "^--(additional-mcp-config|plugin-dir)"

    def model_review_fix(self, settings: Mapping[str, JsonObject]) -> str:
        if (
            "--assisted-approval" in self.options.words
            or "COPILOT_ASSISTED_APPROVAL" in self.options.env
        ):
            return "To test only the rules, remove assisted approval from `args` and `env`."
        return ""

    def servers_in(self, file: str, settings: JsonObject) -> JsonObject:
        """A project's file may hold its servers with no `mcpServers` around them."""
        if file not in _SERVER_FILES:
            return {}
        is_bare = file != self.files[0] and self.servers_key not in settings
        return settings if is_bare else super().servers_in(file, settings)

    def connection(self, fixture: JsonObject) -> JsonObject:
        return {"type": "local", **fixture}

    def added_server(self, grant: Grant) -> JsonObject:
        return {"tools": [] if grant == "closed" else ["*"]}

    def rewrite(self, run: LaunchRequest, file: str, settings: JsonObject) -> None:
        if file not in _SERVER_FILES:
            drop(settings, _REMOVED if self.options.hooks else f"{_REMOVED} hooks")

    def variables(self, run: LaunchRequest) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{run.model_url}/v1",
            "COPILOT_PROVIDER_API_KEY": run.model_key,
            "COPILOT_MODEL": "scripted",
            # Otherwise it assumes a small model, and refuses to start on a large catalogue.
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "10000000",
        }

    def arguments(self, run: LaunchRequest) -> list[str]:
        quiet = ("--no-auto-update", "--disable-builtin-mcps")
        approvals = (f"--allow-tool={name}" for name in run.approved)
        return [*run.args, *approvals, *quiet, "--trust-folder", f"--prompt={run.prompt}"]


def _list_what_runs(settings: Editable) -> None:
    """No setting makes it ask about a read-only tool, so the others can only be hidden."""
    goal = settings.goal
    show_only(settings, "tools", [*dict.fromkeys([*goal.allowed, *goal.read_only])])


def _list_allowed(settings: Editable) -> None:
    show_only(settings, "tools", settings.goal.allowed)


def _flags(goal: Goal) -> str:
    flags = [
        f"--{verb}-tool={goal.server}({tool})"
        for verb, tools in (("allow", goal.allowed), ("deny", goal.refused))
        for tool in filter(is_plain, tools)
    ]
    if not flags:
        return ""
    return (
        "Copilot CLI takes approvals from its command line. Start it with these flags in place of "
        f"any wider ones, and put them in the host's `args`:\n{shlex.join(flags)}\n"
        "A new tool that is marked read-only still runs, unless the server has a `tools` list."
    )


_REMEDIES = Remedies((Remedy(_list_what_runs, HIDES), Remedy(_list_allowed, HIDES)), _flags)
RUNNER = Runner(CopilotLauncher, CopilotAdvice(), _REMEDIES)
