"""Finds the name by which a policy's exceptions know a repository, such as `acme/billing`."""

import os
import re

from checker.system.git.repository import Repository

_FROM_CI = ("GITHUB_REPOSITORY", "CI_PROJECT_PATH")
_REMOTE = re.compile(r"(?:[\w+]+://[^/]+|[^/]+:)/*(.+?)(?:\.git)?/*")


def repository_name(repository: Repository | None, *, from_ci: bool = True) -> str:
    """Return the name that CI gives, or else the path of `origin`. It is empty if there is none."""
    if name := next(filter(None, map(os.environ.get, _FROM_CI)), None) if from_ci else None:
        return name
    if repository is None:
        return ""
    origin = repository.run("config", "--get", "remote.origin.url").stdout
    match = _REMOTE.fullmatch(origin.decode(errors="replace").strip())
    return match[1] if match else ""
