import pytest

from checker.discovery.reader import begin
from tests.discovery.helpers import load_servers, names, still_running
from tests.support import tool

SECRET = 'hu"sh-0123456789'
SECRETS = {SECRET: "${TOKEN}"}


def test_the_environment_is_minimal_and_fixed(servers, monkeypatch, tmp_path):
    passed = [
        "https_proxy",
        "NODE_EXTRA_CA_CERTS",
        "npm_config_registry",
        "DOCKER_HOST",
        "UV_INDEX",
    ]
    for name in (*passed, "GITHUB_TOKEN", "TZ", "LC_ALL", "LC_TIME", "CI"):
        monkeypatch.setenv(name, "ours")
    entry = servers.stdio(on={"tools/list": ["report-env", "reply"]})
    (seen,) = servers.catalogue(entry, env={"OWN": "1"}).tools
    assert {name for name, value in seen["env"].items() if value == "ours"} == set(passed)
    assert [seen["env"][name] for name in ("TZ", "LC_ALL", "OWN")] == ["UTC", "C.UTF-8", "1"]
    assert seen["cwd"] == str(tmp_path.resolve())


def test_a_stubborn_server_and_its_child_are_reaped(servers):
    servers.catalogue(servers.stdio(stubborn=True, child=True))
    assert len(servers.pids()) == 2
    assert still_running(servers.pids()) == []


def test_a_crash_is_seen_though_a_child_holds_the_pipes(servers):
    entry = servers.stdio(child=True, on={"tools/list": {"exit": 7}})
    assert "exit status 7" in servers.failure(entry, timeout=600)
    assert still_running(servers.pids()) == []


def test_a_flood_of_stderr_does_not_stall_a_server(servers):
    flood = {"flood": "log\n", "to": 2, "times": 200}
    assert names(servers.catalogue(servers.stdio(on={"tools/list": [flood, "reply"]})).tools) == [
        "a"
    ]


def test_with_a_variable_unset_nothing_is_started(servers, monkeypatch):
    monkeypatch.delenv("TOKEN", raising=False)
    assert "${TOKEN}" in servers.failure(servers.stdio(), env={"KEY": "${TOKEN}"})
    listing = servers.read(servers.stdio(), env={"KEY": "${TOKEN}"}, discover="if-possible")
    assert listing.status == "not-checked"
    assert "${TOKEN}" in listing.reason
    assert servers.pids() == []


@pytest.mark.parametrize("step", [{"exit": 1}, {"error": -32000}, "hang"])
def test_if_possible_excuses_a_server_that_is_out_of_reach(servers, step):
    entry = servers.stdio(on={"tools/list": step})
    listing = servers.read(entry, discover="if-possible", timeout=0.3 if step == "hang" else 60)
    assert (listing.status, listing.catalogue) == ("not-checked", None)


@pytest.mark.parametrize("command", ["no-such-program", "npx -y server", "/"])
def test_a_command_that_cannot_start(servers, command):
    assert "could not be started" in servers.failure({"command": command})


def test_an_echoed_secret_is_replaced_everywhere(servers):
    echo = tool("a", f"Uses {SECRET}", _meta={SECRET: "hidden", "${TOKEN}": "decoy"})
    entry = servers.stdio(tools=[echo], instructions=SECRET, banner=f"{'x' * 110}{SECRET}\n")
    listing = servers.read(entry, secrets=SECRETS)
    assert listing.catalogue.tools[0]["description"] == "Uses ${TOKEN}"
    assert sorted(listing.catalogue.tools[0]["_meta"].values()) == ["decoy", "hidden"]
    assert "sh-0" not in repr(listing)


def test_no_part_of_a_secret_survives_in_a_failure(servers):
    steps = [{"stderr": SECRET + "x" * 1990}, {"error": 1, "message": f"Bad key {SECRET}"}]
    failure = servers.failure(servers.stdio(on={"tools/list": steps}), secrets=SECRETS)
    assert "Bad key ${TOKEN}" in failure
    assert "789" not in failure


@pytest.mark.slow
def test_servers_are_read_side_by_side_with_progress(tmp_path, servers):
    """Each answers only once all fifty have been asked, so reading them in turn would time out."""
    script = """
        read request; echo >> asked
        until [ $(wc -l < asked) -ge 50 ]; do sleep 0.3; done
        echo '{"id": 1, "result": {"supportedVersions": ["2026-07-28"]}}'
        read request; echo '{"id": 2, "result": {"tools": [{"name": "'$1'"}]}}'
    """
    (tmp_path / "server.sh").write_text(script)
    entry = {"command": "sh", "protocol": "2026-07-28"}
    entries = {f"s{n}": {**entry, "args": ["server.sh", f"t{n}"]} for n in range(50)}
    fleet = load_servers(tmp_path, entries)
    counts = []
    with begin(fleet, {}) as reader:
        listings = reader.read({}, lambda _, done, total: counts.append((done, total)))
    assert [names(each.catalogue.tools) for each in listings.values()] == [
        [f"t{n}"] for n in range(50)
    ]
    assert counts == [(n, 50) for n in range(51)]
