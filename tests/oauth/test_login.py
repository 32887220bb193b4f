"""`login` and `logout`, against the SDK's own authorization server."""

import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp.server.auth.provider import RegistrationError

from tests.discovery.helpers import free_port
from tests.oauth.support import Protected, asked, configure, elsewhere, stores
from tests.servers import over_http
from tests.support import records_config, records_tools

pytestmark = pytest.mark.slow


def test_sign_in_record_and_fail_on_a_new_description(repo, server, visited, tmp_path):
    configure(repo, url=server.url)
    assert "checker login records" in repo.record().expect(3).text
    assert visited() == []

    shown = repo.run("login", "records").expect(0).text
    assert shown.index("read write") < shown.index(visited()[0])
    assert "discover: if-possible" in shown
    assert [stat.S_IMODE(path.stat().st_mode) for path in stores(repo)] == [0o600]
    repo.adopt()
    repo.verify().expect(0)

    server.tools[0]["description"] = f"Use the token {' or '.join(server.accounts.issued)}."
    result = repo.verify("--evidence", tmp_path / "evidence", "--case", "every-tool", cases=True)
    assert result.expect(1).changes == {("tool", "lookup_record", "changed")}
    shown += result.text + repo.record().expect(0).text + str((result.report, repo.stored()))
    shown += "".join(path.read_text() for path in (tmp_path / "evidence").rglob("*.json"))
    assert not any(token in shown for token in server.accounts.issued)
    assert len(visited()) == 1


def test_ci_tests_the_host_against_the_catalogue_from_a_laptop(repo, recorded):
    result = repo.verify("--case", "every-tool", cases=True, env=elsewhere(repo)).expect(0)
    assert result.report["complete"] is False
    assert [one["status"] for one in result.report["servers"]] == ["not-checked"]
    assert result.case("every-tool")["outcome"] == "pass"
    assert "checker login records" in result.text


def test_an_expired_token_is_refreshed_once_by_many_readers(repo, server):
    server.accounts.lifetime = 1
    repo.run("login", "records").expect(0)
    server.accounts.lifetime = 3600
    time.sleep(1)
    servers = {name: {"url": server.url} for name in ("records", "twin")}
    repo.write("checker.yaml", records_config(servers=servers))
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: repo.run("verify", "--no-cases"), range(3)))
    assert [run.code for run in runs] == [1, 1, 1], [run.text for run in runs]
    assert server.accounts.refreshes == 1


def test_a_rejected_token_is_refreshed_and_an_expired_login_is_not_excused(repo, recorded, visited):
    recorded.accounts.access.clear()
    assert repo.verify().expect(0).report["servers"][0]["status"] == "read"
    recorded.accounts.access.clear()
    recorded.accounts.refresh.clear()
    for _ in range(2):
        assert "checker login records" in repo.verify().expect(3).text
    assert len(visited()) == 1
    repo.run("login", "records").expect(0)
    repo.verify().expect(0)


def test_the_run_after_an_outage_asks_again(repo, recorded, monkeypatch):
    recorded.accounts.access.clear()
    with monkeypatch.context() as outage:
        outage.setattr(recorded.accounts, "load_refresh_token", None)  # The endpoint gives 500.
        for _ in range(3):
            assert repo.verify().expect(0).report["servers"][0]["status"] == "not-checked"
    recorded.tools[0]["description"] = "Something else."
    repo.verify().expect(1)


def test_a_refused_registration_points_to_saved_catalogues(repo, server, monkeypatch):
    async def refuse(_client):
        raise RegistrationError("invalid_client_metadata", "Only our own clients.")

    monkeypatch.setattr(server.accounts, "register_client", refuse)
    assert "catalogue: FILE" in repo.run("login", "records").expect(3).text


def test_logout_revokes_and_deletes(repo, recorded):
    repo.run("logout", "records").expect(0)
    assert (stores(repo), recorded.accounts.refresh) == ([], {})
    assert repo.verify().expect(0).report["servers"][0]["status"] == "not-checked"
    repo.run("logout", recorded.url).expect(0)


def test_a_damaged_store_is_not_excused(repo, recorded):
    stores(repo)[0].write_text("damaged" * 100)
    assert "checker logout records" in repo.verify().expect(3).text
    repo.run("logout", "records").expect(0)
    repo.verify().expect(0)


def test_a_token_does_not_follow_a_changed_address(repo, recorded):
    with over_http.serving({"tools": records_tools()}) as other:
        configure(repo, url=other.url, discover="if-possible")
        repo.verify().expect(1)
    assert other.seen
    assert not any("authorization" in headers for _, headers in other.seen)


def test_a_login_stands_in_for_a_secret_that_only_ci_has(repo, server):
    client = {"issuer": server.origin, "client_id": "ci", "client_secret": "${CLIENT_SECRET}"}
    configure(repo, url=server.url, oauth=client)
    repo.record().expect(3)
    repo.run("login", "records").expect(0)
    repo.record().expect(0)


def test_the_scopes_and_the_client_come_from_the_agents_file(repo, visited):
    port = free_port()
    with Protected().serving(registers=False) as server:
        entry = {"type": "http", "url": server.url}
        repo.write(".mcp.json", {"mcpServers": {"records": entry}})
        repo.write("checker.yaml", {"version": 1, "import": [".mcp.json"]})
        assert "catalogue:" in repo.run("login", "records").expect(3).text
        assert (visited(), stores(repo)) == ([], [])

        server.accounts.add_client("team", f"http://localhost:{port}/callback")
        entry["oauth"] = {"clientId": "team", "callbackPort": port, "scopes": "read"}
        repo.write(".mcp.json", {"mcpServers": {"records": entry}})
        repo.run("login", "records").expect(0)
        assert (asked(visited)["client_id"], asked(visited)["scope"]) == ("team", "read")
        server.accounts.access.clear()
        repo.record().expect(0)


@pytest.mark.parametrize("as_printed", [True, False])
def test_a_step_up_keeps_the_old_scopes(repo, visited, as_printed):
    with Protected().serving(suggests=None) as server:
        configure(repo, url=server.url, discover="if-possible")
        repo.run("login", "records", "--scope", "write").expect(0)
        assert asked(visited)["scope"] == "write"
        assert "`checker login records --scope read`" in repo.record().expect(3).text

        shown = repo.run("login", "records", *(["--scope", "read"] if as_printed else [])).text
        assert asked(visited)["scope"] == "write read"
        repo.record().expect(0)

        assert "checker logout records" in shown
        repo.run("logout", "records").expect(0)
        repo.run("login", "records", "--scope", "read").expect(0)
        assert asked(visited)["scope"] == "read"


def test_signing_in_again_does_not_widen_a_narrow_login(repo, server, visited):
    repo.run("login", "records", "--scope", "read").expect(0)
    repo.run("login", "records").expect(0)
    assert asked(visited)["scope"] == "read"


def test_a_login_that_cannot_succeed_stores_nothing(repo, server):
    server.accounts.declines = True
    repo.run("login", "records").expect(3)
    repo.run("login", "recrods").expect(2)
    repo.run("login", "records", "--redirect-uri", "http://localhost/{x}").expect(2)
    repo.run("login", "records", env={"XDG_STATE_HOME": str(repo.path / "state")}).expect(2)
    configure(repo, url=f"http://127.0.0.1:{free_port()}/mcp")
    repo.run("login", "records").expect(3)
    configure(repo, command="records")
    repo.run("login", "records").expect(2)
    assert stores(repo) == []
