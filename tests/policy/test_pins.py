"""`checker fix --pin`, with the real npm, uv and pip on a registry and wheels of our own."""

import json
import re
import shlex
import sys
import threading
import zipfile

import pytest

from tests.action.registry import Registry
from tests.policy.support import POLICY, entry, lay_out, mcp
from tests.servers import scripted
from tests.support import ROOT, tool

pytestmark = pytest.mark.external


@pytest.fixture
def publish(repo):
    """Publishes a release of an npm package whose server lists these tools."""

    def publish(name, version, *tools):
        script = repo.write(f"../{version}.json", {"tools": [tool(one) for one in tools]})
        registry.publish(
            name, version, "serve", shlex.join([sys.executable, scripted.__file__, str(script)])
        )

    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        registry.configure(repo.path.parent / "home")
        yield publish
        registry.shutdown()


def job(server):
    run = f"claude -p hi --mcp-config '{json.dumps({'mcpServers': {'db-mcp': server}})}'"
    return f"jobs:\n  a:\n    runs-on: x\n    steps:\n      - run: |\n          {run}\n"


def files_with(package):
    server = entry(f"npx -y {package}")
    return {
        ".mcp.json": json.dumps({"mcpServers": {"db-mcp": server}}),
        ".vscode/mcp.json": f"// db-mcp\r\n{json.dumps({'servers': {'db-mcp': server}})}\r\n",
        ".codex/config.toml": f"[mcp_servers.db-mcp]\ncommand = 'npx'\n"
        f"args = ['-y', '{package}'] # db-mcp\n",
        "opencode.json": json.dumps(
            {"mcp": {"db-mcp": {"type": "local", "command": ["npx", "-y", package]}}}
        ),
        ".claude/agents/a.md": f"---\nname: a\nmcpServers: [{json.dumps({'db-mcp': server})}]\n"
        "---\nUse db-mcp.\n",
        ".github/workflows/a.yml": job(server),
        "tests/.mcp.json": json.dumps({"mcpServers": {"a": entry("npx db-mcp")}}),
        "checker.yaml": "version: 1\nimport: ['**']\nexclude: [tests/**]\n"
        f"servers:\n  own: {{command: npx, args: [-y, {package}]}}\n",
    }


def contents(repo, names):
    return {name: (repo.path / name).read_bytes().decode() for name in names}


def test_every_file_gets_the_pin_and_its_record_needs_no_grant(repo, publish):
    publish("db-mcp", "1.2.0", "get_row")
    lay_out(
        repo,
        {"require": ["pinned"], "exceptions": [{"path": "tests", "why": "Data."}]},
        files_with("db-mcp"),
    )
    repo.adopt()
    assert "Its catalogue is the one on record." in repo.run("fix", "--pin", "--yes").expect(0).out
    assert contents(repo, files_with("")) == files_with("db-mcp@1.2.0")
    repo.record().expect(0)
    repo.verify("--policy", POLICY).expect(0)
    assert "Nothing to fix" in repo.run("fix", "--pin", "--yes").expect(0).out


def test_a_version_that_lists_something_else_is_not_pinned(repo, publish):
    publish("db-mcp", "1.0.0", "get_row")
    config = {"checker.yaml": {"version": 1, "import": [".mcp.json"]}}
    lay_out(repo, {}, mcp(db=entry("npx -y db-mcp@latest"), gone=entry("npx gone-mcp")) | config)
    repo.record("--grant", "--unread", "gone").expect(0)
    repo.commit()
    publish("db-mcp", "2.0.0", "get_row", "wipe")
    done = repo.run("fix", "--pin", "--yes").expect(1)
    assert "db-mcp@2.0.0 does not list what is on record" in done.out
    assert "gone-mcp was not pinned" in done.out and repo.git("status", "--porcelain") == ""
    repo.record().expect(0)
    repo.run("fix", "--pin", "--yes").expect(3)
    assert "db-mcp@2.0.0" in repo.read(".mcp.json")


def wheel(folder, version):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"db_mcp-{version}-py3-none-any.whl", "w") as archive:
        about = f"db_mcp-{version}.dist-info"
        archive.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: db-mcp\nVersion: {version}\n"
        )
        archive.writestr(
            f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{about}/RECORD", "")


PINS = {
    "npx @acme/db@latest --port 1": "npx @acme/db@2.0.0 --port 1",
    "npx @acme/db@^1.0.0": "npx @acme/db@1.10.0",
    "npx --package=@acme/db serve": "npx --package=@acme/db@2.0.0 serve",
    "npx db@npm:@acme/db": "npx db@npm:@acme/db@2.0.0",
    "sh -c 'npx @acme/db@1 -p hunter2hunter'": "sh -c 'npx @acme/db@1.10.0 -p hunter2hunter'",
    "uv run --with db-mcp a.py": "uv run --with db-mcp==1.10 a.py",
    "uvx DB_mcp": "uvx DB_mcp==1.10",
    "uvx db-mcp@latest": "uvx db-mcp==1.10",
    "uvx --from db-mcp[all]<1.10 db-mcp": "uvx --from db-mcp[all]==1.9 db-mcp",
    "pipx run db-mcp": "pipx run db-mcp==1.10",
    "npx @acme/db@1.9.0": "npx @acme/db@1.9.0",
}


def test_the_policy_alone_pins_each_spelling_to_what_its_package_manager_resolves(repo, publish):
    for version in ("1.10.0", "1.9.0", "2.0.0"):
        publish("@acme/db", version)
    for version in ("1.9", "1.10", "2.0rc1"):
        wheel(repo.path.parent / "wheels", version)
    links = str(repo.path.parent / "wheels")
    env = {"UV_FIND_LINKS": links, "UV_OFFLINE": "1", "PIP_FIND_LINKS": links, "PIP_NO_INDEX": "1"}
    before, after = (
        mcp(**{f"s{n}": entry(line, env=env) for n, line in enumerate(lines)})
        for lines in (PINS, PINS.values())
    )
    lay_out(repo, {"require": ["pinned"]}, before)
    assert "hunter2" not in repo.run("fix", "--policy", POLICY, "--yes").expect(0).text
    assert json.loads(repo.read(".mcp.json")) == after[".mcp.json"]
    repo.verify("--policy", POLICY).expect(0)

    config = re.search(r"```json\n(.*?)```", (ROOT / "docs/fix.md").read_text(), re.DOTALL)[1]
    found = {
        manager["datasourceTemplate"]: {
            *re.findall(manager["matchStrings"][0].replace("(?<", "(?P<"), repo.read(".mcp.json"))
        }
        for manager in json.loads(config)["customManagers"]
    }
    assert found == {
        "npm": {("@acme/db", version) for version in ("1.9.0", "1.10.0", "2.0.0")},
        "pypi": {("DB_mcp", "1.10"), ("db-mcp", "1.10"), ("db-mcp", "1.9")},
    }
