"""Signs in to a server of the config, with the settings of its entry and of the command line."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from checker.config.context import repository_root
from checker.config.model import Server
from checker.core.errors import CheckerError, UsageError
from checker.core.redaction import redact
from checker.discovery.credentials import has_authorization_header
from checker.formats.variables import Expander
from checker.protocol.oauth import store
from checker.protocol.oauth.store import ClientChoice


def sign_in(
    server: Server,
    say: Callable[[str], None],
    scopes: Sequence[str] = (),
    client: ClientChoice = ClientChoice(),  # noqa: B008  (it is immutable)
    secret_variable: str | None = None,
) -> None:
    """Have the user authorize the checker in a browser, and store the tokens.

    `client` is remembered, so that the plain command in a later message signs in the same way.
    """
    from checker.protocol.oauth import login  # This loads the MCP SDK, which is slow.

    url, written = url_of(server), server.login
    folder = store.folder_for(url)
    _require_usable(server, folder)
    chosen = client.over(store.chosen_client(folder))
    used = chosen.over(ClientChoice(written.client_id, written.metadata_url, written.redirect_uri))
    expander, secret = Expander(), ""
    if secret_variable is not None:
        secret = _secret_in(secret_variable, used)
    elif used.client_id == written.client_id:
        secret = expander.expand(written.client_secret)
    unset = ", ".join(expander.unset)
    wanted = scopes or written.scopes or (server.oauth.scopes if server.oauth else ())
    request = login.SignIn(
        server.name, url, " ".join(wanted).split(), used, "" if unset else secret, unset
    )
    try:
        login.sign_in(request, say)
    except CheckerError as error:
        error.place, error.detail = server.place, redact(error.detail, server.literals)
        raise
    store.note_sign_in(folder, chosen)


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


def _require_usable(server: Server, folder: Path) -> None:
    if has_authorization_header(server):
        raise UsageError(
            f"server {server.name} has an Authorization header, so a login would not be used",
            place=server.place,
            fix="Remove that header, or unset the variable that fills it.",
        )
    root = repository_root(server.cwd.resolve())
    if root and folder.resolve().is_relative_to(root):
        raise UsageError(
            f"the login would be stored in {folder.parent}, which is inside this repository",
            fix="Set XDG_STATE_HOME to a folder outside it, for this and every later command.",
        )


def _secret_in(variable: str, client: ClientChoice) -> str:
    if not client.client_id:
        raise UsageError(
            "--client-secret-variable is for a registered client, and none is named",
            fix="Pass --client-id too.",
        )
    if not (secret := os.environ.get(variable)):
        # The name is not shown, since it may be the secret itself, given by mistake.
        raise UsageError(
            "the variable that --client-secret-variable names is not set",
            fix="Export the secret in a variable, and pass that variable's name, with no `$`.",
        )
    return secret
