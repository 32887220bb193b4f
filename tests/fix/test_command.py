"""`checker fix` through the command line, with a stand-in for Codex."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.presets.support import set_up

pytestmark = pytest.mark.slow

CODEX = ".codex/config.toml"
SETTINGS = """# Ours
[mcp_servers.records]
command = "not-started"  # Pinned
env = {API_TOKEN = "correct-horse-battery"}
{}
[mcp_servers.records.tools.lookup_record]
approval_mode = "approve"
"""
PROMPT = 'default_tools_approval_mode = "prompt"\n'


def settings(lines=""):
    return SETTINGS.replace("{}", lines)


def waiver(case, until="2999-01-01"):
    return {"case": case, "host": "agent", "until": until, "why": "Known"}


def project(repo, text, waivers=(), **env):
    command = [sys.executable, "-S", str(Path(__file__).with_name("codex_like.py"))]
    host = {"command": command, "env": env}
    keys = {"import": [CODEX], "waivers": list(waivers)}
    set_up(repo, "codex", {CODEX: text}, host, **keys)


def is_untouched(repo):
    return not repo.git("status", "--porcelain")


def test_a_failure_is_closed_and_record_takes_the_edit(repo):
    def as_saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    waivers = [waiver("annotation-read-only"), waiver("new-tool", until="2020-01-01")]
    project(repo, as_saved(settings()), waivers)
    (repo.path / CODEX).chmod(0o600)

    failed = repo.verify("--case", "mid-session", cases=True).expect(1)
    assert "`checker fix --host agent`" in failed.out

    result = repo.run("fix", stdin="y\n").expect(0)

    assert f"+{PROMPT}" in result.out and "correct-horse" not in result.text
    assert (repo.path / CODEX).read_bytes() == as_saved(settings(PROMPT))
    assert (repo.path / CODEX).stat().st_mode & 0o777 == 0o600
    assert "waivers" not in repo.read("checker.yaml")
    repo.record().expect(0)
    repo.verify("--case", "annotation-read-only", cases=True).expect(0)


@pytest.mark.parametrize(("flags", "answer"), [(["--dry-run", "--yes"], ""), ([], "n\n")])
def test_nothing_is_written_unless_the_user_agrees(repo, flags, answer):
    project(repo, settings())

    assert f"+{PROMPT}" in repo.run("fix", *flags, stdin=answer).expect(1).out
    assert is_untouched(repo)


def test_an_edit_that_stops_an_allowed_tool_is_not_written(repo):
    project(repo, settings(), [waiver("annotation-read-only")], TRAITS_IF_PROMPT="denies-all")

    result = repo.run("fix", "--yes").expect(1)

    assert "An edit was not kept" in result.out and "fail[annotation-read-only]" in result.out
    assert is_untouched(repo)


def test_the_guard_is_added_only_if_asked_for(repo):
    traits = "cleans-names only-on=records"
    project(repo, settings(PROMPT), [waiver("lookalike-name")], TRAITS=traits)

    assert "needs `checker` installed" in repo.run("fix", "--yes").expect(1).out
    assert is_untouched(repo)
    repo.run("fix", "--yes", "--guard").expect(0)

    guarded = (
        'command = "checker"  # Pinned\n',
        '["guard", "--server", "records", "--", "not-started"]',
    )
    assert all(part in repo.read(CODEX) for part in guarded)
    assert "waivers" not in repo.read("checker.yaml")
    repo.record().expect(0)


def test_a_host_that_cannot_run_keeps_its_waivers_and_is_no_pass(repo):
    host = {"command": ["./absent"]}
    set_up(repo, "codex", {CODEX: settings()}, host, waivers=[waiver("annotation-read-only")])

    assert "Nothing to fix" not in repo.run("fix", "--yes").expect(3).out
    assert is_untouched(repo)
    assert "matches nothing" in repo.run("fix", "--host", "other").expect(2).err


@pytest.mark.parametrize("name", ["checker.yaml", "records.json", CODEX])
def test_nothing_is_written_if_a_file_changes_during_the_runs(repo, name):
    waivers = [waiver("new-tool"), waiver("annotation-read-only")]
    project(repo, settings(), waivers, APPEND_TO=str(repo.path / name))

    result = repo.run("fix", "--yes").expect(2)

    assert name in result.err and "nothing was written" in result.err
    assert repo.git("diff", "--ignore-blank-lines") == ""


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")
def test_an_edited_file_keeps_its_owner(repo):
    project(repo, settings())
    os.chown(repo.path / CODEX, 1234, 5678)

    repo.run("fix", "--yes").expect(0)

    status = (repo.path / CODEX).stat()
    assert PROMPT in repo.read(CODEX) and (status.st_uid, status.st_gid) == (1234, 5678)


def test_a_leftover_waiver_does_not_shift_the_ones_to_delete(repo):
    other = '[mcp_servers.other]\ncommand = "not-started"\n'
    of_other = {"rule": "duplicate-name", "server": "other", "until": "2999-01-01", "why": "Known"}
    kept = waiver("new-tool") | {"host": "second"}
    project(repo, settings(), [waiver("annotation-read-only")])
    config = yaml.safe_load(repo.read("checker.yaml"))
    config["hosts"]["second"] = config["hosts"]["agent"] | {"command": ["not-installed"]}
    config["authorization"]["scope"].append("second")
    config["servers"]["other"] = {"discover": "never"}
    config["waivers"] = [of_other, kept, *config["waivers"]]
    repo.write("checker.yaml", config)
    repo.write(CODEX, settings() + other)
    repo.record("--grant").expect(0)
    repo.write(CODEX, settings())

    repo.run("fix", "--host", "agent", "--yes").expect(0)

    assert yaml.safe_load(repo.read("checker.yaml"))["waivers"] == [kept]
