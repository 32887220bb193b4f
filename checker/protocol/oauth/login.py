"""The sign-in in a browser, and the sign-out. Nothing else opens a browser."""

import asyncio
import contextlib
import functools
import shutil
import sqlite3
import threading
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
from mcp.client import oauth as sdk

from checker.core.errors import CheckerError, UnavailableError, UsageError
from checker.core.redaction import redact
from checker.core.text import visible
from checker.protocol.faults import is_refusal
from checker.protocol.oauth import client, dpop, store
from checker.system import processes

_STAY_SIGNED_IN = "offline_access"
"""The scope that asks an OpenID Connect provider for a refresh token."""


@dataclass(frozen=True)
class SignIn:
    """What to ask for, and as which client."""

    server_name: str
    url: str
    scopes: Sequence[str]
    """These are added to the stored login's. If there are none at all, the server suggests some."""
    client: store.ClientChoice
    secret: str = field(repr=False)
    """The client's secret. Without one, that of the stored login is used if the client is its."""
    unset_secret: str
    """The variable that should have held the secret, if it is not set."""


def sign_in(request: SignIn, say: Callable[[str], None]) -> None:
    """Have the user authorize the checker in a browser, and store the tokens."""
    folder, steps = store.folder_for(request.url), _Steps(request, say)
    with contextlib.ExitStack() as on_failure:
        if store.stamp(folder) is None:
            on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        with _changing(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            granted = asyncio.run(_authorize(request, steps))
        except sdk.OAuthError as error:
            raise steps.refusal or _failure(request, error) from None
        except (ValueError, httpx2.InvalidURL) as error:
            raise UsageError(
                f"cannot sign in to {request.server_name} with these settings",
                fix="Check its `url`, its OAuth settings and the proxy variables.",
                detail=client.first_sentence(error),
            ) from None
        on_failure.pop_all()
    say(f"Signed in to {request.server_name}, with {_listed(granted)}.")
    say(f"The tokens are in {folder}, which only you can read.")


def sign_out(url: str) -> bool:
    """Delete the login for `url`, and return whether its authorization server revoked it too."""
    folder, revoked = store.folder_for(url), False
    # A refresh that has begun must end first, or its tokens would not be revoked.
    with _changing(folder), processes.locked(folder, on_wait=lambda: None):
        with contextlib.suppress(sdk.OAuthError):
            revoked = asyncio.run(_revoke(url))
        shutil.rmtree(folder)
    return revoked


async def _revoke(url: str) -> bool:
    tokens = await client.stored_login(url).get_tokens()
    context = sdk.StepContext(server_url=url, http_client_factory=client.http_client)
    return tokens is not None and await sdk.OAuthSteps().revoke(context, tokens)


@contextlib.contextmanager
def _changing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(folder, str(error)) from None


def _unwritable(folder: Path, detail: str) -> UnavailableError:
    return UnavailableError(
        f"the login in {folder} cannot be changed",
        fix="Make that folder and its files writable, or set XDG_STATE_HOME to another folder, for "
        "this and every later command.",
        detail=detail,
    )


class _Steps(dpop.Steps):
    """The SDK's steps, with the scopes and the client of the request, told to the user."""

    def __init__(self, request: SignIn, say: Callable[[str], None]) -> None:
        self.refusal: UsageError | None = None
        """Why a step stopped the sign-in. The SDK lets only its own errors through."""
        self._request = request
        self._say = say
        self._address = ""

    async def select_scopes(self, ctx: sdk.StepContext, discovery: sdk.Discovery, /) -> list[str]:
        request, provider = self._request, discovery.authorization_server
        old = ctx.tokens if _is_from(provider, ctx.tokens) else None
        kept = (*old.requested_scopes, *old.scopes) if old else ()
        missing = store.missing_scopes(store.folder_for(request.url)) if old else None
        scopes = [*kept, *request.scopes, *(missing or ())]
        # A server may say that scopes are missing, and not which.
        is_servers_choice = not scopes or (missing == [] and not request.scopes)
        if is_servers_choice:
            scopes += await super().select_scopes(ctx, discovery)
        if scopes and _STAY_SIGNED_IN in provider.scopes_supported:
            scopes.append(_STAY_SIGNED_IN)
        scopes = list(dict.fromkeys(scopes))
        self._say(f"Asking {visible(provider.issuer)} for {_listed(scopes)}.")
        if kept:
            logout = store.command("logout", request.server_name)
            self._say(f"Those of the stored login are kept. To get fewer, first run {logout}.")
        elif is_servers_choice:
            self._say("That is the server's choice. To make your own, pass --scope.")
        return scopes

    async def get_client(
        self, ctx: sdk.StepContext, discovery: sdk.Discovery, scopes: Sequence[str], /
    ) -> sdk.RegisteredClient:
        provider = discovery.authorization_server
        if self._request.client.client_id:
            return self._registered_client(provider, ctx.tokens)
        try:
            chosen = await super().get_client(ctx, discovery, scopes)
        except sdk.OAuthError as error:
            is_refused = error.response and is_refusal(error.response.status_code)
            if not (is_refused or isinstance(error, sdk.PreRegistrationRequiredError)):
                raise
            refusal = (
                _NeedsDocumentError if provider.client_id_metadata_document_supported else None
            )
            raise (refusal or sdk.PreRegistrationRequiredError)(
                str(error), description=error.description
            ) from None
        if self._request.client.metadata_url and chosen.kind != "metadata_document":
            self._say("It takes no such client ID metadata document, so the checker registered.")
        return chosen

    def _registered_client(
        self, provider: sdk.AuthorizationServerMetadata, old: sdk.Tokens | None
    ) -> sdk.RegisteredClient:
        """The secret is stored with the tokens, since an agent gives a guard few variables."""
        request, secret = self._request, self._request.secret
        if old and old.client and old.client.client_id == request.client.client_id:
            if not _is_from(provider, old):
                raise self._stop(
                    f"it now uses {visible(provider.issuer)}, and the client is registered with "
                    f"{visible(old.authorization_server.issuer)}",
                    "If you expect that, register a client with the new one, run "
                    f"{store.command('logout', request.server_name)}, and sign in again.",
                )
            secret = secret or old.client.client_secret or ""
        if request.unset_secret and not secret:
            raise self._stop(
                f"the client's secret needs a value for {request.unset_secret}",
                "Set the variable, or name another with --client-secret-variable.",
            )
        return sdk.RegisteredClient(
            issuer=provider.issuer, client_id=request.client.client_id, client_secret=secret or None
        )

    def _stop(self, cause: str, fix: str) -> sdk.OAuthError:
        self.refusal = UsageError(
            f"cannot sign in to {self._request.server_name}: {cause}", fix=fix
        )
        return sdk.OAuthError()

    async def start_authorization(
        self,
        ctx: sdk.StepContext,
        discovery: sdk.Discovery,
        client: sdk.RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> sdk.PendingAuthorization:
        pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        self._address = pending.url
        return pending

    async def open_browser(self, _local_redirect: str) -> None:
        self._say(f"If no browser opens, visit this address:\n  {visible(self._address)}")
        # The program in $BROWSER may not return until the sign-in is over.
        threading.Thread(target=webbrowser.open, args=(self._address,), daemon=True).start()


class _NeedsDocumentError(sdk.OAuthError):
    """The authorization server registers no client, but takes a client ID metadata document."""


def _is_from(provider: sdk.AuthorizationServerMetadata, tokens: sdk.Tokens | None) -> bool:
    issuer = tokens.authorization_server.issuer if tokens else ""
    return issuer.rstrip("/") == provider.issuer.rstrip("/")


async def _authorize(request: SignIn, steps: _Steps) -> Sequence[str]:
    """Run the sign-in, and return the scopes that were granted."""
    callback = sdk.ServerSettings(
        redirect_uri=request.client.redirect_uri or None, allow_fixed_redirect_uri=True
    )
    auth = sdk.OAuthApp(
        client.CLIENT_NAME,
        store=client.file_store(request.url),
        authorization_handler=functools.partial(
            sdk.authorize_in_browser, open_url=steps.open_browser
        ),
        client_metadata_url=request.client.metadata_url or None,
        server_settings={request.url: callback},
        steps=steps,
        http_client_factory=client.http_client,
    ).auth(request.url, user_id=client.USER)
    await auth.authorize()
    return (await auth.status()).scopes


def _failure(request: SignIn, error: sdk.OAuthError) -> CheckerError:
    name, detail = request.server_name, redact(client.describe(error), {request.secret: "<secret>"})
    if isinstance(error.__cause__, sqlite3.OperationalError | PermissionError):
        return _unwritable(store.folder_for(request.url), detail)
    cause = "the sign-in failed"
    fix = (
        "Check that its `url` can be reached and uses OAuth. If a login is already stored, run "
        f"{store.command('logout', name)} first."
    )
    if isinstance(error, _NeedsDocumentError):
        cause = "its authorization server does not register the checker as a client"
        fix = (
            "It takes a client ID metadata document. Publish one at an HTTPS address, and pass "
            "--client-metadata-url. Or register a client yourself, and pass --client-id."
        )
    elif isinstance(error, sdk.PreRegistrationRequiredError):
        cause = "its authorization server refuses to register the checker as a client"
        fix = (
            "Use a saved catalogue: save the server's `tools/list` result, from a client that it "
            "admits, to a file, and set `catalogue: FILE` on the server in checker.yaml. The "
            "server is then never contacted, so you must keep that file up to date. Or register a "
            "client yourself, and pass --client-id and --redirect-uri."
        )
    elif error.error_code in client.CLIENT_REFUSED:
        cause = "its authorization server does not accept the client"
        fix = (
            "Check the client's id or its metadata document. If it has a secret, put the current "
            "one in a variable, and pass --client-secret-variable NAME."
        )
    elif error.error_code == "invalid_scope":
        cause = "its authorization server does not grant one of these scopes"
        fix = (
            "Name the right ones with --scope. To drop those of a stored login, first run "
            f"{store.command('logout', name)}."
        )
    elif isinstance(error, sdk.AuthorizationFailedError):
        cause = "the sign-in was declined, or not finished"
        fix = f"Run {store.command('login', name)} again, and approve it in the browser."
    return UnavailableError(f"not signed in to {name}: {cause}", fix=fix, detail=detail)


def _listed(scopes: Sequence[str]) -> str:
    return f"the scopes: {visible(' '.join(scopes))}" if scopes else "its default scopes"
