"""Answer questions about a git repository.

A `Repository` lists the index and each commit's tree at most once, so pass the same one around.
"""

import hashlib
import io
import os
import subprocess
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from checker.core.errors import UnavailableError
from checker.system.git.links import Links
from checker.system.git.program import as_text, failure_of, run_git
from checker.system.native import folders
from checker.system.paths import relative_path

_FETCH_SECONDS = 120
_CHARACTERS_AT_ONCE = 30_000
"""A command line on Windows holds 32,767."""
LINK, SUBMODULE = "120000", "160000"


class Blob(NamedTuple):
    """One entry of a commit or of the index."""

    path: str
    """From the repository's root."""
    mode: str
    id: str


class Commit(NamedTuple):
    id: str
    author: str
    """As `Name <address>`. Git takes the author's word for it."""


def in_ci() -> bool:
    named = any(os.environ.get(name) for name in ("GITHUB_ACTIONS", "GITLAB_CI"))
    return named or os.environ.get("CI", "").lower() not in ("", "0", "false")


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._trees: dict[str, list[Blob]] = {}

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        folder = folder.resolve()
        roots = (one for one in (folder, *folder.parents) if (one / ".git").exists())
        root = next(roots, None)
        return None if root is None else cls(root)

    def name_of(self, path: Path) -> str:
        """`path` as git names it. A link in its last part is not followed."""
        return relative_path(path.parent.resolve() / path.name, self.root)

    def commit(self, ref: str) -> str | None:
        done = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        # A missing ref gives status 1. A higher one for HEAD means git cannot open the repository.
        if done.returncode > 1 and ref == "HEAD":
            raise failure_of(done)
        return done.stdout.decode().strip() if done.returncode == 0 else None

    def has_commits(self) -> bool:
        return bool(self.output("rev-list", "-1", "--all"))

    def parents(self, commit: str) -> list[str]:
        """Read the parents from the commit object, which names them even in a shallow clone."""
        header = self.output("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        return self.run("merge-base", one, other).stdout.decode().strip() or None

    def is_shallow(self) -> bool:
        return self.output("rev-parse", "--is-shallow-repository").strip() == b"true"

    def fetch(self, *refs: str, history: bool = False) -> str | None:
        """Fetch from `origin`. Return the first ref's commit, or None if the fetch fails."""
        depth = ["--unshallow" if history else "--depth=1"] if self.is_shallow() else []
        flags = ["-q", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", *depth]
        try:
            done = self.run("fetch", *flags, "--", "origin", *refs, timeout=_FETCH_SECONDS)
        except subprocess.TimeoutExpired:
            return None
        folders.give_tree_to_owner_of(self.root, self.root / ".git")
        return self.commit("FETCH_HEAD") if done.returncode == 0 else None

    def tree(self, commit: str) -> list[Blob]:
        """Every file, symbolic link and submodule of that commit."""
        if commit not in self._trees:
            lines = self.fields("ls-tree", "-r", "-z", "--full-tree", commit)
            entries = (line.partition("\t") for line in lines)
            self._trees[commit] = [Blob(path, *head.split()[::2]) for head, _, path in entries]
        return self._trees[commit]

    def blobs_at(self, commit: str, names: Collection[str]) -> dict[str, Blob]:
        """The same for a few paths, without listing the whole tree."""
        listed, found = sorted(names), {}
        at_once = _CHARACTERS_AT_ONCE // (max(map(len, listed), default=0) + len(' ""')) or 1
        for start in range(0, len(listed), at_once):
            some = listed[start : start + at_once]
            lines = self.fields("--literal-pathspecs", "ls-tree", "-z", commit, "--", *some)
            for head, _, path in (line.partition("\t") for line in lines):
                mode, kind, blob = head.split()
                if kind == "blob":
                    found[path] = Blob(path, mode, blob)
        return found

    def read(self, blobs: Collection[Blob]) -> dict[Blob, bytes]:
        """The content of each as git stores it. `filters.py` gives it as it is checked out."""
        if not blobs:
            return {}
        feed = "".join(f"{blob.id}\n" for blob in blobs)
        stream, found = io.BytesIO(self.output("cat-file", "--batch", feed=feed)), {}
        for blob in blobs:
            _, kind, *size = stream.readline().split()
            if kind != b"blob":
                raise UnavailableError(
                    f"git cannot read its copy of {blob.path} (object {blob.id})",
                    fix="Fetch the base commit in full, or clone the repository again.",
                )
            found[blob] = stream.read(int(size[0]) + 1)[:-1]
        return found

    @cached_property
    def index_lines(self) -> list[str]:
        return self.fields("ls-files", "-z", "-t", "--stage")

    @cached_property
    def _index(self) -> list[tuple[str, Blob]]:
        """Each entry with git's status letter, which is S where a sparse checkout omits it."""
        entries = (line.partition("\t") for line in self.index_lines)
        return [(head[0], Blob(path, *head.split()[1:3])) for head, _, path in entries]

    @cached_property
    def _not_staged(self) -> list[str]:
        return self.fields("ls-files", "-z", "--others", "--modified", "--exclude-standard")

    @cached_property
    def _omitted(self) -> dict[str, Blob]:
        return {blob.path: blob for status, blob in self._index if status == "S"}

    def tracked(self) -> list[str]:
        return [blob.path for _, blob in self._index]

    def files(self) -> list[str]:
        """The tracked files, and the untracked ones that git does not ignore."""
        return list(dict.fromkeys([*self.tracked(), *self._not_staged]))

    def not_checked_out(self, path: Path) -> Blob | None:
        """The tracked file that `path` leads to, if a sparse checkout leaves it off the disk."""
        if not self._omitted or path.exists():
            return None
        blob = self._omitted.get(self.links.resolve(path))
        return blob if blob and blob.mode not in (LINK, SUBMODULE) else None

    def not_checked_out_in(self, folder: Path) -> dict[str, Blob]:
        """The same for all files directly in `folder`, by file name."""
        prefix = f"{self.name_of(folder)}/"
        names = (path.removeprefix(prefix) for path in self._omitted if path.startswith(prefix))
        return {
            name: self._omitted[prefix + name]
            for name in names
            if "/" not in name and not (folder / name).exists()
        }

    def has_file(self, path: Path) -> bool:
        """Whether the file exists, on disk or outside a sparse checkout."""
        return self.on_disk(path).is_file() or self.not_checked_out(path) is not None

    def on_disk(self, path: Path) -> Path:
        """Return `path`, or where it leads if one of the `plain_links` is on its way."""
        return self._plain.follow(path) if self.plain_links else path

    @cached_property
    def plain_links(self) -> dict[str, Path]:
        """The target of each link that git has checked out as a file that holds that target.

        That is how git on Windows does it, unless `core.symlinks` is switched on.
        """
        names = (line.partition("\t")[2] for line in self.index_lines if line.startswith(LINK, 2))
        paths = {name: self.root / name for name in names}
        plain = {name: path for name, path in paths.items() if _is_regular(path)}
        # Where git makes real links, such a file has replaced one, and holds its own content.
        if not plain or self.run("config", "--type=bool", "core.symlinks").stdout != b"false\n":
            return {}
        texts = {name: as_text(path.read_bytes()) for name, path in plain.items()}
        return {name: Path(text) for name, text in texts.items() if text.isprintable()}

    @cached_property
    def _plain(self) -> Links:
        return Links(self.root, self.plain_links)

    @cached_property
    def links(self) -> Links:
        # The index says which files are links, so only the files that differ from it need a look.
        tracked = [blob for _, blob in self._index if blob.mode == LINK]
        omitted = self.read([blob for blob in tracked if blob.path in self._omitted])
        targets = {blob.path: Path(as_text(target)) for blob, target in omitted.items()}
        for name in (*(blob.path for blob in tracked), *self._not_staged):
            if (path := self.root / name).is_symlink():
                targets[name] = path.readlink()
        return Links(self.root, targets | self.plain_links)

    def submodules(self) -> dict[str, str]:
        """The commit of each: the one that is checked out, or else the one in the index."""
        found = {blob.path: blob.id for _, blob in self._index if blob.mode == SUBMODULE}
        for name in found:
            if (self.root / name / ".git").exists():
                found[name] = Repository(self.root / name).commit("HEAD") or found[name]
        return found

    def ignored(self, folder: Path) -> list[str]:
        """The files in `folder` that git ignores."""
        where = f":(literal){self.name_of(folder)}"
        flags = ("--others", "--ignored", "--exclude-standard")
        return self.fields("ls-files", "-z", *flags, "--", where)

    def unstaged(self, folder: Path) -> list[str]:
        """The files in `folder` that differ from the index, but for those that git ignores."""
        where = f":(literal){self.name_of(folder)}"
        flags = ("--others", "--modified", "--exclude-standard")
        return self.fields("ls-files", "-z", *flags, "--", where)

    def changed_since(self, commit: str) -> list[str]:
        """The paths that differ from that commit, whether or not the change is committed."""
        # This takes two commands, because `git diff COMMIT` would rewrite the index.
        flags = ("-z", "--no-renames", "--ignore-submodules=none")
        committed = self.fields("diff", "--name-only", *flags, commit, "HEAD", "--")
        status = self.fields("status", "--porcelain", "--untracked-files=all", *flags)
        return [*committed, *(entry[3:] for entry in status)]

    def adding_commits(self, folder: str, since: str | None = None) -> dict[str, Commit | None]:
        """Map each file name in any folder called `folder` to the commit that first added it.

        The oldest commit of a shallow clone appears to add every file, so its files have None.
        """
        if self.commit("HEAD") is None:
            return {}
        # With -c, a merge shows the files that none of its parents has.
        which = ("-c", "--root", "--diff-filter=A", "--no-renames", "--no-follow", "--topo-order")
        form = ("--no-show-signature", "--encoding=UTF-8", "--format=/%H %an <%ae>", "--name-only")
        span, where = f"{since}..HEAD" if since else "HEAD", f":(glob)**/{folder}/*"
        log = self.output("log", *which, *form, "-z", span, "--", where)
        commits: dict[str, Commit | None] = {}
        commit = None
        for entry in (part.decode(errors="replace").strip("\n") for part in log.split(b"\0")):
            if entry.startswith("/"):
                name, _, author = entry[1:].partition(" ")
                commit = None if self.is_cut_off(name) else Commit(name, author)
            elif entry:
                commits[entry.rpartition("/")[2]] = commit
        return commits

    def is_cut_off(self, commit: str) -> bool:
        """Return whether the commit has parents that this shallow clone lacks."""
        return commit in self.shallow_commits and bool(self.parents(commit))

    @cached_property
    def shallow_commits(self) -> list[str]:
        """The commits at which a shallow clone's history ends."""
        path = self.git_folder / "shallow"
        return path.read_text().split() if path.is_file() else []

    @cached_property
    def git_folder(self) -> Path:
        """The `.git` folder that holds the history. A linked worktree shares the main one's."""
        name = self.output("rev-parse", "--git-common-dir").removesuffix(b"\n")
        return (self.root / as_text(name)).resolve()

    def fields(self, *arguments: str, feed: str = "") -> list[str]:
        """Run a git command that has `-z`, and split its output."""
        return as_text(self.output(*arguments, feed=feed)).split("\0")[:-1]

    def output(self, *arguments: str, feed: str = "") -> bytes:
        """Run a git command that must succeed, and return what it prints."""
        done = self.run(*arguments, feed=feed)
        if done.returncode != 0:
            raise failure_of(done)
        return done.stdout

    def run(
        self, *arguments: str, feed: str = "", timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        # In a CI container the checkout belongs to another user, which git refuses by default.
        trust = ["-c", f"safe.directory={self.root.as_posix()}"] if in_ci() else []
        return run_git(self.root, *trust, *arguments, feed=feed, timeout=timeout)


def is_blob(content: bytes, blob: str) -> bool:
    """Whether git would store `content` under that id. If so, the blob need not be read."""
    hasher = hashlib.sha1(usedforsecurity=False) if len(blob) == 40 else hashlib.sha256()
    hasher.update(b"blob %d\0" % len(content))
    hasher.update(content)
    return hasher.hexdigest() == blob


def _is_regular(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()
