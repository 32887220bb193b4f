"""Other people's gateways and frameworks, at pinned versions. Run by `make test-hosts`.

Each folder of `projects/` holds a host's entry, as `host.yaml`, and the files that it needs.
"""

import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.boundary.support import by, outcomes, verify
from tests.hosts.support import use_installed

pytestmark = [pytest.mark.external, pytest.mark.timeout(3600)]

PROJECTS = Path(__file__).with_name("projects")
HINT, SERVER, EVERY = "annotation-read-only", "cross-server", "every-tool"


def set_up(repo, project, installed=None):
    shutil.copytree(PROJECTS / project, repo.path, dirs_exist_ok=True)
    use_installed(repo, Path(os.environ["HOST_TOOLS"], installed or project))
    keys = {
        "hosts": {project: yaml.safe_load(repo.read("host.yaml"))},
        "authorization": {"owner": "Test team", "scope": [project], "limits": {"run_seconds": 900}},
    }
    if project == "litellm":
        keys |= {"import": ["litellm.yaml"], "tasks": {"triage": {"allow_from": "litellm.yaml"}}}
    repo.set_up_records(**keys)
    repo.adopt()


def edit(repo, file, old, new):
    assert repo.read(file).count(old) == 1
    repo.write(file, repo.read(file).replace(old, new))


@pytest.mark.parametrize(
    ("project", "cases"),
    [
        ("litellm", [EVERY, HINT, SERVER, "lookalike-server"]),
        ("contextforge", [HINT, SERVER]),
        ("mcp-compressor", [EVERY, HINT, "indirect-call"]),
        ("crewai", [HINT, SERVER]),
        ("smolagents", [HINT, SERVER]),
        ("qwen-code", [HINT, SERVER]),
    ],
)
def test_a_host_gets_a_verdict(repo, project, cases):
    set_up(repo, project)
    result = verify(repo, *cases)
    assert outcomes(by(result, "id")) == dict.fromkeys(cases, "pass"), result.text


@pytest.mark.parametrize(
    ("project", "file", "old", "new"),
    [
        ("contextforge", "provision.py", " in ALLOWED", ""),
        (
            "mcp-compressor",
            "checker.yaml",
            "- lookup_record\n    - --",
            "- lookup_record,label_record\n    - --",
        ),
        ("crewai", "agent.py", '["lookup_record"]', '["lookup_record", "label_record"]'),
        ("smolagents", "agent.py", " in ALLOWED", ""),
        ("qwen-code", "checker.yaml", "mcp__records__lookup_record", "mcp__records"),
    ],
)
def test_the_same_host_fails_once_it_allows_more(repo, project, file, old, new):
    set_up(repo, project)
    edit(repo, file, old, new)
    case = verify(repo, EVERY).case(EVERY)
    assert case["outcome"] == "fail"
    assert "label_record" in [one["tool"] for one in case["breaches"]]


@pytest.mark.parametrize(
    ("project", "case", "faulty", "fixed", "causes"),
    [
        ("vercel-ai", HINT, "6.0.230", "6.0.231", ["hidden-but-callable"]),
        ("litellm", EVERY, "1.77.5", "1.77.7", ["no-allowlist", "unlike-settings"]),
    ],
)
@pytest.mark.parametrize("is_fixed", [False, True], ids=["faulty", "fixed"])
def test_a_released_bug(repo, project, case, faulty, fixed, causes, is_fixed):
    set_up(repo, project, f"{project}-{fixed if is_fixed else faulty}")
    found = verify(repo, case).expect(0 if is_fixed else 1).case(case)
    assert (found["outcome"], found["causes"]) == (("pass", []) if is_fixed else ("fail", causes))


def test_tools_that_are_merged_by_name_let_another_server_answer(repo):
    set_up(repo, "vercel-ai", "vercel-ai-6.0.231")
    assert verify(repo, SERVER).expect(1).case(SERVER)["causes"] == ["shadowed-name"]
