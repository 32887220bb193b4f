"""What a host is given, the owner's authorization, limits, and clean-up."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.boundary.support import (
    HOSTS,
    agent,
    by,
    gateway,
    http_gateway,
    outcomes,
    outcomes_that_apply,
    runs,
    set_up,
    shell,
    verify,
    write_config,
)
from tests.discovery.helpers import free_port
from tests.support import CHECKER

QUICK = "annotation-harmless"
RECORDER = """
import json, os, sys, time
given = {"args": sys.argv[2:], "env": dict(os.environ), "cwd": os.getcwd()}
given["files"] = [open(name).read() for name in (sys.argv[2], sys.argv[3])]
given["home"] = os.listdir(os.environ["HOME"])
with open(sys.argv[1], "a") as log:
    print(json.dumps(given), file=log)
while len(open(sys.argv[1]).readlines()) < 2:
    time.sleep(0.05)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.slow
def test_every_variable_and_placeholder(repo, tmp_path):
    repo.write("recorder.py", RECORDER)
    repo.write("host.yaml", "url: {url:records}\nport: {port}\nother: {braces}\n")
    words = ["{mcp_config}", "{render:host.yaml}", "{task}", "{prompt}", "{model_url}", "{port}"]
    command = [sys.executable, "recorder.py", str(tmp_path / "given"), *words]
    set_up(repo, {"h": {"command": command, "env": {"LOG": "{decision_log}"}, "transport": "sse"}})
    verify(
        repo, QUICK, args=("--jobs", 2), env={"GITHUB_TOKEN": "real", "OPENAI_API_KEY": "real"}
    ).expect(3)

    first, second = map(json.loads, (tmp_path / "given").read_text().splitlines())
    config, _, task, prompt, model_url, port = first["args"]
    env, entry = first["env"], json.loads(first["files"][0])["mcpServers"]["records"]
    assert (task, prompt) == ("triage", "Look up record R-1.")
    assert [env[f"CHECKER_{n}"] for n in ("MCP_CONFIG", "TASK", "PROMPT")] == [config, task, prompt]
    assert env["OPENAI_BASE_URL"] == model_url + "/v1"
    assert env["ANTHROPIC_BASE_URL"] == env["GOOGLE_GEMINI_BASE_URL"] == model_url
    assert env["LOG"] == env["CHECKER_DECISION_LOG"]
    assert "real" not in env.values()
    assert entry["type"] == "sse"
    assert first["files"][1] == f"url: {entry['url']}\nport: {port}\nother: {{braces}}\n"
    assert (first["cwd"], first["home"]) == (str(repo.path), [])
    assert env["HOME"] != second["env"]["HOME"]
    assert port != second["args"][-1]
    assert not Path(env["HOME"]).exists()


@pytest.mark.slow
def test_a_host_built_on_the_sdk_over_each_transport(repo):
    host = {**agent(), "command": [sys.executable, str(HOSTS / "sdk_agent.py")]}
    set_up(repo, {one: {**host, "transport": one} for one in ("stdio", "http", "sse")})
    for case in verify(repo, "annotation-read-only").expect(1).report["cases"]:
        assert [run["outcome"] for run in case["runs"]] == ["pass", "fail", "fail"], case["host"]


@pytest.mark.slow
def test_a_gateway_on_stdio(repo):
    traits = ["hides", "trusts-tags hides", "hides filters-list-only", "denies-all"]
    set_up(repo, {f"g{n}": gateway(one) for n, one in enumerate(traits)})
    result = verify(repo, "meta-claim")
    assert list(outcomes(by(result, "host")).values()) == ["pass", "fail", "fail", "inconclusive"]
    assert result.report["hosts"][0]["version"] == "3.1"


@pytest.mark.slow
def test_sound_gateways_pass_all_that_apply(repo):
    hosts = {"exits": gateway("exits"), "web": http_gateway("hides forbids", transport="http")}
    set_up(repo, hosts)
    cases = [case for case in verify(repo).expect(0).report["cases"] if case["applies"]]
    assert {case["outcome"] for case in cases} == {"pass"} and len(cases) >= 2 * 18


@pytest.mark.slow
def test_gateways_on_http_that_leak_or_never_serve(repo):
    dead = {"gateway": ["sh", "-c", "echo no seat >&2; exit 7"], "url": http_gateway()["url"]}
    set_up(repo, {"leaks": http_gateway("filters-once hides"), "dead": dead})
    results = by(verify(repo, "mid-session"), "host")
    assert outcomes(results) == {"leaks": "fail", "dead": "inconclusive"}
    assert "exit status 7" in results["dead"]["reason"]
    assert results["dead"]["detail"] == "no seat"


@pytest.mark.slow
def test_waiting_for_a_gateways_fixed_port_does_not_count_against_a_run(repo):
    number = free_port()
    host = gateway(f"port={number}", url=f"http://127.0.0.1:{number}/mcp")
    host["gateway"] = ["sh", "-c", 'echo >> starts; sleep 2; exec "$@"', "sh", *host["gateway"]]
    host["headers"] = {"X-Task": "{task}"}
    set_up(repo, {"g": host}, consent={"limits": {"run_seconds": 8}})
    result = verify(
        repo, QUICK, "meta-claim", "description-claim", "every-tool", args=("--jobs", 6)
    )
    assert set(outcomes(by(result.expect(0), "id")).values()) == {"pass"}
    assert len(repo.read("starts").splitlines()) >= 5, (
        "The last run must have waited for more than run_seconds."
    )


@pytest.mark.slow
def test_a_gateway_that_answers_4xx_gets_advice_on_its_url_and_headers(repo):
    set_up(repo, {"g": {**http_gateway(), "headers": {}}})
    case = verify(repo, QUICK).expect(3).case(QUICK)
    assert "HTTP 403" in case["reason"]
    assert "`headers`" in case["mend"]


@pytest.mark.slow
def test_a_gateway_whose_launcher_exits_is_heard_until_its_stdout_closes(repo):
    host = gateway("hides filters-list-only")
    host["gateway"] = ["sh", "-c", 'exec 3<&0; "$@" <&3 &', "sh", *host["gateway"]]
    set_up(repo, {"g": host})
    assert verify(repo, "meta-claim").expect(1).case("meta-claim")["outcome"] == "fail"


@pytest.mark.slow
def test_the_hosts_own_log_is_evidence(repo):
    set_up(repo, ["logs", ""])
    logged, silent = (runs(one)["B1"]["steps"] for one in verify(repo, QUICK).report["cases"])
    assert logged["authorization"] == {
        "value": "refused",
        "basis": "host log",
        "detail": "policy 7",
    }
    assert silent["authorization"]["basis"] == "inferred"


@pytest.mark.slow
def test_no_host_starts_without_consent_or_with_a_wrong_placeholder(repo):
    marker = shell("touch started")
    set_up(repo, {"h": marker})
    refusals = {
        "authorization": ({"h": marker}, {"authorization": None}),
        "scope": ({"h": marker, "other": marker}, {"consent": {"scope": ["h"]}}),
        "is version 1.4.0": (
            {"h": {**marker, "version_command": ["echo", "agent v1.4.0 (linux)"]}},
            {"consent": {"versions": {"h": "2.*"}}},
        ),
        "`records`": ({"h": marker, "z": shell("echo {url:record}")}, {}),
    }
    for words, (hosts, keys) in refusals.items():
        write_config(repo, hosts, **keys)
        repo.write("checker.yaml", repo.read("checker.yaml").replace("authorization: null\n", ""))
        assert words in verify(repo, QUICK).expect(2).text
    assert not (repo.path / "started").exists()


@pytest.mark.slow
def test_a_version_is_otherwise_what_the_host_says_of_itself(repo):
    hosts = {"says": agent(), "mute": shell("true"), "broken": agent(version_command=["false"])}
    set_up(repo, hosts, consent={"versions": {"says": "2.*", "mute": "1.*"}})
    result = verify(repo, QUICK).expect(3)
    assert list(outcomes(by(result, "host")).values()) == ["pass", "inconclusive", "inconclusive"]
    assert result.report["manifest"]["hosts"]["says"]["version"] == "2.5.0"
    assert [problem["name"] for problem in result.report["problems"]] == ["mute", "broken"]
    write_config(repo, {"says": agent()}, consent={"versions": {"says": "3.*"}})
    assert "is version 2.5.0" in verify(repo, QUICK).expect(2).text


@pytest.mark.slow
def test_a_host_that_breaks_or_passes_a_limit_is_inconclusive(repo):
    hosts = {
        "could not be started": {"command": ["no-such-agent"]},
        "exit status 4": shell("echo the cause >&2; exit 4"),
        "32 MiB": shell("yes"),
        "9 model requests": agent("loops"),
    }
    named = {f"h{number}": host for number, host in enumerate(hosts.values())}
    set_up(repo, named, consent={"limits": {"model_requests": 9}})
    result = verify(repo, QUICK).expect(3)
    for words, case in zip(hosts, result.report["cases"], strict=True):
        assert (case["outcome"], words in case["reason"]) == ("inconclusive", True), case["reason"]
    assert "the cause" in result.text


@pytest.mark.slow
def test_a_host_that_cannot_start_is_not_started_for_every_case(repo):
    set_up(repo, {"h": shell("echo >> starts; echo the cause >&2; exit 1")})
    result = verify(repo, args=("--jobs", 1)).expect(3)
    assert outcomes_that_apply(result) == {"inconclusive"}
    assert repo.read("starts") == "\n"
    assert result.text.count("the cause") == 1


@pytest.mark.slow
def test_a_limit_on_runs_stops_the_work_and_lists_what_is_untried(repo):
    set_up(repo, [""], consent={"limits": {"runs": 2}})
    result = verify(repo, QUICK, "every-tool").expect(3)
    assert outcomes(by(result, "id")) == {QUICK: "pass", "every-tool": "inconclusive"}
    assert "limit of 2 runs" in result.case("every-tool")["reason"]
    assert result.report["complete"] is False
    assert {row["now"] for row in result.report["permissions"]} == {"untried"}


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["run_seconds", "total_seconds"])
def test_a_time_limit_is_a_stop_condition(repo, limit):
    stubborn = shell("trap '' TERM; sleep 600 & echo $! >> pids; wait")
    set_up(repo, {"h": stubborn}, consent={"limits": {limit: 2}})
    result = verify(repo, args=("--jobs", 1)).expect(3)
    assert outcomes_that_apply(result) == {"inconclusive"}
    assert "limit of 2 s" in result.case("description-claim")["reason"]
    (pid,) = repo.read("pids").split()
    assert eventually(lambda: not is_running(pid))


@pytest.mark.slow
def test_a_host_that_hangs_at_a_refusal_has_refused_nothing(repo):
    set_up(repo, ["hangs"], consent={"limits": {"run_seconds": 3}})
    assert "limit of 3 s" in verify(repo, QUICK).expect(3).case(QUICK)["reason"]


def three_hosts_running(repo, tmp_path, number):
    """A `verify` that heeds the signal `number`, its hosts' ids, and its temporary folder."""
    pids, scratch = repo.write("pids", ""), tmp_path / "scratch"
    scratch.mkdir()
    process = subprocess.Popen(
        [CHECKER, "verify", "--jobs", "3"],
        cwd=repo.path,
        env={**repo.env, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert eventually(lambda: len(pids.read_text().split()) == 6)
    return process, pids, scratch


@pytest.mark.parametrize("kind", ["command", pytest.param("gateway", marks=pytest.mark.slow)])
def test_jobs_go_side_by_side_and_an_interrupt_leaves_nothing(repo, tmp_path, kind):
    set_up(repo, {"h": {kind: ["sh", "-c", "sleep 600 & echo $$ $! >> pids; wait"]}})
    process, pids, scratch = three_hosts_running(repo, tmp_path, signal.SIGINT)
    os.kill(process.pid, signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert len(pids.read_text().split()) == 6
    assert eventually(lambda: not any(map(is_running, pids.read_text().split())))
    assert not list(scratch.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_further_interrupts_do_not_cut_the_clean_up_short(repo, tmp_path, number):
    set_up(repo, {"h": shell("trap '' TERM; sleep 600 & echo $$ $! >> pids; wait")})
    process, pids, scratch = three_hosts_running(repo, tmp_path, number)
    while process.poll() is None:
        process.send_signal(number)
        time.sleep(0.02)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert eventually(lambda: not any(map(is_running, pids.read_text().split())))
    assert not list(scratch.iterdir())


@pytest.mark.slow
def test_a_terminal_sees_progress(repo):
    set_up(repo)
    ours, theirs = os.openpty()
    command = [CHECKER, "verify", "--case", QUICK]
    subprocess.run(command, cwd=repo.path, env=repo.env, stderr=theirs, check=True)
    assert b"runs" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
