"""How an agent's file says to sign in to a server. `checker login` does the same."""

from dataclasses import dataclass

from checker.core.jsonvalue import Json, JsonObject
from checker.formats.variables import Expander


@dataclass(frozen=True)
class LoginSettings:
    scopes: tuple[str, ...] = ()
    """If there are none, the server suggests some."""
    client_id: str = ""
    """A client that is already registered with the authorization server."""
    redirect_uri: str = ""
    """The address on this machine that is registered for that client."""


def login_settings(entry: Json) -> LoginSettings:
    """Read them from a server's entry, in any agent's spelling."""
    found: JsonObject = {}
    if isinstance(entry, dict):
        for part in (entry, entry.get("auth"), entry.get("oauth")):
            for key, value in part.items() if isinstance(part, dict) else ():
                found[key.lower().replace("_", "")] = Expander().expand(value)
    scopes = found.get("scopes") or found.get("scope") or ""
    words = " ".join(map(str, scopes)) if isinstance(scopes, list) else str(scopes)
    port = found.get("callbackport")
    return LoginSettings(
        tuple(words.split()),
        str(found.get("clientid") or ""),
        str(found.get("redirecturi") or (f"http://localhost:{port}/callback" if port else "")),
    )
