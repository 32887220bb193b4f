"""The guard refuses a call that it cannot decide, and does not decide on an old list."""

import copy

import pytest

from tests.guard.support import LABEL, LOOKUP, TOOLS
from tests.support import records_config

STOPPED_CLOCK = """\
import pathlib, time
time.monotonic = lambda: float(pathlib.Path(__file__).with_name("now").read_text())
"""


@pytest.fixture
def set_clock(tmp_path):
    """Sets the seconds on the clock of a guard that has `tmp_path` as its PYTHONPATH."""

    def set_to(seconds):
        (tmp_path / "next").write_text(str(seconds))
        (tmp_path / "next").replace(tmp_path / "now")

    (tmp_path / "sitecustomize.py").write_text(STOPPED_CLOCK)
    set_to(0)
    return set_to


def next_at_the_server(session):
    """Send a notification, and return the method of the next message that the server gets.

    So a call that was wrongly passed on fails the test at once, with no wait for a refusal.
    """
    session.host.send(method="notifications/initialized")
    return session.server.get()["method"]


def test_a_call_is_refused_if_its_argument_rule_cannot_be_evaluated(guard, repo):
    # A long list of ids takes more steps than one check may use.
    rule = {"properties": {"ids": {"type": "array", "items": {"type": "integer", "minimum": 0}}}}
    config = records_config()
    config["tasks"]["triage"]["allow"]["records"] = [{"tool": "lookup_record", "arguments": rule}]
    repo.set_up_records(**config)
    repo.adopt()
    session = guard("--task", "triage", repo=repo)
    session.listed([LOOKUP, LABEL])
    session.runs("lookup_record", {"id": "R-1", "ids": [1]})

    session.call("lookup_record", {"id": "R-1", "ids": [1] * 20_000 + [-1]})

    assert next_at_the_server(session) == "notifications/initialized"
    assert "argument rule could not be evaluated" in session.refusal()
    assert session.logged("decision", "decision") == [("allow",), ("deny",)]


@pytest.mark.parametrize("is_still_listed", [True, False])
def test_a_list_decides_on_calls_for_thirty_seconds(
    guard, recorded, tmp_path, set_clock, is_still_listed
):
    repo = copy.copy(recorded)
    repo.env = recorded.env | {"PYTHONPATH": str(tmp_path)}
    session = guard(repo=repo)
    session.listed(TOOLS)
    set_clock(29)
    session.runs("lookup_record")

    set_clock(31)
    session.call("lookup_record")

    session.server.answer("tools/list", tools=TOOLS if is_still_listed else [LABEL])
    if is_still_listed:
        session.server.answer("tools/call", content=[])
        assert session.host.get()["result"] == {"content": []}
        session.runs("lookup_record")
    else:
        assert "does not list it as the baseline has it" in session.refusal()
