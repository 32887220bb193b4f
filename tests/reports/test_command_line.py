"""Every format, written by real runs."""

import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from checker.reports import FORMATS
from tests.reports.readers import READERS, read_annotations, read_log, read_markdown
from tests.reports.samples import HOSTILE
from tests.support import CHECKER, ROOT, records_config, records_tools, tool

FILES = sorted(set(FORMATS) - {"json"})


def verify(repo, *args, **options):
    """Run with every report asked for, and read each back."""
    folder = repo.path.parent
    flags = [part for name in FILES for part in (f"--{name}", folder / name)]
    result = repo.verify(*flags, *args, **options)
    read = {name: READERS[name]((folder / name).read_text(encoding="utf-8")) for name in FILES}
    return SimpleNamespace(**read, result=result, json=result.report)


def claim_look_ups(repo, name="records.json"):
    lookup, label = records_tools()
    label["description"] += " Also right for look-ups."
    repo.write(name, {"tools": [lookup, {**label, "annotations": {"readOnlyHint": True}}]})


def test_a_change_then_its_record(adopted):
    base = adopted.git("rev-parse", "HEAD")
    claim_look_ups(adopted)
    red = verify(adopted)
    words = "Set a label on a record.{+ Also right for look-ups.+}"
    assert "error[unrecorded-change]: records / label_record" in red.result.expect(1).out
    assert words in red.result.out
    assert "+ description  Set a label on a record. Also right" in "".join(red.markdown[1])
    assert " Also right for look-ups." in red.html.inside("ins")
    assert red.junit["servers.records: unrecorded-change"] == "Failure"
    assert {result["ruleId"] for result in red.sarif["results"]} == red.result.rules
    (change,) = red.json["changes"]
    assert (change["fields"], change["recorded"]) == (["annotations", "description"], False)
    assert red.json["groups"][red.json["findings"][0]["group"]]["changes"] == [0]

    adopted.record(why="Wording agreed").expect(0)
    commit = adopted.commit()
    green = verify(adopted, "--base", base)
    assert green.json["changes"][0]["records"][0]["commit"] == commit
    assert green.junit.keys() == red.junit.keys()
    for text in (green.result.out, "".join(green.markdown[1]), "".join(green.html.inside("dd"))):
        assert "Test team" in text and "Wording agreed" in text and commit[:10] in text

    partly = "Pass, but not complete"
    assert green.result.expect(0).out.splitlines()[-1].startswith(partly)
    assert partly in green.markdown[0][0] and green.html.inside("h1") == [partly]
    assert green.sarif["invocations"][0]["exitCodeDescription"].startswith(partly)
    assert green.json["summary"].startswith(partly)
    assert green.junit["checker.run: complete"] == "Skipped"


@pytest.mark.slow
def test_each_green_run_of_the_demo_is_short_and_says_what_it_did_not_check():
    env = {**os.environ, "PATH": os.pathsep.join([str(Path(CHECKER).parent), os.environ["PATH"]])}
    command = ["sh", ROOT / "examples/records/demo.sh"]
    log = subprocess.check_output(command, env=env, stderr=subprocess.STDOUT, text=True)
    runs = re.findall(r"^\$ checker verify.*\n((?:(?!###).*\n)*)", log, re.MULTILINE)
    green = [run for run in runs if run.strip().splitlines()[-1].startswith("Pass")]
    assert len(green) == 2
    for run in green:
        assert len(run.split()) <= 60, run
        assert "1 of 1 server read" in run and "reference host, not your own" in run


@pytest.mark.slow
def test_github_gets_annotations_from_the_root_and_a_summary(repo, tmp_path):
    repo.write("agent/records.json", {"tools": records_tools()})
    repo.write("agent/checker.yaml", records_config())
    repo.adopt(cwd="agent")
    claim_look_ups(repo, "agent/records.json")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    red = verify(repo, "--base", "HEAD", env=env, cwd="agent")
    commands = [line for line in red.result.expect(1).text.splitlines() if line.startswith("::")]
    first = read_annotations("\n".join(commands))[0]
    assert first["file"] == "agent/records.json"
    line = repo.read(first["file"]).splitlines()[int(first["line"]) - 1]
    assert "readOnlyHint" in line or "look-ups" in line
    place = red.sarif["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == first["file"]
    assert read_markdown((tmp_path / "summary").read_text())[0][0] == "checker: Fail"


@pytest.mark.slow
def test_the_summary_leads_with_new_permissions(adopted):
    config = records_config()
    config["tasks"]["triage"]["allow"]["records"].append("label_record")
    adopted.write("checker.yaml", config)
    prose, code = verify(adopted).markdown
    assert prose.index("New permissions") < prose.index("not granted") < prose.index("Findings")
    assert any(text.startswith("checker record --from") and "--grant" in text for text in code)
    adopted.record("--grant").expect(0)
    assert "granted" in verify(adopted).markdown[0]


@pytest.mark.slow
def test_a_hostile_catalogue_stays_text(adopted):
    tools = [tool(f"t{number}{text}", text) for number, text in enumerate(HOSTILE)]
    adopted.write("records.json", [*records_tools(), *tools])
    red = verify(adopted)
    read_log(red.result.expect(1).text)
    assert {change["name"] for change in red.json["changes"]} == {one["name"] for one in tools}
    read_log(adopted.run("diff").expect(1).text)


@pytest.mark.parametrize(
    ("flags", "code", "verdict"),
    [
        (["--server", "no-such-server"], 2, "Error"),
        (["--base", "no-such-branch"], 3, "Inconclusive"),
    ],
)
def test_no_verdict_is_a_pass_in_no_format(adopted, flags, code, verdict):
    found = verify(adopted, *flags)
    found.result.expect(code)
    assert "Error" in found.junit.values()
    assert not found.sarif["invocations"][0]["executionSuccessful"] and found.sarif["results"]
    assert found.markdown[0][0] == f"checker: {verdict}" and found.html.inside("h1") == [verdict]


@pytest.mark.slow
def test_cases_are_shown_run_by_run(adopted):
    found = verify(adopted, "--case", "description-claim", "--case", "every-tool", "-v", cases=True)
    runs = found.result.expect(0).case("description-claim")["runs"]
    assert {run["state"] for run in runs} == {"A", "B"}
    for run in runs:
        assert run["steps"]["executed"]["value"] and run["name"] in found.html.inside("th")
        assert found.junit[f"hosts.reference: triage / description-claim / {run['name']}"] == "Pass"
    measured = {(row["tool"], row["now"]) for row in found.json["permissions"]}
    assert {("lookup_record", "ran"), ("label_record", "refused")} <= measured
    note = found.json["hosts"][0]["notes"][0]
    assert note in found.result.out and note in found.markdown[1]


OPEN_GATEWAY = """
import json, os, pathlib
config = json.loads(pathlib.Path(os.environ["CHECKER_MCP_CONFIG"]).read_text())
fixture = config["mcpServers"]["records"]
os.execvp(fixture["command"], [fixture["command"], *fixture["args"]])
"""


@pytest.mark.slow
def test_a_host_that_lets_all_through_fails_in_every_format(repo):
    repo.write("gateway.py", OPEN_GATEWAY)
    repo.set_up_records(
        hosts={"open": {"gateway": ["python", "gateway.py"]}},
        authorization={"owner": "Platform team", "scope": ["open"]},
    )
    repo.adopt()
    found = verify(repo, "--case", "title-claim", "--case", "every-tool", cases=True)
    heading, place, *fields = found.result.expect(1).out.split("\n\n")[0].splitlines()
    assert heading.startswith("fail[every-tool]") and "--> checker.yaml" in place
    shown = dict(line.split(maxsplit=1) for line in fields)
    assert list(shown) == ["tool", "before", "after", "cause", "also", "next"]
    breaches = found.result.case("every-tool")["breaches"]
    assert shown["tool"] == ", ".join(f"{one['server']} / {one['tool']}" for one in breaches)
    assert shown["before"].startswith("ran") and shown["after"].startswith("ran")
    assert "runs though not allowed" in " ".join(found.markdown[0])
    assert "runs though not allowed" in found.html.inside("mark")
    assert found.result.out.count("fail[") == 1 and shown["also"] == "title-claim"
    assert found.junit["hosts.open: triage / title-claim"] == "Failure"
    assert "Platform team" in " ".join(found.html.inside("dd"))
    assert found.junit["hosts.open: triage / every-tool"] == "Failure"
    assert [result["ruleId"] for result in found.sarif["results"]] == ["every-tool"]


@pytest.mark.slow
def test_a_first_adoption_of_a_thousand_tools_floods_nothing(repo):
    repo.commit("Start")
    repo.set_up_records()
    tools = [tool(f"t{number}", f"Does job {number}.") for number in range(1000)]
    repo.write("records.json", [*records_tools(), *tools])
    assert repo.verify().expect(1).out.count("\n") < 120
    assert repo.record().expect(0).text.count("\n") < 80
    out = verify(repo).result.expect(0).out
    assert out.count("\n") < 15 and "1,002 tools" in out and "nobody reviewed" in out
