"""What `checker login` and `checker logout` do. Nothing else opens a browser."""

import asyncio
import contextlib
import functools
import shutil
import threading
import webbrowser
from collections.abc import Callable, Sequence

import httpx2
from mcp.client import oauth as sdk

from checker.agents.common.servers.login import LoginSettings
from checker.config.context import repository_root
from checker.config.model import Server
from checker.core.errors import CheckerError, UnavailableError, UsageError
from checker.core.redaction import redact
from checker.core.text import visible
from checker.discovery.credentials import has_authorization_header
from checker.discovery.oauth import client, store
from checker.protocol.faults import is_refusal
from checker.protocol.http import load_sdk

_STAY_SIGNED_IN = "offline_access"
"""The scope that asks an OpenID Connect provider for a refresh token."""


def sign_in(server: Server, say: Callable[[str], None]) -> None:
    """Have the user authorize the checker in a browser, and store the tokens."""
    url = url_of(server)
    if has_authorization_header(server):
        raise UsageError(
            f"server {server.name} has an Authorization header, so a login would not be used",
            place=server.place,
            fix="Remove that header, or unset the variable that fills it.",
        )
    folder = store.folder_for(url)
    root = repository_root(server.cwd.resolve())
    if root and folder.resolve().is_relative_to(root):
        raise UsageError(
            f"the login would be stored in {folder.parent}, which is inside this repository",
            fix="Set XDG_STATE_HOME to a folder outside it, for this and every later command.",
        )
    load_sdk()
    wanted = server.login.scopes or (server.oauth.scopes if server.oauth else ())
    steps = _Steps(server.login, " ".join(wanted).split(), say)
    with contextlib.ExitStack() as on_failure:
        if not folder.exists():
            on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        try:
            granted = asyncio.run(_authorize(url, server.login, steps))
        except sdk.OAuthError as error:
            raise _failure(server, error) from None
        except (ValueError, httpx2.InvalidURL) as error:
            raise UsageError(
                f"cannot sign in to {server.name} with these settings",
                place=server.place,
                fix="Check its `url`, its OAuth settings and the proxy variables.",
                detail=redact(client.first_sentence(error), server.literals),
            ) from None
        on_failure.pop_all()
    say(f"Signed in to {server.name}, with {_listed(granted)}.")
    say(f"The tokens are in {folder}, which only you can read.")


def sign_out(url: str) -> bool:
    """Delete the login for `url`, and return whether its authorization server revoked it too."""
    load_sdk()
    revoked = False
    with contextlib.suppress(sdk.OAuthError):
        revoked = asyncio.run(client.stored_login(url).delete_tokens())
    shutil.rmtree(store.folder_for(url))
    return revoked


def url_of(server: Server) -> str:
    if server.url is None:
        raise UsageError(
            f"server {server.name} has no `url`, and only a server with one can use OAuth",
            place=server.place,
            fix="If its program needs a token, pass that in its `env`.",
        )
    if unset := [reference for reference in server.unset if reference in server.url]:
        message = f"the `url` of server {server.name} needs a value for {', '.join(unset)}"
        raise UsageError(message, place=server.place, fix="Set the variable.")
    return server.url


class _Steps(sdk.OAuthSteps):
    """The SDK's steps, with the scopes and the client from the agent's file, told to the user."""

    def __init__(
        self, settings: LoginSettings, scopes: Sequence[str], say: Callable[[str], None]
    ) -> None:
        self._client_id = settings.client_id
        self._scopes = scopes
        self._say = say
        self._address = ""

    async def select_scopes(self, ctx: sdk.StepContext, discovery: sdk.Discovery, /) -> list[str]:
        provider = discovery.authorization_server
        if self._scopes:
            refresh = [_STAY_SIGNED_IN] if _STAY_SIGNED_IN in provider.scopes_supported else []
            scopes = list(dict.fromkeys([*self._scopes, *refresh]))
        else:
            scopes = await super().select_scopes(ctx, discovery)
        self._say(f"Asking {visible(provider.issuer)} for {_listed(scopes)}.")
        if not self._scopes:
            self._say("That is the server's choice. To make your own, pass --scope.")
        return scopes

    async def get_client(
        self, ctx: sdk.StepContext, discovery: sdk.Discovery, scopes: Sequence[str], /
    ) -> sdk.RegisteredClient:
        if self._client_id:
            issuer = discovery.authorization_server.issuer
            return sdk.RegisteredClient(issuer=issuer, client_id=self._client_id)
        try:
            return await super().get_client(ctx, discovery, scopes)
        except sdk.OAuthError as error:
            if error.response and is_refusal(error.response.status_code):
                raise sdk.PreRegistrationRequiredError(
                    str(error), description=error.description
                ) from None
            raise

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


async def _authorize(url: str, settings: LoginSettings, steps: _Steps) -> Sequence[str]:
    """Run the sign-in, and return the scopes that were granted."""
    callback = sdk.ServerSettings(
        redirect_uri=settings.redirect_uri or None, allow_fixed_redirect_uri=True
    )
    auth = sdk.OAuthApp(
        client.CLIENT_NAME,
        store=client.file_store(url),
        authorization_handler=functools.partial(
            sdk.authorize_in_browser, open_url=steps.open_browser
        ),
        server_settings={url: callback},
        steps=steps,
        http_client_factory=client.http_client,
    ).auth(url, user_id=client.USER)
    await auth.authorize()
    return (await auth.status()).scopes


def _failure(server: Server, error: sdk.OAuthError) -> CheckerError:
    cause = "the sign-in failed"
    fix = (
        "Check that its `url` can be reached and uses OAuth. If a login is already stored, run "
        f"{store.command('logout', server.name)} first."
    )
    if isinstance(error, sdk.PreRegistrationRequiredError):
        cause = "its authorization server refuses to register the checker as a client"
        fix = (
            "Use a saved catalogue: save the server's `tools/list` result, from a client that it "
            "admits, to a file, and set `catalogue: FILE` on the server in checker.yaml. The "
            "server is then never contacted, so you must keep that file up to date. Or register a "
            "client yourself, and pass --client-id and --redirect-uri."
        )
    elif isinstance(error, sdk.AuthorizationFailedError):
        cause = "the sign-in was declined, or not finished"
        fix = f"Run {store.command('login', server.name)} again, and approve it in the browser."
    message = f"not signed in to {server.name}: {cause}"
    detail = redact(client.describe(error), server.literals)
    return UnavailableError(message, place=server.place, fix=fix, detail=detail)


def _listed(scopes: Sequence[str]) -> str:
    return f"the scopes: {visible(' '.join(scopes))}" if scopes else "its default scopes"
