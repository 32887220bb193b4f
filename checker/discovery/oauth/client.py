"""Gets access tokens through the SDK's OAuth client, and never opens a browser.

The SDK's store lets only one thread or process refresh a login at a time, and the others then use
its result. So a refresh token that works only once is never spent twice.
"""

import asyncio
from collections.abc import MutableMapping

import httpx2
from mcp.client import oauth as sdk

from checker.config.model import Server
from checker.config.schema import OAuthClient
from checker.config.secrets import MASK
from checker.core.errors import UnavailableError
from checker.discovery.oauth import store
from checker.protocol.faults import (
    LoginExpiredError,
    RefusedError,
    UnreachableError,
    is_refusal,
    timed_out,
)
from checker.protocol.http import failures

CLIENT_NAME = "checker"
USER = "local"
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_METADATA_SECONDS = 5.0
"""How long to look for the OAuth metadata of a server that has refused a request."""


class TokenSource:
    """One server's tokens. Each secret that it handles is added to `secrets`, to be masked."""

    def __init__(
        self, server: Server, client: OAuthClient | None, secrets: MutableMapping[str, str]
    ) -> None:
        assert server.url
        self.has_credentials = client is not None
        """For a login, this is known once a token has been asked for."""
        self._server = server
        self._url = server.url
        self._client = client
        self._secrets = secrets
        self._auth = (
            _client_auth(server.url, client, server.timeout) if client else stored_login(server.url)
        )

    def access_token(self, rejected: str | None = None) -> str | None:
        """Return a token that has not expired and is not `rejected`. None if there is no login."""
        try:
            return asyncio.run(asyncio.wait_for(self._access_token(rejected), self._server.timeout))
        except sdk.OAuthError as error:
            raise self._fault(error) from None
        except TimeoutError:
            raise timed_out(self._server.timeout, "an OAuth token") from None
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            # A bad proxy or CA setting, or an address that cannot be used.
            raise failures.of_exception(error, httpx2.URL(self._url)) from None

    async def _access_token(self, rejected: str | None) -> str | None:
        self.has_credentials |= await self._note_secrets()
        if not self.has_credentials:
            return None
        if (await self._auth.status()).failure:
            # After an outage the SDK would wait out a pause, and repeat the old error meanwhile.
            await self._auth.refresh()
        token = await self._auth.get_access_token(rejected_token=rejected)
        self._secrets[token] = MASK
        await self._note_secrets()
        return token

    async def _note_secrets(self) -> bool:
        """Note the stored tokens as secrets, and return whether there are any."""
        try:
            tokens = await self._auth.get_tokens()
        except sdk.OAuthError:
            raise RefusedError(
                "has a stored login that cannot be read",
                fix=f"Run {store.command('logout', self._server.name)}, and sign in again.",
            ) from None
        if tokens:
            registered = tokens.client.client_secret if tokens.client else None
            for secret in filter(None, (tokens.access_token, tokens.refresh_token, registered)):
                self._secrets[secret] = MASK
        return tokens is not None

    def _fault(self, error: sdk.OAuthError) -> UnavailableError:
        name, detail = self._server.name, describe(error)
        status = error.response.status_code if error.response else None
        if isinstance(error, sdk.OAuthUnavailableError) and not is_refusal(status):
            return UnreachableError(
                "needs an OAuth token, and it or its authorization server could not be reached",
                fix="Check the network and the proxy settings, or try again later.",
                detail=detail,
            )
        if self._client is None:
            return LoginExpiredError(
                "has a login here that has expired or was revoked",
                fix=f"Run {store.command('login', name)}. To forget the login instead, run "
                f"{store.command('logout', name)}.",
                detail=detail,
            )
        if error.response:
            return RefusedError(
                "was not read: its authorization server refused the client credentials",
                fix="Check `client_id`, `client_secret` and `scopes` under its `oauth`.",
                detail=detail,
            )
        return RefusedError(
            "was not read: no token could be got with the client credentials under its `oauth`",
            fix="The secret is sent only to an HTTPS `issuer` that the server's protected resource "
            "metadata lists, and that metadata must be for this `url`. Correct `issuer` or `url`, "
            "or get a token in another way and put it in `headers`.",
            detail=detail,
        )


def stored_login(url: str) -> sdk.UserAuth:
    app = sdk.OAuthApp(CLIENT_NAME, store=file_store(url), http_client_factory=http_client)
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


def publishes_metadata(url: str) -> bool:
    """Return whether the server names an authorization server at the well-known addresses."""
    context = sdk.StepContext(server_url=url, http_client_factory=http_client)
    try:
        found = asyncio.run(asyncio.wait_for(sdk.OAuthSteps().discover(context), _METADATA_SECONDS))
    except (sdk.OAuthError, TimeoutError, ValueError):
        return False
    # Where there is no metadata the SDK assumes default endpoints, with none of the other fields.
    return bool(found.authorization_server.model_extra)


def _client_auth(url: str, client: OAuthClient, timeout: float) -> sdk.UserAuth:
    """Unlike the SDK's `ClientCredentialsAuth`, this requires the server to list the issuer.

    So a change to `issuer` alone cannot send the secret to another address.
    """
    try:
        settings = sdk.ServerSettings(
            client=sdk.RegisteredClient(
                issuer=client.issuer, client_id=client.client_id, client_secret=client.client_secret
            ),
            grant=sdk.client_credentials,
            scopes=" ".join(client.scopes).split(),
            token_timeout=timeout,
        )
    except ValueError as error:
        message = "has an `oauth` that cannot be used"
        raise RefusedError(message, fix="Correct it.", detail=str(error)) from None
    app = sdk.OAuthApp(
        CLIENT_NAME,
        store=sdk.InMemoryOAuthStore(),
        server_settings={url: settings},
        http_client_factory=http_client,
    )
    return app.auth(url, user_id=USER)
