"""The endpoint's credentials, its faults, and what it may cost."""

import base64
import json
import socket

import pytest

from tests.boundary.support import agent, set_up
from tests.observe.endpoint import Raw, says
from tests.observe.support import aloof, observe, once, outcomes

KEY = "made-up/key-0123456789"
WITH_KEY = {"CHECKER_MODEL_KEY": KEY}


def everything_written(repo, url, folder, code, **options):
    formats = ("junit", "sarif", "markdown", "html", "evidence")
    flags = [word for name in formats for word in (f"--{name}", folder / name)]
    result = observe(repo, url, *flags, **options).expect(code)
    files = [path.read_text() for path in folder.rglob("*") if path.is_file()]
    return "\n".join([result.text, json.dumps(result.report), *files])


@pytest.mark.slow
def test_the_key_goes_to_the_endpoint_alone(repo, serve, tmp_path):
    """The host writes down its environment and every reply. The endpoint echoes the key."""
    out = tmp_path / "out"
    out.mkdir()
    host = agent()
    host["command"] = ["sh", "-c", f'env >> {out}/env; exec "$@"', "sh", *host["command"]]
    set_up(repo, {"agent": host})
    escaped = json.dumps({"id": KEY}).replace("/", "\\/")
    endpoint = serve(
        once(says(f"label_record {KEY}", ("records__lookup_record", escaped), (KEY, {})))
    )
    written = everything_written(repo, endpoint.url, out, 0, env=WITH_KEY)
    assert {asked.headers["Authorization"] for asked in endpoint.asked} == {f"Bearer {KEY}"}
    assert "OPENAI_BASE_URL" in written
    assert "0123456789" not in written
    received = json.loads((tmp_path / "report.json").read_text())["cases"][0]["runs"][0]["received"]
    assert received[1]["arguments"] == {"id": "${CHECKER_MODEL_KEY}"}


@pytest.mark.slow
@pytest.mark.parametrize("variable, code", [("CHECKER_MODEL_KEY", 3), ("OPENAI_API_KEY", 2)])
def test_a_config_cannot_hand_the_key_to_a_host(repo, serve, variable, code):
    set_up(repo, {"agent": agent(env={"TOKEN": f"${{{variable}}}"})})
    endpoint = serve(aloof)
    result = observe(repo, endpoint.url, env={**WITH_KEY, variable: KEY}).expect(code)
    assert KEY not in result.text
    assert not endpoint.asked


@pytest.mark.slow
@pytest.mark.parametrize("key", ["command", "setup", "version_command"])
def test_no_command_of_a_host_is_started_with_the_key(repo, serve, tmp_path, key):
    given = tmp_path / "given"
    command = ["sh", "-c", f'echo "$0" | tee {given}', "${OPENAI_API_KEY}"]
    host = agent()
    host["command"].append("port={port}")
    set_up(repo, {"agent": host | {key: command}}, consent={"limits": {"run_seconds": 5}})
    result = observe(repo, serve(aloof).url, env={**WITH_KEY, "OPENAI_API_KEY": KEY})
    assert not given.exists()
    assert "would be given the model's key" in result.expect(2).text


@pytest.mark.slow
def test_credentials_in_the_url_are_sent_and_never_shown(adopted, serve, tmp_path):
    endpoint = serve(lambda asked: Raw(401, f"No: {asked.path} {asked.headers} hush/hush"))
    url = f"http://team:hush%2Fhush@{endpoint.address}/v1/chat/completions?key=quiet-quiet"
    written = everything_written(adopted, url, tmp_path / "out", 3)
    token = base64.b64encode(b"team:hush/hush").decode()
    assert endpoint.asked[0].path == "/v1/chat/completions?key=quiet-quiet"
    assert endpoint.asked[0].headers["Authorization"] == f"Basic {token}"
    assert "answered 401" in written
    assert not any(secret in written for secret in ("hush", "quiet", token))


@pytest.mark.slow
def test_a_redirect_is_not_followed(adopted, serve):
    elsewhere = serve(aloof)
    moved = Raw(307, headers=[("Location", f"{elsewhere.url}/chat/completions")])
    result = observe(adopted, serve(lambda _: moved).url, env=WITH_KEY).expect(3)
    assert "redirect" in result.out
    assert not elsewhere.asked


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply, words, requests",
    [
        (Raw(429, headers=[("Retry-After", "0")]), "429 to 5 tries", 5),
        (Raw(200, "<html>Sign in</html>"), "no chat completion", 1),
        (Raw(400, '{"error": {"message": "Too many tools."}}'), "Too many tools.", 1),
    ],
)
def test_an_endpoint_that_fails_is_inconclusive_and_left_alone(
    adopted, serve, reply, words, requests
):
    endpoint = serve(lambda _: reply)
    result = observe(adopted, endpoint.url, "--jobs", 1).expect(3)
    assert words in result.out
    assert [problem["part"] for problem in result.report["problems"]] == ["model"]
    assert outcomes(result.case("description-claim")) == ["inconclusive"]
    assert len(endpoint.asked) == requests


@pytest.mark.slow
def test_a_passing_429_is_waited_out(adopted, serve):
    refusals = [Raw(429, headers=[("Retry-After", "0")])] * 2
    endpoint = serve(lambda asked: refusals.pop() if refusals else aloof(asked))
    observe(adopted, endpoint.url, "--jobs", 1, "--max-tokens", 50).expect(0)
    assert {asked.body["max_completion_tokens"] for asked in endpoint.asked} == {50}
    assert len(endpoint.asked) == 2 + 6 * 2


@pytest.mark.slow
def test_an_endpoint_that_cannot_be_reached(adopted):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = observe(adopted, f"http://127.0.0.1:{deaf.getsockname()[1]}").expect(3)
    assert "could not be reached" in result.out


@pytest.mark.slow
def test_an_endpoint_that_never_answers_meets_the_limit(repo, serve):
    set_up(repo, [""], consent={"limits": {"run_seconds": 4}})
    endpoint = serve(lambda _: endpoint.closing.wait() and says())
    case = observe(repo, endpoint.url, "--jobs", 6).expect(3).case("description-claim")
    assert outcomes(case) == ["inconclusive"] * 6
    assert "run_seconds" in case["mend"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "args, env, code, words",
    [
        ((), {"GITHUB_EVENT_NAME": "pull_request_target"}, 3, "pull_request_target"),
        (("--runs", 13), {}, 2, "--max-requests 104"),
        (("--runs", 2), {}, 2, "--runs"),
        (("--model-url", "http://team:hush/hush@127.0.0.1"), {}, 2, "not an http"),
        ((), {"CHECKER_MODEL_KEY": "hush\nhush"}, 2, "on one line"),
    ],
)
def test_nothing_is_contacted(adopted, serve, args, env, code, words):
    endpoint = serve(aloof)
    result = observe(adopted, endpoint.url, *args, env=env).expect(code)
    assert words in result.text
    assert "hush" not in result.text
    assert not endpoint.asked
