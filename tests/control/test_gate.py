"""The loop: fail, review, record, pass."""

import json
import os
import subprocess

import pytest

from tests.control.helpers import add_tools, allowing, describe, record_named, record_paths
from tests.support import CHECKER, Repo, records_config, records_tools, tool


def test_a_change_is_red_until_it_is_recorded(adopted):
    assert adopted.verify().expect(0).changes == set()
    adopted.git("switch", "-qc", "topic")
    describe(adopted, "label_record", "Set a label on a record. Also right for look-ups.")
    before = adopted.stored()

    red = adopted.verify("--base", "main").expect(1)
    assert red.rules == {"unrecorded-change"}
    (change,) = red.report["changes"]
    assert (change["server"], change["name"]) == ("records", "label_record")
    assert (change["fields"], change["recorded"]) == (["description"], False)
    assert "Also right for look-ups." in red.out
    assert 'checker record --why "..." --base main' in red.out
    lines = adopted.read("records.json").splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "look-ups" in text)
    assert f"records.json:{line}" in red.out
    assert adopted.stored() == before

    adopted.record("--ticket", "SEC-7", why="New wording").expect(0)
    commit = adopted.commit()
    green = adopted.verify("--base", "main").expect(0)
    assert [change["recorded"] for change in green.report["changes"]] == [True]
    assert commit[:7] in green.out

    log = adopted.run("log", "records", "label_record").expect(0).out
    for fact in ("New wording", "SEC-7", "Test team <team@example.test>", commit[:12]):
        assert fact in log
    assert "lookup_record" not in log
    assert log.index("New wording") < log.index("adopted, unreviewed")


def test_no_baseline_is_one_finding_and_the_first_record_adopts(repo):
    repo.set_up_records()
    missing = repo.verify().expect(1)
    assert [finding["rule"] for finding in missing.report["findings"]] == ["stale-baseline"]
    assert "--grant" not in missing.out
    repo.record().expect(0)
    written = json.loads(record_paths(repo)[0].read_text())
    assert (written["adopts"], written["grants"]) == (True, False)
    assert "Nobody reviewed" in written["note"]
    repo.verify().expect(0)


@pytest.mark.slow
def test_every_kind_of_item_needs_a_record(repo):
    def set_up(word, protocol):
        repo.write("policy.txt", word)
        repo.write(
            "records.json",
            {
                "protocolVersion": protocol,
                "capabilities": {"tools": {}, word: {}},
                "instructions": word,
                "tools": [*records_tools(), tool("other", word)],
                "prompts": [{"name": "p", "description": word}],
                "resources": [{"uri": "r://1", "name": word}],
                "resourceTemplates": [{"uriTemplate": "r://{id}", "name": word}],
            },
        )
        limit = {"tool": "lookup_record", "arguments": {"properties": {"id": {"const": word}}}}
        config = allowing(limit, watch=["policy.txt"])
        config["servers"]["records"] |= {"catalogue": f"{word}/../records.json"}
        config["tasks"]["triage"]["prompt"] = word
        (repo.path / word).mkdir()
        repo.write("checker.yaml", config)

    set_up("old", "2025-06-18")
    repo.adopt()
    set_up("new", "2025-11-25")
    red = repo.verify().expect(1)
    assert red.rules == {"unrecorded-change"}
    assert sorted(change["kind"] for change in red.report["changes"]) == [
        *("allowlist", "capabilities", "file", "instructions", "permission", "prompt"),
        *("protocol", "resource", "server", "setting", "template", "tool"),
    ]
    repo.record("--grant").expect(0)
    repo.verify().expect(0)


@pytest.mark.slow
def test_what_is_no_change(repo):
    def resource(size, when):
        return {"uri": "r://1", "name": "r", "size": size, "annotations": {"lastModified": when}}

    repo.write("records.json", {"tools": records_tools(), "resources": [resource(1, "Monday")]})
    repo.write("policy.txt", b"one\ntwo\n")
    repo.write("checker.yaml", allowing("lookup_record", "label_record", watch=["policy.txt"]))
    repo.adopt()
    stored = repo.stored()

    tools = records_tools()[::-1]
    tools[0]["inputSchema"]["required"].reverse()
    repo.write("records.json", {"resources": [resource(2, "Tuesday")], "tools": tools})
    repo.write("policy.txt", b"one\r\ntwo\r\n")
    config = allowing("label_record", "lookup_record", watch=["policy.txt"])
    config["servers"]["records"] |= {"discover": "always", "timeout": 60}
    repo.write("checker.yaml", config)
    repo.run("diff").expect(0)
    repo.record().expect(0)
    assert repo.stored() == stored

    for name, content in stored.items():
        repo.write(name, b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert repo.verify().expect(0).changes == set()


@pytest.mark.slow
def test_diff_shows_what_is_pending(adopted):
    adopted.run("diff").expect(0)
    add_tools(adopted, tool("purge_record", "Deletes a record."))
    shown = adopted.run("diff", "--json", "../diff.json").expect(1)
    assert "Deletes a record." in shown.out
    (change,) = json.loads(adopted.read("../diff.json"))["changes"]
    assert (change["name"], change["change"]) == ("purge_record", "added")
    adopted.record().expect(0)
    adopted.run("diff").expect(0)


@pytest.mark.slow
def test_record_asks_first(adopted):
    describe(adopted, "label_record", "Changed.")
    before = adopted.stored()
    adopted.run("record", "--why", "Fine", stdin="n\n").expect(1)
    assert "--yes" in adopted.run("record", "--why", "Fine").expect(2).err
    adopted.record(why="...").expect(2)
    assert adopted.stored() == before
    adopted.run("record", "--why", "Fine", "--by", "Release job", stdin="y\n").expect(0)
    assert json.loads(record_named(adopted, "Fine").read_text())["by"] == "Release job"


@pytest.mark.slow
def test_record_needs_to_know_who(adopted):
    describe(adopted, "label_record", "Changed.")
    (adopted.path.parent / "home/.gitconfig").unlink()
    assert "--by" in adopted.record().expect(2).err


@pytest.mark.slow
def test_one_server_can_be_recorded_and_checked_alone(repo):
    config = records_config()
    config["servers"]["mail"] = {"catalogue": "mail.json"}
    repo.write("checker.yaml", config)
    repo.write("records.json", records_tools())
    repo.write("mail.json", [tool("send")])
    repo.adopt()
    repo.write("records.json", [*records_tools(), tool("more")])
    repo.write("mail.json", [tool("send", "Changed.")])

    repo.record("--server", "mail").expect(0)
    partial = repo.verify("--server", "mail").expect(0)
    assert {"records"} <= {entry["name"] for entry in partial.report["not_checked"]}
    whole = repo.verify().expect(1)
    assert {c["name"]: c["recorded"] for c in whole.report["changes"]} == {
        "send": True,
        "more": False,
    }
    assert "`mail`" in repo.verify("--server", "mial").expect(2).err


@pytest.mark.slow
def test_outside_git_the_working_baseline_stands_in(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.set_up_records()
    folder.record().expect(0)
    folder.verify().expect(0)
    folder.verify("--base", "main").expect(3)
    folder.verify(env={"CI": "true"}).expect(3)
    describe(folder, "label_record", "Changed.")
    assert folder.verify().expect(1).changes == {("tool", "label_record", "changed")}


@pytest.mark.slow
@pytest.mark.parametrize(("args", "env"), [(("--base", "gone"), {}), ((), {"CI": "true"})])
def test_a_base_that_cannot_be_had_is_inconclusive_and_a_finding_outranks_it(adopted, args, env):
    assert adopted.verify(*args, env=env).expect(3).report["outcome"] == "inconclusive"
    describe(adopted, "label_record", "Changed.")
    adopted.verify(*args, env=env).expect(1)
    adopted.record(*args, env=env).expect(3)


@pytest.mark.slow
def test_servers_with_awkward_names_stay_apart_and_inside_the_folder(repo):
    names = ["policy", "Mail", "mail", "../../out", "io.example/server", "a b", "é"]
    repo.write(
        "checker.yaml", {"version": 1, "servers": {n: {"catalogue": "c.json"} for n in names}}
    )
    repo.write("c.json", [tool("../../tool")])
    repo.adopt()
    stored = [name for name in repo.stored() if "/baseline/" in name]
    assert len({name.lower() for name in stored}) == len(names) + 1
    assert all(name.count("/") == 2 for name in stored)
    repo.verify().expect(0)


@pytest.mark.slow
@pytest.mark.parametrize("args", [("--jobs", "none"), ("--config", "absent.yaml"), ("--nonsense",)])
def test_reports_are_written_on_a_usage_error(repo, args):
    result = repo.verify("--junit=../junit.xml", *args).expect(2)
    assert result.report["outcome"] == "error"
    assert "<error" in repo.read("../junit.xml")


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", ["", "checker.yaml", "records.json", ".checker/baseline/policy.json"]
)
def test_a_report_takes_the_place_of_no_folder_and_no_input(adopted, path):
    assert path in adopted.run("verify", "--no-cases", "--json", path).expect(2).err
    assert adopted.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_reports_to_one_path_and_to_stdout(adopted):
    adopted.run("verify", "--no-cases", "--json", "../r", "--junit", "../r").expect(2)
    assert json.loads(adopted.run("verify", "--no-cases", "--json", "-").out)["outcome"] == "pass"
    assert json.loads(adopted.run("diff", "--json", "-").out)["changes"] == []


@pytest.mark.slow
def test_a_reader_that_stops_early_does_not_change_the_exit_code(adopted):
    read, write = os.pipe()
    os.close(read)
    command = [CHECKER, "verify", "--no-cases"]
    done = subprocess.run(
        command, cwd=adopted.path, env=adopted.env, stdout=write, stderr=subprocess.PIPE
    )
    os.close(write)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.slow
def test_a_catalogue_may_be_named_outside_the_repository_but_not_linked_there(repo):
    built = repo.write("../built.json", records_tools())
    repo.write("checker.yaml", records_config(servers={"records": {"catalogue": "../built.json"}}))
    repo.adopt()
    repo.write("../built.json", [*records_tools(), tool("more")])
    assert repo.verify("--if-touched").expect(1).changes == {("tool", "more", "added")}
    repo.write("checker.yaml", records_config())
    (repo.path / "records.json").symlink_to(built)
    assert "symbolic link" in repo.verify().expect(2).err
