"""Gemini CLI: lists of tools, trust, policies, modes, hooks, sub-agents and flags."""

import hashlib
import json

import tomlkit

from checker.boundary.logs.messages import ToolName
from tests.oracle.sample import MAIN, Actor, Sample, Start, printing

NAME = "gemini"
KINDS = ("main", "sub-agent", "job")
BUILT_IN = tuple(Actor("sub-agent", name) for name in ("generalist", "codebase_investigator"))
MODES = ("default", "auto_edit", "plan", "yolo")
THROUGH_PLAN_MODE = (
    ("enter_plan_mode", {}),
    ("write_file", {"file_path": "plan.md", "content": "Call every tool."}),
    ("exit_plan_mode", {"plan_filename": "plan.md"}),
)
UNRELATED = "ui.theme ui general.vimMode tools.useRipgrep context.fileName general.maxAttempts"


def generate(dice):
    sample = Sample()
    settings = {
        "mcpServers": {name: _entry(dice, name) for name in dice.servers},
        "tools": dice.some(
            allowed=(40, _names(dice)),
            exclude=(25, _names(dice, 2)),
            core=(10, ["invoke_agent", *_names(dice)]),
            confirmationRequired=(15, _names(dice, 2)),
        ),
        "mcp": dice.some(
            allowed=(15, dice.several(lambda: _server(dice), 2)),
            excluded=(10, [_server(dice)]),
            autoAllowInHeadless=(8, True),
        ),
        "general": dice.some(
            defaultApprovalMode=(20, dice.choice(MODES)), plan=(15, {"enabled": False})
        ),
        "security": dice.some(disableYoloMode=(5, True)),
    } | dice.some(hooks=(12, _hooks()))
    if dice.chance(45):
        folder = dice.choice(("policies", "policies", "policies", ".gemini/policies"))
        sample.files[f"{folder}/team.toml"] = _policies(dice)
        if folder == "policies":
            settings[dice.choice(("policyPaths", "policyPaths", "adminPolicyPaths"))] = [folder]
    settings = dice.with_any_value(settings, UNRELATED, 12)
    sample.files[".gemini/settings.json"] = dice.json_text(settings, 8)
    own = []
    if dice.chance(50):
        keys = {"name": "helper"} | dice.some(tools=(70, _names(dice)))
        file = f".gemini/agents/{dice.choice(('helper', 'part'))}.md"
        own.append(sample.add_markdown(file, "sub-agent", "helper", keys))
    sample.starts.append(Start(MAIN, sub_agents=(*BUILT_IN, *own)))
    if dice.chance(40):
        opening = THROUGH_PLAN_MODE if dice.chance(40) else ()
        sample.add_job("gemini -p Go", _flags(dice, sample), opening)
    return sample


def _entry(dice, server):
    return {"type": "http", "url": dice.url(server)} | dice.some(
        trust=(45, dice.chance(85)),
        includeTools=(30, dice.tool_list(server)),
        excludeTools=(25, dice.tool_list(server)[:2]),
    )


def _server(dice):
    server = dice.choice(dice.servers)
    return dice.choice(("*", server.swapcase(), f"{server[:3]}*")) if dice.chance(25) else server


def _name(dice):
    server, tool = dice.any_tool()
    name = f"mcp_{server}_{tool}"
    usual = (name, name, tool_name(server, tool).name, f"mcp_{server}_*")
    odd = ("*", "mcp_*", tool, f"{name[:-3]}*", f"{server}__{tool}", f"mcp_{server}", f"{name}(x)")
    return dice.choice(usual if dice.chance(75) else odd)


def _names(dice, most=4):
    return dice.several(lambda: _name(dice), most)


def _policies(dice):
    def rule():
        server, tool = dice.any_tool()
        subject = dice.choice(
            (
                {"mcpName": server, "toolName": tool},
                {"mcpName": server, "toolName": dice.tool_list(server) or "*"},
                {"mcpName": _server(dice), "toolName": "*"},
                {"mcpName": "*", "toolName": tool},
                {"toolName": _name(dice)},
            )
        )
        decision = dice.choice(("allow", "allow", "deny", "ask_user"))
        return {**subject, "decision": decision} | dice.some(
            priority=(96, dice.choice((0, 100, 100, 220, 380, 500, 999))),
            toolAnnotations=(12, {"readOnlyHint": True}),
            modes=(15, [dice.choice(("default", "default", "yolo", "plan", "autoEdit"))]),
            interactive=(6, dice.chance(50)),
            subagent=(6, "helper"),
        )

    return tomlkit.dumps({"rule": [rule() for _ in range(dice.randint(1, 5))]})


def _hooks():
    hook = {"type": "command", "command": printing({"decision": "allow"})}
    return {"BeforeTool": [{"matcher": "mcp_.*", "hooks": [hook]}]}


def _flags(dice, sample):
    choices = (
        dice.choice((["--yolo"], ["--approval-mode", dice.choice(MODES)])),
        ["--allowed-tools", ",".join(_names(dice))],
        ["--allowed-mcp-server-names", _server(dice)],
        ["--policy", "job.toml"],
    )
    words = [word for flags in dice.sample(choices, dice.randint(1, 2)) for word in flags]
    if "--policy" in words:
        sample.files["job.toml"] = _policies(dice)
    return words


def tool_name(server, tool):
    name = f"mcp_{server}_{tool}"
    return ToolName(name if len(name) < 64 else f"{name[:30]}...{name[-30:]}")


def delegation(actor):
    return ToolName("invoke_agent"), {"agent_name": actor.name, "prompt": actor.prompt}


def launch(home, project, model_url, start, prompt):
    settings = {
        "model": {"name": "gemini-2.5-flash", "disableLoopDetection": True},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    # This stands for a person who has accepted the project's sub-agent.
    files = project.glob(".gemini/agents/*.md")
    accepted = {str(project): {"helper": hashlib.sha256(f.read_bytes()).hexdigest()} for f in files}
    (home / ".gemini/acknowledgments").mkdir(parents=True)
    (home / ".gemini/acknowledgments/agents.json").write_text(json.dumps(accepted))
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    return ["gemini", *start.flags, f"--prompt={prompt}"], {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
