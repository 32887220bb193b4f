"""How an agent's file says to sign in to a server. `checker login` does the same."""

import re
from dataclasses import dataclass, field

from checker.core.jsonvalue import Json, JsonObject, map_text
from checker.formats.variables import Expander

_VARIABLE = re.compile(r"\$?\{env:(\w+)\}|\$([A-Z_][A-Z\d_]*)", re.ASCII)
"""A whole value that is a variable, as the agents that do not write `${NAME}` spell it."""


@dataclass(frozen=True)
class LoginSettings:
    scopes: tuple[str, ...] = ()
    """If there are none, the server suggests some."""
    client_id: str = ""
    """A client that is already registered with the authorization server."""
    redirect_uri: str = ""
    """The address on this machine that is registered for that client."""
    client_secret: str = field(default="", repr=False)
    """That client's secret. A variable in it is filled only by `checker login`."""
    metadata_url: str = ""
    """The address of a client ID metadata document."""


def login_settings(entry: Json) -> LoginSettings:
    """Read them from a server's entry, in any agent's spelling."""
    found: JsonObject = {}
    if isinstance(entry, dict):
        for part in (entry, entry.get("auth"), entry.get("oauth")):
            for key, value in part.items() if isinstance(part, dict) else ():
                found[key.lower().replace("_", "")] = map_text(value, _with_plain_variable)
    secret = str(found.pop("clientsecret", None) or "")
    found = Expander().expand(found)
    scopes = found.get("scopes") or found.get("scope") or ""
    words = " ".join(map(str, scopes)) if isinstance(scopes, list) else str(scopes)
    port = found.get("callbackport")
    return LoginSettings(
        tuple(words.split()),
        str(found.get("clientid") or ""),
        str(found.get("redirecturi") or (f"http://localhost:{port}/callback" if port else "")),
        secret,
        str(found.get("clientmetadataurl") or ""),
    )


def _with_plain_variable(text: str) -> str:
    variable = _VARIABLE.fullmatch(text)
    return f"${{{variable[1] or variable[2]}}}" if variable else text
