"""Asks a package manager which version a runner would start now. Nothing is installed."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from checker.config.pins import Fetched, program_name
from checker.control.policy.packages import Package
from checker.core.errors import UnavailableError
from checker.protocol.environment import minimal_environment

_SECONDS = 120
_CHOOSES_A_VERSION = re.compile(
    r"--(?:registry|userconfig|index|index-url|default-index|extra-index-url|index-strategy"
    r"|find-links|exclude-newer|prerelease|python)|-[if]"
).fullmatch
"""The runners' flags that their package managers take too."""
_VERSION = re.compile(r"\d[\w.!+-]*").fullmatch


def resolve(origin: Fetched, package: Package, cwd: Path, env: Mapping[str, str]) -> str:
    """Return the version that the runner would choose. Raises `UnavailableError`."""
    name = package.name
    words = [part for word in origin.runner for part in word.split("=", 1)]
    flags = [word for pair in pairwise(words) if _CHOOSES_A_VERSION(pair[0]) for word in pair]
    if origin.registry == "npm":
        version = _from_npm(f"{name}@{package.version or 'latest'}", name, flags, cwd, env)
    else:
        # A runner does not read the project's own settings, so its package manager must not.
        with tempfile.TemporaryDirectory() as empty:
            wanted = re.sub(r"@(?=\d)", "==", origin.package.removesuffix("@latest"))
            resolver = _from_pip if program_name(words[0]) == "pipx" else _from_uv
            version = resolver(wanted, name, flags, Path(empty), env)
    if not _VERSION(version):
        raise UnavailableError(f"no version of {name} was found", fix="Check the package's name.")
    return version


def _from_npm(
    wanted: str, name: str, flags: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> str:
    """Return the version that npm takes from a range: `latest` if it fits, else the highest."""

    def view(spec: str) -> list[str]:
        printed = _output(["npm", "view", spec, "version", "--json", *flags], cwd, env)
        return re.findall(r"\d+\.\d+\.\d[\w.+-]*", printed)

    versions = view(wanted)
    if len(versions) > 1:
        versions = [version for version in view(name) if version in versions] or versions
    return max(versions, key=lambda v: [*map(int, re.findall(r"\d+", v)[:3])], default="")


def _from_uv(
    wanted: str, name: str, flags: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> str:
    command = ["uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", *flags, "-"]
    pins = re.findall(r"(?m)^([\w.-]+)(?:\[.*\])?==(\S+)", _output(command, cwd, env, wanted))
    return str(dict(pins).get(name, ""))


def _from_pip(
    wanted: str, name: str, flags: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> str:
    command = ["python3", "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed"]
    report = json.loads(_output([*command, "--report", "-", *flags, wanted], cwd, env))
    return str(next(one["metadata"]["version"] for one in report["install"] if one["requested"]))


def _output(command: Sequence[str], cwd: Path, env: Mapping[str, str], feed: str = "") -> str:
    fix = "Check that it is installed and can reach its registry, or write the version by hand."
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=minimal_environment(env),
            input=feed,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except OSError as error:
        raise UnavailableError(f"cannot run {command[0]}: {error.strerror}", fix=fix) from None
    except subprocess.TimeoutExpired:
        raise UnavailableError(f"{command[0]} gave no answer in {_SECONDS} s", fix=fix) from None
    if done.returncode:
        # A registry's address may hold a password.
        detail = re.sub(r"(?<=://)[^/\s]*@", "", "\n".join(done.stderr.strip().splitlines()[:3]))
        raise UnavailableError(f"{command[0]} found no version", fix=fix, detail=detail)
    return done.stdout
