"""Logins and client credentials, against oidc-provider. `make test-oauth` installs it."""

import asyncio
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import httpx2
import pytest
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from mcp.server.auth.provider import AccessToken

from checker.protocol.http.client import HttpClient
from checker.protocol.oauth import ClientCredentials, Tokens
from tests.conformance.bridge import META, Program
from tests.oauth.keys import NeedsProof, ec_key, pem, rsa_key
from tests.oauth.support import Protected, configure
from tests.servers import over_http
from tests.support import CHECKER

pytestmark = pytest.mark.external

SECRET = "hush/01234 56789+"
LIFETIME = 6
AGENT = {"name": "agent", "version": "1"}


class Introspection:
    """Asks the authorization server about each token, as a real MCP server would."""

    def __init__(self, issuer):
        self.issuer = issuer
        self.accepted = set()
        self.bound_to = {}
        """The thumbprint of each token's key, if it has one."""

    async def verify_token(self, token):
        form = {"token": token, "client_id": "ci", "client_secret": SECRET}
        about = httpx2.post(f"{self.issuer}/token/introspection", data=form, trust_env=False).json()
        if not about["active"]:
            return None
        self.accepted.add(token)
        self.bound_to[token] = about.get("cnf", {}).get("jkt")
        scopes = about.get("scope", "").split()
        return AccessToken(
            token=token, client_id=about["client_id"], scopes=scopes, resource=about["aud"]
        )


@pytest.fixture
def provider(tmp_path):
    script = Path(__file__).with_name("provider.cjs")
    env = {"HOME": str(tmp_path), "NODE_PATH": os.environ["OAUTH_MODULES"]}
    keys = [
        ECAlgorithm.to_jwk(ec_key().public_key(), as_dict=True),
        RSAAlgorithm.to_jwk(rsa_key().public_key(), as_dict=True),
    ]
    command = [shutil.which("node"), script, SECRET, str(LIFETIME), json.dumps({"keys": keys})]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = next(line for line in process.stdout if line.startswith("issuer "))
            yield Introspection(announced.split()[1])
        finally:
            process.kill()


@pytest.fixture
def server(provider):
    with Protected().serving(provider.issuer, provider) as protected:
        yield protected


def test_login_refresh_and_a_revoked_login(repo, server, provider, visited, tmp_path):
    configure(repo, url=server.url, discover="if-possible")
    repo.run("login", "records", "--scope", "read").expect(0)
    repo.adopt()
    before = set(provider.accepted)

    time.sleep(LIFETIME)
    server.tools[0]["description"] = "Look up a record, and label it too."
    assert repo.verify().expect(1).changes == {("tool", "lookup_record", "changed")}
    assert provider.accepted > before

    shutil.copytree(tmp_path / "home/.local/state", tmp_path / "copy")
    repo.run("logout", "records", env={"XDG_STATE_HOME": str(tmp_path / "copy")}).expect(0)
    assert "checker login records" in repo.verify().expect(3).text
    assert len(visited()) == 1
    assert set(provider.bound_to.values()) == {None}


def test_client_credentials(repo, server, provider, visited):
    def use(**keys):
        client = {"issuer": provider.issuer, "client_id": "ci", "client_secret": "${CI_SECRET}"}
        oauth = {**client, "scopes": ["read"], **keys}
        configure(repo, url=server.url, discover="if-possible", oauth=oauth)

    env = {"CI_SECRET": SECRET}
    use()
    repo.adopt(env=env)
    server.tools[0]["description"] = f"Use {SECRET}."
    result = repo.verify(env=env).expect(1)
    assert result.changes == {("tool", "lookup_record", "changed")}
    shown = str((result.text, result.report, repo.stored()))
    assert not any(secret in shown for secret in (SECRET, *provider.accepted))

    repo.verify(env={"CI_SECRET": ""}).expect(0)
    assert "invalid_client" in repo.verify(env={"CI_SECRET": "revoked-0123"}).expect(3).text
    use(scopes=["write"])
    assert repo.verify(env=env).report["servers"][0]["status"] == "failed"
    with over_http.serving({}) as other:
        use(issuer=other.url)
        assert repo.verify(env=env).report["servers"][0]["status"] == "failed"
    assert (other.seen, visited()) == ([], [])


def signer(provider):
    return {
        "issuer": provider.issuer,
        "client_id": "signer",
        "private_key": "${KEY}",
        "scopes": ["read"],
    }


def test_a_client_with_a_private_key(repo, server, provider):
    configure(repo, url=server.url, discover="if-possible", oauth=signer(provider))
    repo.adopt(env={"KEY": pem(ec_key())})
    server.tools[0]["description"] = "Look up a record, and label it too."
    repo.verify(env={"KEY": pem(rsa_key()).replace("\n", "\\n")}).expect(1)
    repo.verify(env={"KEY": ""}).expect(0)
    assert "invalid_client" in repo.verify(env={"KEY": pem(ec_key("other"))}).expect(3).text


@pytest.fixture
def strict(provider):
    """A server that takes only tokens that are bound to a key."""
    protected = Protected()
    protected.proofs = NeedsProof(protected, provider)
    protected.in_front = protected.proofs.wrap
    with protected.serving(provider.issuer, provider):
        yield protected


def test_a_bound_login_is_refreshed_and_serves_the_guard(repo, strict, provider, visited):
    configure(repo, url=f"{strict.url}?team=blue")
    repo.run("login", "records", "--scope", "read").expect(0)
    repo.adopt()
    command = [CHECKER, "guard", "--server", "records", "--url", f"{strict.url}?team=blue"]
    guard = Program(command, cwd=repo.path, env=repo.env)
    try:
        for nonce in ("second", "third"):
            before, strict.proofs.nonce = set(provider.accepted), nonce
            time.sleep(LIFETIME / 2)
            assert guard.ask("tools/list", {"_meta": META})["result"]["tools"] == strict.tools
            assert provider.accepted > before
    finally:
        guard.close()
    assert (strict.proofs.faults, len(visited())) == ([], 1)


def test_a_bound_token_for_a_client(repo, strict, provider):
    configure(repo, url=strict.url, oauth=signer(provider))
    env = {"KEY": pem(ec_key())}
    repo.adopt(env=env)
    assert strict.proofs.faults == []

    before, strict.proofs.nonce = set(provider.accepted), None
    assert "a new DPoP nonce" in repo.verify(env=env).expect(3).text
    assert len(provider.accepted - before) == 1


def test_parallel_requests_where_a_nonce_is_good_for_one(strict, provider):
    client = ClientCredentials(provider.issuer, "signer", ("read",), private_key=pem(ec_key()))
    http = HttpClient(strict.url, {}, Tokens("records", strict.url, client=client).token)
    strict.proofs.is_spent_by_use = True
    headers = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": AGENT}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening})

    async def status():
        async with http.open("POST", "initialize", headers, body.encode()) as response:
            return response.status_code

    async def statuses():
        found = await asyncio.gather(*(status() for _ in range(6)))
        await http.close()
        return found

    assert (asyncio.run(statuses()), len(provider.accepted)) == ([200] * 6, 1)
