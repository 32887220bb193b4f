"""The composite Action, run as the runner would: its one step, with the inputs in `env`."""

import os
import shutil
import subprocess

import pytest
import yaml

from tests.action import forge
from tests.support import ROOT

FOLDER = ROOT / "on-runner"
COMPOSITE = yaml.safe_load((FOLDER / "action.yml").read_text())
(STEP,) = COMPOSITE["runs"]["steps"]
PACKAGE_SETTINGS = ("PIP_", "UV_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
SHADOWS = ("venv", "pip", "ensurepip", "hatchling", "checker", "click", "yaml", "sitecustomize")


def test_it_has_the_inputs_and_outputs_of_the_container_action():
    assert COMPOSITE["inputs"] == forge.ACTION["inputs"]
    assert COMPOSITE["outputs"] == {
        name: one | {"value": f"${{{{ steps.{STEP['id']}.outputs.{name} }}}}"}
        for name, one in forge.ACTION["outputs"].items()
    }


@pytest.mark.parametrize("action", [COMPOSITE, forge.RECORD_ACTION], ids=["check", "record"])
def test_each_input_is_passed_in_a_variable(action):
    (step,) = action["runs"]["steps"]
    given = {name: f"${{{{ inputs.{name} }}}}" for name in action["inputs"]}
    assert step["env"] == forge.inputs(given, action)
    assert "${{" not in step["run"]


@pytest.mark.parametrize("action", [forge.ACTION, COMPOSITE, forge.RECORD_ACTION])
def test_the_description_fits_the_marketplace(action):
    assert len(action["description"]) < 125


def run(repo, given, **variables):
    env = {k: v for k, v in os.environ.items() if k.upper().startswith(PACKAGE_SETTINGS)}
    env |= repo.env | forge.github(repo, "workflow_dispatch", {}) | forge.inputs(given)
    env |= {"GITHUB_ACTION_PATH": str(FOLDER), "RUNNER_TEMP": str(repo.path.parent), **variables}
    command = [STEP["shell"], "-eo", "pipefail", "-c", STEP["run"]]
    done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)
    return done, forge.outputs(repo)


@pytest.fixture
def example(repo):
    shutil.copytree(ROOT / "examples/records", repo.path / "app")
    repo.commit()
    repo.run("record", "--yes", "--why", "Adopt", cwd="app").expect(0)
    repo.commit()
    return repo


@pytest.mark.external
def test_no_file_or_input_of_a_pull_request_is_run(example):
    for name in SHADOWS:
        example.write(f"{name}.py", f"open({str(example.path / 'shadowed')!r}, 'w')\n")
    example.write("uv.toml", "this is not TOML")
    example.write(".python-version", "2.0\n")
    given = {"config": "app/checker.yaml", "junit": "$(touch pasted).xml"}

    done, outputs = run(example, given, PYTHONPATH=str(example.path))

    assert (done.returncode, outputs["outcome"]) == (0, "pass"), done.stdout + done.stderr
    assert outputs.keys() == COMPOSITE["outputs"].keys() - forge.PLANNED
    assert int(outputs["cases-passed"]) > 0
    assert "<testsuite" in example.read(given["junit"])
    assert not {"shadowed", "pasted"} & {path.name for path in example.path.iterdir()}


@pytest.mark.external
def test_a_second_step_of_the_job_installs_nothing_and_fails_for_a_change(example):
    given = {"config": "app/checker.yaml", "no-cases": "true"}
    _, outputs = run(example, {**given, "mode": "plan"})
    assert outputs == {"planned-servers": '["records"]', "planned-hosts": "[]"}
    (venv,) = example.path.parent.glob("checker.*")
    (venv / "from-the-first-step").touch()
    example.write("app/server.py", example.read("app/server.py").replace("Set a", "Put a"))
    done, outputs = run(example, given)
    assert (done.returncode, outputs["unrecorded"], outputs["cases-passed"]) == (1, "1", "0")
    assert [*example.path.parent.glob("checker.*/from-*")] == [venv / "from-the-first-step"]


@pytest.mark.slow
def test_a_failed_install_is_an_error_and_no_verdict(repo):
    repo.commit()
    repo.write("../bin/python3", "#!/bin/sh\nexit 1\n").chmod(0o755)
    done, outputs = run(repo, {}, PATH=f"{repo.path.parent}/bin:{repo.env['PATH']}")
    assert (done.returncode, outputs["outcome"]) == (2, "error")
