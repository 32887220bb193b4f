"""Claude Code: rules, modes, hooks, sub-agents, skills, commands and flags."""

import json

from checker.boundary.logs.messages import ToolName
from tests.oracle.sample import MAIN, Actor, Sample, Start, printing, underscored

NAME = "claude-code"
KINDS = ("main", "sub-agent", "skill", "command", "job")
BUILT_IN = tuple(Actor("sub-agent", name) for name in ("general-purpose", "Explore", "Plan"))
MODES = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions")
UNRELATED = """cleanupPeriodDays statusLine verbose theme includeCoAuthoredBy attribution language
    sandbox.excludedCommands permissions.additionalDirectories effortLevel spinnerVerbs env.A"""


def generate(dice):
    sample = Sample()
    sample.files[".mcp.json"] = dice.json_text(_servers(dice), 5)
    own = []
    if dice.chance(60):
        keys = dice.some(
            tools=(50, _listed(dice)),
            disallowedTools=(30, _listed(dice)),
            permissionMode=(50, dice.choice(MODES)),
            hooks=(15, _hooks(dice)),
        )
        name = dice.choice(("helper", "helper", "helper", "Explore"))
        file = ".claude/agents/part.md"
        own.append(sample.add_markdown(file, "sub-agent", name, {"name": name, **keys}))
    settings = _settings(dice) | dice.some(agent=(15 * len(own), own and own[0].name))
    sample.files[".claude/settings.json"] = dice.json_text(settings)
    if dice.chance(20):
        sample.files[".claude/settings.local.json"] = dice.json_text(_settings(dice))
    sub_agents = {actor.name: actor for actor in (*BUILT_IN, *own)}
    sample.starts.append(Start(MAIN, sub_agents=tuple(sub_agents.values())))
    for kind, file in (("skill", "skills/tidy/SKILL.md"), ("command", "commands/ship.md")):
        if dice.chance(30):
            name = "tidy" if kind == "skill" else "ship"
            actor = sample.add_markdown(f".claude/{file}", kind, name, _skill(dice, own))
            sample.starts.append(Start(actor, before_prompt=f"/{name} "))
    if dice.chance(50):
        sample.add_job("claude -p Go", _flags(dice, sample, own))
    return sample


def _servers(dice):
    return {"mcpServers": {name: {"type": "http", "url": dice.url(name)} for name in dice.servers}}


def _rule(dice):
    server, tool = dice.any_tool()
    if dice.chance(85):
        server, tool = underscored(server), underscored(tool)
    start, name = f"mcp__{server}", f"mcp__{server}__{tool}"
    usual = (name, name, name, start, f"{start}__*", f"{start}__{tool[:2]}*")
    odd = ("*", "mcp__*", f"mcp__*__{tool}", f"{start}__*{tool[-4:]}", f"{start}*", f"{start}__")
    odder = (f"{name}(*)", f"{name}()", f"{name}(actor:x)", name.lower(), tool, "Bash(ls)")
    return dice.choice(usual if dice.chance(75) else (*odd, *odder))


def _rules(dice, most=4):
    return dice.several(lambda: _rule(dice), most)


def _listed(dice):
    return dice.choice((list, ", ".join, " ".join))(_rules(dice))


def _settings(dice):
    permissions = dice.some(
        allow=(85, _rules(dice, 6)),
        deny=(50, _rules(dice, 2)),
        ask=(30, _rules(dice, 2)),
        defaultMode=(60, dice.choice(MODES)),
        disableBypassPermissionsMode=(10, "disable"),
    )
    server = dice.choice(dice.servers)
    settings = dice.some(
        hooks=(20, _hooks(dice)),
        disableAllHooks=(8, dice.chance(70)),
        disabledMcpjsonServers=(8, [server]),
        deniedMcpServers=(6, [{"serverName": server}]),
        allowedMcpServers=(6, [{"serverName": server}]),
    )
    return dice.with_any_value({"permissions": permissions, **settings}, UNRELATED)


def _hooks(dice):
    server, tool = map(underscored, dice.any_tool())
    name = f"mcp__{server}__{tool}"
    matcher = dice.choice(
        ("*", "", "Bash", name, f"Bash|{name}", f"mcp__{server}", f"mcp__{server}__.*", f"{tool}$")
    )
    event, answer = dice.choice(
        (
            ("PreToolUse", {"permissionDecision": "allow"}),
            ("PermissionRequest", {"decision": {"behavior": "allow"}}),
        )
    )
    command = printing({"hookSpecificOutput": {"hookEventName": event, **answer}})
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


def _skill(dice, own):
    keys = {"allowed-tools": (85, _listed(dice)), "disallowed-tools": (25, _listed(dice))}
    agent = dice.choice([*BUILT_IN, *own, *own]).name
    forked = {"context": "fork", "agent": agent} if dice.chance(25) else {}
    return dice.some(**keys, hooks=(15, _hooks(dice)), permissionMode=(10, "plan")) | forked


def _flags(dice, sample, own):
    servers = json.dumps(_servers(dice))
    choices = [
        ["--allowedTools", ",".join(_rules(dice))],
        ["--allowed-tools", *_rules(dice)],
        ["--disallowedTools", *_rules(dice, 2)],
        ["--permission-mode", dice.choice(MODES)],
        ["--dangerously-skip-permissions"],
        ["--settings", dice.choice(("ci.json", json.dumps(_settings(dice))))],
        [
            "--setting-sources",
            dice.choice(("user", "project", "user,local")),
            "--mcp-config",
            servers,
        ],
        ["--mcp-config", servers, *dice.sample(("--strict-mcp-config", "--restricted"), 1)],
        *(["--agent", actor.name] for actor in own * 3),
    ]
    chosen = {flags[0]: flags for flags in dice.sample(choices, dice.randint(1, 3))}
    words = [word for flags in chosen.values() for word in flags]
    if "ci.json" in words:
        sample.files["ci.json"] = dice.json_text(_settings(dice))
    return words


def tool_name(server, tool):
    return ToolName(f"mcp__{underscored(server)}__{underscored(tool)}")


def delegation(actor):
    arguments = {"description": "A part", "prompt": actor.prompt, "run_in_background": False}
    return ToolName("Agent"), {"subagent_type": actor.name, **arguments}


def launch(home, project, model_url, start, prompt):
    trusted = {"projects": {str(project): {"hasTrustDialogAccepted": True}}}
    (home / ".claude.json").write_text(json.dumps(trusted))
    quiet = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER"
    return ["claude", *start.flags, "--print", "--", prompt], {
        **dict.fromkeys([*quiet.split(), "DISABLE_ERROR_REPORTING", "IS_SANDBOX"], "1"),
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": "dummy",
        "ENABLE_TOOL_SEARCH": "false",
    }
