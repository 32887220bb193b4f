"""What HTTP's headers, and a server's refusal, say about OAuth. This does not load the MCP SDK."""

import re
from urllib.parse import urlsplit

from checker.protocol.addresses import is_loopback

USE_NONCE = "use_dpop_nonce"
"""The error with which a server asks for the same request again, with its nonce in the proof."""

_PARAMETER = re.compile(r'([\w-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^\s,]*+))')
_SCOPE = re.compile(r"[!#-\[\]-_a-~]{1,200}")
"""The characters of RFC 6749, but for the backtick, which would end a command in a message."""
_SCHEME_ALONE = re.compile(r"(?i)\s*(bearer|basic|token)?\s*")
_MOST_SCOPES = 50
_METADATA_SECONDS = 2.0
_METADATA_BYTES = 256 * 1024


def has_credential(authorization: str) -> bool:
    """An Authorization header whose variable was empty has only its scheme."""
    return not _SCHEME_ALONE.fullmatch(authorization)


def parameters(challenge: str) -> dict[str, str]:
    """Return the parameters of a WWW-Authenticate header. Of two alike, the first counts."""
    found = reversed(_PARAMETER.findall(challenge))
    return {name.lower(): quoted or bare for name, quoted, bare in found}


def schemes(challenge: str) -> set[str]:
    """Return the schemes that a WWW-Authenticate header offers, in lower case."""
    return set(_PARAMETER.sub("", challenge).lower().replace(",", " ").split())


def wants_nonce(challenge: str) -> bool:
    return parameters(challenge).get("error") == USE_NONCE


def missing_scopes(challenge: str) -> list[str] | None:
    """Return the scopes that the server names if it says that the token has too few, else None."""
    said = parameters(challenge)
    if said.get("error") != "insufficient_scope":
        return None
    return list(filter(_SCOPE.fullmatch, said.get("scope", "").split()))[:_MOST_SCOPES]


def offers_oauth(url: str, challenge: str) -> bool:
    """Return whether the challenge points to OAuth metadata, or a well-known address has some."""
    if "resource_metadata" in parameters(challenge):
        return True
    parts = urlsplit(url)
    known = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/.well-known"
    places = {
        f"{known}/oauth-protected-resource{parts.path.rstrip('/')}": b'"authorization_servers"',
        f"{known}/oauth-protected-resource": b'"authorization_servers"',
        f"{known}/oauth-authorization-server": b'"token_endpoint"',
    }
    return any(field in _start_of(address) for address, field in places.items())


def _start_of(url: str) -> bytes:
    """Return the first part of the document at `url`, or nothing if there is none."""
    import httpx2  # This takes a tenth of a second, and few runs get here.

    body = b""
    try:
        direct = {"all://": None} if is_loopback(urlsplit(url).hostname or "") else {}
        with (
            httpx2.Client(mounts=direct, timeout=_METADATA_SECONDS, follow_redirects=False) as http,
            http.stream("GET", url) as response,
        ):
            for chunk in response.iter_bytes() if response.is_success else ():
                body += chunk
                if len(body) > _METADATA_BYTES:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError):
        return b""
    return body
