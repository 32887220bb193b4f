"""`checker log` for auditors: the records as JSON, and the words from git."""

import json
import re

import pytest

from tests.control.helpers import describe, ship
from tests.reports.readers import read_json, read_log
from tests.reports.samples import HOSTILE
from tests.support import Repo, records_tools

LOST = "Git does not have these words"


@pytest.mark.slow
def test_the_words_of_each_record(adopted):
    commit = ship(adopted, "label_record", "Set a colour on a record.", "--ticket", "T-1")
    adopted.write("records.json", records_tools()[:1])
    adopted.record(why="Drop it").expect(0)
    out = adopted.run("log", "records", "label_record", "--json", "../log.json").expect(0).out
    words = ["[-Set a colour on a record.-]", "[-label-]{+colour+}", "{+Set a label on a record.+}"]
    assert sorted(words, key=out.index) == words

    removal, edit, _ = json.loads(adopted.read("../log.json"))["records"]
    assert (removal["commit"], edit["commit"], edit["ticket"]) == (None, commit, "T-1")
    (change,) = edit["changes"]
    assert change["after"] == removal["changes"][0]["before"]
    old, new = "Set a label on a record.", "Set a colour on a record."
    assert change["edits"] == [{"path": ["description"], "old": old, "new": new}]


@pytest.mark.slow
def test_the_json_has_every_change_and_keeps_text_as_text(adopted):
    adopted.write("records.json", [*records_tools(), *({"name": f"t{n}"} for n in range(30))])
    hostile = "".join(HOSTILE)
    adopted.record().expect(0)
    assert len(read_json(adopted.run("log", "--json", "-").out)["records"][0]["changes"]) == 30
    adopted.write("records.json", {"tools": records_tools()})
    describe(adopted, "label_record", hostile)
    adopted.record().expect(0)
    adopted.commit()
    result = adopted.run("log", "records", "label_record", "--json", "-").expect(0)
    assert read_json(result.out)["records"][0]["changes"][0]["edits"][0]["new"] == hostile
    read_log(result.err)


@pytest.mark.slow
def test_words_are_found_across_a_merge_and_a_move(adopted):
    adopted.git("switch", "-q", "-c", "side")
    ship(adopted, "label_record", "One.")
    ship(adopted, "label_record", "Two.")
    adopted.git("switch", "-q", "main")
    adopted.commit()
    adopted.git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    (adopted.path / "agent").mkdir()
    adopted.git("mv", ".checker", "checker.yaml", "records.json", "agent")
    adopted.commit()
    out = adopted.run("log", "records", "label_record", cwd="agent").expect(0).out
    assert '"One." -> "Two."' in out and LOST not in out


@pytest.mark.slow
def test_words_that_git_lacks_are_said_to_be_missing(adopted, tmp_path):
    ship(adopted, "label_record", "One.")
    adopted.git("clone", "-q", "--depth=1", f"file://{adopted.path}", str(tmp_path / "clone"))
    result = Repo(tmp_path / "clone").run("log", "records", "label_record", "--json", "-").expect(0)
    assert result.err.count(LOST) == 2
    assert [one["changes"][0]["edits"] for one in read_json(result.out)["records"]] == [None, None]


@pytest.mark.slow
def test_a_renamed_server_keeps_its_history_and_shows_only_its_edits(adopted):
    adopted.write("checker.yaml", re.sub(r"records(?=\W*:)", "files", adopted.read("checker.yaml")))
    describe(adopted, "label_record", "Set a colour on a record.")
    adopted.record("--grant").expect(0)
    adopted.commit()

    log = read_json(adopted.run("log", "files", "label_record", "--json", "-").expect(0).out)

    renaming, adoption = log["records"]
    edits = {one["server"]: [edit["path"] for edit in one["edits"]] for one in renaming["changes"]}
    assert edits == {"records": [], "files": [["description"]]}
    assert [one["server"] for one in adoption["changes"]] == ["records"]


@pytest.mark.slow
def test_a_record_made_in_a_merge_has_that_commit(adopted):
    adopted.git("switch", "-q", "-c", "side")
    on_the_side = ship(adopted, "label_record", "One.")
    adopted.git("switch", "-q", "main")
    adopted.commit()
    adopted.git("merge", "-q", "--no-ff", "--no-commit", "side")
    merge = ship(adopted, "lookup_record", "Two.")
    assert len(adopted.git("show", "-s", "--format=%p").split()) == 2

    records = read_json(adopted.run("log", "--json", "-").expect(0).out)["records"]
    assert [record["commit"] for record in records[:2]] == [merge, on_the_side]
