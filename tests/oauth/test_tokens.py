"""`Tokens` as a long-lived guard uses it."""

import asyncio
import hashlib
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp.client import oauth as sdk

from checker.protocol.faults import (
    LoginExpiredError,
    NotSignedInError,
    RefusedError,
    UnreachableError,
)
from checker.protocol.oauth import Tokens, challenge
from tests.oauth.support import asked

SHORT = 'Bearer error="insufficient_scope"'


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    folder = tmp_path / "home/.local/state"
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder


def refusal(status, header):
    error = UnreachableError(f"answered tools/call with HTTP {status}")
    error.http_status, error.challenge = status, header
    return error


@pytest.mark.parametrize(
    ("header", "scopes"),
    [
        (f'{SHORT}, scope="read files:write"', ["read", "files:write"]),
        ("Bearer Scope=write,Error=insufficient_scope", ["write"]),
        (f'{SHORT}, error_description="use \\" scope=admin", scope="write"', ["write"]),
        (f'{SHORT}, scope="a`b \x1b[2J write"', ["write"]),
        (SHORT, []),
        ('Bearer error="invalid_token", scope="write"', None),
        ('Bearer error_description="error=insufficient_scope"', None),
        ("", None),
    ],
)
def test_the_scopes_that_a_challenge_misses(header, scopes):
    assert challenge.missing_scopes(header) == scopes


@pytest.mark.parametrize(
    ("header", "schemes"),
    [
        ("DPoP", {"dpop"}),
        ('DPoP algs="ES256 RS256", resource_metadata="/m"', {"dpop"}),
        ('Bearer,DPoP algs="ES256"', {"bearer", "dpop"}),
        ('DPoP error_description="no, Bearer", error = invalid_token', {"dpop"}),
        ('bearer realm="DPoP"', {"bearer"}),
        ("", set()),
    ],
)
def test_the_schemes_that_a_challenge_offers(header, schemes):
    assert challenge.schemes(header) == schemes


@pytest.mark.parametrize(
    ("status", "header", "command"),
    [
        (401, 'Bearer resource_metadata="/m"', "`checker login 'my docs'`"),
        (403, f'{SHORT}, resource_metadata="/m", scope="a;b"', "'my docs' --scope 'a;b'`"),
        (403, 'Bearer resource_metadata="/m"', None),
        (500, 'Bearer resource_metadata="/m"', None),
    ],
)
def test_a_refusal_with_nobody_signed_in(status, header, command):
    error = refusal(status, header)
    fault = Tokens("my docs", "http://127.0.0.1:1/mcp").explain(error)
    assert (type(fault) is NotSignedInError and command in fault.fix) if command else fault is error


@pytest.mark.slow
def test_without_a_login_the_sdk_is_not_loaded(server):
    script = (
        "import sys; from checker.protocol import faults, oauth\n"
        "tokens, error = oauth.Tokens('s', sys.argv[1]), faults.UnreachableError('')\n"
        "error.http_status = 401\n"
        "print(tokens.token(), type(tokens.explain(error)).__name__, 'mcp' in sys.modules)"
    )
    shown = subprocess.check_output([sys.executable, "-c", script, server.url], text=True)
    assert shown.split() == ["None", "NotSignedInError", "False"]


@pytest.mark.slow
def test_it_follows_what_other_processes_do(repo, server):
    tokens = Tokens("records", server.url)
    assert tokens.token() is None
    for _ in range(2):
        repo.run("login", "records").expect(0)
        assert tokens.token().value == server.accounts.issued[-2]
    repo.run("logout", "records").expect(0)
    assert tokens.token() is None


@pytest.mark.slow
def test_many_holders_of_a_rejected_token_refresh_it_once(repo, server):
    repo.run("login", "records").expect(0)
    server.accounts.refresh_seconds = 0.2
    holders = [Tokens("records", server.url) for _ in range(4)] * 2
    (old,) = {holder.token() for holder in holders}
    with ThreadPoolExecutor(len(holders)) as pool:
        (new,) = set(pool.map(lambda holder: holder.token(rejected=old), holders))
    assert (new.value, server.accounts.refreshes) == (server.accounts.issued[-2], 1)


@pytest.mark.slow
def test_a_good_login_whose_tokens_are_rejected_is_not_called_expired(repo, server, monkeypatch):
    repo.run("login", "records").expect(0)
    tokens, now = Tokens("records", server.url), time.time
    with pytest.raises(RefusedError, match="in a row"):
        for _ in range(10):
            tokens.token(rejected=tokens.token())
    monkeypatch.setattr(time, "time", lambda: now() + 61)
    assert tokens.token(rejected=tokens.token()).value == server.accounts.issued[-2]
    server.accounts.refresh.clear()
    with pytest.raises(LoginExpiredError):
        tokens.token(rejected=tokens.token())


@pytest.mark.slow
def test_it_refreshes_before_expiry_and_outlasts_an_outage(repo, server, monkeypatch):
    repo.run("login", "records").expect(0)
    tokens = Tokens("records", server.url)
    old, now = tokens.token(), time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3575)
    with monkeypatch.context() as outage:
        outage.setattr(server.accounts, "load_refresh_token", None)  # The endpoint gives 500.
        assert tokens.token() == old
    monkeypatch.setattr(time, "time", lambda: now() + 3585)
    assert tokens.token().value == server.accounts.issued[-2] != old.value


@pytest.mark.slow
def test_a_refresh_that_outlasts_the_timeout_is_still_saved(repo, server):
    repo.run("login", "records").expect(0)
    old = Tokens("records", server.url).token()
    server.accounts.refresh_seconds = 2
    with pytest.raises(UnreachableError):
        Tokens("records", server.url, timeout=1).token(rejected=old)
    assert server.accounts.spent.wait(30)
    assert Tokens("records", server.url).token(rejected=old).value == server.accounts.issued[-2]
    assert server.accounts.refreshes == 1


@pytest.mark.slow
def test_a_server_that_does_not_name_the_missing_scopes(repo, server, visited):
    repo.run("login", "records", "--scope", "read").expect(0)
    tokens = Tokens("records", server.url)
    tokens.token()
    fault = tokens.explain(refusal(403, SHORT))
    assert (type(fault), "`checker login records`" in fault.fix) == (LoginExpiredError, True)
    repo.run("login", "records").expect(0)
    assert asked(visited)["scope"] == "read write"


@pytest.mark.slow
def test_a_login_of_an_earlier_release_is_refreshed(repo, server, state):
    """Those releases kept only the SDK's store, in this place and under this user."""
    folder = state / "checker/logins" / hashlib.sha256(server.url.encode()).hexdigest()
    app = sdk.OAuthApp("checker", store=sdk.FileOAuthStore(folder, encryption_key=None))
    server.accounts.add_client("team", "http://127.0.0.1:1/callback")
    issued = server.accounts.issue(server.accounts.clients["team"], ["read"])
    stored = sdk.Tokens(
        access_token="expired",
        expires_at=1,
        refresh_token=issued.refresh_token,
        client=sdk.RegisteredClient(issuer=server.origin, client_id="team"),
        authorization_server={"issuer": server.origin, "token_endpoint": f"{server.origin}/token"},
    )
    asyncio.run(app.auth(server.url, user_id="local").set_tokens(stored))
    assert Tokens("records", server.url).token().value == server.accounts.issued[-2]
    assert server.accounts.refreshes == 1
