"""Gets and refreshes access tokens through the SDK's OAuth client, and never opens a browser."""

import logging
import math
from collections.abc import Callable

import httpx2
from mcp.client import oauth as sdk

from checker.core.errors import UnavailableError
from checker.protocol.faults import (
    LoginExpiredError,
    RefusedError,
    UnreachableError,
    is_refusal,
    timed_out,
)
from checker.protocol.http import Token, failures
from checker.protocol.oauth import dpop, grants, renewal, store
from checker.protocol.oauth.tokens import ClientCredentials

CLIENT_NAME = "checker"
USER = "local"
CLIENT_REFUSED = ("invalid_client", "unauthorized_client")
"""The OAuth errors that are about the client, and not about the person or the token."""
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_EARLY_SECONDS = 30
"""How long before its expiry the SDK is asked for a token again, and so can refresh it."""

# The SDK logs tracebacks, addresses included, for faults that we report ourselves.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class TokenSource:
    def __init__(
        self,
        server_name: str,
        url: str,
        client: ClientCredentials | None,
        timeout: float,
        on_secret: Callable[[str], object],
    ) -> None:
        self._name = server_name
        self._url = url
        self._client = client
        self._timeout = timeout
        self._on_secret = on_secret
        self._folder = store.folder_for(url)
        if client:
            self._auth = _client_auth(url, grants.settings(client, timeout, http_client, on_secret))
        else:
            self._auth = stored_login(url)

    def fetch(self, rejected: str | None) -> tuple[Token | None, float]:
        """Return the token, or None if there is no login, and the time at which to ask again."""
        try:
            tokens = renewal.run(lambda: self._current(rejected), self._timeout)
        except (sdk.OAuthError, renewal.UnwritableError) as error:
            raise self._fault(error) from None
        except TimeoutError:
            raise timed_out(self._timeout, "an OAuth token") from None
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            # A bad proxy or CA setting, or an address that cannot be used.
            raise failures.of_exception(error, httpx2.URL(self._url)) from None
        if tokens is None:
            return None, math.inf
        if tokens.expires_at is None:
            return dpop.to_send(tokens), math.inf
        early = min(_EARLY_SECONDS, (tokens.expires_at - tokens.issued_at) / 2)
        return dpop.to_send(tokens), tokens.expires_at - early

    async def _current(self, rejected: str | None) -> sdk.Tokens | None:
        if self._client:
            return await self._renewed(self._auth, rejected)
        tokens = await self._read(self._auth)
        if tokens is None or not (tokens.expires_soon or tokens.access_token == rejected):
            return tokens
        async with renewal.refreshing(self._folder, file_store(self._url)) as draft:
            return await self._renewed(stored_login(self._url, draft), rejected)

    async def _renewed(self, auth: sdk.UserAuth, rejected: str | None) -> sdk.Tokens | None:
        """The SDK reads the tokens again, and keeps any that another process has got meanwhile."""
        old = await self._read(auth)
        is_usable = old is not None and not old.expired and old.access_token != rejected
        if (await auth.status()).failure and not is_usable:
            # After an outage the SDK would wait out a pause, and repeat the old error meanwhile.
            await auth.refresh()
            return await self._read(auth)
        try:
            await auth.get_access_token(rejected_token=rejected)
        except sdk.AuthorizationRequiredError:
            if not (old and old.refresh_token and (await auth.status()).state == "authorized"):
                raise
            # The login is good, but the SDK pauses after it has replaced a few rejected tokens.
            login = store.command("login", self._name)
            raise RefusedError(
                "has refused several new tokens of the login in a row",
                fix=f"Try again in a minute. If it still refuses them, run {login}.",
            ) from None
        return await self._read(auth)

    async def _read(self, auth: sdk.UserAuth) -> sdk.Tokens | None:
        """Return the stored tokens, and report each as a secret."""
        try:
            tokens = await auth.get_tokens()
        except sdk.OAuthError:
            raise RefusedError(
                "has a stored login that cannot be read",
                fix=f"Run {store.command('logout', self._name)}, and sign in again.",
            ) from None
        if tokens:
            registered = tokens.client.client_secret if tokens.client else None
            for secret in filter(None, (tokens.access_token, tokens.refresh_token, registered)):
                self._on_secret(secret)
        return tokens

    def _fault(self, error: sdk.OAuthError | renewal.UnwritableError) -> UnavailableError:
        if not isinstance(error, sdk.OAuthError):
            return self._unwritable(error)
        if isinstance(error.__cause__, renewal.UnwritableError):
            return self._unwritable(error.__cause__)
        detail = describe(error)
        status = error.response.status_code if error.response else None
        is_exchange = error.reason == grants.EXCHANGE_FAILED
        if isinstance(error, sdk.OAuthUnavailableError) and not is_refusal(status):
            other = (
                "the issuer of its `identity_token`" if is_exchange else "its authorization server"
            )
            return UnreachableError(
                f"needs an OAuth token, and it or {other} could not be reached",
                fix="Check the network and the proxy settings, or try again later.",
                detail=detail,
            )
        if self._client is None:
            return self._login_refused(error)
        if is_exchange:
            return RefusedError(
                "was not read: the issuer of its `identity_token` gave no assertion for it",
                fix="Check that the token has not expired, that `identity_secret` is right, and "
                "that the token's issuer publishes its metadata and allows this exchange.",
                detail=detail,
            )
        if error.response:
            return RefusedError(
                "was not read: its authorization server refused the client credentials",
                fix="Check `client_id` and `scopes` under its `oauth`, and that the secret, key or "
                "assertion there is right and has not expired.",
                detail=detail,
            )
        return RefusedError(
            "was not read: no token could be got with the client credentials under its `oauth`",
            fix="A secret is sent only to an HTTPS `issuer` that the server's protected resource "
            "metadata lists, and that metadata must be for this `url`. Correct `issuer` or `url`, "
            "or get a token in another way and put it in `headers`.",
            detail=detail,
        )

    def _login_refused(self, error: sdk.OAuthError) -> LoginExpiredError:
        login = store.command("login", self._name)
        if error.error_code in CLIENT_REFUSED:
            return LoginExpiredError(
                "has a login here whose client its authorization server no longer accepts",
                fix=f"Run {login}. If the client has a new secret, add --client-secret-variable.",
                detail=describe(error),
            )
        return LoginExpiredError(
            "has a login here that has expired or was revoked",
            fix=f"Run {login}. To forget the login instead, run "
            f"{store.command('logout', self._name)}.",
            detail=describe(error),
        )

    def _unwritable(self, error: renewal.UnwritableError) -> RefusedError:
        return RefusedError(
            "has a login here that must be refreshed, and the new tokens cannot be saved",
            fix=f"Make {self._folder} and its files writable, or free some space there.",
            detail=str(error),
        )


def stored_login(url: str, view: sdk.OAuthStore | None = None) -> sdk.UserAuth:
    app = sdk.OAuthApp(
        CLIENT_NAME,
        store=view or file_store(url),
        steps=dpop.Steps(),
        http_client_factory=http_client,
    )
    return app.auth(url, user_id=USER)


def file_store(url: str) -> sdk.FileOAuthStore:
    return sdk.FileOAuthStore(store.folder_for(url), encryption_key=None)


def http_client() -> httpx2.AsyncClient:
    """As for MCP requests, the proxy variables apply to all but loopback addresses."""
    return httpx2.AsyncClient(mounts={f"all://{host}": None for host in _LOOPBACK})


def describe(error: sdk.OAuthError) -> str:
    parts = (first_sentence(error), error.description, str(error.__cause__ or ""))
    return "\n".join(filter(None, parts))


def first_sentence(error: Exception) -> str:
    """Return the cause that the SDK gives, without its advice to programmers."""
    return str(error).partition(". ")[0]


def _client_auth(url: str, settings: sdk.ServerSettings) -> sdk.UserAuth:
    app = sdk.OAuthApp(
        CLIENT_NAME,
        store=sdk.InMemoryOAuthStore(),
        server_settings={url: settings},
        steps=dpop.Steps(),
        http_client_factory=http_client,
    )
    return app.auth(url, user_id=USER)
