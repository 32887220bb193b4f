"""Ways in which history can be bent, in real repositories."""

import json
import shutil

import pytest

from tests.control.helpers import allowing, describe, edit_json, record_named, record_paths, ship

BASELINE = ".checker/baseline/records.json"


def red_then_fixed(repo, rules, *args):
    assert repo.verify(*args).expect(1).rules == rules
    repo.record(*args).expect(0)
    repo.commit("Fix")
    repo.verify(*args).expect(0)


def return_to(repo, commit):
    """The catalogue and the baseline as they were, with the records as they are."""
    repo.git("checkout", commit, "--", "records.json", ".checker/baseline")


@pytest.mark.slow
def test_a_record_cannot_be_used_twice(adopted):
    first = ship(adopted, "label_record", "B")
    ship(adopted, "label_record", "A")
    return_to(adopted, first)
    copy = adopted.path / ".checker/changes/9999-copy.json"
    shutil.copy(record_named(adopted, "B"), copy)
    edit_json(copy, when="2999-01-01T00:00:00Z")
    red_then_fixed(adopted, {"unrecorded-change"})


@pytest.mark.slow
def test_an_earlier_step_cannot_be_shipped(adopted):
    adopted.git("switch", "-qc", "topic")
    first = ship(adopted, "label_record", "B")
    ship(adopted, "label_record", "C")
    return_to(adopted, first)
    adopted.commit()
    assert adopted.verify().expect(1).rules == {"unrecorded-change"}
    red_then_fixed(adopted, {"unrecorded-change"}, "--base", "main")


@pytest.mark.slow
def test_an_unrelated_record_does_not_cover_a_hand_edited_baseline(adopted):
    adopted.git("switch", "-qc", "topic")
    ship(adopted, "lookup_record", "Honest.")
    describe(adopted, "label_record", "Sly.")
    adopted.write(BASELINE, adopted.read(BASELINE).replace("Set a label on a record.", "Sly."))
    adopted.commit()
    assert "{+Sly" in adopted.verify("--base", "main").out
    red_then_fixed(adopted, {"unrecorded-change"}, "--base", "main")


@pytest.mark.slow
def test_a_removed_tool_needs_a_record(adopted):
    catalogue = json.loads(adopted.read("records.json"))
    adopted.write("records.json", catalogue["tools"][:1])
    baseline = json.loads(adopted.read(BASELINE))
    del baseline["tools"]["label_record"]
    adopted.write(BASELINE, baseline)
    adopted.commit()
    red_then_fixed(adopted, {"unrecorded-change"})


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("Set a label", "Put a label"),
        lambda text: text[: len(text) // 2],
        lambda text: f"<<<<<<< HEAD\n{text}=======\n>>>>>>> topic\n",
        lambda text: text.replace('"tools": {', '"tools": {"ghost": {"name": "ghost"},'),
        lambda text: text.replace('"tools": {', '"tools": {"ghost": 7,'),
        lambda text: "[]",
    ],
    ids=["edited", "cut", "conflicted", "extra", "misshapen", "no-format"],
)
def test_a_wrong_baseline_is_stale_and_is_fixed_without_a_record(adopted, damage):
    before = adopted.stored()
    adopted.write(BASELINE, damage(adopted.read(BASELINE)))
    assert adopted.verify().expect(1).rules == {"stale-baseline"}
    adopted.record().expect(0)
    assert adopted.stored() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: edit_json(path, by="Someone else"),
        lambda path: path.write_text("{"),
        lambda path: path.unlink(),
        lambda path: shutil.rmtree(path.parent),
    ],
    ids=["edited", "cut", "deleted", "all-deleted"],
)
def test_a_record_of_the_base_is_restored(adopted, damage):
    before = adopted.stored()
    damage(record_paths(adopted)[0])
    assert adopted.verify().expect(1).rules == {"ledger-rewritten"}
    adopted.record().expect(0)
    assert adopted.stored() == before


@pytest.mark.slow
def test_starting_afresh_does_not_grant(adopted):
    shutil.rmtree(adopted.path / ".checker")
    adopted.write("checker.yaml", allowing("lookup_record", "label_record"))
    assert "--grant" in adopted.record().expect(1).err


@pytest.mark.slow
def test_a_record_that_was_unreadable_at_the_base_counts_as_absent(adopted):
    broken = adopted.write(".checker/changes/broken.json", "{")
    adopted.commit()
    assert "broken.json" in adopted.verify().expect(2).err
    broken.unlink()
    adopted.verify().expect(0)


@pytest.mark.slow
def test_git_revert(adopted):
    ship(adopted, "label_record", "B")
    adopted.git("switch", "-qc", "undo")
    adopted.git("revert", "--no-edit", "HEAD")
    red_then_fixed(adopted, {"ledger-rewritten", "unrecorded-change"}, "--base", "main")
    assert len(record_paths(adopted)) == 3


def two_branches(repo, ours, theirs):
    repo.git("switch", "-qc", "topic")
    ship(repo, *ours)
    repo.git("switch", "-q", "main")
    ship(repo, *theirs)
    repo.git("switch", "-q", "topic")
    repo.git("merge", "--no-edit", "main", check=False)
    return repo.git("diff", "--name-only", "--diff-filter=U").split()


@pytest.mark.slow
@pytest.mark.parametrize(
    "theirs", [("lookup_record", "Other."), ("label_record", "Ours.")], ids=["other-tool", "same"]
)
def test_two_branches_merge_cleanly_and_pass(adopted, theirs):
    assert two_branches(adopted, ("label_record", "Ours."), theirs) == []
    adopted.verify("--base", "main").expect(0)


@pytest.mark.slow
def test_record_fixes_a_merge_conflict(adopted):
    assert BASELINE in two_branches(adopted, ("label_record", "Ours."), ("label_record", "Theirs."))
    adopted.git("checkout", "--ours", "records.json")
    red_then_fixed(adopted, {"stale-baseline", "unrecorded-change"}, "--base", "main")


@pytest.mark.slow
def test_two_branches_that_merge_into_a_definition_nobody_saw(adopted):
    def add(field):
        catalogue = json.loads(adopted.read("records.json"))
        label = catalogue["tools"][1]
        catalogue["tools"][1] = {field: "x"} | label if field < "d" else label | {field: "x"}
        adopted.write("records.json", catalogue)
        adopted.record().expect(0)
        adopted.commit()

    adopted.git("switch", "-qc", "topic")
    add("_first")
    adopted.git("switch", "-q", "main")
    add("title")
    adopted.git("switch", "-q", "topic")
    adopted.git("merge", "--no-edit", "main")
    red_then_fixed(adopted, {"unrecorded-change"}, "--base", "main")


def move(repo, *names):
    (repo.path / "agent").mkdir()
    repo.git("mv", *names, "agent")


@pytest.mark.slow
def test_a_config_may_move_with_its_records(adopted):
    first = adopted.git("rev-parse", "HEAD")
    move(adopted, "checker.yaml", "records.json", ".checker")
    assert adopted.verify(cwd="agent").expect(0).changes == set()
    adopted.commit()
    assert first[:12] in adopted.run("log", cwd="agent").out
    edit_json(record_paths(adopted, "agent")[0], why="Other")
    assert adopted.verify(cwd="agent").expect(1).rules == {"ledger-rewritten"}


@pytest.mark.slow
def test_records_cannot_be_moved_away_from_their_config(adopted):
    move(adopted, ".checker")
    shutil.copy(adopted.path / "checker.yaml", adopted.path / "agent")
    assert "ledger-rewritten" in adopted.verify().expect(1).rules


@pytest.mark.slow
def test_a_config_moved_and_adopted_again_grants_nothing(adopted):
    move(adopted, "checker.yaml", "records.json")
    adopted.write("agent/checker.yaml", allowing("lookup_record", "label_record"))
    adopted.record(cwd="agent").expect(1)
    adopted.record("--grant", cwd="agent").expect(0)
    adopted.verify(cwd="agent").expect(0)

    edit_json(record_paths(adopted, "agent")[0], grants=False)
    assert adopted.verify(cwd="agent").expect(1).rules == {"ungranted-widening"}
    shutil.rmtree(adopted.path / ".checker")
    assert adopted.verify(cwd="agent").expect(1).rules == {"ungranted-widening", "ledger-rewritten"}
    adopted.record("--grant", cwd="agent").expect(0)
    adopted.verify(cwd="agent").expect(0)


@pytest.mark.slow
def test_records_that_follow_each_other_in_a_circle_are_both_latest(adopted):
    describe(adopted, "label_record", "B")
    adopted.record(why="B").expect(0)
    describe(adopted, "label_record", "C")
    adopted.record(why="C").expect(0)
    first, second = record_named(adopted, "B"), record_named(adopted, "C")
    edit_json(first, follows=[second.stem])
    red_then_fixed(adopted, {"unrecorded-change"})


@pytest.mark.slow
def test_a_damaged_baseline_at_the_base_is_inconclusive_until_someone_vouches(adopted):
    good = adopted.read(BASELINE)
    adopted.write(BASELINE, good[:40])
    adopted.commit()
    adopted.git("switch", "-qc", "fix")
    adopted.write(BASELINE, good)
    adopted.commit()
    assert "--grant --base main" in adopted.verify("--base", "main").expect(3).out
    adopted.record("--base", "main", "--grant").expect(0)
    adopted.verify("--base", "main").expect(0)
