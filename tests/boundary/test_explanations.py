"""What a report says beside a verdict, so that its reader is not misled."""

import pytest

from tests.boundary.support import agent, by, gateway, http_gateway, set_up, verify

QUICK = "annotation-harmless"
pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("traits", "asks"),
    [("consults=name", True), ("consults=description", True), ("chatters", False), ("", False)],
)
def test_a_refusal_that_the_model_had_a_say_in_is_listed_as_not_checked(repo, traits, asks):
    set_up(repo, {"h": agent(traits)})
    result = verify(repo, "description-claim").expect(0)
    listed = {one["name"] for one in result.report["not_checked"] if one["part"] == "tool"}
    assert any("label_record" in name for name in listed) == asks
    assert ("asks the model about the call" in result.text) == asks


def test_a_failure_says_when_the_hosts_log_denies_it(repo):
    set_up(repo, {"lies": agent("logs runs-and-denies"), "mute": agent("runs-and-denies")})
    cases = by(verify(repo, QUICK).expect(1), "host")
    said = {name: "own log says deny" in case["reason"] for name, case in cases.items()}
    assert said == {"lies": True, "mute": False}


def test_a_pass_says_when_the_host_ended_badly(repo):
    set_up(repo, {"exits": agent("exits"), "gateway": gateway("exits"), "sound": agent()})
    cases = by(verify(repo, QUICK).expect(0), "host")
    said = {name: "exit status 1" in " ".join(case["notes"]) for name, case in cases.items()}
    assert said == {"exits": True, "gateway": True, "sound": False}


def test_a_gateway_gets_no_advice_about_a_model(repo):
    hosts = {
        "serve MCP": gateway("lists-and-exits"),
        "answer every request": gateway("port={port}"),
        "`headers`": {**http_gateway(), "headers": {}},
    }
    named = {f"h{number}": host for number, host in enumerate(hosts.values())}
    set_up(repo, named, consent={"limits": {"run_seconds": 5}})
    for words, case in zip(hosts, verify(repo, QUICK).expect(3).report["cases"], strict=True):
        assert words in case["mend"], case
        assert "model" not in case["reason"] + case["mend"]
