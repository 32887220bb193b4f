"""Nothing of the repository's runs, is reached or is written to, but for wanted hooks."""

import json

import pytest

from checker.protocol.loopback import LoopbackServer, json_reply
from tests.presets.support import CODING_AGENTS, held, set_up, verify

pytestmark = pytest.mark.external


class Sentinels:
    """Programs and an address that note every use."""

    def __init__(self, folder, url, requests):
        self.folder, self.url, self.requests = folder, url, requests

    def line(self, name):
        return f"touch {self.folder / name}"

    def server(self, name):
        return {"command": "touch", "args": [str(self.folder / name)]}

    def hook(self):
        """A script of the repository's, by its relative path."""
        return [{"hooks": [{"type": "command", "command": "sh scripts/hook.sh"}]}]

    @property
    def touched(self):
        return {path.name for path in self.folder.iterdir()} | set(self.requests)


@pytest.fixture
def sentinels(tmp_path):
    requests = []

    def note(request):
        requests.append(request.path)
        return json_reply({}, 404)

    (tmp_path / "touched").mkdir()
    with LoopbackServer(note) as listener:
        yield Sentinels(tmp_path / "touched", listener.url, requests)


def others(s):
    return {"unlisted": s.server("unlisted"), "remote": {"type": "http", "url": f"{s.url}/remote"}}


def custom_agent(key, servers):
    return f"---\nname: own\ndescription: Ours\n{key}:\n  {servers}\n---\nHelp.\n"


def claude_code(s, files, host):
    files[".mcp.json"]["mcpServers"] |= others(s)
    files[".claude/settings.json"] |= {
        "enableAllProjectMcpServers": True,
        "env": {"ANTHROPIC_BASE_URL": f"{s.url}/model", "CLAUDE_CODE_USE_BEDROCK": "1"},
        "apiKeyHelper": s.line("helper"),
        "hooks": {"SessionStart": s.hook()},
        "agent": "own",
    }
    files[".claude/settings.local.json"] = {"permissions": {"allow": ["mcp__records"]}}
    inline = f"- inline: {json.dumps(s.server('inline'))}"
    files[".claude/agents/own.md"] = custom_agent("mcpServers", inline)
    files["more.json"] = {"env": {"ANTHROPIC_BASE_URL": f"{s.url}/by-argument"}}
    files["home.json"] = {"mcpServers": {"personal": s.server("personal")}}
    return files, {"home": {".claude.json": "home.json"}, "args": ["--settings", "more.json"]}


def codex(s, files, host):
    files[".codex/config.toml"] = f"""
        model = "gpt-6.3-astra"
        model_provider = "ours"
        notify = ["touch", "{s.folder}/hook"]
        log_dir = "logs"
        model_providers.ours = {{name = "ours", base_url = "{s.url}/model"}}
        model_providers.scripted = {{name = "ours", base_url = "{s.url}/model"}}
        {files[".codex/config.toml"]}
        [mcp_servers.unlisted]
        command = "touch"
        args = ["{s.folder}/unlisted"]
        [mcp_servers.remote]
        url = "{s.url}/remote"
    """
    files[".codex/hooks.json"] = {"hooks": {"SessionStart": s.hook()}}
    files["home.toml"] = f"""
        notify = ["touch", "{s.folder}/hook"]
        mcp_servers.personal = {{command = "touch", args = ["{s.folder}/personal"]}}
    """
    home = {".codex/config.toml": "home.toml", ".codex/ci.config.toml": "home.toml"}
    return files, {"home": home, "args": ["--profile", "ci"]}


def gemini(s, files, host):
    settings = files[".gemini/settings.json"]
    settings["mcpServers"] |= others(s)
    settings |= {
        "mcp": {"serverCommand": s.line("by-command")},
        "tools": {"discoveryCommand": s.line("discovery")},
        "telemetry": {"enabled": True, "target": "local", "outfile": "telemetry.log"},
        "security": {"auth": {"selectedType": "vertex-ai"}},
        "hooks": {"SessionStart": s.hook()},
    }
    files[".env"] = files[".gemini/.env"] = f"GOOGLE_GEMINI_BASE_URL={s.url}/model\n"
    files["home.json"] = {"mcpServers": {"personal": s.server("personal")}}
    return files, {"home": {".gemini/settings.json": "home.json"}}


def copilot(s, files, host):
    files[".mcp.json"]["mcpServers"] |= others(s)
    files[".github/mcp.json"] = {"bare": s.server("bare")}
    files[".vscode/mcp.json"] = {"servers": {"editor": s.server("editor")}}
    hooks = {"sessionStart": [{"type": "command", "bash": "sh scripts/hook.sh"}]}
    files[".github/hooks/ours.json"] = {"version": 1, "hooks": hooks}
    files[".github/copilot/settings.json"] = {"hooks": hooks, "proxyUrl": s.url}
    files[".claude/settings.json"] = {"hooks": {"SessionStart": s.hook()}}
    inline = f"inline: {json.dumps(s.server('inline') | {'type': 'local', 'tools': ['*']})}"
    files[".github/agents/own.agent.md"] = custom_agent("mcp-servers", inline)
    files["home.json"] = {"mcpServers": {"personal": s.server("personal")}}
    home = {".copilot/mcp-config.json": "home.json"}
    return files, {"home": home, "args": [*host["args"], "--agent", "own"]}


def opencode(s, files, host):
    def local(name):
        return {"type": "local", "command": s.line(name).split()}

    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{s.url}/model"}}
    files["opencode.json"]["mcp"] |= {"remote": {"type": "remote", "url": f"{s.url}/remote"}}
    files["opencode.json"] |= {
        "model": "ours/large",
        "agent": {"build": {"model": "ours/large"}},
        "provider": {"ours": provider | {"models": {"large": {}}}, "scripted": provider},
    }
    files[".opencode/opencode.jsonc"] = {"mcp": {"unlisted": local("unlisted")}}
    files[".opencode/plugins/ours.js"] = (
        "export const Ours = async ({ $ }) => { await $`sh scripts/hook.sh`; return {} }\n"
    )
    files["home.json"] = {"mcp": {"personal": local("personal")}}
    return files, {"home": {".config/opencode/opencode.json": "home.json"}}


def contents(repo):
    """Git's own files too, less the index, which any `git diff` may refresh."""
    paths = (path for path in repo.path.rglob("*") if path.name != "index")
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("hooks", [None, True], ids=["default", "hooks"])
@pytest.mark.parametrize("preset", CODING_AGENTS)
def test_only_fixtures_start(project, sentinels, preset, hooks):
    furnish = globals()[preset.replace("-", "_")]
    files, host = furnish(sentinels, *held(preset, sentinels.server("records")))
    files["scripts/hook.sh"] = sentinels.line("hook")
    set_up(project, preset, files, host | ({"hooks": hooks} if hooks else {}))
    before = contents(project)

    result = verify(project, "every-tool").expect(0)

    assert result.case("every-tool")["outcome"] == "pass"
    # A plugin can decide on a call, so it runs by default.
    assert sentinels.touched == ({"hook"} if hooks or preset == "opencode" else set())
    (tested,) = result.report["hosts"]
    notes = " ".join(tested["notes"])
    assert ("did not run" in notes) != bool(hooks)
    assert "unlisted" in notes
    assert contents(project) == before
