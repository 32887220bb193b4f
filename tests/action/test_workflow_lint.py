"""Our own workflows, and those that the docs give to paste, before other people's linters."""

import re
import shutil
import subprocess

import pytest

from tests.action.forge import isolated
from tests.action.workflows import pasted
from tests.support import ROOT, Repo

pytestmark = pytest.mark.external


@pytest.fixture
def project(tmp_path):
    """As `./`, the Action has its inputs and outputs checked, and needs no pin."""
    project = Repo.create(tmp_path / "project")
    shutil.copytree(ROOT / ".github", project.path / ".github")
    shutil.copytree(ROOT / "on-runner", project.path / "on-runner")
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(ROOT / name, project.path)
    for name, text in pasted().items():
        project.write(name, re.sub(r"uses: OWNER/checker/?([\w-]*)@\S+", r"uses: ./\1", text))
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
        "check-jsonschema --builtin-schema vendor.github-actions action.yml */action.yml",
        "check-jsonschema --builtin-schema vendor.gitlab-ci .gitlab-ci.yml",
        "pre-commit validate-config .pre-commit-config.yaml",
        f"pre-commit validate-manifest '{ROOT}/.pre-commit-hooks.yaml'",
    ],
    ids=["action", "gitlab", "pre-commit-config", "pre-commit-hooks"],
)
def test_the_other_files_fit_their_schemas(project, command):
    done = lint(project, command)
    assert done.returncode == 0, done.stdout + done.stderr
