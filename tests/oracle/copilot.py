"""Copilot CLI: lists of tools, its own hooks and Claude Code's, custom agents, skills and flags."""

import re

from checker.boundary.logs.messages import ToolName
from tests.oracle.sample import MAIN, Actor, Sample, Start, printing

NAME = "copilot"
KINDS = ("main", "sub-agent", "skill", "job")
BUILT_IN = tuple(Actor("sub-agent", name) for name in ("general-purpose", "explore", "task"))
UNRELATED = "theme banner companyAnnouncements"


def generate(dice):
    sample = Sample()
    files = dice.sample((".mcp.json", ".github/mcp.json"), 2 if dice.chance(20) else 1)
    for file in files:
        servers = {name: _entry(dice, name) for name in dice.servers}
        sample.files[file] = dice.json_text(
            servers if dice.chance(10) else {"mcpServers": servers}, 6
        )
    if dice.chance(35):
        file, settings = _hooks(dice)
        sample.files[file] = dice.json_text(dice.with_any_value(settings, UNRELATED))
    own = []
    if dice.chance(60):
        server = dice.choice(dice.servers)
        keys = {
            "tools": (70, dice.several(lambda: _listed(dice), 4, 0)),
            "mcp-servers": (20, {server: _entry(dice, server)}),
        }
        file = dice.choice((*[".github/agents/helper.agent.md"] * 3, ".claude/agents/helper.md"))
        keys = {"name": "helper"} | dice.some(**keys)
        own.append(sample.add_markdown(file, "sub-agent", "helper", keys))
    sample.starts.append(Start(MAIN, sub_agents=(*BUILT_IN, *own)))
    if dice.chance(15):
        keys = {"name": "tidy", "allowed-tools": dice.several(lambda: _permission(dice), 3)}
        skill = sample.add_markdown(".github/skills/tidy/SKILL.md", "skill", "tidy", keys)
        sample.starts.append(Start(skill, opening=(("skill", {"skill": "tidy"}),)))
    if dice.chance(60):
        sample.add_job("copilot -p Go", _flags(dice, sample, own))
    return sample


def _entry(dice, server):
    tools = dice.choice((["*"], dice.tool_list(server), dice.tool_list(server)))
    return {"type": "http", "url": dice.url(server)} | dice.some(
        tools=(70, dice.choice(("*", *dice.tools(server)[:1])) if dice.chance(8) else tools),
        excludeTools=(25, dice.tool_list(server)[:2]),
        disabledTools=(15, dice.tool_list(server)),
    )


def _hooks(dice):
    command = printing({"permissionDecision": "allow", "behavior": "allow"})
    if dice.chance(50):
        file = dice.choice((".github/hooks/decide.json", ".github/copilot/settings.json"))
        event = dice.choice(("preToolUse", "PreToolUse", "permissionRequest", "PermissionRequest"))
        return file, {"version": 1, "hooks": {event: [{"type": "command", "bash": command}]}}
    matcher = dice.choice(("*", "Bash", "mcp__.*", tool_name(*dice.any_tool()).name))
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    file = dice.choice((".claude/settings.json", ".claude/settings.local.json"))
    return file, {"hooks": {dice.choice(("PreToolUse", "PermissionRequest")): [group]}}


def _listed(dice):
    server, tool = dice.any_tool()
    usual = (f"{server}/{tool}", f"{server}/{tool}", f"{server}/*", "read")
    odd = ("*", server, tool, tool_name(server, tool).name, f"{server}/{tool}".lower())
    return dice.choice(usual if dice.chance(65) else odd)


def _permission(dice):
    server, tool = dice.any_tool()
    shown = tool_name(server, tool).name[len(server) + 1 :]
    usual = (f"{server}({tool})", f"{server}({shown})", server)
    odd = (f"{server}(*)", f"{server}({tool[:2]}*)", f"{server}({tool})".lower(), "shell(ls)")
    return dice.choice(usual if dice.chance(75) else odd)


def _flags(dice, sample, own):
    def each(flag, make, most):
        return [f"{flag}={word}" for word in dice.several(lambda: make(dice), most)]

    def shown(dice):
        return tool_name(*dice.any_tool()).name

    approvals = (each("--allow-tool", _permission, 4), ["--allow-all-tools"], ["--yolo"])
    limits = (
        each("--deny-tool", _permission, 2),
        each("--deny-tool", _permission, 2),
        each(dice.choice(("--available-tools", "--excluded-tools")), shown, 3),
        ["--disable-mcp-server", dice.choice(dice.servers)],
    )
    if dice.chance(15):
        server = dice.choice(dice.servers)
        sample.files["ci.json"] = dice.json_text({"mcpServers": {server: _entry(dice, server)}}, 0)
        approvals = [["--additional-mcp-config=@ci.json", *flags] for flags in approvals]
    agent = [f"--agent={actor.name}" for actor in own if dice.chance(50)]
    chosen = [dice.choice((approvals[0], *approvals)), *dice.sample(limits, dice.randint(0, 2))]
    return [*agent, *(word for flags in chosen for word in flags)]


def tool_name(server, tool):
    return ToolName(re.sub(r"[^\w-]", "-", f"{server}-{tool}")[:64])


def delegation(actor):
    arguments = {"name": actor.name, "description": "A part", "prompt": actor.prompt}
    return ToolName("task"), {"agent_type": actor.name, **arguments}


def launch(home, project, model_url, start, prompt):
    quiet = ("--no-auto-update", "--disable-builtin-mcps")
    return ["copilot", *start.flags, *quiet, "--trust-folder", f"--prompt={prompt}"], {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "scripted",
        "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "10000000",
    }
