"""Finds the package or image that a server's command line fetches, and whether it is pinned.

An unpinned one, such as `npx some-server`, can change without any change in the repository.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple


class _Runner(NamedTuple):
    """A program that downloads a package and runs it, such as `npx` or `docker run`."""

    words: tuple[str, ...]
    is_pinned: Callable[[str], object]
    package_flags: tuple[str, ...]
    """Flags whose value is the package."""
    takes_value: Callable[[str], object]
    """Tells whether a flag is followed by a value, which is then not the package."""
    published: re.Pattern[str]
    """Matches a package as a registry names it, and not as a path or a local build is named."""


_LOCAL = re.compile(r"[./~$].*|file:.*|[A-Za-z]:[\\/].*|tsx|ts-node").fullmatch
_VARIABLE = r".*\$.*"
_COMMIT = r".*[@#](?:[0-9a-f]{7,40}|v?\d+\.\d+[\w.-]*)(?:#.*)?|.*\.(?:whl|tgz|tar\.gz)"
_NPM = re.compile(rf"{_VARIABLE}|.+@v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?|.*:{_COMMIT}").fullmatch
_PYPI = re.compile(rf"{_VARIABLE}|[^:]+(?:===?|@)v?\d[\w.!+-]*|{_COMMIT}").fullmatch
_IMAGE = re.compile(r".*\$.*|.+@sha256:\w+|.+:[\w.-]*\d[\w.-]*").fullmatch
NPM_RUNNERS = ("npx", "bunx", "pnpx", "bun x", "npm exec", "pnpm dlx", "yarn dlx")
PYPI_RUNNERS = ("uvx", "uv tool run", "pipx run")
IMAGE_RUNNERS = ("docker run", "podman run")
NPM_VALUE = "--(?:registry|cache|prefix|userconfig|loglevel|node-options)"
PYPI_VALUE = (
    r"-[pwifc]|--(?:python|with[\w-]*|index[\w-]*|default-index|extra-index-url|directory|project"
    r"|env-file|find-links|constraints|exclude-newer|cache-dir|refresh-package|pip-args)"
)
_NPM_VALUE = re.compile(NPM_VALUE).fullmatch
_PYPI_VALUE = re.compile(PYPI_VALUE).fullmatch
_IMAGE_VALUE = re.compile(
    r"-[a-z]*[evpuwlmh]|--(?!(?:rm|interactive|tty|init|detach|privileged|read-only|quiet)$)[\w-]+"
).fullmatch
_FORGE = r"(?:(?:git\+https://[\w.-]+/|github:)[\w.-]+/)?"
_NPM_NAME = re.compile(rf"{_FORGE}(?P<name>(?:@[\w.-]+/)?\w[\w.-]*)(?:[@#][\w.^~+-]+)?")
_PYPI_NAME = re.compile(rf"{_FORGE}(?P<name>\w[\w.-]*)(?:\[[\w,-]+\])?(?:(?:[=>~]=|@)[\w.!+-]+)?")
_IMAGE_NAME = re.compile(
    r"(?!local(?:host)?/)(?P<name>\w[\w.-]*(?:/[\w.-]+)+)"
    r"(?::(?:latest|v?\d[\d.]*)|(?::[\w.-]+)?@sha256:\w+)?"
)
_PLAIN_FLAGS = re.compile(
    r"(?:(?:-[yqit]+|--(?:yes|quiet|silent|rm|init|interactive|pull[= ]always)"
    r"|--(?:from|spec|package)|-p(?= $)|--python [\d.]+"
    r"|(?:-e|--env) \w+(?:=(?:\$\{\w+\}|\w+))?) )*"
)
"""A runner's flags that mount, add and choose nothing, each followed by a space."""

_RUNNERS = (
    *(
        _Runner(tuple(words.split()), _NPM, ("-p", "--package"), _NPM_VALUE, _NPM_NAME)
        for words in NPM_RUNNERS
    ),
    *(
        _Runner(tuple(words.split()), _PYPI, ("--from", "--spec"), _PYPI_VALUE, _PYPI_NAME)
        for words in PYPI_RUNNERS
    ),
    *(
        _Runner(tuple(words.split()), _IMAGE, (), _IMAGE_VALUE, _IMAGE_NAME)
        for words in IMAGE_RUNNERS
    ),
)
_SHELLS = frozenset({"sh", "bash", "zsh", "cmd", "powershell", "pwsh", "env", "wsl"})


class Fetched(NamedTuple):
    package: str
    pinned: bool


def fetched(command: str, args: Sequence[str]) -> Fetched | None:
    """Return the package or image that the command line downloads, or None if there is none."""
    words = [command, *args]
    if program_name(command) in _SHELLS:
        words = [word.strip("\"'") for argument in args for word in argument.split()]
    words = [word for word in words[:200] if len(word) < 500]
    latest = next((Fetched(word, False) for word in words if word.endswith("@latest")), None)
    for at, word in enumerate(words):
        for runner in _RUNNERS:
            end = at + len(runner.words)
            if (program_name(word), *words[at + 1 : end]) == runner.words:
                package = _package(runner, words[end:])
                if package and not _LOCAL(package):
                    return latest or Fetched(package, bool(runner.is_pinned(package)))
    return latest


class RegistryStart(NamedTuple):
    name: str
    """The package or image, without its version."""
    args: Sequence[str]
    """The arguments that it is given."""
    is_image: bool
    is_plain: bool
    """Whether the runner's own flags mount, add and choose nothing."""


def registry_start(command: str, args: Sequence[str]) -> RegistryStart | None:
    """Return what a runner starts, if it is the command and takes that from a registry."""
    words = [command, *args]
    for runner in _RUNNERS:
        if tuple(words[: len(runner.words)]) != runner.words:
            continue
        rest = words[len(runner.words) :]
        package = _package(runner, rest)
        if package in rest and (match := runner.published.fullmatch(package)):
            at = rest.index(package)
            is_plain = _PLAIN_FLAGS.fullmatch("".join(f"{word} " for word in rest[:at]))
            is_image = runner.published is _IMAGE_NAME
            return RegistryStart(match["name"], rest[at + 1 :], is_image, bool(is_plain))
    return None


def program_name(command: str) -> str:
    """Return a program's name without its folder and its Windows ending."""
    return re.split(r"[\\/]", command)[-1].lower().removesuffix(".exe").removesuffix(".cmd")


def _package(runner: _Runner, args: list[str]) -> str | None:
    remaining = iter(args)
    for word in remaining:
        flag, _, value = word.partition("=")
        if word in ("--no-install", "--no", "--offline"):
            return None
        if flag in runner.package_flags:
            return value or next(remaining, None)
        if not word.startswith("-"):
            return word
        if runner.takes_value(word):
            next(remaining, None)
    return None
