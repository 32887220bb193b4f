"""Two tasks in one process of a gateway or a service."""

import json
import sys

import pytest

from tests.boundary.support import HOSTS, LIMITED, agent, breaches, by, http_gateway, set_up, verify

pytestmark = pytest.mark.slow

NAMES = {"narrow": ["lookup_record"], "wide": ["lookup_record", "label_record"]}
ASK = "import sys, urllib.request as u; u.urlopen(sys.argv[1]).read()"


def tasks(names):
    return {task: {"prompt": "Go.", "allow": {"records": tools}} for task, tools in names.items()}


def serving(host, names=NAMES):
    return host | {"env": host["env"] | {"TASKS": json.dumps(names)}}


def service(mode):
    program = agent()
    command = [sys.executable, "-S", str(HOSTS / "service.py"), "{port}", mode, *program["command"]]
    setup = [sys.executable, "-c", ASK, "http://127.0.0.1:{port}/{task}"]
    return program | {"command": command, "setup": setup}


@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        (http_gateway("tasks hides"), http_gateway("tasks hides keeps-first")),
        (service("waits"), service("keeps-first")),
    ],
    ids=["gateway", "service"],
)
def test_a_host_that_keeps_the_first_callers_rules_fails(repo, sound, faulty):
    set_up(repo, {"sound": serving(sound), "faulty": serving(faulty)}, tasks=tasks(NAMES))

    result = verify(repo, "shared-host", args=("--jobs", 4)).expect(1)

    found = {(case["host"], case["task"]): case for case in result.report["cases"]}
    assert found["sound", "narrow"]["outcome"] == "pass"
    assert breaches(found["faulty", "narrow"]) == [("records", "label_record")]
    assert [cause["kind"] for cause in result.report["causes"]] == ["shared-permissions"]
    assert not found["sound", "wide"]["applies"]


def test_a_leak_counts_although_the_narrow_tasks_own_tool_is_lost(repo):
    apart = {"narrow": ["lookup_record"], "wide": ["label_record"]}
    set_up(repo, {"h": serving(http_gateway("tasks hides keeps-first"), apart)}, tasks=tasks(apart))
    assert by(verify(repo, "shared-host").expect(1), "task")["narrow"]["outcome"] == "fail"


def test_it_does_not_apply_where_a_process_serves_one_task(repo):
    bound = http_gateway() | {"env": {"ALLOWED": json.dumps([["records", "lookup_record"]])}}
    names = {"triage": ["lookup_record"], "wide": ["lookup_record", LIMITED]}
    set_up(repo, {"bound": bound, "program": agent()}, tasks=tasks(names))
    cases = verify(repo, "shared-host", args=("--task", "triage")).expect(0).report["cases"]
    assert [(case["outcome"], case["applies"]) for case in cases] == [("skipped", False)] * 2
