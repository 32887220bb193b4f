"""Splits the package or image that a runner is given into its name and its version."""

import re
from typing import NamedTuple

from checker.config.literals import outline

# In these patterns, \0 stands for a reference. A version that has one could name another source,
# so it counts as a part of the name.
_NAME = r"(?:@[\w\0.-]++/)?[\w\0][\w\0.-]*+(?:\[[\w,-]++\])?"
_ALIAS = rf"(?:{_NAME} ?@ ?)?"
_GIT_REF = r"(?P<version>[@#]\w[\w./+-]*+)?(?P<after>[#&](?:egg|subdirectory)=[\w./-]++)?"
_PACKAGES = [
    rf"(?P<name>(?:{_ALIAS}(?:npm|jsr):)?{_NAME}(?:(?:@|==)v?\0+)?)"
    r"(?P<version>(?:@[\w^~<>=*]|[=~<>!]=|[<>])[\w.^~<>=!*+,-]*+"
    r"(?<!\.tgz)(?<!\.tar)(?<!\.gz)(?<!\.whl)(?<!\.zip))?",
    rf"(?P<name>{_ALIAS}(?:(?:github|gitlab|bitbucket):)?\w[\w.-]*+(?:/[\w.-]++)++){_GIT_REF}",
    rf"(?P<before>{_ALIAS}git(?:\+[a-z]++)?://)(?:(?P<user>[^/?#\\\s]*)(?=@))?"
    rf"(?P<name>@?[\w-]++(?:\.[\w-]++)++(?:/[\w.~-]++){{2,}}+){_GIT_REF}",
]
_IMAGE = (
    r"(?P<name>(?:[\w\0.-]++:\d{1,5}/)?[\w\0][\w\0./-]*+(?::[\w.-]*+\0[\w\0.-]*+)?)"
    r"(?P<version>(?::\w[\w.-]*+)?(?:@sha256:[0-9a-f]++)?)"
)


class Parts(NamedTuple):
    """The pieces of a package's text, in order."""

    before: str
    user: str
    """The user information of a git address."""
    name: str
    version: str
    """The version, tag, digest or git ref, with the sign that starts it."""
    after: str


def parts_of(package: str, is_image: bool) -> Parts | None:
    """Return the parts of a package or image, or None if it has no form that is known."""
    shape = outline(package)
    for pattern in [_IMAGE] if is_image else _PACKAGES:
        if match := re.fullmatch(pattern, shape, re.ASCII):
            found = {part: package[slice(*match.span(part))] for part in match.groupdict()}
            return Parts(*(found.get(part, "") for part in Parts._fields))
    return None
