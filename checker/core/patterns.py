"""Match paths against a config's entries, each of which is a file, a folder or a pattern.

As in git's pathspecs, `*` also crosses folders, and a folder stands for everything in it.
"""

import posixpath
import re
from collections.abc import Iterable
from itertools import accumulate

from checker.core.text import glob_matches

_WILDCARD = re.compile(r"[*?]")


class PathPatterns:
    """A list of entries. Those with no wildcard are kept in a set, as there may be thousands."""

    def __init__(self, entries: Iterable[str]) -> None:
        normal = {"*" if one == "." else one for one in map(posixpath.normpath, entries)}
        wild = set(filter(_WILDCARD.search, normal))
        self._exact = normal - wild
        # `**/` may also stand for no folder at all.
        forms = wild | {re.sub(r"(?<![^/])\*\*/", "", pattern) for pattern in wild}
        self._globs = forms | {f"{form}/*" for form in forms}
        self._prefixes = {_WILDCARD.split(pattern)[0] for pattern in wild}
        self._folders = {up for one in self._exact | self._prefixes for up in _lineage(one)[:-1]}

    def match(self, path: str) -> bool:
        named = not self._exact.isdisjoint(_lineage(path))
        return named or any(glob_matches(glob, path) for glob in self._globs)

    def may_enter(self, folder: str) -> bool:
        """Whether an entry could match inside a submodule or link, which git lists as one path."""
        # A leading `*` crosses folders, but it does not leave the config's folder.
        below_wildcard = any(
            f"{folder}/".startswith(prefix) and not folder.removeprefix(prefix).startswith("../")
            for prefix in self._prefixes
        )
        return below_wildcard or folder in self._folders or self.match(folder)


def _lineage(path: str) -> list[str]:
    """For `a/b/c`: `a`, `a/b` and `a/b/c`."""
    return list(accumulate(path.split("/"), "{}/{}".format))
