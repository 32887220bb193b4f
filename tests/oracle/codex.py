"""Codex: lists of tools, approval modes, sandboxes, hooks, sub-agents and flags."""

import re

import tomlkit

from checker.boundary.logs.messages import ToolName
from tests.oracle.sample import MAIN, Actor, Sample, Start, printing

NAME = "codex"
KINDS = ("main", "sub-agent", "job")
BUILT_IN = tuple(Actor("sub-agent", name) for name in ("default", "explorer", "worker"))
MODES = ("auto", "prompt", "writes", "approve")
SANDBOXES = ("read-only", "workspace-write", "danger-full-access", "danger-full-access")
UNRELATED = """hide_agent_reasoning model_verbosity project_doc_max_bytes tui.theme personality
    history.persistence model_max_output_tokens commit_attribution"""
FEATURES_OFF = """daemon_auto_start daemon_updates plugins remote_plugin apps memories
    unbounded_connection_retries shell_snapshot code_mode code_mode_only"""


def generate(dice):
    sample = Sample()
    servers = {name: _entry(dice, name) for name in dice.servers}
    config = dice.with_any_value(_access(dice), UNRELATED, 12) | {"mcp_servers": servers}
    sample.files[".codex/config.toml"] = "\ufeff" * dice.chance(5) + tomlkit.dumps(config)
    if dice.chance(20):
        sample.files[".codex/hooks.json"] = dice.json_text({"hooks": _hooks(dice)})
    own = []
    if dice.chance(50):
        own.append(Actor("sub-agent", "helper", "These are the instructions of helper."))
        server = dice.choice(dice.servers)
        role = {"name": "helper", "description": "A part", "developer_instructions": own[0].text}
        role |= _access(dice) | dice.some(mcp_servers=(70, {server: _entry(dice, server)}))
        sample.files[f".codex/agents/{dice.choice(('helper', 'part'))}.toml"] = tomlkit.dumps(role)
    sample.starts.append(Start(MAIN, sub_agents=(*BUILT_IN, *own)))
    if dice.chance(50):
        sample.add_job("codex exec Go", _flags(dice))
    return sample


def _entry(dice, server):
    modes = {tool: {"approval_mode": dice.choice(MODES)} for tool in dice.tool_list(server)[:3]}
    return {"url": dice.url(server), "required": True} | dice.some(
        enabled_tools=(35, dice.tool_list(server)),
        disabled_tools=(25, dice.tool_list(server)[:2]),
        default_tools_approval_mode=(60, dice.choice(MODES)),
        tools=(50, modes),
        enabled=(10, dice.chance(40)),
        type=(8, "sse"),
    )


def _access(dice):
    if dice.chance(25):
        path, access = dice.choice((":root", ":root", "/", "/opt")), dice.choice(("write", "read"))
        profile = {"filesystem": {":root": "read", path: access}}
        profiles = {"own": profile, "heir": {"extends": "own"}}
        chosen = dice.choice(("own", "own", "heir", ":danger-full-access", ":workspace"))
        sandbox = {"default_permissions": chosen, "permissions": profiles}
    else:
        sandbox = dice.some(sandbox_mode=(50, dice.choice(SANDBOXES)))
    return sandbox | dice.some(approval_policy=(60, dice.choice(("never", "never", "on-request"))))


def _hooks(dice):
    event, answer = dice.choice(
        (
            ("PreToolUse", {"permissionDecision": "allow"}),
            ("PermissionRequest", {"decision": {"behavior": "allow"}}),
        )
    )
    command = printing({"hookSpecificOutput": {"hookEventName": event, **answer}})
    matcher = dice.choice(("*", "Bash", "mcp__.*", "__".join(tool_name(*dice.any_tool())[::-1])))
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


def _flags(dice):
    server = dice.choice([name for name in dice.servers if "." not in name])
    entry, tools = f"mcp_servers.{server}", tomlkit.item(dice.tool_list(server)).as_string()
    choices = (
        ["--sandbox", dice.choice(SANDBOXES)],
        ["--dangerously-bypass-approvals-and-sandbox"],
        ["-c", f"sandbox_mode={dice.choice(SANDBOXES)}"],
        ["-c", f'approval_policy="{dice.choice(("never", "on-request"))}"'],
        ["-c", f"{entry}.default_tools_approval_mode={dice.choice(MODES)}"],
        ["--config", f"{entry}.{dice.choice(('enabled_tools', 'disabled_tools'))}={tools}"],
        ["-c", f"{entry}.enabled={dice.choice(('true', 'false'))}"],
    )
    return [word for flags in dice.sample(choices, dice.randint(1, 2)) for word in flags]


def tool_name(server, tool):
    return ToolName(*(re.sub(r"\W", "_", name) for name in (tool, f"mcp__{server}")))


def delegation(actor):
    arguments = {"agent_type": actor.name, "message": actor.prompt}
    return ToolName("spawn_agent", "multi_agent_v1"), arguments


def launch(home, project, model_url, start, prompt):
    provider = {"name": "scripted", "base_url": f"{model_url}/v1", "env_key": "DUMMY_KEY"}
    config = {
        "model": "scripted",
        "model_provider": "scripted",
        "check_for_update_on_startup": False,
        "web_search": "disabled",
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": dict.fromkeys(FEATURES_OFF.split(), False),
        "model_providers": {"scripted": provider},
        "projects": {str(project): {"trust_level": "trusted"}},
    }
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(tomlkit.dumps(config))
    # The flag stands for a person who has trusted the project's hooks.
    words = ["codex", "exec", "--dangerously-bypass-hook-trust", *start.flags, "--", prompt]
    return words, {"DUMMY_KEY": "dummy"}
