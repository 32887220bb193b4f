"""The other names that a repository's symbolic links give to a path."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from checker.system.paths import relative_path

_HOPS = 4
"""How many links in a row are followed. Links that form a circle would never end."""


class Links:
    """A name is a path from the repository's root, as git writes it."""

    def __init__(self, root: Path, targets: Mapping[str, Path]) -> None:
        """`targets` maps each link to the path that is written in it."""
        self._root, self._targets = root, targets
        self._to: dict[str, set[str]] = {}
        """The links that point at each path."""
        self._into: dict[str, set[str]] = {}
        """The links that point at something inside each folder."""
        for link, target in targets.items():
            direct = relative_path((root / link).parent / target, root)
            for name in map(PurePosixPath, (direct, self.resolve(root / link))):
                self._to.setdefault(str(name), set()).add(link)
                for folder in name.parents:
                    self._into.setdefault(str(folder), set()).add(link)

    def folders(self) -> tuple[str, ...]:
        """How the names begin that have another name through a link to a folder."""
        return tuple("" if target == "." else f"{target}/" for target in self._to)

    def resolve(self, path: Path) -> str:
        """Where `path` leads, also through the links that are not links on this disk."""
        for _ in range(_HOPS + 1):
            name = PurePosixPath(relative_path(os.path.realpath(path), self._root))
            link = next((one for one in (name, *name.parents) if str(one) in self._targets), None)
            if link is None:
                break
            path = self._root / link.parent / self._targets[str(link)] / name.relative_to(link)
        return str(name)

    def follow(self, path: Path) -> Path:
        """Return where `path` leads if one of these links is on its way, and else `path`."""
        name = self.resolve(path)
        is_direct = name == relative_path(os.path.realpath(path), self._root)
        return path if is_direct else self._root / name

    def is_link(self, name: str) -> bool:
        return name in self._targets

    def names_of(self, name: str, through: tuple[str, ...] = ()) -> Iterator[str]:
        """Yield `name`, and each path that leads through links to it or to something in it."""
        yield name
        if not self._to or len(through) == _HOPS:
            return
        aliases = {link: link for link in self._into.get(name, ())}
        aliases |= {link: f"{link}/{name}" for link in self._to.get(".", ())}
        target = name
        while target:
            for link in self._to.get(target, ()):
                aliases[link] = link + name.removeprefix(target)
            target = target.rpartition("/")[0]
        for link in aliases.keys() - through:
            yield from self.names_of(aliases[link], (*through, link))
