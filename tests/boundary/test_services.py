"""Hosts that stay up: `setup`, when they are stopped, and the fixtures' short commands."""

import json
import re
import sys

import pytest

from tests.boundary.support import (
    HOSTS,
    agent,
    by,
    catalogues,
    gateway,
    http_gateway,
    outcomes,
    set_up,
    shell,
    verify,
    write_config,
)

QUICK = "every-tool"
ASK = [
    *(sys.executable, "-c", "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"),
    "http://127.0.0.1:{port}/",
]


def service(traits="", mode="waits", setup=ASK):
    host = agent(traits)
    start = [sys.executable, "-S", str(HOSTS / "service.py"), "{port}", mode]
    return {**host, "command": [*start, *host["command"]], "setup": setup}


def judged(repo, hosts, case=QUICK, **options):
    set_up(repo, hosts, **options)
    return by(verify(repo, case, args=("--jobs", 8)), "host")


@pytest.mark.slow
def test_a_host_that_stays_up_is_stopped_and_judged(repo):
    lingers = agent()
    lingers["command"] = ["sh", "-c", '"$@"; sleep 600', "sh", *lingers["command"]]
    hosts = {
        "lingers": lingers,
        "waits": service(),
        "accepts": service(mode="accepts"),
        "gives-up": service("exits"),
        "leaks": service("trusts-read-only", mode="accepts"),
    }
    found = outcomes(judged(repo, hosts, "annotation-read-only"))
    assert found == {**dict.fromkeys(hosts, "pass"), "leaks": "fail"}


@pytest.mark.slow
def test_a_service_that_still_holds_a_call_has_refused_nothing(repo):
    gives_up = ["sh", "-c", '"$@"; sleep 5; exit 28', "sh", *ASK]
    hosts = {
        "waits": service("hangs"),
        "accepts": service("hangs", mode="accepts"),
        "times-out": service("hangs", mode="accepts", setup=gives_up),
    }
    results = judged(repo, hosts, consent={"limits": {"run_seconds": 15}})
    assert set(outcomes(results).values()) == {"inconclusive"}
    assert "its `setup` was still running" in results["waits"]["reason"]
    assert "limit of 15 s" in results["accepts"]["reason"]
    assert "`setup` ended with exit status 28" in results["times-out"]["reason"]


@pytest.mark.slow
def test_a_gateway_is_called_only_after_its_setup_has_ended(repo):
    repo.write(
        "provision.py",
        "import socket, sys, time\n"
        "socket.create_connection(('127.0.0.1', int(sys.argv[1]))).close()\n"
        "time.sleep(0.5)\n"
        "open(sys.argv[2], 'w').close()\n",
    )
    setup = [sys.executable, "provision.py", "{port}", "{home}/provisioned"]
    hosts = {"with": http_gateway("needs-setup", setup=setup), "none": http_gateway("needs-setup")}
    assert outcomes(judged(repo, hosts)) == {"with": "pass", "none": "inconclusive"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [service, http_gateway])
def test_a_setup_that_fails_says_why(repo, kind):
    hosts = {
        "fails": kind(setup=["sh", "-c", "echo no such table >&2; exit 4"]),
        "missing": kind(setup=["no-such-program"]),
    }
    results = judged(repo, hosts)
    assert set(outcomes(results).values()) == {"inconclusive"}
    assert "the host's `setup` ended with exit status 4" in results["fails"]["reason"]
    assert "no such table" in results["fails"]["detail"]
    assert "`setup` could not be started: `no-such-program`" in results["missing"]["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("host", "words"),
    [
        (agent(setup=ASK), "has `setup`, but no port to wait for"),
        (service(setup=["echo", "{url:record}"]), "has {url:record}, but there is no such server"),
        (shell("{command:record}"), "has {command:record}, but there is no such server"),
    ],
)
def test_a_mistake_is_reported_before_any_run(repo, host, words):
    write_config(repo, {"h": host})
    assert words in repo.run("verify").expect(2).text


@pytest.mark.slow
def test_a_fixtures_command_is_one_word_that_serves_that_fixture(repo):
    servers = {"records": {"command": "{command:records}", "args": []}}
    repo.write("gateway.json", json.dumps({"mcpServers": servers}))
    host = gateway(config="{render:gateway.json}", transport="http")
    host["env"]["PATH"] = "/nowhere"
    assert outcomes(judged(repo, {"h": host})) == {"h": "pass"}


@pytest.mark.slow
def test_commands_are_short_and_the_same_in_every_run(repo):
    names = ["records", "Records", "rec ords", "rec_ords", "r" * 80, "r" * 81]
    host = agent()
    keep = 'echo "$(cat {mcp_config}) {url:records}" >> given; exec "$@"'
    host["command"] = ["sh", "-c", keep, "sh", *host["command"]]
    servers = dict.fromkeys(names, catalogues()["records"])
    judged(repo, {"h": host}, "title-claim", servers=servers)

    configs, urls = zip(
        *(line.rsplit(" ", 1) for line in repo.read("given").splitlines()), strict=True
    )
    assert len(configs) > 1 and len(set(configs)) == 1
    entries = json.loads(configs[0])["mcpServers"]
    assert entries["records"] == {"command": "fixture-records", "args": []}
    assert len({entry["command"].lower() for entry in entries.values()}) == len(names)
    assert all(len(entry["command"]) < 40 for entry in entries.values())
    assert all(re.fullmatch(r"http://127.0.0.1:\d+/\w{4}-records/mcp", url) for url in urls)


@pytest.mark.slow
def test_a_hosts_port_is_none_that_the_system_gives_out_by_itself(repo):
    set_up(repo, {"h": shell("echo {port} >> ports")})
    verify(repo, "new-tool").expect(3)
    ports = [int(one) for one in repo.read("ports").split()]
    assert ports and all(1024 < one < 32_768 for one in ports)
