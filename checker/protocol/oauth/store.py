"""Where logins are kept: in the user's state folder, with one folder for each server's address.

A login is found by the whole address and never by the server's name. So a config that points a
name at another address finds no token to send there.
"""

import contextlib
import hashlib
import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from checker.core.errors import UsageError
from checker.system import files

_CLIENT = "client.json"
_MISSING_SCOPES = "missing-scopes.txt"

Stamp = frozenset[tuple[str, int, int]]


class ClientChoice(NamedTuple):
    """The client to sign in as. With neither an id nor a document, the checker registers itself."""

    client_id: str = ""
    """A client that is already registered with the authorization server."""
    metadata_url: str = ""
    """The address of a client ID metadata document."""
    redirect_uri: str = ""

    def over(self, other: "ClientChoice") -> "ClientChoice":
        """Return this choice, with what it leaves open taken from `other`."""
        named = self if self.client_id or self.metadata_url else other
        return named._replace(redirect_uri=self.redirect_uri or other.redirect_uri)


def folder_for(url: str) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state.is_absolute():
        state = Path(os.path.expanduser("~/.local/state"))  # noqa: PTH111  (it never raises)
    address = hashlib.sha256(url.encode(errors="backslashreplace")).hexdigest()
    return state / "checker" / "logins" / address


def stamp(folder: Path) -> Stamp | None:
    """Return a value that changes whenever the login in `folder` does. None if there is none."""
    try:
        with os.scandir(folder) as entries:
            return frozenset((e.name, e.stat().st_mtime_ns, e.stat().st_size) for e in entries)
    except OSError:
        # The folder cannot be listed, or a file in it was removed just now.
        return frozenset() if os.path.isdir(folder) else None  # noqa: PTH112  (it never raises)


def chosen_client(folder: Path) -> ClientChoice:
    """Return the client that the last sign-in named on its command line."""
    try:
        saved = json.loads((folder / _CLIENT).read_bytes())
        return ClientChoice(*(str(saved[field]) for field in ClientChoice._fields))
    except (OSError, ValueError, LookupError, TypeError):
        return ClientChoice()


def missing_scopes(folder: Path) -> list[str] | None:
    """Return the scopes that the server has missed since the last sign-in.

    The list is empty if it named none, and None if it has not complained.
    """
    try:
        return (folder / _MISSING_SCOPES).read_text("ascii").split()
    except (OSError, ValueError):
        return None


def note_missing_scopes(folder: Path, scopes: Iterable[str]) -> None:
    """Have the next sign-in ask for these too. If that fails, `--scope` still does it."""
    known = missing_scopes(folder)
    wanted = list(dict.fromkeys([*(known or ()), *scopes]))
    if wanted != known and stamp(folder) is not None:
        with contextlib.suppress(UsageError):
            files.write_file(folder / _MISSING_SCOPES, "\n".join(wanted))


def note_sign_in(folder: Path, client: ClientChoice) -> None:
    (folder / _MISSING_SCOPES).unlink(missing_ok=True)
    if any(client):
        files.write_file(folder / _CLIENT, json.dumps(client._asdict()))


def command(verb: str, server: str, *options: str) -> str:
    """Return `checker login` or `checker logout` for this server, as a message shows it."""
    return f"`{shlex.join(['checker', verb, server, *options])}`"
