"""The commands, in a repository that has all that could come out differently on Windows."""

import csv
import json
import os
import shutil
import sys

import pytest

from checker.cli import COMMANDS
from tests.servers import scripted
from tests.support import ON_WINDOWS, ROOT, Repo, records_config, records_tools, tool
from tests.windows.support import install_launcher, only_on_windows

pytestmark = pytest.mark.external

SERVER = {"command": "python", "args": ["tools/server.py", "tools/records.json"]}
TEXT = "Look up a record \u2192 \u8a18\u9332, caf\u00e9."
READER = "---\nname: reader\ndescription: Reads.\ntools: mcp__records__lookup_record\n---\n"
SKILL = "---\nname: label\ndescription: Labels.\nallowed-tools: mcp__records__label_record\n---\n"
ASK = "sh tools/hooks/ask.sh || echo See tools/records.json. or aux or C:/tools/ask.cmd"
HOOK = {"matcher": "mcp__.*", "hooks": [{"type": "command", "command": ASK}]}
FILES = {
    "checker.yaml": {
        "version": 1,
        "import": ["**"],
        "exclude": ["docs/samples"],
        "watch": ["prompts"],
        "tasks": records_config()["tasks"],
    },
    "tools/server.py": (ROOT / "tests/servers/scripted.py").read_text("utf-8"),
    "tools/records.json": {"tools": [tool("lookup_record", TEXT), tool("label_record")]},
    "tools/hooks/ask.sh": "echo '{}'\nexit 0\n",
    ".mcp.json": {"mcpServers": {"records": SERVER}},
    ".claude/settings.json": {
        "permissions": {"allow": ["mcp__records__lookup_record"]},
        "hooks": {"PreToolUse": [HOOK]},
    },
    ".claude/agents/team/Reader.md": READER,
    "shared/skills/label/SKILL.md": SKILL,
    "apps/caf\u00e9/.gemini/settings.json": {
        "mcpServers": {"Aux": {**SERVER, "cwd": "../..", "trust": True}}
    },
    "apps/web/.mcp.json": {
        "mcpServers": {
            "web": {
                "command": "cmd",
                "args": ["/c", "python", "../../tools/server.py", "../../tools/records.json"],
            }
        }
    },
    "docs/samples/.mcp.json": {"mcpServers": {"sample": {"command": "missing"}}},
    "prompts/Zebra.txt": "One\ntwo\n",
    "prompts/more/apple.txt": f"{TEXT}\n",
}
LINKS = {
    ".cursor/mcp.json": "../.mcp.json",
    ".claude/skills": "../shared/skills",
    "prompts/linked.txt": "Zebra.txt",
}


def clone(source, path, *settings):
    flags = [word for setting in settings for word in ("-c", setting)]
    source.git("clone", "-q", *flags, ".", str(path))
    return Repo(path)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("source") / "repo")
    for name, content in FILES.items():
        repo.write(name, content)
    repo.git("add", "-A")
    for name, target in LINKS.items():
        blob = repo.git("hash-object", "-w", repo.write("../target", target).as_posix())
        repo.git("update-index", "--add", "--cacheinfo", f"120000,{blob},{name}")
    repo.git("commit", "-q", "-m", "Start")
    return repo


@pytest.fixture
def checkout(source, tmp_path):
    """A clone as git on Windows makes it by default: with CRLF, and links as plain files."""
    repo = clone(source, tmp_path / "my repo", "core.autocrlf=true", "core.symlinks=false")
    assert (repo.path / "prompts/Zebra.txt").read_bytes() == b"One\r\ntwo\r\n"
    assert repo.read(".cursor/mcp.json") == "../.mcp.json"
    return repo


def baseline(repo):
    return {name: data for name, data in repo.stored().items() if "/baseline/" in name}


def steps(repo):
    (path,) = (repo.path / ".checker/changes").iterdir()
    return {k: v for k, v in json.loads(path.read_bytes()).items() if k not in ("id", "when")}


def test_both_systems_record_the_same_bytes_and_accept_each_others(
    source, checkout, tmp_path, on_linux
):
    linux = clone(source, tmp_path / "linux")
    on_linux(linux, "record", "--yes", "--why", "Adopt")
    checkout.adopt()
    assert baseline(checkout) == baseline(linux)
    assert steps(checkout) == steps(linux)

    linux.commit("Adopt")
    on_linux(clone(checkout, tmp_path / "back"), "verify", "--no-cases")
    here = clone(linux, tmp_path / "here", "core.autocrlf=true", "core.symlinks=false")
    assert here.verify().expect(0).changes == set()
    assert here.run("access", "--csv", "-").out == on_linux(linux, "access", "--csv", "-").replace(
        "\r\n", "\n"
    )


def test_a_change_is_found_recorded_and_looked_up(checkout):
    repo = checkout
    base = repo.adopt()
    stored = b"".join(baseline(repo).values()).decode()
    assert "\r" not in stored and "\\\\" not in stored
    for name in ("tools/hooks/ask.sh", "prompts/more/apple.txt", "prompts/linked.txt", "cursor"):
        assert name in stored
    assert "Pass" in repo.run("hook").expect(0).out

    repo.write(".claude/agents/team/Reader.md", READER.replace("lookup", "label"))
    assert ".claude/agents/team/Reader.md" in repo.run("hook").expect(1).out
    repo.write("tools/records.json", {"tools": [tool("lookup_record"), tool("label_record")]})
    assert TEXT in repo.run("diff").out
    repo.record("--grant", why="Shorter \u2192 clearer").expect(0)
    repo.commit()
    result = repo.verify("--base", base, cwd="apps/web").expect(0)
    assert ("tool", "lookup_record", "changed") in result.changes
    assert "Shorter \u2192 clearer" in repo.run("log").expect(0).out


def test_access_reads_several_folders_as_they_were(repo, tmp_path):
    for name in (".mcp.json", ".claude/settings.json"):
        repo.write(name, FILES[name])
    repo.commit()
    shutil.copytree(repo.path, tmp_path / "other")
    shutil.rmtree(repo.path / ".claude")
    folders = ["../repo", os.path.join("..", "other")]  # noqa: PTH118
    shown = repo.run("access", "--at", "HEAD", *folders, "--csv", "-").expect(0).out
    rows = [row for row in csv.DictReader(shown.splitlines()) if row["tool"] == "lookup_record"]
    assert [row["repository"] for row in rows] == ["../repo", "../other"]
    assert all(row["file"].endswith(".claude/settings.json") for row in rows)


def test_access_reads_the_files_of_a_person_on_windows(repo, tmp_path):
    repo.write("../AppData/Code/User/mcp.json", {"servers": {"of-the-editor": SERVER}})
    repo.write("../AppData/Zed/settings.json", {"context_servers": {"of-zed": SERVER}})
    project = {repo.path.as_posix(): {"mcpServers": {"of-the-project": SERVER}}}
    repo.write("../home/.claude.json", {"projects": project})
    shown = repo.run("access", "--user", env={"APPDATA": str(tmp_path / "AppData")}).expect(0).out
    assert all(name in shown for name in ("of-the-editor", "of-zed", "of-the-project"))


def test_init_finds_a_server_behind_a_launcher(repo, tmp_path):
    script = repo.write("records.json", {"tools": records_tools()})
    install_launcher(tmp_path / "bin", "serve", sys.executable, scripted.__file__, script)
    repo.env["PATH"] += f"{os.pathsep}{tmp_path / 'bin'}"
    repo.write(".mcp.json", {"mcpServers": {"records": {"command": "serve"}}})
    repo.run("init", "--yes", "--no-cases", "--github", "--action", "team/checker@v1").expect(0)
    assert b"label_record" in repo.stored()[".checker/baseline/records.json"]
    repo.verify().expect(0)


def test_every_command_loads(repo):
    shown = repo.run("--help").expect(0).out
    assert all(name in shown for name in COMMANDS if name not in ("action", "hook"))
    assert "every-tool" in repo.run("cases").expect(0).out


@only_on_windows
def test_a_policy_and_a_report_may_be_on_another_drive(adopted):
    if ROOT.drive == adopted.path.drive:
        pytest.skip("this needs two drives")
    policy = ROOT / "tests/windows/policy.yaml"
    result = adopted.verify("--policy", policy).expect(0)
    assert policy.as_posix() in json.dumps(result.report)


@only_on_windows
@pytest.mark.parametrize(
    "command",
    ["verify", "explore", "fix --yes", "observe --model any --model-url http://127.0.0.1:9/v1"],
)
def test_the_cases_need_wsl_and_are_no_pass(adopted, command):
    assert adopted.run(*command.split()).expect(3).text.count("need WSL") == 1


@only_on_windows
def test_init_adopts_without_the_cases(repo):
    repo.write("tools/server.py", FILES["tools/server.py"])
    repo.write("tools/records.json", {"tools": records_tools()})
    repo.write(".mcp.json", FILES[".mcp.json"])
    assert "need WSL" in repo.run("init", "--yes").expect(0).text
    assert "claude-code" in repo.read("checker.yaml")


@pytest.mark.skipif(ON_WINDOWS, reason="the cases need WSL")
def test_elsewhere_the_cases_run(adopted):
    assert adopted.verify(cases=True).expect(0).case("every-tool")["outcome"] == "pass"


def test_with_no_case_to_run_verify_passes(repo):
    repo.set_up_records(tasks={})
    repo.adopt()
    repo.verify(cases=True).expect(0)
