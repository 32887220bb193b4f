"""Every file with MCP content is found, and cannot open a tool without a record that grants."""

import json
import random
import re

import pytest
import yaml

from checker.config.load import load
from tests.access import edits
from tests.support import Repo, records_config, records_tools, tool

LABEL = "mcp__records__label_record"
SERVERS = {"extra": {"command": "serve-extra"}}
MCP = {"mcpServers": SERVERS}
ALLOW = {"permissions": {"allow": [LABEL]}}
SKILL = ".claude/skills/label/SKILL.md"
WORKFLOW = ".github/workflows/agent.yml"
AGENTIC = ".github/workflows/triage.md"
CLAUDE = "anthropics/claude-code-action@v1"


def front(keys):
    return f"---\n{yaml.safe_dump(keys)}---\nDo the task.\n"


def workflow(*steps, **job):
    return {"on": "push", "jobs": {"review": {**job, "steps": list(steps)}}}


def action(uses, **inputs):
    return workflow({"uses": uses, "with": inputs})


GRANTS = [
    (".claude/settings.local.json", ALLOW),
    (SKILL, front({"allowed-tools": f"Bash(git add:*) {LABEL}"})),
    (".claude/commands/a/b.md", f"---\nargument-hint: [a] [b]\nallowed-tools: {LABEL}\n---\n"),
    ("plugins/p/agents/h.md", front({"tools": ["Read", LABEL]})),
    (".gemini/agents/h.md", front({"tools": ["mcp_records_label_record"]})),
    (".github/agents/h.md", front({"tools": ["edit/editFiles", "records/label_record"]})),
    (
        ".opencode/agents/build.md",
        front({"permission": {"*": "deny", "records_label_record": "allow"}}),
    ),
    (
        ".zed/settings.json",
        {
            "agent": {
                "tool_permissions": {"tools": {"mcp:records:label_record": {"default": "allow"}}}
            }
        },
    ),
    (WORKFLOW, action(CLAUDE, claude_args=f'--model m\n--allowedTools "Bash(a b),{LABEL}"')),
    (WORKFLOW, action(CLAUDE, allowed_tools=f"Read\n{LABEL}")),
    (WORKFLOW, action(CLAUDE, settings=json.dumps(ALLOW))),
    (WORKFLOW, workflow({"run": 'claude -p go --allowedTools "$T"', "env": {"T": LABEL}})),
    (WORKFLOW, workflow({"run": "claude --allowed-tools ${{ env.T }}"}, env={"T": LABEL})),
    (
        WORKFLOW,
        workflow({"run": "# it's\ncopilot -p go \\\n --allow-tool 'records(label_record)'"}),
    ),
    (
        "a/action.yml",
        {"runs": {"steps": [{"run": f"npx @anthropic-ai/claude-code --allowedTools={LABEL}"}]}},
    ),
]
DEFINITIONS = [
    ("apps/web/.mcp.json", MCP),
    (".codex/config.toml", '[mcp_servers.extra]\ncommand = "serve-extra"\n'),
    (".claude/agents/h.md", front({"mcpServers": ["records", SERVERS]})),
    (".gemini/agents/h.md", front(MCP)),
    (".github/agents/h.agent.md", front({"mcp-servers": SERVERS})),
    (AGENTIC, front({"mcp-servers": SERVERS})),
    ("shared/extra.md", front({"mcp-servers": SERVERS})),
    ("p/.claude-plugin/plugin.json", {"name": "p", **MCP}),
    (".claude-plugin/marketplace.json", {"plugins": [{"name": "p", "source": "./p", **MCP}]}),
    ("gemini-extension.json", {"name": "e", **MCP}),
    (".zed/settings.json", {"context_servers": {"extra": {"command": {"path": "serve-extra"}}}}),
    (
        ".devcontainer/devcontainer.json",
        {"customizations": {"vscode": {"mcp": {"servers": SERVERS}}}},
    ),
    ("team.code-workspace", {"settings": {"mcp": {"servers": SERVERS}}}),
    ("desktop.json", json.dumps(MCP).encode("utf-16")),
    ("ci/mcp-servers.json", SERVERS),
    (WORKFLOW, action(CLAUDE, claude_args=f"--mcp-config '{json.dumps(MCP)}'")),
    (WORKFLOW, action("google-github-actions/run-gemini-cli@v0", settings=json.dumps(MCP))),
    (
        WORKFLOW,
        action(
            "openai/codex-action@v1", **{"codex-args": "-c mcp_servers.extra.command=serve-extra"}
        ),
    ),
]
NOT_UNDERSTOOD = [
    ("chat.yaml", MCP),
    ("agent.json", {"amp.mcpServers": SERVERS}),
    ("agents.toml", '[[mcp]]\nname = "a"\ncommand = "serve-extra"\n'),
    ("chart/values.yaml", "mcpServers:\n  a: {{ x }}\n  command: serve-extra\n---\nb: 1\n"),
    (".mcp.json", '{"mcpServers": {"serve-extra'),
    (SKILL, f"---\nallowed-tools: [{LABEL}, serve-extra\n---\n"),
    (WORKFLOW, action("acme/agent@v1", tools=f"{LABEL},serve-extra")),
    (WORKFLOW, workflow({"run": f"$AGENT --allowedTools {LABEL},serve-extra"})),
    (WORKFLOW, workflow({"run": "claude mcp add extra -- serve-extra"})),
    (WORKFLOW, workflow({"run": f"cat > m.json <<EOF\n{json.dumps(MCP)}\nEOF"})),
]
UNRELATED = {
    "README.md": f"Allow {LABEL}.\n```json\n{json.dumps(MCP)}\n```\n",
    "src/config.py": f"CONFIG = {MCP}",
    "package.json": {"dependencies": {"mcp": "1"}, "scripts": {"mcp": "node mcp.js"}},
    "en.json": {"mcp": {"form": {"command": "Command", "url": "Address"}}},
    "compose.yaml": {"services": {"mcp": {"command": "serve"}}},
    "data/mcp.json": {"namespace": "mcp"},
    "mcp-manifest.json": {"repository": {"url": "https://a.test"}, "docsUrl": "https://a.test"},
    "catalog.json": {
        "mcpServers": [{"documentation_url": "https://a.test"}, {"url": "https://a.test/a.md"}]
    },
    "de.json": {"hint": "claude mcp add a", "description": "claude --mcp-config a.json"},
    "src/mcp.ts": f"const config = {json.dumps(MCP)}",
    "mcp.sh": f"# claude --allowedTools {LABEL}\ngrep mcp__a log\nmanage --settings a\n",
    "broken.json": '{"mcp": ',
    ".claude/settings.json": {"model": "m", "permissions": {"allow": ["Bash(ls)"]}},
    ".vscode/settings.json": {"editor.tabSize": 2},
    ".devcontainer.json": {"customizations": {"vscode": {"settings": {"editor.tabSize": 2}}}},
    SKILL: front({"description": f"Calls {LABEL}.", "allowed-tools": "Bash"}),
    WORKFLOW: action(CLAUDE, prompt=f"Call {LABEL}.", claude_args="--allowedTools Read"),
    ".github/workflows/ci.yml": workflow({"run": "npm install -g @openai/codex\ngrep mcp__a log"}),
    ".codex/agents/kind.toml": 'name = "a"\ndescription = "b"\ndeveloper_instructions = "c"\n',
    ".notes/agent.md": front({"tools": {"edit": True}, "uses": {"github": True}}),
    ".gitignore": "local/\n",
    "local/.mcp.json": MCP,
}


@pytest.fixture
def team(tmp_path):
    repo = Repo.create(tmp_path / "team")
    repo.set_up_records()
    return repo


def configured(repo, **keys):
    return load(repo.write("checker.yaml", records_config(**keys)))


def unlisted(result, level="findings"):
    return [one for one in result.report[level] if one["rule"] == "unlisted-file"]


@pytest.mark.parametrize(("name", "content"), GRANTS)
def test_a_grant_is_read_in_every_form(team, name, content):
    team.write(name, content)
    config = configured(team, tasks={"t": {"allow_from": "**"}})
    assert [(one.name, one.understood, one.status) for one in config.found] == [
        (name, True, "read")
    ]
    assert config.tasks["t"].permission("records", "label_record")
    assert not config.tasks["t"].permission("records", "lookup_record")


@pytest.mark.parametrize(("name", "content"), DEFINITIONS)
def test_a_server_is_read_in_every_form(team, name, content):
    team.write(name, content)
    team.git("add", "-A")
    config = configured(team, **{"import": [name]})
    assert [(one.name, one.understood) for one in config.found] == [(name, True)]
    assert config.servers["extra"].command == "serve-extra"


def test_git_narrows_the_search_to_the_files_that_hold_a_word(team):
    team.write("a.json", MCP)
    team.git("add", "-A")
    assert configured(team).scanner.worktree.may_hold_words & {"a.json", "records.json"} == {
        "a.json"
    }


def mutated(value, choose):
    if isinstance(value, dict | list) and value and choose.random() < 0.8:
        step = choose.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[step] = mutated(value[step], choose)
        return copy
    return choose.choice([None, 1, True, "", "'mcp__", "[1", [], [None], [[1], {}], {"mcp": [1]}])


@pytest.mark.slow
def test_no_shape_of_a_file_stops_the_run(team):
    choose = random.Random(1)
    for number in range(15):
        for index, (name, content) in enumerate(GRANTS + DEFINITIONS):
            if isinstance(content, dict):
                team.write(f"{number}/{index}/{name}", json.dumps(mutated(content, choose)))
            elif name.endswith(".md") and "argument-hint" not in content:
                keys = yaml.safe_load(content.split("---")[1])
                team.write(f"{number}/{index}/{name}", front(mutated(keys, choose)))
    config = configured(team, tasks={"t": {"allow_from": "**"}}, **{"import": ["**"]})
    assert {one.understood for one in config.found} == {True, False}
    assert {one.status for one in config.found} == {"read"}


def test_what_only_mentions_mcp_is_not_found(team):
    for name, content in UNRELATED.items():
        team.write(name, content)
    assert configured(team).found == ()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "content"), NOT_UNDERSTOOD)
def test_an_unknown_form_is_named_and_tracked(team, name, content):
    team.set_up_records(**{"import": [f"{name}*"]})
    team.write(name, content)
    team.adopt()
    team.write(name, team.read(name).replace("serve-extra", "serve-other"))
    result = team.verify().expect(1)
    assert "not-understood" in result.notices
    assert "--grant" in result.report["record_command"]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["import", "exclude"])
@pytest.mark.parametrize(
    ("name", "content"),
    [GRANTS[1], ("web/.mcp.json", {"mcpServers": {"off": {"type": "ws"}}}), NOT_UNDERSTOOD[4]],
)
def test_a_new_file_is_red_until_the_printed_line_is_granted(team, name, content, key):
    team.adopt()
    team.write(name, content)
    (finding,) = unlisted(team.verify().expect(1))
    line = re.search(rf"(?m)^{key}: .*$", finding["mend"])[0]
    team.write("checker.yaml", f"{team.read('checker.yaml')}{line}\n")
    team.record()
    team.verify().expect(1)
    team.record("--grant").expect(0)
    team.verify().expect(0)


@pytest.mark.slow
@pytest.mark.parametrize(("tool", "needs_grant"), [(edits.LOOKUP, False), (edits.LABEL, True)])
def test_the_advice_on_a_new_command_has_a_grant_only_if_it_allows_more(repo, tool, needs_grant):
    repo.set_up_records(**{"import": [edits.CLAUDE]})
    repo.write(edits.CLAUDE, edits.claude()[edits.CLAUDE])
    repo.adopt()
    repo.write(".claude/commands/find.md", front({"allowed-tools": tool}))
    (finding,) = unlisted(repo.verify().expect(1))
    assert ("--grant" in finding["mend"].splitlines()[0]) == needs_grant
    assert "add .claude/commands/** to `import`" in repo.record().expect(int(needs_grant)).out


@pytest.mark.slow
def test_an_unlisted_file_is_a_notice_until_its_mcp_content_changes(team):
    team.write(SKILL, front({"allowed-tools": LABEL}))
    team.adopt()
    team.write(SKILL, front({"allowed-tools": f"Bash, {LABEL}", "description": "New."}))
    result = team.verify().expect(0)
    assert unlisted(result, "notices") and not result.report["complete"]
    team.write(SKILL, front({"allowed-tools": "mcp__records"}))
    assert team.verify().rules == {"unlisted-file"}


@pytest.mark.slow
def test_a_pattern_reads_a_new_skill_and_asks_for_a_grant(team):
    team.set_up_records(**{"import": [".claude/skills/**"]})
    team.adopt()
    team.write(".claude/skills/shell/SKILL.md", front({"allowed-tools": "Bash"}))
    team.verify().expect(0)
    team.write(SKILL, front({"allowed-tools": LABEL}))
    result = team.verify().expect(1)
    assert result.rules == {"unrecorded-change"}
    assert "--grant" in result.report["record_command"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "needs_grant"),
    [("mcp__records", True), ("mcp__records__wipe_*", True), ("mcp__records__get_*", False)],
)
def test_a_new_tool_that_a_skills_pattern_catches_needs_a_grant(team, rule, needs_grant):
    team.set_up_records(**{"import": [".claude/skills/**"]})
    team.write(SKILL, front({"allowed-tools": rule}))
    base = team.adopt()
    team.write("records.json", {"tools": [*records_tools(), tool("wipe_all")]})

    assert ("New permissions" in team.verify().expect(1).out) == needs_grant
    team.record().expect(int(needs_grant))
    team.record("--grant").expect(0)
    team.verify("--base", base).expect(0)


@pytest.mark.slow
@pytest.mark.parametrize("in_markdown", [True, False])
@pytest.mark.parametrize(
    ("rules", "runs"),
    [
        ({"records_wipe_*": "allow"}, True),
        ({"records_*": "allow", "records_wipe_*": "ask"}, False),
        ({"records_label_record": "deny"}, False),
    ],
)
def test_a_new_tool_that_any_opencode_agent_allows_needs_a_grant(team, in_markdown, rules, runs):
    team.set_up_records(**{"import": ["opencode.json", ".opencode/**"]})
    settings = {"permission": {"records_*": "deny"}}
    if in_markdown:
        team.write(".opencode/agents/helper.md", front({"permission": rules}))
    else:
        settings["agent"] = {"helper": {"permission": rules}}
    team.write("opencode.json", settings)
    team.adopt()
    team.write("records.json", {"tools": [*records_tools(), tool("wipe_all")]})

    assert ("New permissions" in team.verify().expect(1).out) == runs
    team.record().expect(int(runs))


@pytest.mark.slow
@pytest.mark.parametrize(
    "importing",
    [
        front({"on": "push", "imports": ["../../ai/part.md"]}),
        front({"on": "push", "imports": [{"path": "/ai/part.md#Tools"}]}),
        front({"on": "push"}) + "{{#import ../../ai/part.md}}\n",
        front({"on": "push"}) + "  {{#import?: ../../ai/part.md }}\r\n",
        front({"on": "push"}) + "@include? ../../ai/part.md\n",
    ],
)
def test_a_workflow_that_starts_to_import_a_file_is_a_change_and_leads_to_it(team, importing):
    team.set_up_records(**{"import": [".github/workflows/**"]})
    team.write("ai/part.md", front({"mcp-servers": SERVERS}))
    team.write(AGENTIC, front({"on": "push"}))
    team.adopt()
    team.write(AGENTIC, importing)

    result = team.verify("--if-touched").expect(1)
    assert "--grant" in result.report["record_command"]
    assert "ai/part.md" in str(unlisted(result, "notices"))


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), [("*", "lookup_record"), ("lookup_record", "*")])
def test_naming_tools_in_place_of_a_whole_server_needs_no_grant(team, before, after):
    name = ".github/agents/helper.md"
    team.set_up_records(**{"import": [name]})
    team.write(name, front({"tools": [f"records/{before}"]}))
    team.adopt()
    team.write(name, front({"tools": [f"records/{after}"]}))
    team.record().expect(int(after == "*"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [".claude/settings.json", "web/.claude/settings.local.json"])
@pytest.mark.parametrize("slip", ["// Ours.\n{}", "{} /* Ours. */", "{:.{}},}}"])
def test_a_slip_that_makes_claude_code_drop_its_settings_is_a_change(team, name, slip):
    team.set_up_records(**{"import": [name]})
    text = json.dumps({"permissions": {"deny": [LABEL]}})
    team.write(name, text)
    team.adopt()
    team.write(name, "\ufeff" + text)
    team.verify().expect(0)

    team.write(name, slip.format(text, len(text) - 1))

    report = team.verify().expect(1).report
    assert "--grant" in report["record_command"]
    assert "ignored-rule" in {one["rule"] for one in report["notices"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "entry"),
    [
        (".github/aw/t.md", front({"tools": {"edit": None, "github": {"allowed": ["X"]}}}), ""),
        (".github/aw/t.md", "---\r\ntools: {github: {allowed: [X]}}\r\n---\r\n", ""),
        ("workflows/t.md", front({"safe-outputs": {"X": None}}), "workflows/**"),
        (".claude/agents/a.md", front({"mcp-servers": {"X": {}}}), ".claude/agents/**"),
        (".codex/agents/a.toml", "[mcp_servers.X]\nenabled = true\n", ".codex/agents/**"),
    ],
)
def test_a_part_of_an_agent_is_found_and_then_tracked(team, name, content, entry):
    team.adopt()
    team.write(name, content)
    (finding,) = unlisted(team.verify().expect(1))
    assert json.dumps([entry or name]) in finding["mend"]

    team.set_up_records(**{"import": [entry or name]})
    team.record("--grant").expect(0)
    team.commit()
    team.write(name, content.replace("X", "Y"))
    assert "--grant" in team.verify().expect(1).report["record_command"]


@pytest.mark.slow
def test_a_file_outside_a_sparse_cone_is_read_from_git(team):
    team.set_up_records(**{"import": ["plugins/**"]})
    team.write("plugins/p/skills/s/SKILL.md", front({"allowed-tools": LABEL}))
    base = team.adopt()
    team.write("web/chat.yaml", MCP)
    team.commit()
    team.git("sparse-checkout", "set", ".checker")
    assert not (team.path / "web").exists()
    assert team.verify("--base", base).rules == {"unlisted-file"}


@pytest.mark.slow
def test_another_config_answers_for_its_files_once_it_has_granted_them(team):
    team.adopt()
    team.write("web/.mcp.json", MCP)
    servers = {"records": {"catalogue": "../records.json"}}
    team.write("web/checker.yaml", records_config(servers=servers, exclude=[".mcp.json"]))
    assert team.verify().rules == {"unlisted-file"}
    team.record("--grant", cwd="web").expect(0)
    team.verify().expect(0)
    team.commit()
    team.write("web/.mcp.json", {"mcpServers": {"other": {"command": "serve"}}})
    assert not unlisted(team.verify().expect(0), "notices")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (".mcp.json", *({"mcpServers": {"records": {"command": one}}} for one in ("a", "b"))),
        (".github/agents/h.md", *(front({"tools": ["records/a", one]}) for one in ("x/b", "*"))),
    ],
)
def test_an_edit_that_no_rule_or_server_shows_needs_a_grant(team, name, before, after):
    servers = {"records": {"catalogue": "records.json", "command": "stand-in"}}
    team.set_up_records(servers=servers, **{"import": [name]})
    team.write(name, before)
    team.adopt()
    team.write(name, after)
    assert "--grant" in team.verify().expect(1).report["record_command"]


def test_each_projects_rules_follow_its_own_server(team):
    for project, name in ((".", "top"), ("a", "one"), ("b", "two")):
        team.write(f"{project}/.mcp.json", MCP)
        allow = {"permissions": {"allow": [f"mcp__extra__{name}"]}}
        team.write(f"{project}/.claude/settings.json", allow)
    team.write("b/.claude/commands/c.md", front({"allowed-tools": "mcp__extra__three"}))
    config = configured(team, tasks={"t": {"allow_from": "*.claude/*"}}, **{"import": ["**"]})
    assert {rule.tool: rule.server for rule in config.tasks["t"].rules} == {
        "top": "extra",
        "one": "extra@a/.mcp.json",
        "two": "extra@b/.mcp.json",
        "three": "extra@b/.mcp.json",
    }


def test_a_rule_reaches_a_plugins_server(team):
    team.write("p/.mcp.json", MCP)
    team.write("p/.claude-plugin/plugin.json", {"name": "kit"})
    team.write(SKILL, front({"allowed-tools": "mcp__plugin_kit_extra__run"}))
    config = configured(team, tasks={"t": {"allow_from": SKILL}}, **{"import": ["**"]})
    assert config.tasks["t"].permission("extra", "run")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("first", "later"), [("deny", "allow"), ("allow", "deny")])
@pytest.mark.parametrize("name", [".opencode/opencode.json", ".opencode/agents/build.md"])
def test_the_later_of_opencodes_files_wins(team, name, first, later, order):
    team.write(
        "opencode.json", {"permission": {"records_*": "deny", "records_label_record": first}}
    )
    keys = {"permission": {"records_label_record": later}}
    team.write(name, front(keys) if name.endswith(".md") else keys)
    task = configured(team, tasks={"t": {"allow_from": ["opencode.json", name][::order]}}).tasks[
        "t"
    ]
    assert bool(task.permission("records", "label_record")) == (later == "allow")
    assert not task.permission("records", "lookup_record")


def test_links_are_followed_inside_the_repository_only(team, tmp_path):
    team.write("shared/local.json", ALLOW)
    team.write("prompts/c.md", front({"tools": LABEL}))
    (team.path / ".claude").mkdir()
    (team.path / ".claude/agents").symlink_to("../prompts")
    (tmp_path / "outside.json").write_text(json.dumps(MCP))
    (team.path / ".mcp.json").symlink_to(tmp_path / "outside.json")
    found = {one.name: one.understood for one in configured(team).found}
    assert found == {".mcp.json": False, "shared/local.json": True, ".claude/agents/c.md": True}


def test_grants_without_a_server_load_and_outside_git_the_folder_is_walked(tmp_path):
    repo = Repo(tmp_path / "plain")
    repo.write(SKILL, front({"allowed-tools": LABEL}))
    repo.write("web/.mcp.json", MCP)
    repo.write("checker.yaml", {"version": 1, "import": [SKILL]})
    repo.record().expect(0)
    assert len(unlisted(repo.verify().expect(0), "notices")) == 1
