"""Finds the package or image that a server's command line fetches, and whether it is pinned.

An unpinned one, such as `npx some-server`, can change without any change in the repository.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple


class _Runner(NamedTuple):
    """A program that downloads a package and runs it, such as `npx` or `docker run`."""

    words: tuple[str, ...]
    registry: str
    is_pinned: Callable[[str], object]
    package_flags: tuple[str, ...]
    """Flags whose value is the package."""
    takes_value: Callable[[str], object]
    """Tells whether a flag is followed by a value, which is then not the package."""
    published: re.Pattern[str]
    """Matches a package as a registry names it, and not as a path or a local build is named."""


_LOCAL = re.compile(r"[./~$].*|file:.*|[A-Za-z]:[\\/].*|tsx|ts-node").fullmatch
_LISTED = re.compile(r"(?:\[[^]]*\]|,(?=[<>=!~])|[^,])+").findall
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
        _Runner(tuple(words.split()), "npm", _NPM, ("-p", "--package"), _NPM_VALUE, _NPM_NAME)
        for words in NPM_RUNNERS
    ),
    *(
        _Runner(tuple(words.split()), "pypi", _PYPI, ("--from", "--spec"), _PYPI_VALUE, _PYPI_NAME)
        for words in PYPI_RUNNERS
    ),
    *(
        _Runner(tuple(words.split()), "docker", _IMAGE, (), _IMAGE_VALUE, _IMAGE_NAME)
        for words in IMAGE_RUNNERS
    ),
)
RUNNER_PROGRAMS = frozenset(runner.words[0] for runner in _RUNNERS)
PACKAGE_FLAGS = frozenset(flag for runner in _RUNNERS for flag in runner.package_flags)
_SHELLS = frozenset({"sh", "bash", "zsh", "cmd", "powershell", "pwsh", "env", "wsl"})


class Fetched(NamedTuple):
    package: str
    pinned: bool
    registry: str = ""
    """`npm`, `pypi` or `docker`. It is empty if the runner is not known."""
    runner: Sequence[str] = ()
    """The words in front of the package, from the runner's name on."""


def fetched(command: str, args: Sequence[str]) -> Fetched | None:
    """Return the package or image that the command line downloads. An unpinned one comes first."""
    words = [command, *args]
    if program_name(command) in _SHELLS:
        words = [word.strip("\"'") for argument in args for word in argument.split()]
    words = [word for word in as_runners_see(words)[:200] if len(word) < 500]
    found = [*_fetched_by_runners(words)]
    found += (Fetched(word, False) for word in words if word.endswith("@latest"))
    return min(found, key=lambda one: one.pinned, default=None)


def _fetched_by_runners(words: list[str]) -> Iterator[Fetched]:
    for at in range(len(words)):
        if runner := _runner_of(words[at:]):
            package = _package(runner, words[at + len(runner.words) :])
            if package and not _LOCAL(package):
                before = takewhile(partial(_is_not, package), words[at:])
                yield Fetched(package, bool(runner.is_pinned(package)), runner.registry, [*before])


def _is_not(package: str, word: str) -> bool:
    return package not in (word, word.partition("=")[2])


def dependencies(words: Sequence[str]) -> Iterator[Fetched]:
    """Yield the packages that uv or Deno is told to fetch beside what it runs."""
    words = [part for word in words for part in re.split(r"\s+|(?<=^--with)=", word)]
    for before, word in pairwise(["", *words]):
        if before == "--with" and {"uv", "uvx"} & {*map(program_name, words)}:
            yield from (
                Fetched(one, bool(_PYPI(one)), "pypi", ["uv"])
                for one in _LISTED(word)
                if not _LOCAL(one)
            )
        elif word.startswith("npm:"):
            yield Fetched(word, bool(_NPM(word)), "npm", ["deno"])


def as_runners_see(words: Sequence[str]) -> list[str]:
    """Split each word that is itself a runner's line, and write `docker container run` short."""
    split = [p for word in words for p in (word.split() if registry_of(word.split()) else [word])]
    pairs = pairwise(["", *split])
    return [w for before, w in pairs if not (w == "container" and registry_of([before, "run"]))]


def registry_of(words: Sequence[str]) -> str:
    """Return where the runner at the start of these words fetches from, or an empty text."""
    runner = _runner_of(words)
    return runner.registry if runner else ""


def _runner_of(words: Sequence[str]) -> _Runner | None:
    start = (program_name(words[0]), *words[1:3]) if words else ()
    return next((r for r in _RUNNERS if start[: len(r.words)] == r.words), None)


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
            is_image = runner.registry == "docker"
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
