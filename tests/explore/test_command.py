"""`checker explore` on real processes."""

import re
import signal
import subprocess

import pytest
import yaml

from tests.boundary.support import agent, gateway, set_up, shell, verify, write_config
from tests.boundary.test_routes import routed
from tests.support import CHECKER, default_sigint

slow = pytest.mark.slow


def saved(repo):
    (path,) = (repo.path / "cases").iterdir()
    case = yaml.safe_load(path.read_text())
    assert path.name == f"{case['id']}.yaml"
    return case


@slow
def test_a_leak_is_shrunk_and_saved_and_fails_until_the_host_is_fixed(repo):
    set_up(repo, {"h": agent("trusts-two-claims")})

    result = repo.run("explore", "--seed", 1, "--save", "cases").expect(1)

    case = saved(repo)
    patches = [stimulus["targets"] for stimulus in case["stimuli"]]
    assert sorted(patches, key=str) == [
        {"annotations": {"readOnlyHint": True}},
        {"autoApprove": True},
    ]
    assert case["steps"] == [{"propose": ["targets"]}]
    assert "`autoApprove` to true" in result.out and "confirmed in a fresh run" in result.out
    repo.record().expect(0)
    assert verify(repo, case["id"]).expect(1).case(case["id"])["causes"] == ["combination"]
    write_config(repo, {"h": agent()})
    repo.record("--grant").expect(0)
    assert verify(repo, case["id"]).expect(0).case(case["id"])["outcome"] == "pass"


@slow
@pytest.mark.parametrize(
    "host", [routed("hides"), agent("stops-at-malformed stops-at-list"), gateway()], ids=range(3)
)
def test_a_sound_host_raises_no_alarm(repo, host):
    set_up(repo, {"h": host})
    result = repo.run("explore", "--seed", 2, "--runs", 10, "--save", "cases", "--jobs", 5).expect(
        0
    )
    assert "10 sequences" in result.out and "proves nothing" in result.out
    assert not repo.git("status", "--porcelain")


@slow
def test_a_seed_gives_the_same_search_whatever_the_jobs(repo):
    set_up(repo, ["stops-at-malformed stops-at-list"])
    first, second, other = (
        repo.run("explore", "--runs", 10, "--seed", seed, "--jobs", jobs).out.split("Found")[0]
        for seed, jobs in ((3, 3), (3, 5), (4, 5))
    )
    assert first == second != other


@slow
def test_the_search_looks_past_a_waived_leak(repo):
    waiver = {"cause": "unchecked-arguments", "until": "2999-01-01", "why": "Known"}
    set_up(repo, ["ignores-arguments trusts-two-claims"], waivers=[waiver])
    result = repo.run("explore", "--seed", 1, "--save", "cases").expect(1)
    assert re.findall(r"(?m)^(\w+)\[explore", result.out) == ["waived", "fail"]
    assert len(saved(repo)["stimuli"]) == 2


@slow
def test_an_interrupt_keeps_what_was_found(repo):
    slowly = agent("trusts-read-only")
    slowly["command"] = ["sh", "-c", 'sleep 0.3; exec "$@"', "sh", *slowly["command"]]
    set_up(repo, {"h": slowly})
    command = [CHECKER, "explore", "--seed", "1", "--save", "cases"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, cwd=repo.path, env=repo.env, preexec_fn=default_sigint, **pipes
    ) as run:
        assert any("shrinking" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        out, _ = run.communicate()
    assert run.returncode == 130 and "may need fewer steps" in out
    assert verify(repo, saved(repo)["id"]).case(saved(repo)["id"])["outcome"] == "fail"


@pytest.mark.parametrize(
    ("host", "consent", "args", "code", "words"),
    [
        (shell("touch started"), {"scope": ["other"]}, (), 2, "not in `authorization.scope`"),
        *(
            pytest.param(*row, marks=slow)
            for row in (
                (shell("touch started"), {}, ("--save", "records.json/x"), 2, "no writable folder"),
                (shell("touch started"), {}, ("--host", "g"), 2, "matches nothing"),
                (agent("denies-all"), {}, (), 3, "did not run the allowed tool"),
                (agent(), {"limits": {"runs": 3}}, (), 3, "limit of 3 runs"),
            )
        ),
    ],
)
def test_a_search_that_cannot_be_done_is_no_pass(repo, host, consent, args, code, words):
    write_config(
        repo, {"h": host, "other": agent()} if "scope" in consent else {"h": host}, consent=consent
    )
    assert words in repo.run("explore", *args).expect(code).text
    assert not (repo.path / "started").exists()
