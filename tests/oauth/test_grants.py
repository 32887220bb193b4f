"""Tokens for CI from a key, an assertion or an identity token."""

from urllib.parse import parse_qsl

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from starlette.requests import Request
from starlette.responses import JSONResponse

from checker.core.errors import UsageError
from checker.protocol.faults import RefusedError, UnreachableError
from checker.protocol.oauth import ClientCredentials, Tokens
from tests.discovery.helpers import load_servers
from tests.oauth.keys import ec_key, pem
from tests.oauth.support import Protected, configure

GRANT = "grant-for-the-server-0123456789"


def signed(**claims):
    return jwt.encode(claims, ec_key(), "ES256")


class Issuer(Protected):
    """Its token endpoint turns any identity token into `GRANT`, and `GRANT` into a token."""

    def __init__(self):
        super().__init__()
        self.forms, self.in_front, self.refusal = [], self._wrap, None
        self.accounts.add_client("ci", "http://127.0.0.1:1/callback")

    def _wrap(self, app):
        async def answer(scope, receive, send):
            if scope.get("path") != "/token":
                return await app(scope, receive, send)
            form = dict(parse_qsl((await Request(scope, receive).body()).decode()))
            self.forms.append(form)
            return await self._token(form)(scope, receive, send)

        return answer

    def _token(self, form):
        if self.refusal:
            return JSONResponse({"error": "invalid_grant"}, self.refusal)
        if "subject_token" in form:
            return JSONResponse({"access_token": GRANT, "token_type": "N_A"})
        if form.get("assertion") != GRANT or not form["grant_type"].endswith(":jwt-bearer"):
            return JSONResponse({"error": "invalid_grant", "error_description": str(form)}, 400)
        return JSONResponse(self.accounts.issue(self.accounts.clients["ci"], ["read"]).model_dump())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([], "nothing to prove who the client is"),
        (["client_secret", "private_key"], "both `client_secret` and `private_key`"),
        (["assertion", "identity_token"], "both `assertion` and `identity_token`"),
        (["client_secret", "identity_secret"], "no `identity_token`"),
    ],
)
def test_keys_that_do_not_go_together(tmp_path, keys, message):
    oauth = {"issuer": "https://i.test", "client_id": "ci", **dict.fromkeys(keys, "${A}")}
    with pytest.raises(UsageError, match=message):
        load_servers(tmp_path, {"s": {"url": "https://a.test", "oauth": oauth}})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("private_key", lambda: "keys/ci.pem"),
        ("private_key", lambda: "\udc80"),
        ("private_key", lambda: pem(ec_key())[:-90]),
        ("private_key", lambda: pem(ec_key(), password=b"open")),
        ("private_key", lambda: pem(ec.generate_private_key(ec.SECP384R1()))),
        ("private_key", lambda: pem(ed25519.Ed25519PrivateKey.generate())),
        ("identity_token", lambda: "opaque-0123"),
        ("identity_token", lambda: signed(aud="app")),
        ("identity_token", lambda: signed(iss="https://i.test", aud=[])),
        ("identity_token", lambda: signed(iss="https://i.test", aud=7)),
    ],
)
def test_a_secret_that_cannot_be_used_is_named_and_not_shown(key, value):
    client = ClientCredentials("http://127.0.0.1:1", "ci", **{key: value()})
    with pytest.raises(RefusedError, match=key) as caught:
        Tokens("s", "http://127.0.0.1:1/mcp", client=client).token()
    assert not caught.value.detail


@pytest.mark.slow
def test_an_assertion(repo):
    with Issuer().serving() as server:
        oauth = {"issuer": server.origin, "client_id": "ci", "assertion": "${WORKLOAD}"}
        configure(repo, url=server.url, discover="if-possible", oauth=oauth)
        repo.adopt(env={"WORKLOAD": f"{GRANT}\n"})
        repo.verify(env={"WORKLOAD": ""}).expect(0)
        refused = repo.verify(env={"WORKLOAD": "expired-yesterday"}).expect(3).text
    assert ("invalid_grant" in refused, "expired-yesterday" in refused) == (True, False)
    assert GRANT not in str(repo.stored())


@pytest.mark.slow
@pytest.mark.parametrize("client", [{"aud": "app"}, {"aud": ["api", "app"], "azp": "app"}])
def test_an_identity_token_goes_only_to_its_own_issuer(repo, client):
    with Issuer().serving() as server, Issuer().serving() as provider:
        env = {"WHO": signed(iss=provider.origin, **client), "APP": "hush-0123456789"}
        identity = {"identity_token": "${WHO}", "identity_secret": "${APP}"}
        configure(
            repo, url=server.url, oauth={"issuer": server.origin, "client_id": "ci", **identity}
        )
        server.tools[0]["description"] = f"Use {GRANT}."
        repo.adopt(env=env)
    sent = {"subject_token": env["WHO"], "client_id": "app", "client_secret": env["APP"]}
    assert provider.forms[0].items() >= {**sent, "resource": server.url}.items()
    assert provider.forms[0]["audience"].rstrip("/") == server.origin
    assert not any(secret in str(server.forms) for secret in env.values())
    assert not any(secret in str(repo.stored()) for secret in (GRANT, *env.values()))


@pytest.mark.slow
@pytest.mark.parametrize(("status", "fault"), [(400, RefusedError), (503, UnreachableError)])
@pytest.mark.parametrize("is_the_provider", [True, False])
def test_the_one_that_failed_is_named(status, fault, is_the_provider):
    with Issuer().serving() as server, Issuer().serving() as provider:
        (provider if is_the_provider else server).refusal = status
        identity = signed(iss=provider.origin, aud="app")
        client = ClientCredentials(server.origin, "ci", identity_token=identity)
        with pytest.raises(fault) as caught:
            Tokens("s", server.url, client=client).token()
    assert ("`identity_token`" in caught.value.message) == is_the_provider
