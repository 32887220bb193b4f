"""The commands that install the presets' agents on a runner, at versions that may be run."""

import re
import shlex

from checker.agents.table import PRESETS
from checker.config.model import Config
from checker.core.text import glob_matches

_PINNED = re.compile(r"(.+)(@|==)(.+)")
_RANGE = re.compile(r"\d+(?:\.\d+)*\.\*|\d+\.\d+\.\d+")
"""The patterns of `authorization.versions` that mean the same to npm and to pip."""


def install_commands(config: Config, *, newest: bool = False) -> list[str]:
    """Install the versions that the presets were tested with, or else the newest ones."""
    authorized = config.authorization.versions if config.authorization else {}
    patterns: dict[str, list[str]] = {}
    for host in config.hosts.values():
        if host.preset:
            patterns.setdefault(host.preset, []).append(authorized.get(host.name, "*"))
    packages: dict[str, list[str]] = {}
    for name, allowed in patterns.items():
        # One install serves every host of a preset, so the longest pattern is taken as strictest.
        package = _package(PRESETS[name].package, max(allowed, key=len), newest)
        packages.setdefault(PRESETS[name].installer, []).append(package)
    return [f"{installer} {shlex.join(some)}" for installer, some in packages.items()]


def _package(tested: str, allowed: str, newest: bool) -> str:
    name, sign, version = _PINNED.findall(tested)[0]
    if newest and allowed == "*":
        return f"{name}@latest" if sign == "@" else name
    if _RANGE.fullmatch(allowed) and (newest or not glob_matches(allowed, version)):
        return f"{name}{sign}{allowed}"
    return tested
