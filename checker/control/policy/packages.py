"""Gives a package, an image or a git repository one name, however a command line spells it."""

import re
from typing import NamedTuple

from checker.config.packages import parts_of
from checker.core.text import glob_matches

REGISTRIES = ("npm", "pypi", "docker")
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_ALIAS = re.compile(r"^(?:@[\w.-]+/)?[\w.-]+(?:\[[\w,-]+\])? ?@ ?")
_ARCHIVE = re.compile(r"(?i)\.(?:tgz|tar|gz|bz2|whl|zip)$").search
_PATTERN = re.compile(
    rf"(?:(?P<registry>{'|'.join(REGISTRIES)}):)?(?P<name>@?[\w*?][\w*?./-]*(?::\d+/[\w*?./-]+)?)"
    r"(?:(?:@|==|:)(?P<version>[\w*?.:+!-]+))?"
)


class Package(NamedTuple):
    registry: str
    """One of `REGISTRIES`, or `git`, where the name is such as `github.com/acme/server`."""
    name: str
    version: str
    """Its version, range, tag or digest, without the sign in front. It may be empty."""

    def __str__(self) -> str:
        return f"the {'image' if self.registry == 'docker' else 'package'} {self.name}"


def package_of(text: str, registry: str) -> Package | None:
    """Return what a runner fetches for this word. For an alias, that is the alias's target."""
    parts = parts_of(text, registry == "docker")
    if parts is None or _ARCHIVE(text):
        return None
    name = parts.name.lstrip("@") if parts.before else _ALIAS.sub("", parts.name)
    version = re.sub(r"^(?:[@#:]|===?)", "", parts.version)
    if "$" in name:
        # A variable can only be the version, where the text before it is a whole name.
        name, sign, version = re.split(r"(?<=\w)(@|==|:)(?=v?\$)|$", parts.name, maxsplit=1)
        if not sign or "$" in name:
            return None
    if ".." in name.split("/") or name.startswith("jsr:"):
        return None
    if registry != "docker" and (parts.before or re.match(r"[^@]+/", name)):
        forge, _, path = name.rpartition(":")
        if not (parts.before or registry == "npm"):
            return None
        host = "" if parts.before else f"{_FORGES.get(forge, _FORGES['github'])}/"
        return Package("git", f"{host}{path}".lower().removesuffix(".git"), version)
    return Package(registry, _normal(name.removeprefix("npm:"), registry), version or "")


def _normal(name: str, registry: str) -> str:
    if registry == "pypi":
        return re.sub(r"[-_.]+", "-", name.partition("[")[0]).lower()
    if registry == "docker":
        return re.sub(r"^(?:(?:index\.|registry-1\.)?docker\.io/)?(?:library/)?", "", name.lower())
    return name.lower() if registry == "git" else name


class PackagePattern(NamedTuple):
    registry: str
    name: str
    version: str

    @classmethod
    def of(cls, text: str) -> "PackagePattern":
        """Parse a `package` entry, or raise `ValueError`."""
        match = _PATTERN.fullmatch(text)
        if not match or re.fullmatch(r"@[\w.-]+/?", match["name"]):
            raise ValueError("Write a name such as @acme/*, pypi:acme-mcp or ghcr.io/acme/*.")
        return cls(*(part or "" for part in match.groups()))

    def covers(self, package: Package) -> bool:
        """Whether the package fits. A `*` does not reach into a scope, an owner or a host."""
        name = _normal(self.name, package.registry)
        (first, slash, _), (own, own_slash, _) = name.partition("/"), package.name.partition("/")
        return (
            self.registry in ("", package.registry)
            and (name == "*" or (slash == own_slash and glob_matches(first, own)))
            and glob_matches(name, package.name)
            and glob_matches(self.version or "*", package.version)
        )

    def may_cover(self, package: Package) -> bool:
        """The same in any case, for a version that is not fixed, and for a copy in git."""
        names = [package.name, *[package.name.rpartition("/")[2]] * (package.registry == "git")]
        name = _normal(self.name, package.registry).casefold()
        is_fixed = re.fullmatch(r"v?\d+\.\d+\.\d[\w.+-]*|sha256:\w+", package.version)
        return (
            package.registry in (self.registry or package.registry, "git")
            and any(glob_matches(name, own.casefold()) for own in names)
            and (not is_fixed or glob_matches(self.version or "*", package.version.lstrip("v")))
        )
