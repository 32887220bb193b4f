"""The package as a user gets it, away from the checkout, on other people's servers."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.external

UV = [str(Path(sys.executable).with_name("uv")), "--native-tls", "-q"]
ISOLATED = str(ROOT / "tests/isolated.sh")
FILESYSTEM = "@modelcontextprotocol/server-filesystem"
RELEASES = ("2025.11.25", "2.3.0")


@pytest.fixture(scope="module")
def filesystem(tmp_path_factory):
    """The package's folder for each of two releases."""
    packages = []
    for release in RELEASES:
        folder = tmp_path_factory.mktemp("npm")
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--silent", "--prefix", folder]
        subprocess.run(["npm", "install", *flags, f"{FILESYSTEM}@{release}"], check=True)
        packages.append(folder / "node_modules" / FILESYSTEM)
    return packages


@pytest.fixture(params=["wheel", "git"])
def checker(request, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*UV, "build", "-o", tmp_path / "dist", ROOT], check=True)
        (source,) = (tmp_path / "dist").glob("*.whl")
    subprocess.run([*UV, "venv", "--python", sys.executable, tmp_path / "env"], check=True)
    pins = ["-c", ROOT / "requirements-dev.txt"]
    install = [*UV, "pip", "install", "--compile-bytecode", "--python", tmp_path / "env", *pins]
    subprocess.run([*install, source], check=True, cwd=tmp_path)
    return tmp_path / "env/bin/checker"


def test_adopt_upgrade_record_and_pass(repo, checker, filesystem):
    def run(code, *args):
        env = repo.env | {"PATH": os.environ["PATH"]}
        command = [ISOLATED, checker, *args]
        done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def use(release):
        installed = repo.path.parent / "installed"
        installed.unlink(missing_ok=True)
        installed.symlink_to(release)
        files = {"command": "node", "args": [str(installed / "dist/index.js"), "."]}
        git = {"command": sys.executable, "args": ["-m", "mcp_server_git"]}
        allow = {"files": ["read_text_file"], "git": ["git_status"]}
        config = {"version": 1, "servers": {"files": files, "git": git}}
        repo.write(
            "checker.yaml", config | {"tasks": {"read": {"prompt": "Read.", "allow": allow}}}
        )

    assert len(run(0, "cases").splitlines()) == len(list(ROOT.glob("cases/*.yaml")))
    use(filesystem[0])
    run(0, "record", "--yes", "--why", "Adopt")
    repo.commit()
    run(0, "verify", "--junit", "../junit.xml")
    assert "description-claim" in repo.read("../junit.xml")

    use(filesystem[1])
    findings = run(1, "verify", "--no-cases")
    assert "error[unrecorded-change]: files / " in findings
    assert "git / " not in findings
    run(0, "record", "--yes", "--why", "Upgrade")
    run(0, "verify")


def test_the_readmes_first_command_shows_a_repositorys_access(repo):
    command, shown = re.findall(r"```\w+\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[
        :2
    ]
    words = shlex.split(command.replace("https://github.com/OWNER/checker", ROOT.as_uri()))
    servers = {"mcpServers": {"github": {"url": "https://mcp.example.test/"}}}
    repo.write(".mcp.json", servers)
    repo.write(".cursor/mcp.json", servers)
    repo.write(".claude/settings.json", '{\n"permissions": {\n"allow": ["mcp__github"]}}')
    repo.commit()
    env = os.environ | {"PATH": repo.env["PATH"], "UV_NATIVE_TLS": "1", "UV_PYTHON": sys.executable}
    done = subprocess.run(words, cwd=repo.path, env=env, capture_output=True, text=True)
    assert (done.returncode, repo.git("status", "--porcelain")) == (0, ""), done.stderr
    assert done.stdout.startswith(shown)
