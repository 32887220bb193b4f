"""What `discover: if-possible` excuses: absent credentials and an outage, but not a refusal."""

import sys

import pytest

from checker.core.progress import silent
from checker.discovery.listing import RefusedProblem, SignInProblem
from checker.discovery.reader import begin
from tests.discovery.helpers import load_servers
from tests.oauth.support import configure
from tests.servers import over_http
from tests.support import records_tools

pytestmark = pytest.mark.slow

BEARER = {"Authorization": "Bearer ${TOKEN}"}
OAUTH = {"status": 401, "headers": {"www-authenticate": 'Bearer resource_metadata="/metadata"'}}


@pytest.fixture
def read(tmp_path, monkeypatch):
    for name in ("TOKEN", "GITHUB_EVENT_NAME", "CI_PIPELINE_SOURCE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))

    def read(entry, env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        servers = load_servers(tmp_path, {"s": {"discover": "if-possible", **entry}})
        with begin(servers, {}) as reader:
            return reader.read({}, silent)["s"]

    return read


@pytest.mark.parametrize(
    ("headers", "env", "answer", "status"),
    [
        *((BEARER, {"TOKEN": "x"}, {"status": code}, "failed") for code in (400, 401, 403, 404)),
        (BEARER, {"TOKEN": "x"}, {"status": 302, "headers": {"location": "/in"}}, "failed"),
        (BEARER, {"TOKEN": "x"}, OAUTH, "failed"),
        ({"X-Api-Key": "k-123456"}, {}, OAUTH, "failed"),
        ({"X-Team": "${TEAM}"}, {"TEAM": "blue"}, {"status": 401}, "failed"),
        (BEARER, {"TOKEN": "x", "GITHUB_EVENT_NAME": "schedule"}, {"status": 503}, "failed"),
        (BEARER, {"TOKEN": "x"}, {"status": 503}, "not-checked"),
        (BEARER, {"GITHUB_EVENT_NAME": "schedule"}, {"status": 401}, "not-checked"),
        (BEARER, {"TOKEN": ""}, {"status": 401}, "not-checked"),
        ({"Authorization": "Bearer ${TOKEN:-}"}, {}, {"status": 401}, "not-checked"),
        ({"X-Team": "${TEAM}"}, {"TEAM": "blue"}, OAUTH, "not-checked"),
        ({}, {"GITHUB_EVENT_NAME": "schedule"}, {"status": 503}, "not-checked"),
    ],
)
def test_over_http(read, headers, env, answer, status):
    with over_http.serving({"http": {"*": answer}}) as server:
        listing = read({"url": server.url, "headers": headers}, env)
    assert listing.status == status
    assert isinstance(listing.problem, RefusedProblem) == (status == "failed")


@pytest.mark.parametrize(
    ("answer", "status"), [({"status": 401}, "failed"), (OAUTH, "not-checked")]
)
def test_an_address_that_may_hold_a_key(read, answer, status):
    with over_http.serving({"http": {"*": answer}}) as server:
        assert read({"url": f"{server.url}/a1B2c3D4e5F6g7H8i9J0k1"}, {}).status == status


@pytest.mark.parametrize(("env", "status"), [({"TOKEN": "old"}, "failed"), ({}, "not-checked")])
def test_a_program_that_exits_on_its_token(read, env, status):
    entry = {"command": sys.executable, "args": ["-c", "exit(1)"], "env": {"TOKEN": "${TOKEN:-}"}}
    assert read(entry, env).status == status


@pytest.mark.parametrize(("answer", "is_oauth"), [(OAUTH, True), ({"status": 401}, False)])
def test_only_a_401_that_points_to_oauth_asks_for_a_login(read, answer, is_oauth):
    with over_http.serving({"http": {"*": answer}}) as server:
        problem = read({"url": server.url, "discover": "always"}, {}).problem
    assert isinstance(problem, SignInProblem) == is_oauth


def test_a_refused_token_is_inconclusive_and_a_fork_is_not(repo):
    env = {"TOKEN": "hush-0123456789"}
    with over_http.serving({"tools": records_tools()}) as server:
        configure(repo, url=server.url, headers=BEARER, discover="if-possible")
        repo.adopt(env=env)
        server.script["http"] = {"*": {"status": 401}}
        repo.verify(env=env).expect(3)
        repo.verify(env={"TOKEN": ""}).expect(0)
