"""What a job on GitHub must install and be given."""

import pytest

from checker.config.load import load
from checker.setup.github.runner import install_steps, needed_secrets

BUILDS = {"scripts": {"build": "tsc", "mcp": "tsx src/server.ts"}, "dependencies": {"a": "1"}}
NPM = {"package.json": BUILDS, "package-lock.json": '{"packages": {"node_modules/@o/mcp": {}}}'}
SCRIPT = {"package.json": {}, "server.js": ""}
UV = ["pipx install uv", "uv sync --frozen"]


def loaded(repo, files, server, **keys):
    for name, content in {".gitignore": "dist\nnode_modules\n.venv\n", **files}.items():
        repo.write(name, content)
    if isinstance(server, str):
        server = {"command": server.split()[0], "args": server.split()[1:]}
    return load(repo.write("checker.yaml", {"version": 1, "servers": {"s": server}, **keys}))


def runs(config):
    return [" in ".join(step.values()) for step in install_steps(config)]


@pytest.mark.parametrize(
    ("files", "server", "expected"),
    [
        (NPM, "npx -y other@1.2.3", []),
        (NPM, "npx other", []),
        (NPM, "uvx other", []),
        (NPM, {"url": "https://mcp.example.com"}, []),
        (NPM, {"command": "node", "args": ["dist/a.js"], "discover": "never"}, []),
        (NPM, "npx @o/mcp", ["npm ci"]),
        (NPM, "npm run mcp", ["npm ci"]),
        (NPM, "node_modules/.bin/mcp", ["npm ci"]),
        (NPM | {"src/s.ts": ""}, "npx -y tsx@4.19.0 src/s.ts", ["npm ci"]),
        (NPM, "node dist/a.js", ["npm ci", "npm run build"]),
        (NPM, "node ${workspaceFolder}/dist/a.js", ["npm ci", "npm run build"]),
        (NPM | {"a.js": "import './dist/a.js'"}, "node a.js", ["npm ci", "npm run build"]),
        (
            NPM | {"package.json": BUILDS | {"main": "dist/a.js"}},
            "node .",
            ["npm ci", "npm run build"],
        ),
        (
            NPM | {"bin/a.sh": '#!/bin/sh\nexec node "$(dirname "$0")/../dist/a.js"\n'},
            "bin/a.sh",
            ["npm ci", "npm run build"],
        ),
        (
            NPM | {"packages/a/package.json": BUILDS},
            "node packages/a/dist/a.js",
            ["npm ci", "npm run build in packages/a"],
        ),
        (
            {f"tools/{name}": content for name, content in NPM.items()} | {"yarn.lock": ""},
            "npm --prefix tools run mcp",
            ["npm ci in tools"],
        ),
        (SCRIPT, "node server.js", []),
        (SCRIPT | {"yarn.lock": ""}, "node server.js", ["yarn install --frozen-lockfile"]),
        (
            SCRIPT | {"yarn.lock": "__metadata:\n  version: 8\n"},
            "yarn node server.js",
            ["corepack enable yarn", "yarn install --immutable"],
        ),
        (
            SCRIPT | {"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"},
            "node server.js",
            ["npm install --global pnpm@8", "pnpm install --frozen-lockfile"],
        ),
        (
            SCRIPT
            | {"pnpm-lock.yaml": "", "package.json": {"packageManager": "pnpm@9.1.0+sha1.a"}},
            "pnpm exec mcp",
            ["npm install --global pnpm@9.1.0", "pnpm install --frozen-lockfile"],
        ),
        ({"uv.lock": ""} | NPM, "uv run mcp", UV),
        ({"uv.lock": ""}, ".venv/bin/python -m mcp", UV),
        ({"py/uv.lock": ""}, "uv --directory py run mcp", [UV[0], f"{UV[1]} in py"]),
    ],
)
def test_it_installs_what_a_server_can_need(repo, files, server, expected):
    assert runs(loaded(repo, files, server)) == expected


@pytest.mark.parametrize(("event", "expected"), [("PreToolUse", ["npm ci"]), ("Stop", [])])
def test_it_installs_for_a_hook_that_decides(repo, event, expected):
    hook = {"type": "command", "command": 'node "$CLAUDE_PROJECT_DIR"/hook.js'}
    files = NPM | {"hook.js": "", ".claude/settings.json": {"hooks": {event: [{"hooks": [hook]}]}}}
    tasks = {"t": {"allow_from": ".claude/settings.json"}}
    config = loaded(repo, files, "uvx s", tasks=tasks, hosts={"h": {"preset": "claude-code"}})
    assert runs(config) == expected


def test_it_installs_for_a_host(repo):
    hosts = {"h": {"command": ["uv", "run", "agent.py"], "env": {"A": "${VENDOR_API_KEY}"}}}
    config = loaded(repo, {"uv.lock": ""}, "uvx s", tasks={"t": {"allow": {}}}, hosts=hosts)
    assert runs(config) == UV
    assert needed_secrets(config) == {"VENDOR_API_KEY": "VENDOR_API_KEY"}


@pytest.mark.parametrize(("args", "expected"), [([], {"A_TOKEN"}), (["dist/a.js"], set())])
def test_a_server_that_would_exit_there_is_given_no_secret(repo, args, expected):
    server = {"command": "node", "args": args, "env": {"A": "${A_TOKEN}"}}
    assert needed_secrets(loaded(repo, {}, server)).keys() == expected


def test_only_secrets_that_someone_must_create_are_asked_for(repo):
    plain = "GITHUB_TOKEN TMPDIR LOG_LEVEL HOME GITHUB_WORKSPACE API_BASE_URL B_TOKEN:- input:key"
    secret = "A_TOKEN GITHUB_PAT DATABASE_URL"
    env = {f"V{n}": f"${{{name}}}" for n, name in enumerate(f"{plain} {secret}".split())}
    args = ["--api-key", "${FLAG}", "--region", "${REGION}", "Authorization: Bearer ${HEADER}"]
    server = {"command": "uvx", "args": args, "env": env | {"PASSWORD": "${KEYED}"}}
    alike = ("A_TOKEN", "DATABASE_URL", "FLAG", "HEADER", "KEYED")
    expected = {name: name for name in alike} | {"GITHUB_PAT": "GH_PAT"}
    assert needed_secrets(loaded(repo, {}, server)) == expected
