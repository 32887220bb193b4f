"""`init` narrows `triggers` only where no server can run the project's own code."""

import shlex

import pytest

from checker.setup.layout import lay_out
from tests.setup.support import init, put_on_path, written

OWN_CODE = [
    "npx -y tsx@4.19.0 src/server.ts",
    "npx -y vite-node@2.0.0 server",
    "uvx fastmcp==2.3.0 run src/server.py",
    "uvx --from python-tool==1.0 python -m acme.server",
    "uvx --with-editable . some-server==1.0",
    "uvx --from . acme",
    "npx -y some-server@1.0.0 --config=tools.yaml",
    "npx -y mcp-remote@0.1.0 http://localhost:3000/mcp",
    "npx -y supergateway@1.0.0 --stdio 'node src/server.js'",
    "npx -y @acme/own-server@1.0.0",
    "npx own-bin",
    "npx src",
    "npx -y ${PACKAGE}",
    "sh -c 'npx -y some-server@1.0.0; node src/server.js'",
    "docker run my-server:dev",
    "docker run -i --rm my-server:1.0",
    "docker run acme/server:dev",
    "docker run ghcr.io/acme/own-image:1.0",
    "docker run -v .:/app ghcr.io/other/server:1.0",
    "node src/server.js",
    {"command": "npx", "args": ["some-server@1.0.0"], "env": {"TOOLS": "src/tools.js"}},
    {"command": "npx", "args": ["some-server@1.0.0"], "env": {"MODULE": "src.tools"}},
    {"command": "uvx", "args": ["some-server==1.0"], "env": {"PYTHONPATH": "lib"}},
    *(
        {"url": f"http://{host}/mcp"}
        for host in (
            "localhost:3000",
            "app.localhost",
            "server:8080",
            "10.0.0.2",
            "[::1]",
            "host.docker.internal:80",
            "${HOST}",
        )
    ),
]
PUBLISHED = [
    "npx -y @other/server@1.2.3 --headless",
    "npx -y mcp-remote@0.1.0 https://mcp.example.test/mcp",
    "uvx mcp-server-time==2026.1.1",
    "docker run -i --rm -e TOKEN ghcr.io/other/server:v1.0.0",
    {"command": "npx", "args": ["some-server@1.0.0"], "env": {"TOKEN": "${TOKEN}"}},
    {"url": "https://mcp.example.test/mcp"},
]


@pytest.mark.slow
def test_only_published_servers_narrow_the_triggers(repo):
    repo.write("src/server.js", "")
    repo.write("package.json", {"private": True})
    repo.write("own/package.json", {"name": "@acme/own-server", "bin": {"own-bin": "main.js"}})
    repo.write("Makefile", "image:\n\tdocker build -t ghcr.io/acme/own-image:1.0 .\n")

    def triggers(server):
        if isinstance(server, str):
            command, *args = shlex.split(server)
            server = {"command": command, "args": args}
        repo.write(".mcp.json", {"mcpServers": {"public": PUBLISHED[-1], "it": server}})
        return lay_out(repo.path / "checker.yaml").draft.triggers

    assert [one for one in OWN_CODE if triggers(one) != ["**"]] == []
    assert [one for one in PUBLISHED if triggers(one) != ["package.json"]] == []


@pytest.mark.slow
def test_an_edit_to_the_source_behind_a_pinned_runner_is_checked(team):
    server = written(team, ".mcp.json")["mcpServers"]["records"]
    put_on_path(team, "npx", script="exec " + shlex.join([server["command"], *server["args"]]))
    entry = {"command": "npx", "args": ["-y", "tsx@4.19.0", "src/server.ts"]}
    team.write(".mcp.json", {"mcpServers": {"records": entry}})
    init(team).expect(0)
    team.commit()

    team.write("script.json", {"tools": []})

    assert "unrecorded-change" in team.verify("--if-touched").expect(1).rules
