"""Follows a command line to the programs, files and packages that it uses.

No shell is imitated. A word is a file if there is one of that name, or if it is named like a
script. Shell scripts, package scripts and a script's own imports are followed in the same way.
"""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise
from pathlib import Path

from checker.agents.common.commands import SIMPLE_COMMAND
from checker.agents.table import CODE_ENDINGS
from checker.config.pins import fetched, program_name
from checker.core.errors import CheckerError
from checker.core.jsonvalue import JsonObject, descendants, mapping_or_empty
from checker.system.files import read_bytes
from checker.system.paths import relative_path

_SHELLS = ("sh", "bash", "dash", "zsh")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_FOLDER_FLAGS = ("--directory", "--project", "--prefix", "--cwd", "--dir", "-C")
_BEFORE_PROGRAM = re.compile(
    r"(?s)\w+=.*|(?:/usr/bin/)?env|exec|if|then|else|do|!|\{|-\w+"
).fullmatch
_SOME_FOLDER = re.compile(r"(?:\$(?!\{?HOME)\{?\w+(?::[^{}]*)?\}?|\$\([^()]*\))(?=\"?/)")
_RELATIVE_IMPORT = re.compile(r"""(?:from|import|require)[\s(]+["'](\.\.?/[^"'\n]+)""")
_PYTHON_IMPORT = re.compile(r"(?m)^(?:import|from) ([A-Za-z_][\w.]*)")


@dataclass
class Uses:
    """What one command line uses. Each dict is a set that keeps its order."""

    programs: dict[str, None] = field(default_factory=dict)
    """Those that it looks for on PATH."""
    paths: dict[Path, None] = field(default_factory=dict)
    node_folders: dict[Path, None] = field(default_factory=dict)
    """The folders from which it loads a project's own Node.js packages."""
    unpinned: dict[tuple[Path, str], None] = field(default_factory=dict)
    """The npm packages that it takes from the project in that folder, if that has them."""
    uv_folders: dict[Path, None] = field(default_factory=dict)
    python_packages: dict[str, None] = field(default_factory=dict)
    """Those that it expects in the `python` on PATH."""
    own_containers: bool = False
    """Whether it needs an image or a container that no registry has."""
    _followed: set[object] = field(default_factory=set)

    def command(self, line: Sequence[str], folder: Path) -> None:
        """Follow a program and its arguments, which start in `folder`."""
        words = list(dropwhile(_BEFORE_PROGRAM, line))
        if not words:
            return
        program, name = words[0], program_name(words[0])
        if "/" not in program:
            self.programs[program] = None
        texts = (text for flag, text in pairwise(words) if re.fullmatch(r"-\w*c", flag))
        if name in _SHELLS and (text := next(texts, None)):
            self.shell(text, folder)
            return
        args = [part for word in words[1:] for part in word.split("=", 1)]
        for flag, value in pairwise(args):
            if flag in _FOLDER_FLAGS and (moved := self.path(value, folder)):
                folder = moved
        paths = [self.path(word, folder) for word in [program] * ("/" in program) + args]
        scripts = [path for path in paths if path and not os.path.isdir(path)]  # noqa: PTH112
        for script in scripts:
            self._script(script, folder, is_run=script == paths[0] and "/" in program)
        self._packages(words, folder, [path for path in paths if path], scripts)

    def _packages(
        self, words: Sequence[str], folder: Path, paths: Sequence[Path], scripts: Sequence[Path]
    ) -> None:
        """Note where the program takes its packages from."""
        program, name, args = words[0], program_name(words[0]), words[1:]
        origin = fetched(program, args)
        if name in ("docker", "podman"):
            self.own_containers |= not (
                origin and re.match(r"(?!local(host)?\b).+/", origin.package)
            )
        elif name == "uv" and not origin:
            self.uv_folders[folder] = None
        elif re.fullmatch(r"python[\d.]*", program):
            modules = (module for flag, module in pairwise(args) if flag == "-m")
            self._python(next(modules, ""), folder, scripts)
        elif origin and name not in ("uv", "uvx", "pipx"):
            if not origin.pinned and not origin.package.endswith("@latest"):
                self.unpinned[folder, re.sub(r"(?<=.)@.*", "", origin.package)] = None
            if manifest_in(folder).get("name") == origin.package:
                self._package(folder)
        elif name in (*_PACKAGE_MANAGERS, "npx", "node"):
            if not scripts:
                self.node_folders[folder] = None
            for path in paths if name in ("npx", "node") else ():
                self._package(path)
            if name in _PACKAGE_MANAGERS or "--run" in args:
                self._package_scripts(args, folder)

    def shell(
        self, text: str, folder: Path, *, beside: Path | None = None, own_programs: bool = False
    ) -> None:
        """Follow shell text. With `own_programs`, the project's packages supply its programs.

        A variable in front of a path stands for the folder of the script, or else for `folder`.
        """
        here = relative_path(beside or folder, folder)
        text = _SOME_FOLDER.sub(lambda _: here, re.sub(r"(?m)^\s*#.*|\\\n", "", text))
        for step in SIMPLE_COMMAND.findall(text):
            with suppress(ValueError):
                words = list(dropwhile(_BEFORE_PROGRAM, shlex.split(re.sub(r">\s*\S+", "", step))))
                if words[:1] == ["cd"]:
                    folder = self.path(words[-1], folder) or folder
                elif words:
                    is_new = words[0] not in self.programs
                    self.command(words, folder)
                    # A word that names no program here is the shell's own, or a function.
                    if is_new and (own_programs or not shutil.which(words[0])):
                        self.programs.pop(words[0], None)

    def path(self, word: str, folder: Path) -> Path | None:
        """Note and return the file or folder that `word` names, if it names one."""
        if not word or not word.isprintable() or re.search(r"^[-@]|://|[$*]", word):
            return None
        path = Path(os.path.normpath(folder / word))
        is_script = "/" in word and word.endswith((*CODE_ENDINGS, ".py", ".sh"))
        if not (os.path.lexists(path) or is_script or {"node_modules", ".venv"} & {*path.parts}):
            return None
        self.paths[path] = None
        return path

    def _script(self, path: Path, started_in: Path | None = None, is_run: bool = False) -> None:
        if not self._is_new(path) or {"node_modules", ".venv"} & {*path.parts}:
            return
        if path.name.endswith(CODE_ENDINGS):
            self.node_folders[path.parent] = None
            for name in _RELATIVE_IMPORT.findall(text_of(path)):
                # TypeScript names its own files as the JavaScript that they become.
                is_built = path.suffix.endswith("js") and name.endswith("js")
                if is_built and (imported := self.path(name, path.parent)):
                    self._script(imported)
        if path.suffix == ".sh" or is_run:
            text = text_of(path)
            first = text[2:200].partition("\n")[0].split() if text.startswith("#!") else []
            interpreter = [program_name(word) for word in dropwhile(_BEFORE_PROGRAM, first)][:1]
            if path.suffix == ".sh" or {*interpreter} & {*_SHELLS}:
                self.shell(text, started_in or path.parent, beside=path.parent)
            elif interpreter:
                self.command([*interpreter, path.as_posix()], path.parent)

    def _package(self, folder: Path) -> None:
        """Follow the files that a package starts with."""
        manifest = manifest_in(folder)
        for _, name in descendants([manifest.get("bin"), manifest.get("main")]):
            if isinstance(name, str) and (path := self.path(f"./{name}", folder)):
                self._script(path)

    def _package_scripts(self, names: Sequence[str], folder: Path) -> None:
        for name, text in mapping_or_empty(manifest_in(folder).get("scripts")).items():
            if name in names and self._is_new((folder, name)):
                self.shell(str(text), folder, own_programs=True)

    def _python(self, module: str, folder: Path, scripts: Sequence[Path]) -> None:
        if module:
            self._module(module, folder)
        for script in scripts:
            for imported in _PYTHON_IMPORT.findall(text_of(script)):
                self._module(imported, script.parent)

    def _module(self, module: str, folder: Path) -> None:
        top, name = module.partition(".")[0], module.replace(".", "/")
        if top in sys.stdlib_module_names or not self._is_new((folder, module)):
            return
        names = (f"{name}.py", f"{name}/__init__.py", f"{name}/__main__.py")
        own = [folder / name for name in names if os.path.isfile(folder / name)]  # noqa: PTH113
        if not own:
            self.python_packages[top] = None
        for path in own:
            self.paths[path] = None
            for imported in _PYTHON_IMPORT.findall(text_of(path)):
                self._module(imported, folder)

    def _is_new(self, what: object) -> bool:
        is_new = what not in self._followed
        self._followed.add(what)
        return is_new


def manifest_in(folder: Path) -> JsonObject:
    """Return the folder's `package.json`, or nothing if it has no valid one."""
    try:
        return dict(mapping_or_empty(json.loads(text_of(folder / "package.json"))))
    except (ValueError, RecursionError):
        return {}


def text_of(path: Path) -> str:
    """Return a file's text, or nothing if it cannot be read."""
    with suppress(CheckerError):
        if os.path.isfile(path):  # noqa: PTH113  (the name may be too long)
            return read_bytes(path).decode("utf-8-sig", errors="replace")
    return ""
