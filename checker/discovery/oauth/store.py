"""Where logins are kept: in the user's state folder, with one folder for each server's address.

A login is found by the whole address and never by the server's name. So a config that points a
name at another address finds no token to send there.
"""

import hashlib
import os
import shlex
from pathlib import Path


def folder_for(url: str) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state.is_absolute():
        state = Path(os.path.expanduser("~/.local/state"))  # noqa: PTH111  (it never raises)
    address = hashlib.sha256(url.encode(errors="backslashreplace")).hexdigest()
    return state / "checker" / "logins" / address


def command(verb: str, server: str) -> str:
    """Return `checker login` or `checker logout` for this server, as a message shows it."""
    return f"`checker {verb} {shlex.quote(server)}`"
