"""The suite's server scenarios, through one bridge with the guard and without it."""

import contextlib
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.conformance import bridge, suite
from tests.discovery.helpers import free_port
from tests.support import CHECKER

pytestmark = [pytest.mark.external, pytest.mark.timeout(1800)]

SERVER = [sys.executable, "-W", "ignore", str(Path(__file__).with_name("server.py"))]

ABOUT_HTTP = {
    *("dns-rebinding-protection", "server-sse-polling", "server-stateless"),
    *("http-header-validation", "http-custom-header-server-validation"),
}
"""The bridge itself fails some of their checks. Their other checks are compared as usual."""

UNLISTED_TOOL = {("server-sse-polling", "incoming-sse-event")}
"""This calls a tool that the server does not list, so the guard has to refuse it."""
DIFFERENT = {"2025-11-25": UNLISTED_TOOL, "2026-07-28": set()}


@contextlib.contextmanager
def over_http(repo):
    port = free_port()
    with subprocess.Popen([*SERVER, str(port)], env=repo.env) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def results(repo, name, command, revision):
    """Map each scenario to its checks."""
    home = repo.path.parent / name
    home.mkdir()
    with bridge.serving(command, cwd=repo.path, env=repo.env) as url:
        selection = ("--suite", "all", "--spec-version", revision)
        suite.run(home, "server", "--url", url, *selection, "--output-dir", home)
    return suite.checks(home)


def having(found, *statuses):
    return {
        (scenario, check["id"]): check.get("errorMessage")
        for scenario, checks in found.items()
        for check in checks
        if check["status"] in statuses
    }


@pytest.mark.parametrize("revision", suite.REVISIONS)
def test_the_guard_loses_only_calls_to_unlisted_tools(repo, revision):
    bare = results(repo, "bare", SERVER, revision)
    assert bare.keys() == {name for name, at in suite.scenarios("server").items() if revision in at}
    faults = having(bare, "FAILURE", "WARNING")
    assert {key: why for key, why in faults.items() if key[0] not in ABOUT_HTTP} == {}

    with over_http(repo) as url:
        servers = {
            "stdio": {"command": SERVER[0], "args": SERVER[1:], "protocol": revision},
            "http": {"url": url, "protocol": revision},
        }
        repo.write("checker.yaml", {"version": 1, "servers": servers})
        repo.adopt()
        lost = {}
        for name, target in (("stdio", ["--", *SERVER]), ("http", ["--url", url])):
            guarded = results(repo, name, [CHECKER, "guard", "--server", name, *target], revision)
            missing = having(bare, "SUCCESS").keys() - having(guarded, "SUCCESS").keys()
            lost[name] = dict.fromkeys(missing) | {
                key: why
                for key, why in having(guarded, "FAILURE", "WARNING").items()
                if key not in faults
            }
    assert all(set(checks) == DIFFERENT[revision] for checks in lost.values()), lost
