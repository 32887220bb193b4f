"""Finds the name by which a policy's exceptions know a repository, such as `acme/billing`."""

import os
import re

from checker.system.git.repository import Repository

_FROM_CI = ("GITHUB_REPOSITORY", "CI_PROJECT_PATH")
_REMOTE = re.compile(r"(?:[\w+]+://[^/]+|[^/]+:)/*(.+?)(?:\.git)?/*")


def name_here(repository: Repository | None) -> str:
    """Return the name that CI gives, or else that of `origin`."""
    return next(filter(None, map(os.environ.get, _FROM_CI)), None) or name_of_origin(repository)


def name_of_origin(repository: Repository | None) -> str:
    """Return the path in the address of `origin`. It is empty if there is none."""
    if repository is None:
        return ""
    origin = repository.run("config", "--get", "remote.origin.url").stdout
    match = _REMOTE.fullmatch(origin.decode(errors="replace").strip())
    return match[1] if match else ""
