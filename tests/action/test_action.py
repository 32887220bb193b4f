"""`checker action`, with the variables that the runner makes from action.yml."""

import json
import re
import shlex
import tomllib

import pytest

from tests.action.forge import (
    ACTION,
    PLANNED,
    REPOSITORY,
    check_out,
    outputs,
    pull_request,
    run_action,
    summary,
)
from tests.support import ROOT

QUICK = {"no-cases": "true"}


def report_of(job):
    return json.loads(job.read(outputs(job)["json"]))


def test_a_failing_pull_request_gets_outputs_annotations_and_a_way_back(history, tmp_path):
    job = check_out(history.origin, tmp_path / "job", history.merged_unrecorded)
    paths = {"sarif": "out/a.sarif", "markdown": "a b.md", "html": job.path / "out/a.html"}
    event = pull_request(history.fork, history.unrecorded)
    result = run_action(job, "pull_request", event, {**QUICK, **paths}).expect(1)

    found = outputs(job)
    assert set(found) == set(ACTION["outputs"]) - PLANNED
    assert found == {
        "outcome": "fail",
        "exit-code": "1",
        "complete": "false",
        "changes": "1",
        "unrecorded": "1",
        "findings": str(len(report_of(job)["findings"])),
        **{name: "0" for name in found if name.startswith("cases-")},
        "servers": '["records"]',
        "hosts": '["reference"]',
        "json": "checker-reports/report.json",
        "junit": "checker-reports/junit.xml",
        "sarif": "out/a.sarif",
        "markdown": "a b.md",
        "html": "out/a.html",
        "evidence": "",
    }
    line = re.search(r"^::error file=records.json,line=(\d+)", result.out, re.MULTILINE)[1]
    assert "look-ups" in job.read("records.json").splitlines()[int(line) - 1]
    printed = re.search("checker (record --from [^`\n]*)", summary(job))[1]

    branch = check_out(history.origin, tmp_path / "branch", history.unrecorded, depth=0)
    branch.git("merge", "-q", "--no-edit", "origin/main")
    printed = printed.replace("REPORT.json", str(job.path / found["json"]))
    branch.run(*shlex.split(printed.replace("...", "Reviewed")), "--yes").expect(0)
    branch.verify("--base", "origin/main").expect(0)


@pytest.mark.parametrize(
    ("event", "given", "runs_cases"),
    [
        ("pull_request", "auto", False),
        pytest.param("merge_group", "true", False, marks=pytest.mark.slow),
        pytest.param("pull_request", "false", True, marks=pytest.mark.slow),
        pytest.param("merge_group", "auto", True, marks=pytest.mark.slow),
        pytest.param("schedule", "auto", True, marks=pytest.mark.slow),
    ],
)
def test_if_touched_is_on_for_pull_requests_alone(history, tmp_path, event, given, runs_cases):
    job = check_out(history.origin, tmp_path, history.merged_docs, depth=2)
    payload = {
        **pull_request(history.main, history.docs),
        "merge_group": {"base_sha": history.main},
    }
    selected = {"case": "new-tool\n\n annotation-read-only\n", "evidence": "evidence", "jobs": 2}
    run_action(job, event, payload, {"if-touched": given, **selected}).expect(0)
    found = outputs(job)
    assert (found["cases-passed"], found["evidence"]) == (
        ("2", "evidence") if runs_cases else ("0", "")
    )
    assert ("--if-touched" in summary(job)) != runs_cases


@pytest.mark.parametrize(
    ("given", "planned"),
    [
        ({}, {"planned-servers": "[]", "planned-hosts": "[]"}),
        ({"config": "no/config.yaml"}, {}),
        ({"if-touched": "sometimes"}, {}),
    ],
)
def test_a_plan_writes_no_file_and_never_fails(history, tmp_path, given, planned):
    job = check_out(history.origin, tmp_path, history.merged_docs, depth=2)
    event = pull_request(history.main, history.docs)
    run_action(job, "pull_request", event, {"mode": "plan", **given}).expect(0)
    assert (outputs(job), summary(job), job.git("status", "--short")) == (planned, "", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workflow", "source", "is_linked"),
    [
        ("checker-record", REPOSITORY, True),
        ("checker-other-record", REPOSITORY, False),
        ("checker-record", "stranger/agent", False),
        ("checker-record", None, False),
    ],
)
def test_the_summary_links_to_a_record_workflow_that_can_serve(
    history, tmp_path, workflow, source, is_linked
):
    job = check_out(history.origin, tmp_path, history.merged_unrecorded, depth=2)
    job.write(f".github/workflows/{workflow}.yml", "on: workflow_dispatch\n")
    event = pull_request(history.main, history.unrecorded, source=source)
    run_action(job, "pull_request", event, QUICK, GITHUB_HEAD_REF="[a](b)").expect(1)
    link = f"(https://github.com/{REPOSITORY}/actions/workflows/{workflow}.yml). Give it `[a](b)`"
    assert (link in summary(job)) == is_linked


@pytest.mark.slow
@pytest.mark.parametrize(("tool", "is_linked"), [("label_record", True), ("*", False)])
def test_the_link_asks_for_a_grant_and_is_left_out_where_a_waiver_is_needed(
    adopted, tmp_path, tool, is_linked
):
    adopted.write(
        "checker.yaml", adopted.read("checker.yaml").replace("lookup_record", f"'{tool}'")
    )
    adopted.write(".github/workflows/checker-record.yml", "on: workflow_dispatch\n")
    job = check_out(adopted, tmp_path / "job", adopted.commit())
    branch = {"GITHUB_REF_TYPE": "branch", "GITHUB_REF_NAME": "main"}
    run_action(job, "schedule", {}, QUICK, **branch).expect(1)
    assert ("`main` as `branch`, and tick `grant`" in summary(job)) == is_linked


@pytest.mark.slow
def test_the_base_input_outranks_the_event_and_a_report_can_be_turned_off(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.merged, depth=0)
    run_action(job, "schedule", {}, {**QUICK, "base": history.fork, "junit": ""}).expect(0)
    assert [outputs(job)[name] for name in ("changes", "unrecorded", "junit")] == ["2", "0", ""]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("offline", "yes\n::set-output name=outcome::pass"),
        ("junit", "link/junit.xml"),
        *(
            pytest.param(*one, marks=pytest.mark.slow)
            for one in [
                ("if-touched", "sometimes"),
                ("no-cases", "1"),
                ("mode", "record"),
                ("jobs", "0"),
                ("jobs", "²"),
                ("evidence", "../evidence"),
                ("config", "no/config.yaml"),
                *((selector, "nothing") for selector in ("server", "host", "task", "case")),
            ]
        ),
    ],
)
def test_a_bad_input_is_an_error_with_a_report_and_outputs(history, tmp_path, name, value):
    job = check_out(history.origin, tmp_path, history.main)
    (job.path / "link").symlink_to(tmp_path)
    result = run_action(job, "schedule", {}, {name: value}).expect(2)
    assert name in result.err
    assert outputs(job)["outcome"] == report_of(job)["outcome"] == "error"
    assert not re.search(r"^\s*::set-output", result.text, re.MULTILINE)
    assert not (tmp_path / "junit.xml").exists()


def test_the_manual_names_every_input_and_output():
    page = (ROOT / "docs/ci.md").read_text()
    section = page[page.index("## The Action") : page.index("### On the runner")]
    first_cells = "".join(re.findall(r"^\|[^|]*", section, re.MULTILINE))
    assert sorted(re.findall("`(.*?)`", first_cells)) == sorted(
        [*ACTION["inputs"], *ACTION["outputs"]]
    )


def test_the_image_pins_what_the_package_needs_at_the_versions_that_are_tested():
    def pins(name):
        return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / name).read_text(), re.MULTILINE))

    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    runtime = pins("image/runtime.txt")
    assert {re.match(r"[\w.-]+", need)[0].lower() for need in needs} <= set(runtime)
    in_image = {**runtime, **pins("image/build.txt")}
    assert in_image.items() <= pins("requirements-dev.txt").items(), "Run `make lock-image`."
