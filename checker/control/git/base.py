"""Choose the base commit: the commit whose baseline and records the current state is compared with.

With `--base REF`, it is the merge base of REF and HEAD. On a developer's machine it is HEAD. In CI
it depends on the event:

- Pull request: the first parent of the merge commit that CI checks out, because the event's
  `base.sha` can be older. If the branch itself is checked out, its merge base with the target.
- Merge queue: the group's `base_sha`.
- GitLab merge request: the diff base. For merged results and merge trains, the target commit.
- Push: the branch's tip before the push. For a tag, a new branch or a force-pushed branch, the
  merge base with the default branch. The first push of the default branch has an empty base.
- Scheduled or manual run: HEAD.

For any other event or CI system the user must give `--base`. Guessing HEAD would hide the changes
of a pull request. In CI, a commit that the clone lacks is fetched from `origin`.
"""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import Json, value_at
from checker.system.git.repository import Repository, in_ci


class BaseCommit(NamedTuple):
    commit: str | None
    """None if there is no earlier history, so the base has no baseline and no records."""
    source: str
    """How it was chosen, in words for the report."""
    ref: str | None = None
    """The `--base` that selects this commit on a developer's machine, if one is needed."""


def choose_base(repository: Repository | None, ref: str | None) -> BaseCommit | None:
    """Return None outside git. The baseline in the working tree is then used as the base."""
    if repository is None:
        if ref or in_ci():
            raise UnavailableError(
                "there is no git repository here, so there is no base commit",
                fix="Run this in a git checkout. actions/checkout needs git to make one.",
            )
        return None
    head = repository.commit("HEAD")
    if head is None and not ref and not repository.has_commits():
        return BaseCommit(None, "empty, as there is no commit yet")
    if head is None:
        raise _missing(ref or "HEAD")
    if ref:
        return BaseCommit(_merge_base(repository, ref, head), f"--base {ref}", ref)
    if event := os.environ.get("GITHUB_EVENT_NAME"):
        return _github(repository, event, head)
    if os.environ.get("GITLAB_CI") or os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        return _gitlab(repository, head)
    if in_ci():
        raise _must_be_given("this CI system")
    return BaseCommit(head, "HEAD")


def _github(repository: Repository, name: str, head: str) -> BaseCommit:
    if name in ("schedule", "workflow_dispatch"):
        return BaseCommit(head, f"HEAD, on {name}")
    event = _read_event()
    if name.startswith("pull_request"):
        return _pull_request(repository, name, event, head)
    if name == "merge_group":
        return _exactly(
            repository, _sha(event, "merge_group", "base_sha"), "the merge queue's base"
        )
    if name == "push":
        default = value_at(event, "repository", "default_branch")
        on_default = value_at(event, "ref") == f"refs/heads/{default}"
        # A rebased branch has no useful earlier tip, but a rewritten default branch must be seen.
        rebased = value_at(event, "forced") is True and not on_default
        return _push(
            repository, "" if rebased else _sha(event, "before"), default, on_default, head
        )
    raise _must_be_given(f"the event `{name}`")


def _pull_request(repository: Repository, name: str, event: Json, head: str) -> BaseCommit:
    tip = _sha(event, "pull_request", "head", "sha")
    parents = repository.parents(head)
    is_test_merge = name == "pull_request" and head == os.environ.get("GITHUB_SHA") and head != tip
    if len(parents) == 2 and (parents[1] == tip or is_test_merge):
        return _exactly(repository, parents[0], "the first parent of the pull request's merge")
    if head != tip and _merge_base(repository, tip, head) != tip:
        raise UnavailableError(
            f"the checkout does not contain the pull request's commit {tip[:12]}, "
            "so the pull request's changes would not be checked",
            fix="Use the `pull_request` event, and actions/checkout with no `ref`.",
        )
    commit = _merge_base(repository, _sha(event, "pull_request", "base", "sha"), head)
    return BaseCommit(commit, "where the pull request's branch forks", commit)


def _gitlab(repository: Repository, head: str) -> BaseCommit:
    env = os.environ
    # Only a merged-results pipeline or a merge train has the target's tip, as its first parent.
    target = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    if target and env.get("CI_MERGE_REQUEST_EVENT_TYPE") != "detached":
        commit = _merge_base(repository, target, head)
        return BaseCommit(commit, "the merge request's target", commit)
    if fork := env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        return _exactly(repository, fork, "the merge request's base")
    source = env.get("CI_PIPELINE_SOURCE")
    if source in ("schedule", "web"):
        return BaseCommit(head, f"HEAD, on {source}")
    if source == "push":
        default = env.get("CI_DEFAULT_BRANCH")
        on_default = env.get("CI_COMMIT_BRANCH") == default
        before = env.get("CI_COMMIT_BEFORE_SHA", "")
        # GitLab does not say whether a push was forced.
        if before.strip("0") and not on_default and not _is_ancestor(repository, before, head):
            before = ""
        return _push(repository, before, default, on_default, head)
    raise _must_be_given(f"a `{source}` pipeline")


def _push(
    repository: Repository, before: str, default: Json, on_default: bool, head: str
) -> BaseCommit:
    if before.strip("0"):
        try:
            return _exactly(repository, before, "the commit before the push")
        except UnavailableError as error:
            error.fix += " If a force push removed that commit, it cannot be fetched."
            raise
    if not default:
        raise _must_be_given("a new branch with no default branch")
    if on_default:
        return BaseCommit(None, "the first push of the default branch")
    commit = _merge_base(repository, f"origin/{default}", head)
    return BaseCommit(commit, f"where the branch forks from {default}", commit)


def _is_ancestor(repository: Repository, sha: str, head: str) -> bool:
    try:
        return _merge_base(repository, sha, head) == sha
    except UnavailableError:
        return False


def _exactly(repository: Repository, sha: str, source: str) -> BaseCommit:
    commit = _obtain(repository, sha)
    return BaseCommit(commit, source, commit)


def _merge_base(repository: Repository, ref: str, head: str) -> str:
    commit = _obtain(repository, ref)
    if commit == head or commit in repository.parents(head):
        return commit
    found = repository.merge_base(commit, head)
    if found is None and in_ci() and repository.is_shallow():
        repository.fetch(commit, head, history=True) or repository.fetch(commit, history=True)
        found = repository.merge_base(commit, head)
    if found is None:
        raise UnavailableError(
            f"the base {ref} has no history in common with HEAD", fix=_how_to_fetch()
        )
    return found


def _obtain(repository: Repository, ref: str) -> str:
    commit = repository.commit(ref)
    fetchable = in_ci() and re.fullmatch(r"\w[\w./-]*", ref)
    if commit is None and fetchable:
        commit = repository.fetch(ref.removeprefix("origin/"))
    if commit is None:
        raise _missing(ref)
    return commit


def _read_event() -> Json:
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        raise _must_be_given("an event file (GITHUB_EVENT_PATH) that cannot be read") from None


def _sha(event: Json, *path: str) -> str:
    value = value_at(event, *path)
    if not isinstance(value, str) or not re.fullmatch("[0-9a-f]{40,64}", value):
        raise _must_be_given(f"an event with no `{'.'.join(path)}`")
    return value


def _missing(ref: str) -> UnavailableError:
    return UnavailableError(f"the base commit {ref} is not in this clone", fix=_how_to_fetch())


def _how_to_fetch() -> str:
    if os.environ.get("GITHUB_EVENT_NAME") or os.environ.get("GITHUB_ACTIONS"):
        return "Add `fetch-depth: 0` under `with:` in the workflow's actions/checkout step."
    if os.environ.get("GITLAB_CI"):
        return "Add `GIT_DEPTH: 0` under `variables:` in the job."
    return "Check its name, or fetch it: `git fetch origin` (with --unshallow in a shallow clone)."


def _must_be_given(what: str) -> UnavailableError:
    return UnavailableError(
        f"the base commit cannot be worked out from {what}",
        fix="Pass it, as in `--base origin/main`. "
        "`--base HEAD` only checks that the current state is on record.",
    )
