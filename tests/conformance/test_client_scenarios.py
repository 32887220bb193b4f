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
}
PERSON = f"env PYTHONPATH={ROOT} {sys.executable} -m tests.conformance.person"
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
    at = () if revision == "extension" else ("--spec-version", revision)
    options = ("--scenario", scenario, *at, "--command", PERSON, "--timeout", 120_000)
    done = suite.run(tmp_path, "client", *options)
    assert (done.returncode, "OVERALL: PASSED" in done.stderr) == (0, True), done.stderr


def test_a_skill_that_matches_its_entry_is_read_to_the_end(tmp_path):
    """The control for the three scenarios that a guard would also pass by refusing every read.

    This scenario serves the same skill unchanged, and counts the files that are read.
    """
    options = ("--scenario", "sep-2640-client-no-prefetch", "--command", f"{PERSON} --load-skills")
    done = suite.run(tmp_path, "client", *options, "--timeout", 120_000)
    assert "client read 2 skill file(s)" in done.stderr
