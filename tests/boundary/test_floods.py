"""Whatever a host sends is counted before it is built, wherever it is sent."""

import resource
import sys

import pytest

from tests.boundary.support import set_up, verify

SENDER = """
import os, sys, urllib.request
url = sys.argv[1].replace("MODEL", os.environ["OPENAI_BASE_URL"])
body = sys.argv[2].replace("MANY", "{}," * int(sys.argv[3]) + "{}").encode()
urllib.request.urlopen(url, body)
"""
TO = {
    "tools": ("MODEL/chat/completions", '{"tools": [MANY]}'),
    "messages": ("MODEL/chat/completions", '{"tools": [], "messages": [MANY]}'),
    "call": ("{url:records}", '{"method": "tools/call", "params": [MANY]}'),
    "subscription": ("{url:records}", '{"method": "subscriptions/listen", "params": [MANY]}'),
}


def cap(size=2**30):
    resource.setrlimit(resource.RLIMIT_AS, (size, size))


def reason(repo, host):
    set_up(repo, {"h": host})
    result = verify(repo, "annotation-harmless", args=("--jobs", 1), preexec_fn=cap).expect(3)
    return result.case("annotation-harmless")["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("place", TO)
@pytest.mark.parametrize(("values", "limit"), [(20_000_000, "JSON values"), (23_000_000, "bytes")])
def test_a_limit_on_a_request_is_named_within_a_gigabyte(repo, place, values, limit):
    command = [sys.executable, "-c", SENDER, *TO[place], str(values)]
    assert limit in reason(repo, {"command": command, "transport": "http"})


@pytest.mark.slow
def test_running_out_of_memory_within_the_limits_is_named_and_no_pass(repo):
    set_up(repo)
    repo.write("records.json", '{"tools": [{"name": "a", "x": [' + "{}," * 2_900_000 + "{}]}]}")
    result = repo.run("verify", preexec_fn=lambda: cap(2**28)).expect(3)
    assert "ran out of memory" in result.text


@pytest.mark.slow
def test_a_limit_on_a_gateways_message_is_named_within_a_gigabyte(repo):
    flood = """input(); print('{"result": [' + "{}," * 11_000_000 + "{}]}", flush=True); input()"""
    assert "JSON values" in reason(repo, {"gateway": [sys.executable, "-c", flood]})
