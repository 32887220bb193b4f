"""Runs a workflow of a hosted repository under nektos/act. `make test-workflows` installs it.

The jobs run on this machine, in a clean environment. GitHub's own actions need its servers, so
those in stand_ins/ take their place. The Action on the runner is the real one, with its install.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.action.forge import REPOSITORY, check_out
from tests.support import CHECKER, ROOT

STAND_INS = Path(__file__).with_name("stand_ins")


def copy_action(folder):
    """The Action's repository. act needs Docker for the container, so that runs as a plain step."""
    for name in ("cases", "checker", "image", "on-runner"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    action = yaml.safe_load((ROOT / "on-runner/action.yml").read_text())
    action["runs"]["steps"][0]["run"] = f"'{CHECKER}' action"
    (folder / "action.yml").write_text(yaml.safe_dump(action))
    return folder


@dataclass
class Run:
    entries: list
    """act's log."""
    artifacts: Path

    @property
    def log(self):
        shown = (one for one in self.entries if one.get("command") not in ("set-output", "summary"))
        return "\n".join(f"{one.get('jobID')}: {one['msg'].rstrip()}" for one in shown)

    @property
    def summary(self):
        return "".join(one["content"] for one in self.entries if one.get("command") == "summary")

    def expect(self, **results):
        """Compare the result of each job that ran. A matrix fails if one of its legs does."""
        ended = [(one["jobID"], one["jobResult"]) for one in self.entries if "jobResult" in one]
        found = dict(sorted(ended, key=lambda pair: pair[1] != "success"))
        assert found == {job.replace("_", "-"): one for job, one in results.items()}, self.log
        return self

    def report(self, artifact="checker-reports"):
        return json.loads((self.artifacts / artifact / "report.json").read_text())


class Act:
    def __init__(self, origin, action, folder):
        self.origin, self.action, self.folder = origin, action, folder
        origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.home, programs = folder / "home", folder / "bin"
        self.home.mkdir(parents=True)
        programs.mkdir()
        (programs / "python3").symlink_to(os.path.realpath(sys.executable))
        for name in ("git", "node", "npm", "npx"):
            (programs / name).symlink_to(shutil.which(name))
        self.env = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "ACT_DISABLE_VERSION_CHECK": "1",
            "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
            "ORIGIN": str(origin.path),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            **dict.fromkeys(("PIP_FIND_LINKS", "UV_FIND_LINKS"), os.environ["WHEELS"]),
        }

    def run(self, workflow, event, commit, payload=None, **variables):
        """Run a workflow as it is in `commit`, which is also the event's commit."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        checkout = check_out(self.origin, folder, commit)
        repository = {"default_branch": "main", "full_name": REPOSITORY}
        path = checkout.write("../event.json", {"repository": repository, **(payload or {})})
        (artifacts := folder / "artifacts").mkdir()
        command = [
            *(os.environ["ACT"], event, "--json", "--eventpath", path, "--actor", "maintainer"),
            *("--workflows", f".github/workflows/{workflow}.yml", "--no-skip-checkout"),
            *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
            *("--action-offline-mode", "--no-cache-server", "--secret", "GITHUB_TOKEN=dummy"),
            *("--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"),
            *("--env", f"GITHUB_REPOSITORY={REPOSITORY}", "--env", f"SHA_REF={commit}"),
            *self._actions(checkout.read(f".github/workflows/{workflow}.yml")),
        ]
        if event in ("schedule", "workflow_dispatch"):
            command += ["--env", "GITHUB_REF=refs/heads/main"]
        env = {**self.env, "ARTIFACTS": str(artifacts), **variables}
        done = subprocess.run(command, cwd=checkout.path, env=env, capture_output=True, text=True)
        lines = (done.stdout + done.stderr).split("\n")
        entries = [json.loads(line) if line[0] == "{" else {"msg": line} for line in lines if line]
        return Run(entries, artifacts)

    def _actions(self, workflow):
        for owner, name, ref in set(re.findall(r"uses: (\w+)/([\w-]+)\S*@(\S+)", workflow)):
            folder = STAND_INS / name if owner == "actions" else self.action
            yield f"--local-repository={owner}/{name}@{ref}={folder}"
