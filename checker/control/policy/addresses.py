"""Parses a server's address as a client does, and matches it part by part.

A pattern is never matched against an address's text, where `https://*.example.test/*` would fit
`https://evil.test/.example.test/`.
"""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from pydantic_core import Url

from checker.core.text import glob_matches
from checker.formats.variables import with_defaults

_PATTERN = re.compile(
    r"(?i)(?:(?P<scheme>[a-z*]+)://)?(?P<host>\[[\da-f:*]+\]|(?:[\w*-]{1,63}\.?)++)(?::(?P<port>[\d*]+))?"
    r"(?P<path>/[^?#\s]*)?(?:\?(?P<query>\S*))?"
)
_PLAIN = re.compile(r"(?i)[a-z]+://[^/?#\\\s${}%]+(?:[/?#][^\\\s]*)?").fullmatch
"""An address whose host no variable decides, and on which no two parsers disagree."""
_VARIABLE = r"\$\{[^{}]*\}"
_USUAL_PORTS = {"http": "80", "ws": "80", "https": "443", "wss": "443"}


class Address(NamedTuple):
    scheme: str
    host: str
    port: str
    path: str
    query: str

    def __str__(self) -> str:
        """Leave out the path and the query, which may hold a key."""
        port = "" if self.port in ("", "0", _USUAL_PORTS.get(self.scheme)) else f":{self.port}"
        return f"{self.scheme}://{self.host}{port}"


def certain_address(url: str) -> Address | None:
    """Return where the address leads, or None if that depends on the machine or the client."""
    url = re.sub(rf"(?<=[\w\]]):{_VARIABLE}(?=/|$)", ":0", url)
    return _parsed(url) if _PLAIN(url) else None


def likely_addresses(url: str) -> list[Address]:
    """Return each place to which the address may lead, as far as it is written out."""
    text = re.sub(_VARIABLE, "0", with_defaults(url, "0"))
    return list(filter(None, map(_parsed, {text, text.replace("\\", "")})))


def _parsed(text: str) -> Address | None:
    try:
        url = Url(text)
    except ValueError:
        return None
    path = posixpath.normpath("/" + unquote(url.path or "").lstrip("/"))
    host, port = (url.host or "").lower().rstrip("."), "" if url.port is None else str(url.port)
    return Address(url.scheme, host, port, path, url.query or "")


class AddressPattern(NamedTuple):
    """A pattern for each part. One that is empty was not given."""

    scheme: str
    host: str
    port: str
    path: str
    query: str

    @classmethod
    def of(cls, text: str) -> "AddressPattern":
        """Parse a `url` entry, or raise `ValueError`. A `*` that ends a host means any path."""
        match = _PATTERN.fullmatch(re.sub(r"^([^/]*//[^/]*[A-Za-z])\*$", r"\1/*", text))
        if match is None:
            raise ValueError("Write it as SCHEME://HOST/PATH, such as https://*.example.test/*.")
        scheme, host, port, path, query = (part or "" for part in match.groups())
        host = host.rstrip(".").encode("idna").decode().lower()
        return cls(scheme.lower(), host, port, unquote(path), query)

    def covers(self, address: Address) -> bool:
        """Whether the address fits. A pattern with no port stands for the usual one."""
        port = self.port or _USUAL_PORTS.get(address.scheme, "")
        is_same_scheme = glob_matches(self.scheme or "*", address.scheme)
        return is_same_scheme and glob_matches(port, address.port) and self._fits(address)

    def may_cover(self, address: Address) -> bool:
        """The same for any scheme, any case of the path, and any port unless one is given.

        The path `/` stands for the whole host.
        """
        folded = self._replace(path="" if self.path == "/" else self.path.casefold())
        is_same_port = address.port == "0" or glob_matches(self.port or "*", address.port)
        return is_same_port and folded._fits(address._replace(path=address.path.casefold()))

    def _fits(self, address: Address) -> bool:
        paths = (address.path, f"{address.path}/")
        return (
            glob_matches(self.host, address.host)
            and any(glob_matches(self.path or "*", path) for path in paths)
            and glob_matches(self.query or "*", address.query)
        )
