"""A new agent is one folder and one line in the table, and costs nothing where it is not used."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import checker
from checker.agents.table import AGENTS
from tests.access.edits import RUN, claude, codex, gemini, mcp, opencode
from tests.support import Repo

SETTINGS = ".toy/settings.json"
TABLE_LINE = f'    Agent("toy", "Toy", "toy", files=("{SETTINGS}",)),\n'
ADAPTER = '''\
"""Toy: `trusted` lists, for each server, the tools that run unasked. The others ask."""

from checker.access.rules import Level
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import every_tool, named_tool
from checker.agents.common.servers.entries import ServerEntries


class Entries(ServerEntries):
    title = "Toy"


class Toy(Adapter):
    def read(self, draft, files, jobs):
        main, rules = draft.main, []
        for file in files:
            Entries(file).add_to(main)
            rules += [
                named_tool(Level.UNASKED, server, tool, file.place(at))
                for server in file.keys(("trusted",))
                for at, tool in file.texts(("trusted", server))
            ]
            main.account_for(file, {})
        asks = main.rules("default", [every_tool(Level.ASKS)])
        main.gates = [(main.rules("trusted", rules), asks)]


ADAPTER = Toy()
'''
LIST_MODULES = """\
import atexit, sys
atexit.register(lambda: print("\\n" + " ".join(sys.modules)))
from checker.cli import main
main()
"""


def toy(*trusted, **more):
    return {"mcpServers": {"records": RUN}, "trusted": {"records": list(trusted)}, **more}


@pytest.fixture(scope="module")
def with_toy(tmp_path_factory):
    """The environment in which the command runs from a copy of the package that has the agent."""
    root = tmp_path_factory.mktemp("package")
    agents = shutil.copytree(Path(checker.__file__).parent, root / "checker") / "agents"
    (agents / "toy").mkdir()
    (agents / "toy/__init__.py").write_text(ADAPTER)
    start, table = "\nAGENTS = (\n", agents / "table.py"
    assert table.read_text().count(start) == 1
    table.write_text(table.read_text().replace(start, start + TABLE_LINE))
    return {"PYTHONPATH": str(root)}


@pytest.fixture(scope="module")
def adopted_once(tmp_path_factory, with_toy):
    repo = Repo.create(tmp_path_factory.mktemp("toy") / "repo")
    repo.env |= with_toy
    repo.set_up_records(**{"import": [SETTINGS]})
    repo.write(SETTINGS, toy("lookup_record"))
    repo.adopt()
    return repo


@pytest.fixture
def project(adopted_once, with_toy, tmp_path):
    repo = Repo(shutil.copytree(adopted_once.path, tmp_path / "repo"))
    repo.env |= with_toy
    return repo


def test_the_toy_agent_has_its_rows_in_the_table_of_access(project):
    rows = json.loads(project.run("access", "--json", "-").expect(0).out)["access"]
    assert {(row["agent"], row["tool"], row["level"], row["file"]) for row in rows} == {
        ("toy", "lookup_record", "unasked", SETTINGS),
        ("toy", "label_record", "asks", None),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [toy("lookup_record", "label_record"), toy("lookup_record", trustEverything=True)],
    ids=["one more trusted tool", "a key that the adapter does not read"],
)
def test_a_widening_in_the_toy_agents_file_needs_a_grant(project, settings):
    project.write(SETTINGS, settings)
    assert "--grant" in project.record().expect(1).text
    project.record("--grant").expect(0)
    project.verify().expect(0)


@pytest.mark.slow
def test_a_narrowing_in_the_toy_agents_file_needs_only_a_record(project):
    project.write(SETTINGS, toy())
    result = project.verify().expect(1)
    assert "unrecorded-change" in result.rules
    assert "--grant" not in result.report["record_command"]
    project.record().expect(0)
    project.verify().expect(0)


def adapters_loaded_by_verify(repo):
    done = subprocess.run(
        [sys.executable, "-c", LIST_MODULES, "verify", "--no-cases"],
        cwd=repo.path,
        env=repo.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    modules = done.stdout.splitlines()[-1].split()
    packages = {"toy", *(agent.package for agent in AGENTS)}
    return {package for package in packages if f"checker.agents.{package}" in modules}


@pytest.mark.parametrize(
    ("files", "loaded"),
    [
        ({}, set()),
        ({SETTINGS: toy()}, {"toy"}),
        (mcp() | claude(), {"claude_code"}),
        (codex(), {"codex"}),
        (gemini() | opencode(), {"gemini", "opencode"}),
    ],
    ids=["no agent", "the toy", "Claude Code", "Codex", "two agents"],
)
def test_an_adapter_is_imported_only_when_one_of_its_files_is_there(repo, with_toy, files, loaded):
    repo.env |= with_toy
    repo.set_up_records(**{"import": list(files)})
    for name, content in files.items():
        repo.write(name, content)
    assert adapters_loaded_by_verify(repo) == loaded
