"""A hosted repository, and the checkouts and variables that a CI job gets from it."""

import json
import os
import re
import subprocess

import yaml

from tests.support import ROOT, Repo, Result

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
RECORD_ACTION = yaml.safe_load((ROOT / "on-runner/record/action.yml").read_text())
REPOSITORY = "team/agent"
PLANNED = {"planned-servers", "planned-hosts"}
NO_COMMIT = "0" * 40


def describe(repo, name, description):
    catalogue = json.loads(repo.read("records.json"))
    for tool in catalogue["tools"]:
        if tool["name"] == name:
            tool["description"] = description
    repo.write("records.json", catalogue)


def isolated(*command):
    """The command with loopback for its only network, where we have the right to arrange that."""
    if os.geteuid() != 0:
        return command
    return ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def commit(repo, *args, wrap=lambda *command: command):
    """`git commit`, with what its hooks print."""
    command = wrap("git", "commit", "-q", "-m", "Change", *args)
    done = subprocess.run(command, cwd=repo.path, env=repo.env, capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def merge(origin, onto, head, ref):
    """The commit that a forge makes to try a merge. It is on no branch."""
    origin.git("checkout", "-q", "--detach", onto)
    origin.git("merge", "-q", "--no-ff", "-m", "Merge", head)
    origin.git("update-ref", ref, "HEAD")
    origin.git("checkout", "-q", "main")
    return origin.git("rev-parse", ref)


def check_out(origin, folder, sha, depth=1, credentials=True):
    """What actions/checkout leaves behind. Depth 0 is every branch with all its history."""
    job = Repo.create(folder / "workspace")
    job.git("remote", "add", "origin", origin.path.as_uri())
    scope = [f"--depth={depth}"] if depth else []
    branches = [] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
    job.git("fetch", "-q", "--no-tags", *scope, "origin", sha, *branches)
    job.git("checkout", "-q", "--detach", sha)
    if not credentials:
        job.git("remote", "set-url", "origin", (folder / "out-of-reach").as_uri())
    return job


def pull_request(base, head, branch="feature", source=REPOSITORY):
    return {
        "number": 1,
        "pull_request": {
            "number": 1,
            "body": None,
            "base": {"ref": "main", "sha": base},
            "head": {"ref": branch, "sha": head, "repo": source and {"full_name": source}},
        },
    }


def github(job, event, payload, **variables):
    """The runner's variables for one event. Its files lie beside the workspace."""
    files = job.path.parent
    for name in ("workflow", "file_commands"):
        (files / name).mkdir(exist_ok=True)
    payload = {"repository": {"default_branch": "main"}, **payload}
    (files / "workflow/event.json").write_text(json.dumps(payload))
    (files / "file_commands/output").write_text("")
    (files / "file_commands/summary").write_text("")
    return {
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_EVENT_PATH": str(files / "workflow/event.json"),
        "GITHUB_OUTPUT": str(files / "file_commands/output"),
        "GITHUB_STEP_SUMMARY": str(files / "file_commands/summary"),
        "GITHUB_WORKSPACE": str(job.path),
        "GITHUB_SHA": job.git("rev-parse", "HEAD"),
        "GITHUB_BASE_REF": "main" if "pull_request" in payload else "",
        "GITHUB_REF": payload.get("ref", "refs/pull/1/merge"),
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_RUN_ID": "7",
        **variables,
    }


def inputs(given, action=ACTION):
    """Every input of an Action as the runner passes it: hyphens kept, unset ones empty."""
    assert set(given) <= set(action["inputs"])
    return {
        f"INPUT_{name.upper()}": str(given.get(name, declared.get("default", "")))
        for name, declared in action["inputs"].items()
    }


def outputs(job):
    """GITHUB_OUTPUT, read by the runner's rules."""
    lines = iter((job.path.parent / "file_commands/output").read_text().splitlines())
    found = {}
    for line in lines:
        name, form, rest = re.split("(=|<<)", line, maxsplit=1)
        found[name] = rest if form == "=" else "\n".join(iter(lines.__next__, rest))
    return found


def summary(job):
    return (job.path.parent / "file_commands/summary").read_text()


def run_action(job, event, payload, given=None, **variables):
    env = {**github(job, event, payload), **inputs(given or {}), **variables}
    return job.run(*ACTION["runs"]["args"], env=env)
