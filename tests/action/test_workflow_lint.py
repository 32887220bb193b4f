"""Our own workflows, those of `init` and those in the docs, before other people's linters."""

import re
import shutil
import subprocess

import pytest

from tests.action.forge import isolated
from tests.action.manual import pasted
from tests.support import ROOT, Repo, records_config

pytestmark = pytest.mark.external

WITH_EVERY_STEP = records_config(
    servers={"records": {"command": "node_modules/.bin/server", "env": {"KEY": "${A_TOKEN}"}}},
    hosts={"claude": {"preset": "claude-code"}, "codex": {"preset": "codex"}},
    authorization={"owner": "Me", "scope": ["claude", "codex"], "versions": {"claude": "2.*"}},
)


@pytest.fixture
def project(tmp_path):
    """As `./`, the Action has its inputs and outputs checked, and needs no pin."""
    project = Repo.create(tmp_path / "project")
    shutil.copytree(ROOT / ".github", project.path / ".github")
    shutil.copytree(ROOT / "on-runner", project.path / "on-runner")
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(ROOT / name, project.path)
    for name, text in pasted().items():
        project.write(name, text)
    project.write("checker.yaml", records_config())
    project.write("app/checker.yaml", WITH_EVERY_STEP)
    project.write("app/package.json", {"dependencies": {"server": "1.0.0"}})
    project.write("app/pnpm-lock.yaml", "lockfileVersion: '9.0'\n")
    for folder in (".", "app"):
        project.run("init", "--github", cwd=folder).expect(0)
    assert "pnpm install" in project.read(".github/workflows/checker-app-record.yml")
    for path in project.path.glob(".github/workflows/*"):
        path.write_text(re.sub(r"OWNER/checker/?([\w/-]*)@\S+", r"./\1", path.read_text()))
    return project


def lint(project, command):
    command = isolated("sh", "-c", command)
    return subprocess.run(
        command, cwd=project.path, env=project.env, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "command",
    [
        "actionlint && shellcheck on-runner/run.sh",
        "zizmor --offline --strict-collection .",
        "check-jsonschema --builtin-schema vendor.github-workflows .github/workflows/*",
    ],
)
def test_the_workflows_pass_and_a_faulty_one_would_not(project, command):
    done = lint(project, command)
    assert done.returncode == 0, done.stdout + done.stderr
    project.write(".github/workflows/faulty.yml", "on: push\njobs: {a: {steps: [{uses: a/b@c}]}}\n")
    assert lint(project, command).returncode != 0


@pytest.mark.parametrize(
    "command",
    [
        "check-jsonschema --builtin-schema vendor.github-actions action.yml on-runner/action.yml "
        "on-runner/record/action.yml",
        "check-jsonschema --builtin-schema vendor.gitlab-ci .gitlab-ci.yml",
        "pre-commit validate-config .pre-commit-config.yaml",
        f"pre-commit validate-manifest '{ROOT}/.pre-commit-hooks.yaml'",
    ],
    ids=["action", "gitlab", "pre-commit-config", "pre-commit-hooks"],
)
def test_the_other_files_fit_their_schemas(project, command):
    done = lint(project, command)
    assert done.returncode == 0, done.stdout + done.stderr
