"""Reads `--url` and `--header`, and fills in their variables. No error shows a value."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checker.core.errors import UsageError
from checker.formats.variables import Expander
from checker.guard import DOLLAR
from checker.protocol.http.outgoing import HEADER_NAME
from checker.protocol.oauth import Tokens, challenge, store

_URL = re.compile(r"(?i)https?://[^/?#\s]+\S*")


class Address(NamedTuple):
    url: str
    headers: dict[str, str]
    tokens: Tokens | None
    """The person's login, unless an Authorization header takes its place."""


def read_address(server: str, url: str, headers: Sequence[str]) -> Address:
    url = _filled(url, "--url")
    if not _URL.fullmatch(url):
        fix = "Give the server's whole address, such as https://tools.example.test/mcp."
        raise UsageError("--url is not an http or https address", fix=fix)
    tokens, filled = Tokens(server, url), {}
    for number, header in enumerate(headers, 1):
        name, colon, value = (part.strip() for part in header.partition(":"))
        if not colon or not HEADER_NAME.fullmatch(name) or name.lower() in filled:
            raise UsageError(
                f"--header number {number} does not start with a name of its own and a colon",
                fix="Write each header once, as --header 'NAME: ${VARIABLE}'.",
            )
        if name.lower() != "authorization":
            filled[name.lower()] = _filled(value, f"the header {name}")
        elif credential := _credential(value, server, tokens):
            filled["authorization"] = credential
    return Address(url, filled, None if "authorization" in filled else tokens)


def _credential(value: str, server: str, tokens: Tokens) -> str | None:
    """Return the Authorization header's value, or None if a login is to stand in for it."""
    try:
        value = _filled(value, "the header Authorization")
    except UsageError as error:
        if tokens.may_have_token():
            return None
        error.fix += f" If the server uses OAuth, you can run {store.command('login', server)}."
        raise
    return value if challenge.has_credential(value) else None


def _filled(text: str, where: str) -> str:
    expander = Expander()
    filled: str = expander.expand(text.replace(DOLLAR, "$"))  # Not every agent fills that.
    if expander.unset:
        raise UsageError(
            f"{where} needs a value for {', '.join(expander.unset)}, which is not set",
            fix="Set the variable, and make sure that the agent passes it on to this server.",
        )
    return filled
