"""`checker access` tells what each agent may call, why, and which record granted it."""

import csv
import io
import json
import sys

import pytest

from tests.access.edits import (
    CLAUDE,
    CODEX,
    LABEL,
    LOOKUP,
    MCP,
    READ_ONLY,
    approve,
    claude,
    codex,
    hook,
    mcp,
    script,
    skill,
    write,
)
from tests.support import Repo, tool

WIPE = "mcp__records__wipe_all"
CATALOGUE = {
    "records.json": [
        tool("lookup_record"),
        tool("label_record"),
        tool("count_records", annotations=READ_ONLY),
        tool("wipe_all", annotations={"destructiveHint": True}),
    ]
}
TWO_AGENTS = CATALOGUE | mcp() | claude(deny=[WIPE]) | codex(approve("lookup_record"))


def rows_of(repo, *args, **options):
    return json.loads(repo.run("access", "--json", "-", *args, **options).expect(0).out)["access"]


def by_tool(rows, agent="claude-code", actor=None):
    return {row["tool"]: row for row in rows if (row["agent"], row["actor"]) == (agent, actor)}


def levels(rows):
    return {name: (row["level"], row["because"]) for name, row in rows.items()}


def cited(repo, row):
    return repo.read(row["file"]).splitlines()[row["line"] - 1]


def records_of(repo):
    return {path.stem for path in (repo.path / ".checker/changes").iterdir()}


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Two agents and a skill, adopted. The tests that share it only read it."""
    repo = Repo.create(tmp_path_factory.mktemp("access") / "repo")
    write(repo, TWO_AGENTS | skill(allowed_tools=LABEL))
    repo.adopt()
    return repo


@pytest.fixture(scope="module")
def rows(project):
    return rows_of(project)


def test_each_tool_has_a_level_and_a_cause(rows):
    assert levels(by_tool(rows)) == {
        "lookup_record": ("unasked", "rule"),
        "label_record": ("asks", "default"),
        "count_records": ("asks", "default"),
        "wipe_all": ("refused", "rule"),
    }
    assert {row["server"] for row in rows} == {"records"}


def test_a_tool_that_runs_on_its_servers_word_is_put_down_to_the_hint(rows):
    assert levels(by_tool(rows, "codex")) == {
        "lookup_record": ("unasked", "rule"),
        "label_record": ("asks", "default"),
        "count_records": ("unasked", "hint"),
        "wipe_all": ("asks", "default"),
    }


@pytest.mark.parametrize(
    ("agent", "name", "file", "text"),
    [
        ("claude-code", "lookup_record", CLAUDE, LOOKUP),
        ("claude-code", "wipe_all", CLAUDE, WIPE),
        ("codex", "lookup_record", CODEX, "tools.lookup_record.approval_mode"),
    ],
)
def test_a_rule_is_cited_by_its_file_and_line(project, rows, agent, name, file, text):
    row = by_tool(rows, agent)[name]
    assert row["file"] == file
    assert text in cited(project, row)


def test_a_default_has_no_file_and_no_line(rows):
    row = by_tool(rows)["label_record"]
    assert (row["file"], row["line"]) == (None, None)


def test_a_skill_is_an_actor_with_levels_of_its_own(project, rows):
    (actor,) = {row["actor"] for row in rows if row["actor_kind"] == "skill"}
    assert "tidy" in actor
    row = by_tool(rows, actor=actor)["label_record"]
    assert (row["level"], row["file"]) == ("unasked", ".claude/skills/tidy/SKILL.md")
    assert LABEL in cited(project, row)


def test_only_a_tool_that_says_so_is_destructive(rows):
    assert {(row["tool"], row["destructive"]) for row in rows} == {
        ("lookup_record", False),
        ("label_record", False),
        ("count_records", False),
        ("wipe_all", True),
    }


def test_what_ran_unasked_from_the_start_names_the_adopting_record(project, rows):
    (adoption,) = records_of(project)
    assert {(row["level"], row["record"]) for row in rows} == {
        ("unasked", adoption),
        ("asks", None),
        ("refused", None),
    }


@pytest.mark.slow
def test_a_new_rule_has_no_record_until_one_grants_it(repo):
    write(repo, claude())
    repo.adopt()
    (adoption,) = records_of(repo)
    write(repo, claude(allow=[LOOKUP, LABEL]))
    row = by_tool(rows_of(repo))["label_record"]
    assert (row["level"], row["record"]) == ("unasked", None)
    repo.record("--grant").expect(0)
    (grant,) = records_of(repo) - {adoption}
    assert {name: row["record"] for name, row in by_tool(rows_of(repo)).items()} == {
        "lookup_record": adoption,
        "label_record": grant,
    }


@pytest.mark.slow
def test_a_rule_that_replaced_a_wider_one_names_the_record_of_that_edit(repo):
    write(repo, claude(allow=["mcp__records"]))
    repo.adopt()
    (adoption,) = records_of(repo)
    write(repo, claude(allow=[LABEL]))
    repo.record().expect(0)
    (edit,) = records_of(repo) - {adoption}
    assert by_tool(rows_of(repo))["label_record"]["record"] == edit


def test_a_tool_that_a_hook_may_approve_is_unknown_and_counts_as_unasked(repo):
    write(repo, claude(hook(LABEL)) | script("decide"))
    row = by_tool(rows_of(repo, "--unasked"))["label_record"]
    assert (row["level"], row["because"], row["file"]) == ("unknown", "hook", CLAUDE)


def test_tools_on_which_the_agents_disagree_are_marked(project, rows):
    disputed = {"count_records", "wipe_all"}
    assert {row["tool"] for row in rows if row["agents_disagree"]} == disputed
    lines = project.run("access").expect(0).out.splitlines()
    marked = [line.split()[3] for line in lines if line.startswith("! records / ")]
    assert sorted(marked) == sorted([*disputed, *disputed])
    assert "! marks a tool on which the agents disagree." in lines


def test_the_terminal_shows_a_table_for_each_agent(project, rows):
    tables = project.run("access").expect(0).out.split("\n\n")
    for agent, title in (("claude-code", "Claude Code"), ("codex", "Codex")):
        table = next(table for table in tables if table.startswith(title))
        row = by_tool(rows, agent)["lookup_record"]
        (line,) = [line for line in table.splitlines() if "lookup_record" in line]
        place = f"{row['file']}:{row['line']}"
        assert line.split() == ["records", "/", row["tool"], "unasked", place, "no", row["record"]]


def test_unasked_leaves_out_what_asks_or_is_refused(project, rows):
    result = project.run("access", "--unasked", "--json", "-").expect(0)
    assert json.loads(result.out)["access"] == [row for row in rows if row["level"] == "unasked"]
    assert "count_records" in result.err
    assert "wipe_all" not in result.err


def test_the_csv_file_holds_the_same_rows_as_the_json(project, rows, tmp_path):
    def cell(value):
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    project.run("access", "--csv", tmp_path / "access.csv").expect(0)
    written = list(csv.DictReader(io.StringIO((tmp_path / "access.csv").read_text())))
    assert written == [{field: cell(value) for field, value in row.items()} for row in rows]


def test_a_name_in_the_csv_file_is_not_taken_for_a_formula(repo):
    write(repo, claude() | {"records.json": [tool("lookup_record"), tool("=1+1")]})
    text = repo.run("access", "--csv", "-").expect(0).out
    assert {row["tool"] for row in csv.DictReader(io.StringIO(text))} == {"lookup_record", "'=1+1"}


@pytest.mark.parametrize("has_config", [False, True], ids=["no config", "no catalogue"])
def test_with_no_tools_on_record_it_shows_the_rules_and_starts_and_writes_nothing(repo, has_config):
    outside = repo.path.parent
    leaves_a_trace = ["-c", f"open({str(outside / 'started')!r}, 'w')"]
    for name, content in (
        mcp(command=sys.executable, args=leaves_a_trace)
        | claude(allow=["mcp__records__lookup_*"], deny=[WIPE])
        | ({"checker.yaml": {"version": 1, "import": [MCP, CLAUDE]}} if has_config else {})
    ).items():
        repo.write(name, content)
    repo.commit()
    before = files_under(outside)

    asked_for = {outside / "access.json", outside / "access.csv"}
    text = repo.run("access", "--json", "../access.json", "--csv", "../access.csv").expect(0).out

    after = files_under(outside)
    assert {path for path in {*before, *after} if before.get(path) != after.get(path)} == asked_for
    report = json.loads(after[outside / "access.json"])
    shown = by_tool(report["access"])
    assert levels(shown) == {
        "lookup_*": ("unasked", "rule"),
        "wipe_all": ("refused", "rule"),
        "*": ("asks", "default"),
    }
    assert {(row["destructive"], row["record"]) for row in shown.values()} == {(None, None)}
    assert "mcp__records__lookup_*" in cited(repo, shown["lookup_*"])
    assert any("No tools are on record for records" in line for line in report["not_read"])
    assert ("`checker init`" in text, "destructive" in text) == (not has_config, False)


def test_a_repository_with_no_agent_says_so(repo):
    result = repo.run("access", "--json", "-").expect(0)
    assert json.loads(result.out)["access"] == []
    assert "No agent's file" in result.err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["policy.json", "records.json"])
def test_a_damaged_baseline_is_an_error_and_not_a_shorter_table(repo, name):
    write(repo, TWO_AGENTS)
    repo.adopt()
    file = f".checker/baseline/{name}"
    repo.write(file, f"<<<<<<< HEAD\n{repo.read(file)}")
    result = repo.run("access").expect(2)
    assert (file in result.err, "checker record" in result.err, result.out) == (True, True, "")
