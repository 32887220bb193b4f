"""`init --github` marks what a clean clone on a runner cannot start, so the check is green."""

import shlex
import shutil
import sys

import pytest

from checker.config.load import load
from checker.setup.github.obstacles import obstacles
from tests.servers import scripted
from tests.setup.support import init, put_on_path, written
from tests.support import Repo, records_tools

FILES = {
    ".gitignore": "dist\nnode_modules\n.venv\n.env\nlocal*\n",
    ".env": "A=1",
    "local.json": "{}",
    "node/package.json": {"scripts": {"build": "tsc", "mcp": "node --env-file=../.env a.js"}},
    "node/package-lock.json": "{}",
    "node/a.js": "",
    "unlocked/package.json": {"dependencies": {"a": "1"}},
    "unlocked/a.js": "",
    "plain.py": "import json\nimport helper\n",
    "helper.py": "import os\n",
    "sdk.py": "import helper\nfrom mcp.server import Server\n",
    "start.sh": "#!/bin/sh\nset -e\n. ./.env\nexec node node/a.js\n",
    "deno.ts": "#!/usr/bin/env deno\n",
}
REMOTE = {"url": "https://mcp.example.com/mcp"}


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        (REMOTE, None),
        (REMOTE | {"headers": {"A": "${LEVEL:-info}", "Authorization": "${NOT_HERE:-}"}}, None),
        ("npx -y server@1.0.0 . /tmp ${HOME} ${workspaceFolder}/node", None),
        ("docker run -v ${workspaceFolder}:/projects mcp/files /projects", None),
        ("node node/dist/a.js", None),
        ("node/node_modules/.bin/a", None),
        ("/usr/bin/env python3 plain.py", None),
        ({"command": "node", "args": ["node/a.js"], "url": "http://localhost:3000"}, None),
        ("bunx server", "`bunx`"),
        ("pnpm dlx server", "`pnpm`"),
        ("./deno.ts", "`deno`"),
        ("python3 sdk.py", "Python package `mcp`"),
        ("python -m mcp_server_git", "Python package `mcp_server_git`"),
        ("node unlocked/a.js", "unlocked/package.json"),
        ("docker run my-server", "an image"),
        ("docker exec -i db server", "an image"),
        ("node dist/a.js", "dist/a.js, which git does not track"),
        (".venv/bin/server", ".venv/bin/server, which"),
        ("uvx server --config=local.json", "local.json, which"),
        ("uvx server new.json", "new.json, which"),
        ("npm --prefix node run mcp", ".env, which"),
        ("sh start.sh", ".env, which"),
        ({"command": "uvx", "env": {"SETTINGS": "local.json"}}, "local.json, which"),
        ({"command": "uvx", "envFile": "${workspaceFolder}/.env"}, ".env, which"),
        ("uvx server ../home", "outside the repository"),
        ("uvx server /Users/ada/notes", "path of this machine"),
        ("uvx server ${HOME}/notes", "path of this machine"),
        (sys.executable, "path of this machine"),
        ({"url": "http://127.0.0.1:3845/mcp"}, "local address"),
        ({"url": "http://10.1.2.3/mcp"}, "local address"),
        ({"url": "https://tools.corp.internal/mcp"}, "local address"),
        ("npx server@1.0.0 postgresql://me:pw@localhost/db", "local address"),
        (REMOTE | {"headers": {"Authorization": "Bearer ${A}"}}, "secret A, which forks"),
        (REMOTE | {"headers": {"Authorization": "Bearer ${GITHUB_TOKEN}"}}, "github.token"),
        ({"command": "uvx", "env": {"A": "${HERE_TOKEN:-}"}}, "was given HERE_TOKEN here"),
        ("uvx server ${LOG_LEVEL}", "${LOG_LEVEL:-VALUE}"),
        ("uvx server ${input:key}", "only the agent can fill"),
    ],
)
def test_what_keeps_a_server_from_starting_there(repo, monkeypatch, server, expected):
    monkeypatch.setenv("HERE_TOKEN", "set-on-this-machine")
    if isinstance(server, str):
        server = {"command": server.split()[0], "args": server.split()[1:]}
    for name, content in (FILES | {".cursor/mcp.json": {"mcpServers": {"s": server}}}).items():
        repo.write(name, content)
    repo.git("add", "-A")
    repo.write("new.json", "{}")
    config = load(repo.write("checker.yaml", {"version": 1, "import": [".cursor/mcp.json"]}))

    found = [" ".join(obstacle) for obstacle in obstacles(config).get("s", ())]

    assert len(found) == bool(expected), found
    assert all(expected in text for text in found), found


@pytest.mark.slow
def test_the_first_pull_request_is_green_in_a_clean_clone(bare, tmp_path):
    entry = scripted.entry(bare.write("../script.json", {"tools": records_tools()}))
    start = f"exec {shlex.join([entry['command'], *entry['args']])}"
    # The runner has `uvx`, and not `mine`.
    put_on_path(bare, "mine", script=start)
    put_on_path(bare, "uvx", script=f'[ -f "${{2:-.gitignore}}" ] && [ "$A" != "" ] && {start}')
    bare.write(".gitignore", "local\n.env\n")
    bare.write("local", "")
    bare.write(".env", "A=1")
    usual = {"command": "uvx", "args": ["a==1"], "env": {"A": "1"}}
    marked = {
        "program": {"command": "mine"},
        "file": usual | {"args": ["a==1", "local"]},
        "env-file": {"command": "uvx", "args": ["a==1"], "envFile": ".env"},
        "secret": usual | {"env": {"A": "${A_TOKEN}"}},
        "optional-secret": usual | {"env": {"A": "${B_TOKEN:-}"}},
        "token": usual | {"env": {"A": "${GITHUB_TOKEN}"}},
        "setting": usual | {"env": {"A": "${LOG_LEVEL}"}},
    }
    bare.write(".cursor/mcp.json", {"mcpServers": marked | {"usual": usual}})
    base = bare.commit()
    here = dict.fromkeys(("A_TOKEN", "B_TOKEN", "GITHUB_TOKEN", "LOG_LEVEL"), "set-on-this-machine")

    said = init(bare, "--github", "--action", "acme/checker@v1", env=here).expect(0).out

    assert written(bare)["servers"] == {name: {"discover": "if-possible"} for name in marked}
    assert all(f"\n  {name}: it " in said for name in marked) and "16 tools of 8 servers" in said
    assert "uses: acme/checker" in bare.read(".github/workflows/checker.yml")
    assert len(list(bare.path.glob(".checker/changes/*"))) == 1
    bare.commit()
    clone = Repo(tmp_path / "runner/clone")
    bare.git("clone", "-q", ".", str(clone.path))
    shutil.copytree(bare.path.parent / "bin", tmp_path / "runner/bin", symlinks=True)
    (tmp_path / "runner/bin/mine").unlink()
    clone.env["PATH"] = str(tmp_path / "runner/bin")
    for flags in (["--if-touched"], []):
        result = clone.verify("--base", base, *flags, env={"A_TOKEN": ""}).expect(0)
        unread = {one["name"] for one in result.report["not_checked"] if one["part"] == "server"}
        assert unread == set(marked)


@pytest.mark.slow
def test_a_server_that_only_the_runner_can_start_does_not_fail_the_first_pull_request(bare):
    bare.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "uvx", "args": ["a==1"]}}})
    base = bare.commit()
    assert "`discover: never`" in init(bare, "--github").expect(0).out
    bare.commit()
    entry = scripted.entry(bare.write("../script.json", {"tools": records_tools()}))
    put_on_path(bare, "uvx", script=f"exec {shlex.join([entry['command'], *entry['args']])}")
    assert not bare.verify("--base", base).expect(0).report["complete"]


@pytest.mark.slow
def test_beside_a_config_it_prints_the_command_and_edits_nothing(repo):
    servers = {name: {"command": "mine"} for name in ("a b", "marked")} | {
        "saved": {"catalogue": "a.json"}
    }
    repo.write("app/a.json", {"tools": records_tools()})
    servers["marked"]["discover"] = "if-possible"
    before = repo.write("app/checker.yaml", {"version": 1, "servers": servers}).read_text()

    said = init(repo, "--github", "--config", "app/checker.yaml").expect(0).out

    assert "a b: it needs `mine`" in said
    assert " --grant --config app/checker.yaml --unread 'a b'\n" in said
    assert repo.read("app/checker.yaml") == before
    (command,) = (line for line in said.splitlines() if "--unread" in line)
    repo.run(*shlex.split(command)[1:], "--yes").expect(0)
    repo.verify("--config", "app/checker.yaml").expect(0)


@pytest.mark.slow
def test_what_a_deciding_hook_lacks_there_is_named(team):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "bun guard.ts"}]}]}
    team.write(".claude/settings.json", {"hooks": hooks})
    team.write("guard.ts", "")
    put_on_path(team, "claude", "bun")
    assert "claude-code: it needs `bun`" in init(team, "--github").expect(0).out


@pytest.mark.parametrize("flags", [("--github", "--action", "acme"), ("--action", "acme/a@v1")])
def test_a_wrong_action_stops_it_before_anything_is_started_or_written(team, flags):
    before = set(team.path.iterdir())
    assert "--action" in init(team, *flags).expect(2).err
    assert set(team.path.iterdir()) == before
