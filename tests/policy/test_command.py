"""A policy through the installed command, in real repositories."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from tests.action.forge import outputs, run_action
from tests.action.manual import pasted
from tests.control import vendors
from tests.policy.support import DB, DESTRUCTIVE, POLICY, TOOLS, entry, lay_out, mcp, with_catalogue
from tests.support import ROOT, Repo, tool

DENY = {"servers": {"deny": [{"package": "left-pad-mcp"}]}}
BAD = entry("npx left-pad-mcp@1.0.0")
SETTINGS = ".claude/settings.json"
WIPES = mcp(db=DB) | {SETTINGS: {"permissions": {"allow": ["mcp__db__get_row", "mcp__db__wipe"]}}}
slow = pytest.mark.slow


def watch_starts(repo):
    """Put an `npx` on PATH that only notes its start. Return the file of its notes."""
    log = repo.path.parent / "started"
    repo.write("../bin/npx", f'#!/bin/sh\necho "$*" >> "{log}"\n').chmod(0o755)
    repo.env["PATH"] = f"{repo.path.parent}/bin:{repo.env['PATH']}"
    return log


def test_with_no_config_the_files_alone_are_checked_and_nothing_starts(repo):
    started = watch_starts(repo)
    lay_out(repo, pasted()["policy.yaml"], mcp(db=DB, pad=BAD))
    repo.commit()
    reports = [word for name in ("junit", "sarif", "html") for word in (f"--{name}", f"../{name}")]
    red = repo.verify("--policy", POLICY, *reports, cases=True).expect(1)
    ((finding),) = red.report["findings"]
    assert (finding["file"], finding["line"], finding["mend"]) == (
        ".mcp.json",
        10,
        "Remove the server.",
    )
    assert finding["policy"] == {"file": POLICY, "line": 4}
    failed = ElementTree.fromstring(repo.read("../junit")).findall(".//testcase[failure]")
    assert [test.get("name") for test in failed] == ["policy-violation"]
    assert all(f"{POLICY}:4" in repo.read(f"../{name}") for name in ("sarif", "html"))
    repo.write(".mcp.json", mcp(db=DB)[".mcp.json"])
    assert repo.verify("--policy", POLICY, cases=True).expect(0).report["complete"]
    assert not started.exists() and repo.git("status", "--porcelain") == "M .mcp.json"


@slow
@pytest.mark.parametrize(
    "env", [{"CI": "true"}, {"GITHUB_EVENT_NAME": "pull_request"}, {"GITLAB_CI": "true"}]
)
def test_the_policy_alone_is_no_pass_if_the_base_that_may_have_a_config_is_unknown(repo, env):
    lay_out(repo, DENY, mcp(db=DB))
    repo.commit()
    report = repo.verify("--policy", POLICY, env=env).expect(3).report
    assert [problem["part"] for problem in report["problems"]] == ["base"]
    repo.verify("--policy", POLICY, "--base", "HEAD", env=env).expect(0)


@slow
def test_every_command_says_what_it_did_not_hold_to_the_policy(repo):
    lay_out(repo, DESTRUCTIVE, WIPES)
    repo.commit()
    for command in ("verify", "fix", "access"):
        said = repo.run(command, "--policy", POLICY).expect(0).text
        assert "db / wipe: approved by name and not on record" in said


@slow
def test_a_past_commit_names_the_policy_that_git_has_no_copy_of(repo):
    lay_out(repo, DESTRUCTIVE, WIPES | with_catalogue(policy=POLICY))
    repo.commit()
    assert "[policy-violation]" in repo.run("access").expect(0).out
    then = repo.run("access", "--at", "HEAD").expect(0).out
    assert "[policy-violation]" not in then and f"no copy of the policy {POLICY}" in then


def test_the_published_schema_is_current_and_fits_the_manuals_policy(repo):
    printed = repo.run("schema", "--policy").expect(0).out
    assert printed == (ROOT / "policy.schema.json").read_text()
    jsonschema.validate(
        yaml.load(pasted()["policy.yaml"], yaml.BaseLoader) | {"version": 1} | DESTRUCTIVE,
        json.loads(printed),
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"version": 1, "servers": {"deny": [{"name": "a"}]}}, json.loads(printed)
        )


@slow
@pytest.mark.parametrize("command", ["verify", "hook", "access", "init", "fix"])
def test_a_missing_policy_stops_every_command_before_anything_starts(repo, command):
    started = watch_starts(repo)
    lay_out(repo, {}, mcp(db=DB))
    flags = ["--yes"] * (command in ("init", "fix"))
    assert "gone.yaml" in repo.run(command, *flags, "--policy", "gone.yaml").expect(2).text
    repo.run(command, *flags, env={"CHECKER_POLICY": "gone.yaml"}).expect(2)
    assert not started.exists() and not (repo.path / "checker.yaml").exists()


@slow
def test_policies_from_every_source_hold_together(repo):
    names = ("flag", "second", "variable", "key")
    for name in names:
        excuse = {"package": "*", "path": ".cursor", "why": "Mine."}
        rules = {"servers": {"deny": [{"package": f"{name}-mcp"}]}, "exceptions": [excuse]}
        repo.write(f"../{name}.yaml", {"version": 1, **rules})
    lay_out(repo, {}, mcp(**{name: entry(f"npx {name}-mcp") for name in names}))
    repo.write("checker.yaml", {"version": 1, "policy": "../key.yaml", "exclude": [".mcp.json"]})
    flags = ("--policy", "../flag.yaml", "--policy", "../second.yaml")
    env = {"CHECKER_POLICY": "../variable.yaml:../flag.yaml"}
    report = repo.verify(*flags, env=env).expect(1).report
    assert [one["server"] for one in report["findings"] if "policy" in one] == [*names]
    assert repo.run("hook", *flags, env=env).expect(1).out.count("[policy-violation]") == 4


@slow
def test_the_action_takes_several_policies(repo):
    lay_out(repo, DENY, mcp(a=BAD) | {"../open.yaml": "version: 1\n"})
    repo.commit()
    run_action(repo, "schedule", {}, {"policy": "../open.yaml"}).expect(0)
    red = run_action(repo, "schedule", {}, {"policy": f"../open.yaml\n{POLICY}\n"}).expect(1)
    assert "::error file=.mcp.json,line=3" in red.out and outputs(repo)["findings"] == "1"


@slow
def test_nothing_in_the_repository_excuses_a_breach_and_an_untouched_run_sees_it(repo):
    lay_out(repo, DESTRUCTIVE, WIPES | with_catalogue())
    repo.adopt()
    repo.write("README.md", "Hello\n")
    assert repo.verify("--if-touched", "--policy", POLICY).expect(1).rules == {"policy-violation"}
    config = with_catalogue()["checker.yaml"]
    repo.write("checker.yaml", config | {"exclude": [".claude/**"]})
    repo.record("--grant").expect(0)
    assert repo.verify("--policy", POLICY).expect(1).rules == {"policy-violation"}
    waiver = {"rule": "policy-violation", "why": "No.", "until": "2999-01-01"}
    repo.write("checker.yaml", config | {"waivers": [waiver]})
    assert "cannot be waived" in repo.verify("--policy", POLICY).expect(2).text
    (repo.path / "checker.yaml").unlink()
    assert "removes the config" in repo.verify("--policy", POLICY).expect(2).text


@slow
@pytest.mark.parametrize(("name", "now"), [("db", ["wipe"]), ("db", []), ("db2", ["wipe"])])
def test_a_granted_record_cannot_take_a_destructive_hint_back(repo, name, now):
    lay_out(repo, DESTRUCTIVE, mcp(db=DB) | with_catalogue())
    repo.adopt()
    files = with_catalogue([*TOOLS[:2], *map(tool, now)], servers={name: {"catalogue": "db.json"}})
    allowing = {SETTINGS: {"permissions": {"allow": [f"mcp__{name}__wipe"]}}}
    lay_out(repo, DESTRUCTIVE, mcp(**{name: DB}) | allowing | files)
    repo.record("--grant").expect(0)
    assert repo.verify("--policy", POLICY).expect(1).rules == {"policy-violation"}


@slow
def test_a_config_in_a_folder_puts_its_tools_on_record_for_the_whole_repository(repo):
    files = (
        mcp(db=DB) | {SETTINGS: {"permissions": {"allow": ["mcp__db"]}}} | with_catalogue(TOOLS[:2])
    )
    lay_out(repo, DESTRUCTIVE, {f"app/{name}": content for name, content in files.items()})
    repo.verify("--policy", POLICY).expect(1)
    repo.record(cwd="app").expect(0)
    repo.verify("--policy", POLICY).expect(0)


@slow
@pytest.mark.parametrize(
    ("origin", "env", "code"),
    [
        ("git@github.com:Acme/billing.git", {}, 0),
        ("https://user:pw@github.com/acme/billing/", {}, 0),
        ("ssh://git@host.test:22/acme/billing.git", {}, 0),
        ("https://github.com/evil/acme/billing", {}, 1),
        ("https://github.com/acme/billing", {"GITHUB_REPOSITORY": "acme/other"}, 1),
        ("https://github.com/acme/other", {"CI_PROJECT_PATH": "acme/billing"}, 0),
    ],
)
def test_the_repositorys_name_comes_from_ci_or_else_from_origin(repo, origin, env, code):
    exception = {"repository": "acme/billing", "package": "left-pad-mcp", "why": "For now."}
    lay_out(repo, DENY | {"exceptions": [exception]}, mcp(a=BAD))
    repo.git("remote", "add", "origin", origin)
    repo.run("verify", "--policy", POLICY, env=env).expect(code)


OWN = {"version": 1, "servers": {"allow": [{"package": "@acme/*"}]}, "require": ["https"]}


@slow
@pytest.mark.parametrize(
    ("policy", "key", "needs_grant"),
    [
        (OWN | {"require": ["https", "pinned"]}, ["own.yaml"], False),
        (OWN | {"servers": {"allow": []}}, ["own.yaml"], False),
        (OWN, ["own.yaml", POLICY], False),
        (OWN, [], True),
        (OWN | {"require": []}, ["own.yaml"], True),
        (OWN | {"servers": {}}, ["own.yaml"], True),
        (OWN | {"servers": {"allow": [{"package": "*"}]}}, ["own.yaml"], True),
        (OWN | {"exceptions": [{"path": "a", "why": "b"}]}, ["own.yaml"], True),
    ],
)
def test_loosening_the_configs_own_policy_needs_a_grant(repo, policy, key, needs_grant):
    lay_out(repo, OWN, {"own.yaml": OWN} | with_catalogue(policy="own.yaml"))
    repo.adopt()
    lay_out(repo, OWN, {"own.yaml": policy} | with_catalogue(policy=key))
    command = repo.verify().expect(1).report["record_command"]
    assert ("--grant" in command) == needs_grant
    repo.record(*["--grant"] * needs_grant).expect(0)


@slow
def test_a_policy_outside_the_repository_changes_with_no_record(repo):
    lay_out(repo, {"require": ["https"]}, with_catalogue(policy=POLICY))
    repo.adopt()
    lay_out(repo, DENY, {})
    repo.verify().expect(0)


@slow
def test_a_forbidden_server_is_never_started(repo):
    vendors.set_up(repo)
    lay_out(repo, {"servers": {"deny": [{"package": "records-mcp"}]}}, {})
    assert repo.verify("--policy", POLICY).expect(1).rules == {"policy-violation"}
    assert vendors.started(repo) == ["@acme/notes-mcp"]


@slow
def test_init_names_its_policy_and_starts_nothing_forbidden(repo):
    vendors.set_up(repo)
    for name in ("checker.yaml", ".checker"):
        repo.git("rm", "-rq", name)
    repo.git("checkout", "-q", "--orphan", "new")
    repo.write(
        "managed.json",
        {"deniedMcpServers": [{"serverName": "records"}, {"serverUrl": "https://a.test"}]},
    )
    repo.commit()
    flags = ("--yes", "--no-cases", "--github", "--policy", "managed.json")
    assert "[policy-violation]" in repo.run("init", *flags).expect(1).out
    assert not any("records" in line for line in vendors.started(repo))
    assert yaml.safe_load(repo.read("checker.yaml"))["policy"] == ["managed.json"]
    assert "/managed.json " in repo.read(".github/CODEOWNERS")
    assert repo.verify().expect(1).rules == {"policy-violation"}


@slow
def test_fix_meets_the_policy_and_its_record_needs_no_grant(repo):
    cursor = {
        ".cursor/mcp.json": mcp(db=DB)[".mcp.json"],
        ".cursor/permissions.json": {"mcpAllowlist": ["db:*"]},
    }
    task = {"t": {"allow": {"db": ["get_row"]}}}
    lay_out(repo, DESTRUCTIVE, WIPES | cursor | with_catalogue(tasks=task))
    repo.adopt()
    repo.run("fix", "--policy", POLICY, "--dry-run").expect(1)
    assert repo.git("status", "--porcelain") == ""
    done = repo.run("fix", "--policy", POLICY, "--yes").expect(0)
    assert "Cursor no longer runs db / wipe with nobody asked." in done.out
    repo.record().expect(0)
    repo.verify("--policy", POLICY).expect(0)


@slow
def test_access_marks_the_rows_of_each_repository_by_its_own_name(repo, tmp_path):
    exception = {"repository": "acme/two", "package": "@acme/db", "why": "Agreed."}
    for one in (repo, Repo.create(tmp_path / "two")):
        lay_out(one, DESTRUCTIVE | {"exceptions": [exception]}, WIPES | with_catalogue())
        one.git("remote", "add", "origin", f"https://host.test/acme/{one.path.name}")
        one.commit()
    for at in ((), ("--at", "HEAD")):
        flags = ("repo", "two", "--policy", "policy.yaml", "--json", "-", *at)
        done = repo.run("access", *flags, cwd="..", env={"GITHUB_REPOSITORY": "acme/two"})
        table = json.loads(done.expect(0).out)
        marked = [
            (row["repository"], row["tool"], row["policy"])
            for row in table["access"]
            if row["policy"]
        ]
        assert marked == [("repo", "wipe", "policy.yaml:3")]
        assert [(len(r["findings"]), len(r["waived"])) for r in table["repositories"]] == [
            (1, 0),
            (0, 1),
        ]
