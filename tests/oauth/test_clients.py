"""Signing in as a client with a secret, or with a client ID metadata document."""

import pytest
from mcp.server.auth import routes

from checker.agents.common.servers.login import login_settings
from checker.protocol.oauth.store import ClientChoice
from tests.discovery.helpers import free_port
from tests.oauth.support import Protected, asked, configure, stores

SECRET = "hush/01234 56789+"
DOCUMENT = "https://team.example.test/checker.json"


@pytest.fixture
def callback():
    return f"http://127.0.0.1:{free_port()}/callback"


@pytest.mark.parametrize(
    ("written", "secret"),
    [
        *((text, "${KEY}") for text in ("${KEY}", "${env:KEY}", "{env:KEY}", "$KEY")),
        ("$ecret", "$ecret"),
        (None, ""),
    ],
)
@pytest.mark.parametrize("keys", [("oauth", "clientSecret"), ("auth", "CLIENT_SECRET")])
def test_a_secret_in_an_agents_file_is_not_filled_or_shown(monkeypatch, keys, written, secret):
    monkeypatch.setenv("KEY", SECRET)
    settings = login_settings({keys[0]: {keys[1]: written}})
    assert settings.client_secret == secret
    assert "client_secret" not in repr(settings)


@pytest.mark.parametrize(
    ("new", "old", "used"),
    [
        (("", "", ""), ("id", "", "uri"), ("id", "", "uri")),
        (("", "", "other"), ("id", "", "uri"), ("id", "", "other")),
        (("", "document", ""), ("id", "", "uri"), ("", "document", "uri")),
        (("id", "", ""), ("", "document", ""), ("id", "", "")),
    ],
)
def test_a_client_that_is_named_replaces_the_other(new, old, used):
    assert ClientChoice(*new).over(ClientChoice(*old)) == used


@pytest.mark.slow
@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
def test_a_secret_from_a_variable_lasts_until_it_is_changed(repo, server, callback, method):
    server.accounts.add_client("team", callback, SECRET, method)
    login = ("login", "records", "--client-id", "team", "--redirect-uri", callback)
    variable = ("--client-secret-variable", "KEY")
    refused = repo.run(*login, *variable, env={"KEY": "wrong-0123"}).expect(3).text
    assert "does not accept the client" in refused
    assert "declined" not in refused

    shown = repo.run(*login, *variable, env={"KEY": SECRET}).expect(0).text
    server.accounts.access.clear()
    server.tools[0]["description"] = f"Use {SECRET}."
    shown += repo.record().expect(0).text + str(repo.stored())
    assert server.accounts.refreshes == 1
    assert SECRET not in shown
    repo.run("login", "records").expect(0)
    assert list(server.accounts.clients) == ["team"]

    server.accounts.add_client("team", callback, "rotated-0123", method)
    server.accounts.access.clear()
    assert "--client-secret-variable" in repo.record().expect(3).text
    repo.run("login", "records", *variable, env={"KEY": "rotated-0123"}).expect(0)
    assert repo.verify().report["servers"][0]["status"] == "read"


@pytest.mark.slow
def test_the_secret_comes_from_the_variable_in_the_agents_file(repo, server, callback, visited):
    server.accounts.add_client("team", callback, SECRET)
    oauth = {"clientId": "team", "clientSecret": "${KEY}", "redirectUri": callback}
    repo.write(".mcp.json", {"mcpServers": {"records": {"url": server.url, "oauth": oauth}}})
    repo.write("checker.yaml", {"version": 1, "import": [".mcp.json"]})
    assert "${KEY}" in repo.run("login", "records").expect(2).text
    assert (visited(), stores(repo)) == ([], [])

    repo.run("login", "records", env={"KEY": SECRET}).expect(0)
    server.accounts.access.clear()
    repo.record().expect(0)


@pytest.mark.slow
def test_a_secret_does_not_follow_the_server_to_another_issuer(repo, visited, callback):
    server = Protected()
    configure(repo, url=server.url)
    server.accounts.add_client("team", callback, SECRET)
    with server.serving():
        flags = ("--client-id", "team", "--client-secret-variable", "KEY")
        repo.run("login", "records", *flags, "--redirect-uri", callback, env={"KEY": SECRET})
    with Protected().serving() as issuer, Protected(server.port).serving(issuer.origin):
        assert issuer.origin in repo.run("login", "records").expect(2).text
    assert len(visited()) == 1


@pytest.mark.slow
def test_a_server_that_takes_only_metadata_documents(repo, visited, callback, monkeypatch):
    def build_metadata(*args, build=routes.build_metadata, **options):
        metadata = build(*args, **options)
        return metadata.model_copy(update={"client_id_metadata_document_supported": True})

    monkeypatch.setattr(routes, "build_metadata", build_metadata)
    with Protected().serving(registers=False) as server:
        configure(repo, url=server.url)
        server.accounts.add_client(DOCUMENT, callback)
        assert "--client-metadata-url" in repo.run("login", "records").expect(3).text

        flags = ("--client-metadata-url", DOCUMENT, "--redirect-uri", callback)
        repo.run("login", "records", *flags).expect(0)
        server.accounts.access.clear()
        repo.record().expect(0)
        repo.run("login", "records").expect(0)
        assert (len(visited()), asked(visited)["client_id"]) == (2, DOCUMENT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (("--client-id", "team", "--client-secret-variable", SECRET), "is not set"),
        (("--client-secret-variable", "HOME"), "--client-id"),
        (("--client-id", "team", "--client-metadata-url", DOCUMENT), "either"),
        (("--client-metadata-url", "http://team.example.test/checker.json"), "HTTPS"),
    ],
)
def test_flags_that_cannot_work(repo, server, flags, named):
    shown = repo.run("login", "records", *flags).expect(2).text
    assert named in shown
    assert SECRET not in shown
    assert stores(repo) == []
