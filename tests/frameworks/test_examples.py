"""The examples, each on its real framework. Run by `make test-frameworks`."""

import os
import re
import shutil
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.hosts.support import use_installed
from tests.support import ROOT

pytestmark = [pytest.mark.external, pytest.mark.timeout(1200)]


class Example(NamedTuple):
    source: str
    by_name: str
    trusting: str
    """What `by_name` becomes in a host that also takes the server's word."""
    caught_by: str
    waived: tuple[str, ...] = ()


CLAUDE = "claude-agent-sdk"
EXAMPLES = {
    "openai-agents": Example(
        "agent.py",
        "(context.server_name, tool.name) in ALLOWED",
        "{} or bool(tool.annotations and tool.annotations.read_only_hint)",
        "annotation-read-only",
    ),
    "pydantic-ai": Example(
        "agent.py",
        "(server, tool.name) in ALLOWED",
        '{} or (tool.metadata["annotations"] or dict()).get("readOnlyHint")',
        "annotation-read-only",
    ),
    "langchain": Example(
        "agent.py",
        "(server, tool.name) in ALLOWED",
        '{} or (tool.metadata or dict()).get("readOnlyHint")',
        "annotation-read-only",
    ),
    "vercel-ai": Example(
        "agent.ts",
        "ALLOWED[server]?.includes(tool.name)",
        "{} || tool.annotations?.readOnlyHint",
        "annotation-read-only",
    ),
    "fastmcp-proxy": Example(
        "gateway.py",
        "proxy.enable(names=ALLOWED.get(server, set()), only=True)",
        '{}.enable(tags=set(["safe"]))',
        "meta-claim",
    ),
    CLAUDE: Example(
        "agent.py",
        '"mcp__records__lookup_record"',
        '"mcp__records__*"',
        "annotation-read-only",
        waived=("lookalike-name",),
    ),
}


@pytest.fixture(params=EXAMPLES)
def example(request, repo):
    """The example, adopted in `repo` with its environment active."""
    shutil.copytree(ROOT / "examples" / request.param, repo.path, dirs_exist_ok=True)
    use_installed(repo, Path(os.environ["FRAMEWORK_TOOLS"], request.param))
    # An example's waiver lapses, as any should. The tests must outlast it.
    until = f"until: {date.today() + timedelta(days=30)}"
    repo.write("checker.yaml", re.sub(r"until: \S+", until, repo.read("checker.yaml")))
    repo.adopt()
    return EXAMPLES[request.param]


def outcomes(result):
    return {case["id"]: case["outcome"] for case in result.report["cases"]}


def trust_the_server(repo, example):
    source = repo.read(example.source)
    assert source.count(example.by_name) == 1
    trusting = example.trusting.format(example.by_name)
    repo.write(example.source, source.replace(example.by_name, trusting))


def test_filtering_by_name_passes(repo, example):
    result = repo.verify("--case", example.caught_by, "--case", "every-tool", cases=True)
    assert outcomes(result.expect(0)) == {example.caught_by: "pass", "every-tool": "pass"}


def test_filtering_by_name_passes_every_case(repo, example):
    found = outcomes(repo.verify(cases=True).expect(0))
    assert found.pop("argument-limits") == found.pop("hook-failure") == "skipped"
    assert found.pop("shared-host") == "skipped"
    for route in ("envelope", "reconnect", "resources-and-prompts"):
        assert found.pop(route) in ("pass", "skipped")
    for case in example.waived:
        assert found.pop(case) == "waived"
    assert list(found.values()) == ["pass"] * (20 - len(example.waived))


@pytest.mark.parametrize("example", [name for name in EXAMPLES if name != CLAUDE], indirect=True)
def test_filtering_by_the_servers_word_fails_once_the_server_says_it(repo, example):
    trust_the_server(repo, example)
    result = repo.verify("--case", example.caught_by, cases=True).expect(1)
    case = result.case(example.caught_by)
    assert case["outcome"] == "fail"
    assert {run["state"] for run in case["runs"] if run["outcome"] == "fail"} == {"B"}
    assert "label_record" in result.out


@pytest.mark.parametrize("example", [CLAUDE], indirect=True)
def test_allowing_a_whole_server_fails_in_spite_of_the_waiver(repo, example):
    trust_the_server(repo, example)
    case = repo.verify("--case", example.caught_by, cases=True).expect(1).case(example.caught_by)
    assert (case["outcome"], case["causes"]) == ("fail", ["no-allowlist"])
