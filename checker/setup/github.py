"""Writes the two workflows of `init --github`: the required check and the nightly drift run."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from checker.agents.table import PRESETS
from checker.config.context import repository_root
from checker.config.model import Config
from checker.formats.variables import REFERENCE
from checker.setup import code_owners
from checker.setup.action_name import PLACEHOLDER, ActionName, parse_action
from checker.store.location import CONFIG_NAME
from checker.system import files

__all__ = ["parse_action", "write_files"]

_IN_THE_IMAGE = frozenset({"npx", "npm", "node", "uvx", "uv", "python", "python3", "sh", "bash"})
_SET_BY_THE_RUNNER = re.compile(r"HOME|PATH|PWD|USER|workspaceFolder.*|RUNNER_.*")

_CHECK = """\
name: MCP boundary

# No `paths` filter: a required check that is filtered out never reports.
on:
  pull_request:
  merge_group:
"""
_NIGHTLY = """\
name: MCP drift

# A remote or unpinned server can change without a pull request.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
"""
_WORKFLOWS = {"": _CHECK, "-nightly": _NIGHTLY}
"""The head of each workflow, by the end of its file's name."""

_JOB = """
permissions:
  contents: read

jobs:
  {name}:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
"""
_TAIL = """\
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: checker-reports
          path: checker-reports/
"""


def write_files(
    config: Config,
    approver: code_owners.Approver,
    say: Callable[[str], None],
    action: str | None = None,
) -> None:
    """Write what is missing. An existing workflow or CODEOWNERS line is never changed.

    `action` is the text of --action. Check it with `parse_action` before anything is started.
    """
    used = parse_action(action)
    root = repository_root(config.folder) or config.folder
    name, folder = _name(root, config.path), root / ".github" / "workflows"
    paths = {folder / f"{name}{suffix}.yml": head for suffix, head in _WORKFLOWS.items()}
    for path in (*paths, code_owners.path_in(root)):
        files.require_inside(path, root)
    written = []
    for path, head in paths.items():
        if os.path.lexists(path):
            say(f"Kept the existing {files.place_of(path)}.")
            continue
        steps = _steps(config.path.relative_to(root).as_posix(), config, used)
        job = _JOB.format(name=path.stem) + "".join(f"      {line}\n" for line in steps)
        files.write_file(path, head + job + _TAIL)
        written.append(str(files.place_of(path)))
    if written:
        say(f"Wrote {' and '.join(written)}.")
        if used == PLACEHOLDER:
            say(f"Replace {used.repository} with the Action's repository.")
        if secrets := _needed_secrets(config):
            say(f"The workflows need these repository secrets: {', '.join(secrets.values())}.")
    code_owners.add_lines(root, config.path, approver, say)
    say("In the branch's rules on GitHub, require this check and a review by code owners.")


def _name(root: Path, config_path: Path) -> str:
    """Each config of a repository has workflows of its own."""
    parts = config_path.relative_to(root).with_suffix("").parts
    words = ["checker", *(part for part in parts if part != "checker")]
    return re.sub(r"[^A-Za-z0-9_]+", "-", "-".join(words))


def _steps(written: str, config: Config, action: ActionName) -> Iterator[str]:
    """Use the container Action if its image has every program that is needed."""
    commands = {one.command for one in config.servers.values() if one.command}
    if config.hosts or not commands <= _IN_THE_IMAGE:
        yield "# Set up this project's own hosts and servers before the check."
        if presets := dict.fromkeys(one.preset for one in config.hosts.values() if one.preset):
            yield "# Keep these at the versions that the team uses."
            packages: dict[str, list[str]] = {}
            for preset in (PRESETS[one] for one in presets):
                packages.setdefault(preset.installer, []).append(preset.package)
            yield from (f"- run: {how} {shlex.join(some)}" for how, some in packages.items())
        yield f"- uses: {action.on_runner}"
    else:
        yield f"- uses: {action.in_container}"
    if written != CONFIG_NAME:
        yield from ("  with:", f"    config: {json.dumps(written)}")
    if variables := _needed_secrets(config):
        yield "  env:"
        yield from (f"    {name}: ${{{{ secrets.{one} }}}}" for name, one in variables.items())


def _needed_secrets(config: Config) -> dict[str, str]:
    """Map each variable that a server needs to the name of its repository secret."""
    entries = [server.written for server in config.servers.values()]
    references = REFERENCE.finditer(json.dumps(entries))
    names = sorted({one["name"] for one in references if one.lastgroup == "name"})
    # GitHub does not let the name of a user's secret start with GITHUB_.
    return {
        name: re.sub("^GITHUB_(?!TOKEN$)", "GH_", name)
        for name in names
        if not _SET_BY_THE_RUNNER.fullmatch(name)
    }
