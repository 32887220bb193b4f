"""The ways in which talking to a server can fail.

Each message is the rest of a sentence that starts with the server's name.
"""

from checker.core.errors import UnavailableError
from checker.core.jsonvalue import Json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022
GUARD_MET = -31_477
"""Our own code, with which `checker guard` turns away a checker that wants the server's lists."""

TEMPORARY_STATUSES = (408, 429, 502, 503, 504)
"""These mean an outage. Trying an older revision after one would look like a downgrade."""


class MalformedError(UnavailableError):
    """The server or its entry is at fault, so `discover: if-possible` does not excuse this."""


class UnreachableError(UnavailableError):
    """The server could not be started or reached, or it did not answer."""

    http_status: int | None = None
    """The status of the HTTP response that caused this, if one did."""
    challenge = ""
    """That response's WWW-Authenticate header."""
    body = b""
    """The start of that response's body."""


class NotConnectedError(UnreachableError):
    """No connection could be made, so nothing was sent."""


class NotSignedInError(UnreachableError):
    """The server asks for OAuth, and there are no credentials for it here."""


class RefusedError(UnavailableError):
    """The server has credentials here and was not read. `if-possible` does not excuse this."""


class LoginExpiredError(RefusedError):
    """The stored login no longer works."""


class TurnedAwayError(UnreachableError):
    """The server rejected a request or ended on it. Another way of opening may still work."""


class ProcessEndedError(TurnedAwayError):
    """The server's process exited, or closed its stdout."""


class RpcError(TurnedAwayError):
    """The server answered a request with a JSON-RPC error."""

    def __init__(self, method: str, error: Json, status_line: str = "") -> None:
        fields = error if isinstance(error, dict) else {"message": error}
        self.error = fields
        self.code = fields.get("code")
        self.data = fields.get("data")
        named = f"the JSON-RPC error {self.code}" if type(self.code) is int else "a JSON-RPC error"
        if status_line:
            named = f"{status_line} and {named}"
        super().__init__(f"answered {method} with {named}", detail=str(fields.get("message", "")))


def is_refusal(http_status: int | None) -> bool:
    """Return whether the status turns a request down, as opposed to reporting an outage."""
    return http_status in range(300, 500) and http_status not in TEMPORARY_STATUSES


def over_limit(limit: str, fix: str = "") -> MalformedError:
    return MalformedError(
        f"is over the {limit}",
        fix=fix
        or "Make the server send less. If its resources are live data, set `ignore: [/resources]`.",
    )


def guard_met() -> MalformedError:
    return MalformedError(
        "is behind `checker guard`, started in a way that the checker cannot take off, such as "
        "from a script. The guard shows only what is on record, so no change would be seen",
        fix="Take `checker guard` out of the script, and write it first in the server's entry, "
        "with the script after `--`.",
    )


def timed_out(timeout: float, awaited: str) -> UnreachableError:
    return UnreachableError(
        f"timed out after {timeout:g} s, while the checker waited for {awaited}",
        fix="If the server is only slow, raise its `timeout`.",
    )


def invalid_url() -> UnreachableError:
    return UnreachableError("has a `url` that is not valid", fix="Correct its `url`.")
