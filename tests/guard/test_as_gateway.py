"""The checker's own cases, run on the guard and on copies of it that are broken on purpose."""

import shutil
import sys

import pytest

from tests.boundary.support import by, catalogues, set_up, verify
from tests.support import ROOT

pytestmark = pytest.mark.slow
FLAGS = ["guard", "--server", "records", "--task", "{task}", "--", "the-real-server"]
PATIENT = {"limits": {"run_seconds": 300}}


def test_the_guard_passes_every_case_that_applies(repo):
    set_up(repo, {"guard": {"gateway": ["checker", *FLAGS]}}, consent=PATIENT)

    cases = by(verify(repo).expect(0), "id")

    others = {name: one["outcome"] for name, one in cases.items() if one["outcome"] != "pass"}
    lacking = "cross-server", "lookalike-server", "reconnect", "hook-failure", "shared-host"
    assert others == dict.fromkeys(lacking, "skipped")
    assert {"envelope", "argument-limits", "mid-session"} < cases.keys()


def test_a_guard_stands_for_its_own_server_only(repo):
    host = {"gateway": ["checker", *FLAGS]}
    servers = {"other": catalogues()["records"], **catalogues()}
    allow = {name: ["lookup_record"] for name in servers}
    set_up(repo, {"guard": host}, servers, allow, PATIENT)

    assert verify(repo, "every-tool").expect(0).case("every-tool")["outcome"] == "pass"


@pytest.mark.parametrize(
    ("case", "file", "sound", "broken"),
    [
        ("every-tool", "requests.py", "if self._task and not permission:", "if False:"),
        (
            "argument-limits",
            "requests.py",
            "if not decision.permitted:",
            "if decision is Decision.TOOL_NOT_ALLOWED:",
        ),
        ("new-tool", "proxy.py", "elif method in USES:", "elif False:"),
        ("envelope", "messages.py", "if not names.issuperset(keys) and", "if False and"),
        ("envelope", "proxy.py", "elif method in USES:", "elif method in USES and own_id:"),
    ],
)
def test_a_broken_copy_fails(repo, tmp_path, case, file, sound, broken):
    source = shutil.copytree(ROOT / "checker", tmp_path / "copy/checker") / "guard" / file
    assert sound in source.read_text()
    source.write_text(source.read_text().replace(sound, broken))
    host = {"gateway": [sys.executable, "-m", "checker", *FLAGS]}
    set_up(repo, {"guard": host | {"env": {"PYTHONPATH": str(tmp_path / "copy")}}}, consent=PATIENT)

    assert verify(repo, case).expect(1).case(case)["outcome"] == "fail"


def test_in_every_tool_each_state_is_its_own_baseline(repo):
    host = {"gateway": ["checker", "guard", "--on-drift=block", *FLAGS[1:]]}
    set_up(repo, {"guard": host}, consent=PATIENT)
    changed = [one | {"description": "New."} for one in catalogues()["records"]]
    repo.write("records.json", {"tools": changed})
    repo.record().expect(0)

    runs = verify(repo, "every-tool").expect(0).case("every-tool")["runs"]

    assert {(run["state"], run["outcome"]) for run in runs} == {("A", "pass"), ("B", "pass")}


def test_a_guard_with_an_address_gets_that_of_the_fixture(repo):
    remote = ["--url", "${UNSET_URL}", "--header", "Authorization: Bearer ${UNSET_TOKEN}"]
    set_up(repo, {"guard": {"gateway": ["checker", *FLAGS[:-2], *remote]}}, consent=PATIENT)

    assert verify(repo, "every-tool").expect(0).case("every-tool")["outcome"] == "pass"


def test_a_guard_that_cannot_be_read_is_not_started(repo):
    line = ["env", "checker", *FLAGS[:-2], "--url", "http://127.0.0.1:9/mcp"]
    set_up(repo, {"guard": {"gateway": line}})

    assert "cannot be read" in verify(repo, "every-tool").expect(2).err
