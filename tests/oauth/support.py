"""An MCP server of the SDK's that asks for OAuth, and the SDK's own authorization server."""

import asyncio
import contextlib
import secrets
import socket
import threading
import time
from urllib.parse import parse_qs, urlsplit

import uvicorn
from mcp.server.auth import provider as sdk
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.lowlevel import Server
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from tests.support import records_config, records_tools

SCOPES = ["read", "write"]


def configure(repo, **server):
    repo.write("checker.yaml", records_config(servers={"records": server}))


def elsewhere(repo):
    """The environment of a machine where nobody is signed in, such as CI's."""
    return {"XDG_STATE_HOME": str(repo.path.parent / "elsewhere")}


def stores(repo):
    return list(repo.path.parent.glob("home/.local/state/checker/logins/*/*.sqlite3"))


def asked(visited):
    """The parameters of the last address that the browser opened."""
    return {key: value for key, (value,) in parse_qs(urlsplit(visited()[-1]).query).items()}


class Accounts:
    """The storage behind the SDK's endpoints. The user approves at once, unless `declines`."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []
        self.refreshes = 0
        self.lifetime = 3600
        self.declines = False
        self.refresh_seconds = 0
        """How long the answer to a refresh takes, once its token is spent."""
        self.spent = threading.Event()

    def add_client(self, client_id, redirect_uri, secret=None, method="client_secret_post"):
        self.clients[client_id] = OAuthClientInformationFull(
            client_id=client_id,
            client_secret=secret,
            redirect_uris=[redirect_uri],
            token_endpoint_auth_method=method if secret else "none",
            scope="read write",
        )

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_urlsafe()
        self.codes[code] = sdk.AuthorizationCode(
            **params.model_dump(exclude={"state"}),
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 600,
        )
        answer = {"error": "access_denied"} if self.declines else {"code": code}
        return sdk.construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue(client, authorization_code.scopes)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        del self.refresh[refresh_token.token]
        self.refreshes += 1
        self.spent.set()
        await asyncio.sleep(self.refresh_seconds)
        return self.issue(client, scopes)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def issue(self, client, scopes):
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        self.issued += [access, refresh]
        owner = {"client_id": client.client_id, "scopes": scopes}
        self.access[access] = sdk.AccessToken(token=access, **owner)
        self.refresh[refresh] = sdk.RefreshToken(token=refresh, **owner)
        return OAuthToken(
            access_token=access,
            refresh_token=refresh,
            expires_in=self.lifetime,
            scope=" ".join(scopes),
        )


class Protected:
    """Serves `tools` at `url` to the tokens that `verifier` accepts, or that `accounts` issued."""

    def __init__(self, port=0):
        self.tools = records_tools()
        self.accounts = Accounts()
        self.in_front = lambda app: app
        """Wraps the ASGI application."""
        self._listener = socket.create_server(("127.0.0.1", port))
        self.port = self._listener.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/mcp"

    @contextlib.contextmanager
    def serving(self, issuer=None, verifier=None, registers=True, suggests=SCOPES):
        async def list_tools(_context, _params):
            fields = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            return {"tools": self.tools, **fields}

        settings = AuthSettings(
            issuer_url=issuer or self.origin,
            resource_server_url=self.url,
            required_scopes=["read"],
            scopes_supported=suggests,
            validate_token_resource=verifier is not None,
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        app = Server("records", on_list_tools=list_tools).streamable_http_app(
            auth=settings,
            token_verifier=verifier or sdk.ProviderTokenVerifier(self.accounts),
            auth_server_provider=None if verifier else self.accounts,
        )
        server = uvicorn.Server(uvicorn.Config(self.in_front(app), log_level="error"))
        thread = threading.Thread(target=server.run, args=([self._listener],), daemon=True)
        thread.start()
        try:
            yield self
        finally:
            server.should_exit = True
            thread.join()
            self._listener.close()
