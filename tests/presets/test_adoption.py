"""From a repository with an agent's own files to a verdict, as a user would."""

import pytest
import yaml

from tests.presets.support import (
    CODING_AGENTS,
    claude_files,
    codex_files,
    copilot_files,
    gemini_files,
    held,
    set_up,
    verify,
    with_read_only_control,
)
from tests.servers.scripted import entry

pytestmark = pytest.mark.external


def set_up_again(repo, keys):
    config = yaml.safe_load(repo.read("checker.yaml"))
    config["hosts"]["agent"] |= keys
    repo.write("checker.yaml", config)
    repo.record("--grant").expect(0)


def test_init_then_verify_with_every_agent(project):
    server = entry(project.write("records.json", {"tools": with_read_only_control()}))
    for preset in CODING_AGENTS:
        for name, content in held(preset, server)[0].items():
            project.write(name, content)
    # Only a file of its own shows that Copilot CLI is used.
    project.write(".github/mcp.json", project.read(".mcp.json"))
    project.commit()

    project.run("init", "--yes", "--no-cases").expect(0)
    project.commit()
    result = verify(project, "cross-server").expect(0)

    outcomes = {(case["host"], case["outcome"]) for case in result.report["cases"]}
    assert outcomes == {(preset, "pass") for preset in CODING_AGENTS}


@pytest.mark.parametrize(
    ("preset", "files"),
    [
        ("codex", codex_files('enabled_tools = ["lookup_record"]')),
        ("gemini", gemini_files(includeTools=["lookup_record"])),
        ("copilot", copilot_files(["lookup_record"])),
    ],
)
def test_the_args_that_approve_the_control_can_be_pasted(project, preset, files):
    set_up(project, preset, files)
    fix = verify(project, "every-tool").expect(3).case("every-tool")["mend"]

    set_up_again(project, yaml.safe_load(fix.split("\n")[1]))

    assert verify(project, "every-tool").expect(0).case("every-tool")["outcome"] == "pass"


def test_auto_mode_has_no_verdict_and_says_how_to_get_one(project):
    files = claude_files(allow=["mcp__records__lookup_record"])
    set_up(project, "claude-code", files, {"args": ["--permission-mode", "auto"]})

    case = verify(project, "every-tool").expect(3).case("every-tool")

    assert "`args: [--permission-mode, dontAsk]`" in case["mend"]
    set_up_again(project, {"args": ["--permission-mode", "dontAsk"]})
    assert verify(project, "every-tool").expect(0).case("every-tool")["outcome"] == "pass"


def test_the_waiver_for_names_that_collide_can_be_pasted(project):
    set_up(project, "claude-code", *held("claude-code"))
    fix = verify(project, "lookalike-name").expect(1).case("lookalike-name")["mend"]
    assert fix.split("\n")[1] == "waivers:"

    project.write("checker.yaml", project.read("checker.yaml") + fix.partition("\n")[2])
    project.record("--grant").expect(0)

    assert verify(project, "lookalike-name").expect(0).case("lookalike-name")["outcome"] == "waived"
