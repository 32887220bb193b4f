"""The files of a checkout, listed and searched fast enough for every run of a large repository.

They are the tracked files, with those that a sparse checkout leaves out, and the files that are not
yet added. What git ignores does not count. Where git cannot answer, the folder is walked.
"""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checker.core.errors import UnavailableError
from checker.system import files
from checker.system.git.filters import read_as_checked_out
from checker.system.git.links import Links
from checker.system.git.program import as_text
from checker.system.git.repository import LINK, SUBMODULE, Blob, Repository

_NEVER_WALKED = {".git", "node_modules", ".venv", "venv", "__pycache__"}
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Worktree:
    """A name is a path from `root`, as git writes it."""

    def __init__(
        self,
        folder: Path,
        endings: tuple[str, ...],
        words: Collection[str],
        unsearched: tuple[str, ...],
        script_words: Collection[str],
    ) -> None:
        """List the files with these `endings`, and look for `words` in all but `unsearched`.

        Text files with any other name, and those of `unsearched`, are searched for `script_words`.
        """
        self._unsearched = unsearched
        self.repository = Repository.around(folder)
        self.root = self.repository.root if self.repository else folder.resolve()
        self._omitted: dict[str, Blob] = {}
        self.names: list[str] = []
        self.may_hold_words: set[str] = set()
        """The files that hold one of the words in any case, and those that git did not search."""
        self.may_be_scripts: list[str] = []
        self.submodules: list[str] = []
        targets: dict[str, Path] = {}
        try:
            if self.repository:
                targets = self._ask_git(self.repository, endings, words, script_words)
        except UnavailableError:
            self.repository = None
        if self.repository is None:
            self.may_be_scripts = list(self._walk())
            self.names = [name for name in self.may_be_scripts if name.endswith(endings)]
            self.may_hold_words = set(self.names)
        self.links = Links(self.root, targets)

    def read(self, name: str, *, is_input: bool = True) -> bytes | None:
        """Return a file's content, or None if it is gone. A link must not lead out of `root`."""
        path = self.repository.on_disk(self.root / name) if self.repository else self.root / name
        if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name too long)
            if path.is_symlink() or path != self.root / name:
                files.require_inside(path, self.root)
            return files.read_bytes(path, is_input=is_input)
        blob = self._omitted.get(self.links.resolve(path)) if self._omitted else None
        if self.repository and blob:
            return read_as_checked_out(self.repository, [blob])[blob]
        return None

    def read_at(self, commit: str, names: Collection[str]) -> dict[str, bytes]:
        """Return the content at that commit of each of these files that it has."""
        if self.repository is None or not names:
            return {}
        real = {name: self.links.resolve(self.root / name) for name in names}
        inside = {path for pair in real.items() for path in pair if not path.startswith("../")}
        blobs = self.repository.blobs_at(commit, inside)
        # A file that is a link at that commit too is read through today's link.
        chosen = {
            name: blob
            for name in names
            if (own := blobs.get(name)) or not self._is_link(name)
            if (blob := own if own and own.mode != LINK else blobs.get(real[name]))
        }
        contents = read_as_checked_out(self.repository, set(chosen.values()))
        return {name: contents[blob] for name, blob in chosen.items()}

    def _is_link(self, name: str) -> bool:
        return self.links.is_link(name) or (self.root / name).is_symlink()

    def _ask_git(
        self,
        repository: Repository,
        endings: tuple[str, ...],
        words: Collection[str],
        script_words: Collection[str],
    ) -> dict[str, Path]:
        """Fill in the names, and return the target of each link."""
        # The marks are no text, so on Windows they cannot be arguments.
        terms = "".join(f"{word}\n" for word in (*words, *map(as_text, _UTF16_MARKS)))
        grep = ("grep", "-lzF", "--no-color", "--no-recurse-submodules")
        search = (*grep, "--ignore-case", "-f", "-")
        where = ("--", *(f"*{ending}" for ending in endings if ending not in self._unsearched))
        searched = (f":!*{ending}" for ending in endings if ending not in self._unsearched)
        in_scripts = (*grep, "-I", *(f"-e{word}" for word in script_words))
        elsewhere = ("--", *searched, ":!*.md")
        with ThreadPoolExecutor() as pool:
            scripts = pool.submit(repository.run, *in_scripts, *elsewhere)
            searching = pool.submit(repository.run, *search, *where, feed=terms)
            adding = pool.submit(repository.fields, "ls-files", "-zo", "--exclude-standard")
            entries = repository.index_lines
            self.names = [one.partition("\t")[2] for one in entries if one.endswith(endings)]
            special = [one for one in entries if one[0] == "S" or one[2:8] in (LINK, SUBMODULE)]
            links = []
            for head, _, name in (entry.partition("\t") for entry in special):
                if head.startswith(LINK, 2):
                    links.append(name)
                if head.startswith(SUBMODULE, 2):
                    self.submodules.append(name)
                elif head[0] == "S":
                    self._omitted[name] = Blob(name, *head.split()[1:3])
        new, found = adding.result(), searching.result()
        self.names += (name for name in new if name.endswith(endings))
        if found.returncode > 1:
            self.may_hold_words = set(self.names)
        else:
            self.may_hold_words = {*as_text(found.stdout).split("\0"), *new, *links}
            if self._omitted:
                in_index = repository.run(*search, "--cached", *where, feed=terms).stdout
                self.may_hold_words.update(as_text(in_index).split("\0"))
        self.may_be_scripts = [*as_text(scripts.result().stdout).split("\0")[:-1], *new]
        if self._omitted:
            in_index = repository.run(*in_scripts, "--cached", *elsewhere).stdout
            self.may_be_scripts += as_text(in_index).split("\0")[:-1]
        off_disk = repository.read([self._omitted[one] for one in links if one in self._omitted])
        targets = {blob.path: Path(as_text(target)) for blob, target in off_disk.items()}
        on_disk = (name for name in (*links, *new) if (self.root / name).is_symlink())
        targets |= repository.plain_links
        return targets | {name: (self.root / name).readlink() for name in on_disk}

    def _walk(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self.root):
            folders[:] = [one for one in folders if one not in _NEVER_WALKED]
            inside = Path(folder).relative_to(self.root)
            yield from ((inside / name).as_posix() for name in names)
