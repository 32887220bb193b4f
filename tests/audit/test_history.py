"""`checker access` and `checker log` answer from git, for one repository or several."""

import csv
import io
import json
import shutil

import pytest

from tests.access.edits import CLAUDE, LABEL, LOOKUP, claude, codex, mcp, write
from tests.support import Repo

pytestmark = pytest.mark.slow
TEAM, ZOE = "Test team <team@example.test>", "Zoë <zoe@example.test>"


def on(repo, when):
    repo.env |= {"GIT_COMMITTER_DATE": when, "GIT_AUTHOR_DATE": when}
    return repo


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """No config in January, adopted in February, and a grant from March that is merged in April."""
    repo = Repo.create(tmp_path_factory.mktemp("history") / "team")
    for name, content in (mcp() | claude(allow=["mcp__records"])).items():
        repo.write(name, content)
    repo.commits = {"bare": on(repo, "2026-01-10T12:00:00Z").commit()}
    write(repo, mcp() | claude())
    repo.commits["adopted"] = on(repo, "2026-02-10T23:30:00-02:00").adopt()
    repo.git("switch", "-q", "-c", "side")
    write(repo, mcp() | claude(allow=[LOOKUP, LABEL]))
    repo.record("--grant", "--by", "Security", why="Grant").expect(0)
    repo.git("add", "-A")
    on(repo, "2026-03-10T12:00:00Z").git("commit", "-qm", "Grant", f"--author={ZOE}")
    repo.commits["granted"] = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "main")
    on(repo, "2026-04-10T12:00:00Z").git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    repo.commits["merged"] = repo.git("rev-parse", "HEAD")
    return repo


def clone(team, path, *flags):
    team.git("clone", "-q", *flags, f"file://{team.path}", str(path))
    return Repo(path)


def report(repo, *args, code=0, **options):
    return json.loads(repo.run(*args, "--json", "-", **options).expect(code).out)


def label(found):
    (row,) = [row for row in found["access"] if row["tool"] in ("label_record", "*")]
    return row


@pytest.mark.parametrize(
    ("at", "commit", "level"),
    [
        ("2026-02-10", "bare", "unasked"),
        ("2026-04-09", "adopted", "asks"),
        ("2026-04-10", "merged", "unasked"),
    ],
)
def test_a_day_is_the_branch_at_its_end_in_utc(team, at, commit, level):
    result = team.run("access", "--at", at, "--json", "-", env={"TZ": "America/Sao_Paulo"})
    row = label(json.loads(result.expect(0).out))
    assert (row["at"], row["level"]) == (team.commits[commit], level)
    assert f"As of commit {team.commits[commit]}" in result.err


def test_a_ref_gives_the_rows_of_a_normal_run_and_touches_and_runs_nothing(team, tmp_path):
    repo = clone(team, tmp_path / "repo")
    repo.write("sub/file", "")
    normal = report(repo, "access", cwd="sub")["access"]
    assert label({"access": normal})["file"] == f"../{CLAUDE}"
    repo.write(".gitattributes", "*.json filter=trace\n")
    commit = repo.commit()
    repo.write(CLAUDE, "{")
    trace = repo.write("../hooks/trace", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    trace.chmod(0o755)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        shutil.copy(trace, trace.with_name(hook))
    programs = {
        "core.hooksPath": trace.parent,
        "core.fsmonitor": trace,
        "filter.trace.smudge": trace,
    }
    for key, path in programs.items():
        repo.git("config", "--global", key, str(path))
    (tmp_path / "temporary").mkdir()
    env = {"TMPDIR": str(tmp_path / "temporary"), "GIT_INDEX_FILE": str(repo.path / ".git/index")}
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    found = report(repo, "access", "--at", "HEAD", cwd="sub", env=env)

    assert before == {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert found["access"] == [row | {"at": commit} for row in normal]
    assert any("through a filter" in note for note in found["not_read"])


@pytest.mark.parametrize(
    ("at", "cwd", "words"),
    [
        ("nowhere", ".", "`nowhere` is neither a date nor a commit"),
        ("2026-02-30", ".", "2026-02-30 is not a date"),
        ("2026-01-09", ".", "Its first commit is from 2026-01-10"),
        ("HEAD", "..", "not in a git repository"),
    ],
)
def test_a_time_that_git_does_not_have_is_an_error(team, at, cwd, words):
    assert words in team.run("access", "--at", at, cwd=cwd).expect(2).err


def test_a_partial_clone_fetches_nothing(team, tmp_path):
    team.git("config", "uploadpack.allowFilter", "true")
    repo = clone(team, tmp_path / "repo", "--filter=blob:none")
    objects = set((repo.path / ".git/objects").rglob("*"))
    assert "partial clone" in repo.run("access", "--at", "2026-01-10").expect(3).err
    assert set((repo.path / ".git/objects").rglob("*")) == objects


def test_a_shallow_clone_says_what_it_lacks(team, tmp_path):
    clone(team, tmp_path / "repo", "--depth=1").git("worktree", "add", "-q", "../linked")
    repo = Repo(tmp_path / "linked")
    assert "--unshallow" in repo.run("access", "--at", "2026-04-09").expect(3).err
    row = label(report(repo, "access", "--at", "2026-04-10"))
    assert (row["by"], row["commit"], row["no_commit"]) == ("Security", None, "shallow")
    assert "the clone is shallow" in repo.run("log").expect(0).out


def test_a_record_is_shown_with_its_commit_and_that_commits_author(team):
    commit = team.commits["granted"]
    result = team.run("access", "--csv", "-").expect(0)
    row = label({"access": csv.DictReader(io.StringIO(result.out.removeprefix("\ufeff")))})
    assert (row["by"], row["commit"], row["author"]) == ("Security", commit, ZOE)
    listed = [row["record"], "Security", commit[:12], *ZOE.split()]
    assert listed in [line.split() for line in result.err.splitlines()]
    result = team.run("log", "--json", "-").expect(0)
    assert [record["author"] for record in json.loads(result.out)["records"]] == [ZOE, TEAM]
    assert f"commit  {commit[:12]}\n  author  {ZOE}" in result.err


def test_the_log_is_filtered_by_when_a_record_arrived_and_by_grants(team, tmp_path):
    repo = clone(team, tmp_path / "repo")
    write(repo, mcp() | claude())
    repo.record(why="Narrow").expect(0)

    def whys(*args):
        return [record["why"] for record in report(repo, "log", *args)["records"]]

    assert whys("--since", "2026-04-10") == ["Narrow", "Grant"]
    assert whys("--since", "2026-04-11") == ["Narrow"]
    assert whys("--since", team.commits["adopted"], "--grants") == ["Grant"]
    assert whys("records", "lookup_record", "--grants", "--since", "2020-01-01") == ["Adopt"]
    assert "not committed yet" in repo.run("log", "--since", "HEAD").expect(0).out


def test_folders_share_a_table_and_a_bad_one_costs_only_its_own_rows(team, tmp_path):
    first = clone(team, tmp_path / "a/app")
    second, bad = Repo.create(tmp_path / "b/app"), Repo.create(tmp_path / "bad")
    second.write(*codex('disabled_tools = ["label_record"]').popitem())
    bad.write("checker.yaml", "version: [")
    (tmp_path / "checker.yaml").write_text("This one is no repository's own.")

    result = first.run(
        "access", "a/app", "bad", "gone", "b/app", "./a/app", "--json", "-", cwd="../.."
    )

    found = json.loads(result.expect(2).out)
    rows = [row for row in found["access"] if row["tool"] == "label_record"]
    assert [
        (row["repository"], row["level"], row["file"], row["agents_disagree"]) for row in rows
    ] == [
        ("a/app", "unasked", f"a/app/{CLAUDE}", False),
        ("b/app", "refused", "b/app/.codex/config.toml", False),
    ]
    assert [one["repository"] for one in found["repositories"] if one["error"]] == ["bad", "gone"]
    assert result.err.split()[:4] == ["repository", "agent", "tool", "level"]
    assert result.err.count(" level ") == 1 and "bad/checker.yaml" in result.err


def test_each_folder_has_its_own_commit_for_a_day(team, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.write(*mcp().popitem())
    commit = on(other, "2026-03-01T00:00:00Z").commit()
    found = report(other, "access", ".", "..", team.path, "--at", "2026-03-01", code=2)
    assert "not in a git repository" in found["repositories"][1]["error"]["message"]
    assert {(row["repository"], row["at"]) for row in found["access"]} == {
        (".", commit),
        (str(team.path), team.commits["adopted"]),
    }


def test_a_repository_that_git_cannot_read_is_not_passed_over(repo):
    repo.write(*mcp().popitem())
    repo.write(".git/index", "damaged")
    found = report(repo, "access", ".", code=3)
    assert label(found)["level"] == "asks"
    assert "git cannot read" in found["repositories"][0]["error"]["message"]
