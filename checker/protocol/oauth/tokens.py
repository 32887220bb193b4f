"""The access token to send to one server, and what it means when the server refuses it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from checker.core.errors import UnavailableError
from checker.protocol.faults import (
    LoginExpiredError,
    NotSignedInError,
    RefusedError,
    UnreachableError,
    timed_out,
)
from checker.protocol.http import Token
from checker.protocol.oauth import challenge, store


@dataclass(frozen=True)
class ClientCredentials:
    """What gets a token with no person present. These are the keys of `oauth` in the config."""

    issuer: str
    client_id: str
    scopes: tuple[str, ...] = ()
    client_secret: str = field(default="", repr=False)
    private_key: str = field(default="", repr=False)
    assertion: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)
    identity_secret: str = field(default="", repr=False)


class _Held(NamedTuple):
    token: Token | None
    good_until: float
    stamp: store.Stamp | None
    """The state of the store just before the token was read from it."""


class Tokens:
    """One server's tokens: from `client` if that is given, else from `checker login`.

    Any number of threads and processes can share a login. It never opens a browser.
    """

    def __init__(
        self,
        server_name: str,
        url: str,
        *,
        client: ClientCredentials | None = None,
        timeout: float = 30,
        on_secret: Callable[[str], object] = lambda _: None,
    ) -> None:
        """`on_secret` is told of each token and secret that is met, so that it can be masked."""
        self._name = server_name
        self._url = url
        self._client = client
        self._timeout = timeout
        self._on_secret = on_secret
        self._folder = store.folder_for(url)
        self._lock = threading.Lock()
        self._held = _Held(None, 0, None)
        self._fetch: Callable[[str | None], tuple[Token | None, float]] | None = None

    def may_have_token(self) -> bool:
        """Return whether there are client credentials, or a login is stored. No token is read."""
        return self._client is not None or store.stamp(self._folder) is not None

    def token(self, rejected: Token | None = None) -> Token | None:
        """Return a token that has not expired and is not `rejected`. None if nobody is signed in.

        While the token is good, this only checks that the stored login has not changed.
        """
        # Callers must not queue up, each for its own timeout, behind a server that hangs.
        if not self._lock.acquire(timeout=self._timeout):
            raise timed_out(self._timeout, "an OAuth token")
        try:
            held, stamp = self._held, None if self._client else store.stamp(self._folder)
            if stamp is None and self._client is None:
                self._held = _Held(None, 0, None)
            elif (
                stamp != held.stamp
                or time.time() >= held.good_until
                or (rejected is not None and rejected == held.token)
            ):
                self._held = held._replace(good_until=0)  # If this fails, the next call asks again.
                self._held = _Held(*self._fetched(rejected), stamp)
            return self._held.token
        finally:
            self._lock.release()

    def explain(self, error: UnreachableError) -> UnavailableError:
        """Return a fault that says what to do about an HTTP 401 or 403, or else `error` itself."""
        if error.http_status not in (401, 403):
            return error
        detail = f"{error.challenge}\n{error.detail}"
        if challenge.wants_nonce(error.challenge):
            message = "turned the request away, and asked for a new DPoP nonce each time"
            return RefusedError(message, fix="Try again, with fewer calls at once.", detail=detail)
        if self._client:
            return RefusedError(
                f"refused the token for its client credentials: it {error.message}",
                fix="Check the `scopes` under its `oauth`, and what that client may access.",
                detail=detail,
            )
        missing = challenge.missing_scopes(error.challenge)
        options = [word for scope in missing or () for word in ("--scope", scope)]
        login = store.command("login", self._name, *options)
        if self._held.token is None:
            is_asked = error.http_status == 401 or missing is not None
            if not (is_asked and challenge.offers_oauth(self._url, error.challenge)):
                return error
            return NotSignedInError(
                f"asks for an OAuth sign-in (HTTP {error.http_status}), and nobody is signed in "
                "here",
                fix=f"On your own machine, run {login}.",
            )
        if missing is None:
            return LoginExpiredError(
                f"refused the login: it {error.message}",
                fix=f"Run {login}, with --scope if it needs other scopes.",
                detail=detail,
            )
        store.note_missing_scopes(self._folder, missing)
        return LoginExpiredError(
            f"needs more scopes than the login has: it {error.message}",
            fix=f"Run {login}. It keeps the scopes that the login has now.",
            detail=detail,
        )

    def _fetched(self, rejected: Token | None) -> tuple[Token | None, float]:
        if self._fetch is None:
            from checker.protocol.oauth.client import TokenSource

            source = TokenSource(
                self._name, self._url, self._client, self._timeout, self._on_secret
            )
            self._fetch = source.fetch
        return self._fetch(rejected.value if rejected else None)
