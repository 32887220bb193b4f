"""The text of the three workflows: the required check, the nightly run, and recording.

All use the Action that runs on the runner, which sees what the job installed and builds no image.
In a template, a line `%name` stands for lines that are indented as it is.
"""

import re
import textwrap
from collections.abc import Iterable

import yaml

from checker.config.model import Config
from checker.core.jsonvalue import JsonObject
from checker.setup.github import runner
from checker.setup.github.action_name import ActionName
from checker.setup.github.agent_packages import install_commands
from checker.store.location import CONFIG_NAME

_CHECKING_JOB = """\
runs-on: ubuntu-latest
timeout-minutes: 20
steps:
  %checkout
  %plan
  %project
  %agents
  %check
  %upload
"""

_CHECK = """\
name: MCP boundary

# No `paths` filter: a required check that is filtered out never reports.
on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  %job
    %body
"""
_PLAN = "# Starts nothing. If it cannot decide, everything is installed and the check says why.\n"
_AGENTS = "# Keep these at the versions that the team uses.\n"
_IF_HOSTS = "steps.plan.outputs.planned-hosts != '[]'"
_IF_ANY = f"steps.plan.outputs.planned-servers != '[]' || {_IF_HOSTS}"

_NIGHTLY = """\
name: MCP drift

# A remote or unpinned server can change without a pull request.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  %job
    %body
"""
_NEWEST = """
  # Tries each agent's newest release on the recorded catalogues, with no secret.
  # Keep these versions within `authorization.versions`, if the config has it.
  newest-agents:
    %body
"""

_RECORD = """\
name: MCP record

# Start it from the default branch, and name the branch to record on.
on:
  workflow_dispatch:
    inputs:
      branch:
        description: The branch to record on. For the default branch, a new branch is pushed.
        required: true
      reason:
        description: The reason for the changes.
        required: true
      grant:
        description: Also accept changes that allow more or check less.
        type: boolean
        default: false

permissions: {}

jobs:
  # Runs the branch's code, so it cannot write.
  read:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      commit: ${{ steps.checkout.outputs.commit }}
    steps:
      - id: checkout
        %uses_checkout
        with:
          ref: refs/heads/${{ inputs.branch }}
          fetch-depth: 0
          persist-credentials: false
      %project
      %read
      %upload

  # Can write, so it must run none of the branch's code. Add no step that does.
  record:
    needs: read
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - name: Fetch every branch
        %uses_checkout
        with:
          ref: refs/heads/${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: true
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: checker-reports
          path: ${{ runner.temp }}/checker-reports
      %record
"""

_USES_CHECKOUT = "uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1\n"
_CHECKOUT = f"""\
- {_USES_CHECKOUT}\
  with:
    fetch-depth: 0
    persist-credentials: false
"""
_UPLOAD = """\
- uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
  if: ${{ !cancelled() }}
  with:
    %name
    path: checker-reports/
"""


class Workflows:
    def __init__(self, config: Config, config_name: str, action: ActionName) -> None:
        """`config_name` is the config's path from the repository's root."""
        self.secrets = runner.needed_secrets(config)
        self._action = action
        self._config = {} if config_name == CONFIG_NAME else {"config": config_name}
        self._project = runner.install_steps(config)
        self._agents = install_commands(config)
        self._newest = install_commands(config, newest=True)

    def check(self, job: str) -> str:
        touched = {"if-touched": True}
        plan: JsonObject = {"id": "plan", "continue-on-error": True}
        plan |= self._step({"mode": "plan", **touched}, with_secrets=False)
        body = _fill(
            _CHECKING_JOB,
            plan=_PLAN + _steps([plan]) if self._project or self._agents else "",
            project=_steps({"if": _IF_ANY} | step for step in self._project),
            agents=_installing(self._agents, _AGENTS, {"if": _IF_HOSTS}),
            check=_steps([self._step(touched)]),
            upload=_upload("checker-reports"),
        )
        return _fill(_CHECK, job=f"{job}:\n", body=body)

    def nightly(self, job: str) -> str:
        def body(agents: str, check: JsonObject, artifact: str) -> str:
            return _fill(
                _CHECKING_JOB,
                plan="",
                project=_steps(self._project),
                agents=agents,
                check=_steps([check]),
                upload=_upload(artifact),
            )

        drift = body(_installing(self._agents, _AGENTS, {}), self._step({}), "checker-reports")
        text = _fill(_NIGHTLY, job=f"{job}:\n", body=drift)
        if self._newest == self._agents:
            return text
        offline = self._step({"offline": True}, with_secrets=False)
        newest = body(_installing(self._newest, "", {}), offline, "checker-reports-newest-agents")
        return text + _fill(_NEWEST, body=newest)

    def record(self) -> str:
        base = "refs/remotes/origin/${{ github.event.repository.default_branch }}"
        given = {name: f"${{{{ inputs.{name} }}}}" for name in ("branch", "reason", "grant")}
        given["commit"] = "${{ needs.read.outputs.commit }}"
        given["report"] = "${{ runner.temp }}/checker-reports/report.json"
        return _fill(
            _RECORD,
            project=_steps(self._project),
            read=_steps([self._step({"mode": "read", "base": base})]),
            upload=_upload("checker-reports"),
            record=_steps([{"uses": self._action.record, "with": self._config | given}]),
        )

    def _step(self, inputs: JsonObject, with_secrets: bool = True) -> JsonObject:
        env = {name: f"${{{{ secrets.{secret} }}}}" for name, secret in self.secrets.items()}
        step = {
            "uses": self._action.on_runner,
            "with": self._config | inputs,
            "env": env if with_secrets else {},
        }
        return {key: value for key, value in step.items() if value}


def _installing(commands: list[str], comment: str, condition: JsonObject) -> str:
    return comment + _steps(condition | {"run": run} for run in commands) if commands else ""


def _upload(name: str) -> str:
    return _fill(_UPLOAD, name=f"name: {name}\n")


def _steps(steps: Iterable[JsonObject]) -> str:
    text = "".join(yaml.safe_dump([step], sort_keys=False, width=1000) for step in steps)
    # An agent or a package manager is no dependency of the project, so no lock file has it.
    return re.sub(r"(?m)^..run: npm install .*", r"\g<0> # zizmor: ignore[adhoc-packages]", text)


def _fill(template: str, **parts: str) -> str:
    parts |= {"checkout": _CHECKOUT, "uses_checkout": _USES_CHECKOUT}
    return re.sub(r"(?m)^( *)%(\w+)\n", lambda at: textwrap.indent(parts[at[2]], at[1]), template)
