"""The rules that judge the state alone, with waivers and `ignore`."""

import pytest

from tests.control.helpers import add_tools, allowing, waiver
from tests.support import records_config, records_tools, tool


def test_open_allowlist_gives_the_list_to_paste(repo):
    add_tools(repo, tool("lookup_all"), tool("lookup_secret"))
    config = allowing("lookup_*", "label_*", "lokup_record")
    config["tasks"]["triage"]["deny"] = {"records": ["lookup_secret", "la*"]}
    repo.write("checker.yaml", config)
    repo.adopt()
    result = repo.verify().expect(1)
    (finding,) = result.report["findings"]
    assert finding["rule"] == "open-allowlist"
    assert '["lookup_all", "lookup_record"]' in finding["message"]
    assert result.notices == {"unmatched-rule"}
    assert "Did you mean `lookup_record`?" in result.out


@pytest.mark.slow
def test_duplicate_names_are_found_and_both_are_kept(repo):
    twice = [tool("send", "First."), tool("send", "Second.")]
    alike = [tool("get_item"), tool("Get-Item"), tool("get_items")]
    config = records_config()
    config["servers"]["mail"] = {"catalogue": "mail.json"}
    repo.write("checker.yaml", config)
    repo.write("mail.json", [tool("send"), tool("lookup_record")])
    add_tools(repo, *twice, *alike)
    repo.adopt()
    add_tools(repo, *alike, *twice[::-1])
    result = repo.verify().expect(1)
    assert [finding["rule"] for finding in result.report["findings"]] == ["duplicate-name"] * 2
    assert "get_items" not in result.out

    add_tools(repo, tool("send", "Other."), twice[1], *alike)
    assert repo.verify().changes == {("tool", "send", "changed")}


@pytest.mark.slow
def test_waivers_cover_only_what_they_name_and_only_until_their_date(repo):
    def with_waivers(*waivers):
        repo.write("checker.yaml", allowing("lookup_*", waivers=list(waivers)))
        repo.record("--grant").expect(0)
        return repo.verify()

    add_tools(repo)
    covered = with_waivers(waiver(rule="open-allowlist", server="records", task="triage"))
    assert (covered.code, covered.notices) == (0, set())
    assert [finding["rule"] for finding in covered.report["waived"]] == ["open-allowlist"]

    elsewhere = with_waivers(waiver(rule="open-allowlist", tool="label_*"))
    assert (elsewhere.rules, elsewhere.notices) == ({"open-allowlist"}, {"unused-waiver"})

    expired = with_waivers(waiver(rule="open-allowlist", until="2001-01-01"))
    assert expired.rules == {"open-allowlist", "expired-waiver"}

    repo.write("checker.yaml", allowing(waivers=[waiver(rule="unrecorded-change")]))
    repo.verify().expect(2)


def test_a_task_that_no_host_runs(repo):
    config = records_config(hosts={"agent": {"command": ["agent"], "tasks": ["triage"]}})
    config["tasks"]["audit"] = {"prompt": "Read.", "allow": {"records": ["lookup_record"]}}
    config["authorization"] = {"owner": "Test team", "scope": ["agent"]}
    add_tools(repo)
    repo.write("checker.yaml", config)
    repo.adopt()
    assert repo.verify().expect(1).rules == {"untested-task"}


@pytest.mark.slow
def test_ignore_leaves_out_only_what_it_points_at(repo):
    def serve(live, steady):
        meta = {"example.test/seen": live, "tag": steady}
        tools = [*records_tools(), tool("clock", live, _meta=meta), tool("other", steady)]
        repo.write("records.json", {"tools": tools, "resources": [{"uri": live, "name": live}]})

    config = records_config()
    pointers = ["/resources", "/tools/clock/description", "/tools/*/_meta/example.test~1seen"]
    config["servers"]["records"]["ignore"] = pointers
    repo.write("checker.yaml", config)
    serve("monday", "a")
    repo.adopt()
    serve("tuesday", "a")
    left_out = repo.verify().expect(0).report["not_checked"]
    paths = [entry["name"] for entry in left_out if entry["part"] == "path"]
    assert paths == [f"{pointer} of records" for pointer in pointers[1:]]
    serve("tuesday", "b")
    fields = {change["name"]: change["fields"] for change in repo.verify().report["changes"]}
    assert fields == {"clock": ["_meta"], "other": ["description"]}


@pytest.mark.slow
def test_watch_takes_folders_and_patterns_and_skips_what_git_ignores(repo):
    repo.set_up_records(watch=["agent", "**/*.rego", "absent.txt"])
    repo.write(".gitignore", "*.pyc\n")
    repo.write("agent/policy.py", "a")
    repo.adopt()
    repo.write("agent/policy.pyc", "compiled")
    assert repo.verify().expect(0).notices == {"unmatched-path"}
    (repo.path / "agent/policy.py").unlink()
    repo.write("top.rego", "a")
    repo.write("deep/er/rule.rego", "a")
    assert repo.verify().expect(1).changes == {
        ("file", "agent/policy.py", "removed"),
        ("file", "top.rego", "added"),
        ("file", "deep/er/rule.rego", "added"),
    }


@pytest.mark.slow
def test_a_misspelt_trigger_is_a_notice(repo):
    repo.set_up_records(triggers=["agnet/**", "agent/**"])
    repo.write("agent/main.py", "")
    repo.adopt()
    (notice,) = repo.verify().expect(0).report["notices"]
    assert "agnet" in notice["message"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "spelt"),
    [
        (
            ".claude/settings.json",
            {"permissions": {"allow": ["mcp__records__lo*"]}},
            "mcp__records__",
        ),
        (".cursor/permissions.json", {"mcpAllowlist": ["records:lo*"]}, "records:"),
        ("opencode.json", {"permission": {"*": "deny", "records_lo*": "allow"}}, "records_"),
    ],
)
def test_the_list_to_paste_is_in_the_spelling_of_its_file(repo, name, settings, spelt):
    repo.set_up_records(tasks={"coding": {"allow_from": name}})
    repo.write(name, settings)
    repo.adopt()
    red = repo.verify("--base", "main").expect(1)
    assert f'["{spelt}lookup_record"]' in red.out
    assert "--grant --base main" in red.out
    repo.write(name, repo.read(name).replace("lo*", "lookup_record"))
    repo.record().expect(0)
    assert "permission" not in {kind for kind, _, _ in repo.verify().expect(0).changes}


@pytest.mark.slow
def test_an_imported_allowlist_that_no_task_holds_is_a_notice(repo):
    repo.set_up_records(tasks={}, **{"import": [".claude/settings.json"]})
    repo.write(".claude/settings.json", {"permissions": {"defaultMode": "bypassPermissions"}})
    repo.adopt()
    assert "allow_from: .claude/settings.json" in repo.verify().expect(0).out


@pytest.mark.slow
def test_a_setting_with_a_secret_word_in_its_name_is_not_masked(repo):
    def configure(*values):
        names = ("TOKEN_SCOPE", "GITHUB_TOKEN_PERMISSIONS", "PASSWORD_POLICY")
        servers = {
            name: {"command": "x", "env": {name: value}, "discover": "never"}
            for name, value in zip(names, values, strict=True)
        }
        repo.write("checker.yaml", {"version": 1, "servers": servers})

    configure("viewer", "contents-read", "long")
    repo.adopt()
    configure("admin", "contents-write", "short")
    assert len(repo.verify().expect(1).report["changes"]) == 3


@pytest.mark.slow
def test_an_ignored_tool_is_not_new_in_the_permission_table(repo):
    config = records_config()
    config["servers"]["records"]["ignore"] = ["/tools"]
    add_tools(repo)
    repo.write("checker.yaml", config)
    repo.adopt()
    rows = repo.verify("--case", "every-tool", cases=True).expect(0).report["permissions"]
    assert {(row["base"], row["now"]) for row in rows} == {("ran", "ran"), ("refused", "refused")}
