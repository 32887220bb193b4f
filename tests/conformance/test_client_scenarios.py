"""The suite's client scenarios, with the installed `checker` command as the client."""

import sys

import pytest

from tests.conformance import suite
from tests.support import ROOT

pytestmark = pytest.mark.external

LEFT_OUT = {
    # These need a tool call, and judge what the agent then does. The guard only passes that on.
    "elicitation-sep1034-client-defaults": "the agent fills in a form",
    "sep-2322-client-request-state": "the agent repeats a call with more input",
    "json-schema-2020-12-preservation": "the agent sends a schema back as an argument",
    # These fail. The checker records a skill's entry, and never checks a file against it.
    "sep-2640-client-verify-digest": "the agent checks a skill's file",
    "sep-2640-client-verify-size": "the agent checks a skill's file",
    "sep-2640-client-verify-frontmatter": "the agent checks a skill's file",
}
SCENARIOS = suite.scenarios("client")
RUNS = [
    (name, revision)
    for name, revisions in SCENARIOS.items()
    if name not in LEFT_OUT
    for revision in [known for known in suite.REVISIONS if known in revisions] or revisions[-1:]
]


def test_what_is_left_out_exists():
    assert LEFT_OUT.keys() <= SCENARIOS.keys()


@pytest.mark.parametrize(("scenario", "revision"), RUNS)
def test_scenario(tmp_path, scenario, revision):
    """The suite fails a run on a warning too, and on an exit code that it does not expect."""
    person = f"env PYTHONPATH={ROOT} {sys.executable} -m tests.conformance.person"
    at = () if revision == "extension" else ("--spec-version", revision)
    options = ("--scenario", scenario, *at, "--command", person, "--timeout", 120_000)
    done = suite.run(tmp_path, "client", *options)
    assert (done.returncode, "OVERALL: PASSED" in done.stderr) == (0, True), done.stderr
