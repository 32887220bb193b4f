"""Find the repository's files that a command in an agent's settings may run or load.

No shell is imitated. Any word may be a path, from the project or from any folder that the same
command names, and most words name no file. A word after a package manager may also be a script of
`package.json`, whose text is then read in the same way.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from checker.core.errors import Place
from checker.core.jsonvalue import Json

_PROJECT = re.compile(r"\$\{?\w+(?::[^{}]*)?\}?[\"']?(?=[/\\])|\$\(git rev-parse[^()]*\)[\"']?")
_WORD = re.compile(r"[^\s\"'`;&|<>()=,]+")
_QUOTED = re.compile(r"\"([^\"]+)\"|'([^']+)'")
_RUNS_SCRIPTS = re.compile(r"\b(?:npm|pnpm|yarn|bun|run-[sp])\b|\bnode --run\b")
SIMPLE_COMMAND = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|[<>]&|[^;&|\n])++""")
_BEFORE_PROGRAM = re.compile(
    r"""(?:[\s({!]|(?:if|then|elif|else|do|while|exec)\s|\w+=(?:\$\(|"[^"]*"|\S*))*+"""
)
_SELF_CONTAINED = re.compile(
    r"(?:cd|pushd|popd|echo|printf|exit|true|false|test|cat|tee|jq|grep|tr|cut|head|read|set|export"
    r"|mkdir|date|command -v|fi|done|\[+|[})]+)(?:[\s)]|$)|$"
)
"""The programs that run no other code, so that the command line says all."""


class Command(NamedTuple):
    value: Json
    """A hook, a command line or a path, or a list of those."""
    folders: tuple[Path, ...]
    """Where it may start."""
    place: Place


@dataclass
class NamedFiles:
    """What the commands of one settings file lead to."""

    read: Callable[[Path], bytes | None]
    """Returns a file of the repository, or None if there is none."""
    paths: set[Path] = field(default_factory=set)
    """Every path that may be meant, whether or not it exists yet."""
    manifests: set[Path] = field(default_factory=set)
    scripts: dict[tuple[Path, str], str] = field(default_factory=dict)
    """The text of each package script, by its manifest and name."""
    unresolved: list[Place] = field(default_factory=list)
    """The hooks that start a program for which no file was found."""

    def follow(self, command: Command) -> None:
        for line, is_run in _lines(command.value):
            if not self._resolves(line, command.folders) and is_run:
                self.unresolved.append(command.place)

    def _resolves(self, line: str, starts: Collection[Path]) -> bool:
        folders = _folders(line, starts)
        self.paths.update(_paths(line, folders))
        steps = [self._step(one, folders) for one in SIMPLE_COMMAND.findall(line)]
        return all(steps)

    def _step(self, step: str, folders: Collection[Path]) -> bool:
        if _SELF_CONTAINED.match(_BEFORE_PROGRAM.sub("", step, count=1)):
            return True
        if _RUNS_SCRIPTS.search(step):
            words = _words(step)
            if scripts := [one for folder in folders for one in self._scripts(folder, words)]:
                return all(scripts)
        return any(self.read(path) is not None for path in _paths(step, folders))

    def _scripts(self, folder: Path, words: Collection[str]) -> Iterator[bool]:
        """Follow each script that is named, with those that run around it."""
        manifest = folder / "package.json"
        self.manifests.add(manifest)
        try:
            scripts = json.loads(self.read(manifest) or b"{}")["scripts"].items()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return
        for name, text in scripts:
            if name in words or re.sub("^(?:pre|post)", "", name) in words:
                is_followed = (manifest, name) in self.scripts
                self.scripts[manifest, name] = str(text)
                yield is_followed or self._resolves(str(text), [folder])


def _lines(value: Json) -> Iterator[tuple[str, bool]]:
    """Yield each text, and whether it is the command line of a hook."""
    if isinstance(value, dict):
        for key, child in value.items():
            if key in ("command", "bash", "powershell") and isinstance(child, str):
                args = (text for text, _ in _lines(value.get("args")))
                cwd = f"cd {value['cwd']}; " if "cwd" in value else ""
                yield " ".join([cwd + child, *args]), True
            yield from _lines(child)
    elif isinstance(value, list):
        for child in value:
            yield from _lines(child)
    elif isinstance(value, str):
        yield value, False


def _words(line: str) -> list[str]:
    """A variable in front of a path is taken to be the project's folder."""
    line = _PROJECT.sub(".", line.replace("file://", "")).replace("\\", "/")
    line = re.sub(r">\s*\S+", "", line)  # A file that is written to is no script.
    words = [line, *_WORD.findall(line), *map("".join, _QUOTED.findall(line))]
    for module in re.findall(r"(?:^|\s)-m\s+([\w.]+)", line):
        words += [module.replace(".", "/") + end for end in (".py", "/__main__.py")]
    return [
        word
        for word in words
        if word.isprintable()
        and len(word) < 200
        and not re.search(r"[*?]|^[/~-]|^[A-Za-z]:/", word)
    ]


def _folders(line: str, starts: Collection[Path]) -> set[Path]:
    folders = set(starts)
    for word in dict.fromkeys(_words(line)):
        folders |= set(filter(os.path.isdir, _joined(folders, word)))
    return folders


def _paths(line: str, folders: Collection[Path]) -> set[Path]:
    # `os.path` is used since `Path` raises an error on a name that is too long.
    paths = (path for word in _words(line) for path in _joined(folders, word))
    return {path for path in paths if not os.path.isdir(path)}  # noqa: PTH112


def _joined(folders: Collection[Path], word: str) -> list[Path]:
    return [Path(os.path.normpath(folder / word)) for folder in folders]
