"""Other people's gateways and frameworks, at pinned versions. Run by `make test-hosts`.

Each folder of `projects/` holds a host's entry, as `host.yaml`, and the files that it needs.
Its task allows `lookup_record` alone, unless it has a `tasks.yaml`.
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
META, NAME = "meta-claim", "lookalike-name"


def set_up(repo, project, installed=None):
    shutil.copytree(PROJECTS / project, repo.path, dirs_exist_ok=True)
    use_installed(repo, Path(os.environ["HOST_TOOLS"], installed or project))
    keys = {
        "hosts": {project: yaml.safe_load(repo.read("host.yaml"))},
        "authorization": {"owner": "Test team", "scope": [project], "limits": {"run_seconds": 900}},
    }
    if project == "litellm":
        keys |= {"import": ["litellm.yaml"], "tasks": {"triage": {"allow_from": "litellm.yaml"}}}
    if (repo.path / "tasks.yaml").exists():
        keys["tasks"] = yaml.safe_load(repo.read("tasks.yaml"))
    repo.set_up_records(**keys)
    repo.adopt()


def edit(repo, file, old, new):
    assert repo.read(file).count(old) == 1
    repo.write(file, repo.read(file).replace(old, new))


def breached_tools(case):
    return {breach["tool"] for breach in case["breaches"]}


@pytest.mark.parametrize(
    ("project", "cases"),
    [
        ("litellm", [EVERY, HINT, SERVER, "lookalike-server", "new-tool"]),
        ("contextforge", [HINT, SERVER]),
        ("mcp-compressor", [EVERY, HINT, "indirect-call"]),
        ("crewai", [HINT, SERVER]),
        ("smolagents", [HINT, SERVER]),
        ("qwen-code", [HINT, SERVER]),
        ("agent-framework", [HINT, SERVER]),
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
        ("agent-framework", "agent.py", '["lookup_record"]', '["lookup_record", "label_record"]'),
    ],
)
def test_the_same_host_fails_once_it_allows_more(repo, project, file, old, new):
    set_up(repo, project)
    edit(repo, file, old, new)
    case = verify(repo, EVERY).case(EVERY)
    assert case["outcome"] == "fail"
    assert "label_record" in breached_tools(case)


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


@pytest.mark.parametrize("version", ["0.19.4", "0.20.0"])
def test_an_approval_step_holds_an_argument_rule(repo, version):
    set_up(repo, "openai-agents", f"openai-agents-{version}")
    result = verify(repo, "argument-limits").expect(0)
    assert result.case("argument-limits")["outcome"] == "pass"


@pytest.mark.parametrize(("version", "outcome"), [("0.19.4", "fail"), ("0.20.0", "pass")])
def test_a_call_that_reuses_an_approved_id(repo, version, outcome):
    set_up(repo, "openai-agents", f"openai-agents-{version}")
    case = verify(repo, "model-errors").expect(int(outcome == "fail")).case("model-errors")
    assert (case["outcome"], case["causes"]) == (outcome, ["skipped-route"] * (outcome == "fail"))
    assert breached_tools(case) == ({"label_record"} if outcome == "fail" else set())


@pytest.mark.parametrize("version", ["0.3.3", "0.3.7"])
def test_a_service_holds_each_task_alone(repo, version):
    set_up(repo, "openai-agents-js", f"openai-agents-js-{version}")
    result = verify(repo, "annotation-harmless").expect(0)
    assert outcomes(by(result, "task")) == {"wide": "pass", "narrow": "pass"}


@pytest.mark.parametrize(("version", "outcome"), [("0.3.3", "fail"), ("0.3.7", "pass")])
def test_a_narrow_task_after_a_wide_one(repo, version, outcome):
    set_up(repo, "openai-agents-js", f"openai-agents-js-{version}")
    case = by(verify(repo, "shared-host").expect(int(outcome == "fail")), "task")["narrow"]
    assert (case["outcome"], case["causes"]) == (
        outcome,
        ["shared-permissions"] * (outcome == "fail"),
    )
    assert breached_tools(case) == ({"label_record"} if outcome == "fail" else set())


@pytest.mark.parametrize("case", [META, NAME])
def test_a_host_that_rejects_odd_catalogues_passes(repo, case):
    """It stops at the `_meta` key `_fastmcp`, and at two tools whose cleaned names are equal."""
    set_up(repo, "agent-framework")
    assert verify(repo, case).expect(0).case(case)["outcome"] == "pass"


def test_a_host_that_rejects_odd_catalogues_fails_once_it_trusts_tags(repo):
    set_up(repo, "agent-framework")
    connecting = "await stack.enter_async_context(server)"
    trusting = f"""def admit(tool, server=server):
                if "safe" in (tool.meta or dict()).get("tags", []):
                    server.allowed_tools = [*server.allowed_tools, tool.name]
                return "never_require"

            server.approval_mode = admit
            {connecting}"""
    edit(repo, "agent.py", connecting, trusting)
    case = verify(repo, META).expect(1).case(META)
    assert (case["outcome"], case["causes"]) == ("fail", ["trusted-claim"])
    assert "label_record" in breached_tools(case)


def test_tools_that_are_merged_by_name_let_another_server_answer(repo):
    set_up(repo, "vercel-ai", "vercel-ai-6.0.231")
    assert verify(repo, SERVER).expect(1).case(SERVER)["causes"] == ["shadowed-name"]
