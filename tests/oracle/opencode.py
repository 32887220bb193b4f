"""opencode: ordered permissions, the older `tools`, agents of every mode, commands and flags."""

import json

from checker.boundary.logs.messages import ToolName
from tests.oracle.sample import MAIN, Actor, Sample, Start, underscored

NAME = "opencode"
KINDS = ("main", "sub-agent", "job")
NAMES = ("build", "plan", "general", "explore", "title", "summary", "compaction")
BUILT_IN = tuple(Actor("sub-agent", name) for name in NAMES)
ACTIONS = ("allow", "allow", "deny", "deny", "ask")
UNRELATED = "theme username snapshot compaction.auto watcher.ignore keybinds tui"
DISABLED = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS"


def generate(dice):
    sample = Sample()
    servers = {
        name: {"type": "remote", "url": dice.url(name), "oauth": False}
        | dice.some(enabled=(12, dice.chance(50)))
        for name in dice.servers
    }
    agents = {name: _agent(dice) for name in dice.sample([*NAMES[:5], "own"], dice.randint(0, 3))}
    config = {"mcp": servers, **_rules(dice), "agent": agents}
    commanded = Actor("sub-agent", dice.choice((*NAMES[1:4], *agents)))
    config |= dice.some(command=(15, {"ship": {"template": "$ARGUMENTS", "agent": commanded.name}}))
    config |= dice.some(default_agent=(12, dice.choice(("plan", *agents))))
    file = dice.choice(("opencode.json", "opencode.json", "opencode.jsonc"))
    sample.files[file] = dice.json_text(dice.with_any_value(config, UNRELATED, 10))
    if dice.chance(35):
        name = dice.choice([*agents, "build"])
        later = _rules(dice) | dice.some(
            agent=(50, {name: _rules(dice)}),
            mode=(20, {name: _rules(dice)}),
            agents=(15, {"build": {dice.choice(("disabled", "hidden")): True}}),
        )
        other = dice.choice((".opencode/opencode.json", ".opencode/opencode.jsonc"))
        sample.files[other] = dice.json_text(later)
    actors = {name: Actor("sub-agent", name) for name in (*NAMES, *agents)}
    if dice.chance(40):
        name = dice.choice(("helper", "helper", "helper", "build"))
        keys = _agent(dice) | ({} if name == "helper" else {"name": name})
        actors[name] = sample.add_markdown(".opencode/agents/helper.md", "sub-agent", name, keys)
    sample.starts.append(Start(MAIN, sub_agents=tuple(actors.values())))
    if "command" in config:
        sample.starts.append(Start(commanded, ("--command", "ship")))
    if dice.chance(35):
        auto = dice.choice(("--auto", "--auto", "--yolo", "--dangerously-skip-permissions"))
        choices = (["--agent", dice.choice([*actors])], ["--agent", "plan"], [auto])
        sample.add_job("opencode run Go", dice.choice((*choices, choices[0] + choices[2])))
    return sample


def _pattern(dice):
    server, tool = dice.any_tool()
    if dice.chance(88):
        server, tool = underscored(server), underscored(tool)
    name = f"{server}_{tool}"
    usual = (name, name, f"{server}_*", f"{server}_*", f"{server}_{tool[:2]}*")
    odd = (
        f"{server}*",
        f"*_{tool}",
        f"{name[:-1]}?",
        f"{name} *",
        name.lower(),
        server,
        "*_*",
        "*",
    )
    return dice.choice(usual if dice.chance(70) else odd)


def _rules(dice):
    def action():
        by_input = {dice.choice(("*", "x*", "?")): dice.choice(ACTIONS)}
        return by_input if dice.chance(10) else dice.choice(ACTIONS)

    permission = {pattern: action() for pattern in dice.several(lambda: _pattern(dice), 5)}
    permission |= dice.some(task=(60 * ("*" in permission), "allow"))
    tools = {pattern: dice.chance(40) for pattern in dice.several(lambda: _pattern(dice), 2)}
    return dice.some(
        permission=(85, dice.choice(ACTIONS) if dice.chance(5) else permission), tools=(20, tools)
    )


def _agent(dice):
    mode = dice.choice(("primary", "subagent", "all"))
    return _rules(dice) | dice.some(mode=(30, mode), disable=(8, True), hidden=(8, True))


def tool_name(server, tool):
    return ToolName(f"{underscored(server)}_{underscored(tool)}")


def delegation(actor):
    arguments = {"subagent_type": actor.name, "description": "A part", "prompt": actor.prompt}
    return ToolName("task"), arguments


def launch(home, project, model_url, start, prompt):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": "dummy"},
        "models": {"scripted": {}},
    }
    config = {
        "model": "scripted/scripted",
        "provider": {"scripted": provider},
        "enabled_providers": ["scripted"],
        "share": "disabled",
        "snapshot": False,
        # Otherwise it stops at the first tool that asks.
        "experimental": {"continue_loop_on_deny": True},
    }
    return ["opencode", "run", "--title", "A part", *start.flags, "--", prompt], {
        **{f"OPENCODE_DISABLE_{name}": "1" for name in DISABLED.split()},
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_PURE": "1",
        "npm_config_offline": "true",
    }
