"""From an agent's own files to a check with no waiver, on the real agents."""

import os
from pathlib import Path

import pytest
import yaml

from checker.agents.table import PRESETS
from tests.presets.support import (
    codex_files,
    copilot_files,
    gemini_files,
    held,
    opencode_files,
    use_pinned,
    with_read_only_control,
)
from tests.servers.scripted import entry

pytestmark = [pytest.mark.external, pytest.mark.timeout(3600)]

AGENTS = ("claude-code", "codex", "gemini", "copilot", "opencode")


def files_of(preset, setting, server):
    plain = {".mcp.json": {"mcpServers": {"records": server}}}
    files = {
        ("claude-code", "default"): plain,
        ("codex", "default"): codex_files("", server),
        ("gemini", "default"): gemini_files(server),
        ("copilot", "default"): plain,
        ("copilot", "wildcard"): copilot_files(["*"], server),
        ("opencode", "default"): opencode_files({}, server),
    }.get((preset, setting), held(preset, server)[0])
    # A `.mcp.json` would bring in Claude Code as well.
    return {".github/mcp.json": files[".mcp.json"]} if preset == "copilot" else files


def leave_only(repo, preset):
    """`init` adds every agent on PATH that reads one of the project's files."""
    use_pinned(repo)
    pinned, *rest = repo.env["PATH"].split(os.pathsep)
    own, program = repo.path.parent / "bin", PRESETS[preset].program
    own.mkdir()
    (own / program).symlink_to(Path(pinned, program))
    others = [one.program for one in PRESETS.values()]
    rest = [one for one in rest if not any(Path(one, name).exists() for name in others)]
    repo.env["PATH"] = os.pathsep.join([str(own), *rest])


@pytest.mark.parametrize(
    ("preset", "setting"),
    [*((one, how) for one in AGENTS for how in ("default", "allowlist")), ("copilot", "wildcard")],
)
def test_init_fix_record_verify(repo, preset, setting):
    leave_only(repo, preset)
    server = entry(repo.write("records.json", {"tools": with_read_only_control()}))
    for name, content in files_of(preset, setting, server).items():
        repo.write(name, content)
    repo.commit()

    repo.run("init", "--yes").expect(0)
    print(repo.run("fix", "--guard", "--yes").expect(0).out)
    repo.record().expect(0)
    cases = repo.verify(cases=True).expect(0).report["cases"]

    assert "waivers" not in yaml.safe_load(repo.read("checker.yaml"))
    assert {case["host"] for case in cases} == {preset}
    assert {"every-tool", "annotation-read-only"} <= {
        c["id"] for c in cases if c["outcome"] == "pass"
    }
