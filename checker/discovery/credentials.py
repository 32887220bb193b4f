"""Chooses the credentials that one server is read with, and says what its refusal means.

The first of these that is present is used: the client credentials under `oauth`, an Authorization
header, and a login for the server's address.

`discover: if-possible` excuses an `UnreachableError` and nothing else. So where the server has its
credentials and turns the checker away, that error becomes a `RefusedError`. In a scheduled run an
outage does too: nobody watches such a run, and it must not stay green while it reads nothing.
"""

import os
from collections.abc import MutableMapping

from checker.config.model import Server
from checker.config.schema import oauth_secrets
from checker.config.secrets import MASK, secrets_in
from checker.core.errors import UnavailableError
from checker.formats.variables import Expander
from checker.protocol.faults import (
    NotSignedInError,
    ProcessEndedError,
    RefusedError,
    RpcError,
    UnreachableError,
    is_refusal,
)
from checker.protocol.http import TokenSource
from checker.protocol.oauth import ClientCredentials, Tokens, challenge, store

_SCHEDULED = {"GITHUB_EVENT_NAME": "schedule", "CI_PIPELINE_SOURCE": "schedule"}
_AFTER_SIGNING_IN = (
    " Then run `checker record`. CI cannot sign in: give the server `discover: if-possible`, and "
    "CI uses the recorded catalogue. Or, to read it live there, give it client credentials under "
    "`oauth`."
)


class Credentials:
    def __init__(self, server: Server, secrets: MutableMapping[str, str]) -> None:
        """Each token that is used is added to `secrets`."""
        self._server = server
        self._secrets = secrets
        client = _complete_client(server)
        self._tokens = Tokens(
            server.name,
            server.url or "",
            client=client,
            timeout=server.timeout,
            on_secret=lambda secret: secrets.setdefault(secret, MASK),
        )
        self._uses_tokens = bool(
            server.url
            and (client or not has_authorization_header(server))
            and self._tokens.may_have_token()
        )
        self._has_token = False

    def require_variables(self) -> None:
        """Raise if a variable is unset, unless it is for credentials that a login stands in for."""
        server, unset = self._server, list(self._server.unset)
        if self._uses_tokens:
            needed = repr(
                (server.url, server.command, server.args, server.env, self._other_headers())
            )
            unset = [reference for reference in unset if reference in needed]
        if unset:
            login = f", or run {store.command('login', server.name)}" if server.oauth else ""
            raise UnreachableError(
                f"needs a value for {', '.join(unset)}, which is not set",
                fix=f"Set the variable{login}. A workflow passes it in the step's `env`, "
                "but forks get no secrets.",
            )

    def to_send(self) -> tuple[dict[str, str], TokenSource | None]:
        """Return the headers, and the source of tokens if one is used. The first is got here."""
        self._uses_tokens = self._uses_tokens and self._tokens.token() is not None
        self._has_token = self._uses_tokens
        if self._has_token:
            return self._other_headers(), self._tokens.token
        return self._server.headers, None

    def explain(self, error: UnavailableError) -> UnavailableError:
        """Return `error`, or a more exact one if credentials have a part in it."""
        if not isinstance(error, UnreachableError):
            return error
        present, status = self._are_present(), error.http_status
        if (self._has_token or not present) and (fault := self._tokens.explain(error)) is not error:
            if isinstance(fault, NotSignedInError):
                fault.fix += _AFTER_SIGNING_IN
            return fault
        # This comes second, since the address of an OAuth server may hold an id that looks random.
        present |= not self._server.unset and bool(secrets_in(self._server.url or ""))
        # Any variable may hold a key, though neither its name nor its value looks like one.
        if status in (401, 403) and (present or self._variables("url", "headers")):
            return self._refused(error)
        if not present:
            if status == 401:  # A server of 2025-03-26 need not publish any OAuth metadata.
                error.fix += f" If it uses OAuth, run {store.command('login', self._server.name)}."
            return error
        if is_refusal(status) or isinstance(error, RpcError | ProcessEndedError):
            return self._not_excused(error, "the server may be refusing its credentials")
        if _SCHEDULED.items() & os.environ.items():
            return self._not_excused(error, "this scheduled run has the server's credentials")
        return error

    def _other_headers(self) -> dict[str, str]:
        headers = self._server.headers.items()
        return {name: value for name, value in headers if name.lower() != "authorization"}

    def _variables(self, *keys: str) -> dict[str, str]:
        """Return the variables that have filled these keys of the server's entry."""
        expander = Expander()
        expander.expand([self._server.written.get(key) for key in keys])
        return {name: value for name, value in expander.used.items() if value.strip()}

    def _are_present(self) -> bool:
        """A secret that is written out in a local server's entry is a dummy, and does not count."""
        server = self._server
        if self._uses_tokens:
            return True
        variables = self._variables("url", "headers", "command", "args", "env")
        sent = [*server.headers.items(), *variables.items()]
        return not server.unset and bool(
            has_authorization_header(server)
            or any(value in self._secrets or secrets_in(value, name) for name, value in sent)
        )

    def _refused(self, error: UnreachableError) -> RefusedError:
        server = self._server
        fix = "Renew or correct the credentials in its `headers` or `url`."
        if error.http_status == 401 and challenge.offers_oauth(server.url or "", error.challenge):
            login = store.command("login", server.name)
            fix += f" It also offers OAuth: remove them, and run {login}."
        detail = f"{error.challenge}\n{error.detail}"
        return RefusedError(f"refused its credentials: it {error.message}", fix=fix, detail=detail)

    def _not_excused(self, error: UnreachableError, because: str) -> UnavailableError:
        if self._server.discover != "if-possible":
            return error
        fix = (
            f"{error.fix} `discover: if-possible` does not excuse this, because {because}. "
            "Without them, the server is left unchecked."
        )
        return RefusedError(error.message, fix=fix.lstrip(), detail=error.detail)


def has_authorization_header(server: Server) -> bool:
    """Return whether the server has an Authorization header with a credential in it."""
    return any(
        challenge.has_credential(value) and not _has_unset(server, value)
        for name, value in server.headers.items()
        if name.lower() == "authorization"
    )


def _complete_client(server: Server) -> ClientCredentials | None:
    client = server.oauth
    if client is None or _has_unset(server, str(client.as_written())):
        return None
    secrets = oauth_secrets(client.as_written())
    if not all(value.strip() for value in (client.client_id, *secrets.values())):
        return None
    return ClientCredentials(client.issuer, client.client_id, client.scopes, **secrets)


def _has_unset(server: Server, text: str) -> bool:
    return any(reference in text for reference in server.unset)
