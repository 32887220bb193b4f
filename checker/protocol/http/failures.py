"""Turns HTTP statuses and network errors into faults that name their cause and a fix."""

import ssl
from collections.abc import Iterator

import httpx2

from checker.core.errors import UnavailableError
from checker.protocol import framing
from checker.protocol.faults import (
    TEMPORARY_STATUSES,
    MalformedError,
    NotConnectedError,
    RpcError,
    TurnedAwayError,
    UnreachableError,
)
from checker.protocol.http.bodies import media_type

REDIRECTS = 5

_CREDENTIALS = "Check the credentials in its `headers`."
_LATER = "Try again later."
_FIXES = {401: _CREDENTIALS, 403: _CREDENTIALS, 404: "Check its `url`.", 405: "Check its `url`."}


def origin(url: httpx2.URL) -> str:
    """Return the part of a URL that is safe to show. Its path or query may hold a key."""
    return f"{url.scheme}://{url.netloc.decode()}"


def of_status(response: httpx2.Response, method: str, body: bytes) -> UnreachableError:
    """Return the fault for a response that is not a success."""
    fault = _describe_status(response, method, body)
    fault.http_status = response.status_code
    fault.challenge = response.headers.get("www-authenticate", "")
    fault.body = body
    return fault


def no_reply_in(response: httpx2.Response, method: str) -> UnavailableError:
    fault = TurnedAwayError if method == "server/discover" else MalformedError
    return fault(
        f"answered {method} with HTTP {response.status_code} and "
        f"{media_type(response) or 'a body'} that holds no MCP reply",
        fix="Check that `url` is the MCP endpoint, and not a web or sign-in page.",
    )


def _describe_status(response: httpx2.Response, method: str, body: bytes) -> UnreachableError:
    code = response.status_code
    status = f"HTTP {code} {httpx2.codes.get_reason_phrase(code)}".rstrip()
    message = f"answered {method} with {status}"
    if onward := response.next_request:
        return _redirected(message, response.request, onward)
    text = body.decode(errors="replace")
    if code in TEMPORARY_STATUSES:
        return UnreachableError(message, fix=_LATER, detail=text)
    if code in (400, 404) and framing.is_whole(body):
        error = framing.decode(body)[0].get("error")
        if error is not None:
            return RpcError(method, error, status)
    return TurnedAwayError(message, fix=_FIXES.get(code, ""), detail=text)


def _redirected(message: str, request: httpx2.Request, onward: httpx2.Request) -> UnreachableError:
    if origin(onward.url) != origin(request.url):
        return UnreachableError(
            f"{message}, a redirect to {origin(onward.url)} that was not followed",
            fix="The checker sends `headers` only to the origin in `url`. If the server has "
            "moved, change `url`.",
        )
    if onward.method != request.method:
        return UnreachableError(
            f"{message}, a redirect that would drop the request and may lead to a sign-in page",
            fix="Check its `url`, and the credentials in its `headers`.",
        )
    return UnreachableError(f"{message}, after {REDIRECTS} redirects", fix="Check its `url`.")


def of_exception(error: BaseException, url: httpx2.URL) -> UnavailableError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, UnavailableError):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            return UnreachableError(
                f"has a certificate that cannot be trusted, at {origin(url)}",
                fix="If a private authority signed it, set SSL_CERT_FILE to its certificate file.",
                detail=getattr(cause, "verify_message", "") or str(cause),
            )
    detail = next((str(cause) for cause in causes if str(cause)), type(error).__name__)
    if isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError | httpx2.WriteError):
        return cut_off(detail)
    is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
    return (NotConnectedError if is_unsent else UnreachableError)(
        f"could not be reached: the connection to {origin(url)} failed",
        fix="Check its `url`, the network and the proxy settings.",
        detail=detail,
    )


def cut_off(detail: str = "") -> UnreachableError:
    return TurnedAwayError(
        "closed the connection, so its reply was cut off", fix=_LATER, detail=detail
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
