"""Logins and client credentials, against oidc-provider. `make test-oauth` installs it."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import httpx2
import pytest
from mcp.server.auth.provider import AccessToken

from tests.oauth.support import Protected, configure
from tests.servers import over_http

pytestmark = pytest.mark.external

SECRET = "hush/01234 56789+"
LIFETIME = 6


class Introspection:
    """Asks the authorization server about each token, as a real MCP server would."""

    def __init__(self, issuer):
        self.issuer = issuer
        self.accepted = set()

    async def verify_token(self, token):
        form = {"token": token, "client_id": "ci", "client_secret": SECRET}
        about = httpx2.post(f"{self.issuer}/token/introspection", data=form, trust_env=False).json()
        if not about["active"]:
            return None
        self.accepted.add(token)
        scopes = about.get("scope", "").split()
        return AccessToken(
            token=token, client_id=about["client_id"], scopes=scopes, resource=about["aud"]
        )


@pytest.fixture
def provider(tmp_path):
    script = Path(__file__).with_name("provider.cjs")
    env = {"HOME": str(tmp_path), "NODE_PATH": os.environ["OAUTH_MODULES"]}
    command = [shutil.which("node"), script, SECRET, str(LIFETIME)]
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
