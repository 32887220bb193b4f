"""Checkouts in which the disk and git's objects differ: filters and sparse checkouts."""

import shutil

import pytest

from tests.control.helpers import describe, edit_json, record_paths, ship
from tests.support import Repo, records_config, records_tools

slow = pytest.mark.slow
FILTERS = {
    "encrypting": ("base64", "base64 -d"),
    "pointer": (
        'f=$(mktemp); cat >$f; id=$(git hash-object $f); mv $f "$HOME/$id"; echo $id',
        'cat "$HOME/$(cat)"',
    ),
    "substituting": ("sed s/Test/PLACEHOLDER/", "sed s/PLACEHOLDER/Test/"),
}


def use_filter(repo, kind="encrypting", pattern="*.json"):
    for direction, command in zip(("clean", "smudge"), FILTERS[kind], strict=True):
        repo.git("config", f"filter.vault.{direction}", command)
    repo.write(".gitattributes", f"{pattern} filter=vault\n")


@slow
@pytest.mark.parametrize("kind", ["encrypting", "pointer", "substituting"])
def test_the_base_is_read_through_its_filter(repo, kind):
    use_filter(repo, kind)
    repo.set_up_records()
    base = repo.adopt()
    ship(repo, "label_record", "Changed.")
    assert repo.verify("--base", base).expect(0).changes == {("tool", "label_record", "changed")}
    before = repo.stored()
    edit_json(record_paths(repo)[0], by="Someone else")
    assert repo.verify().expect(1).rules == {"ledger-rewritten"}
    repo.record().expect(0)
    assert repo.stored() == before


@slow
def test_a_filter_that_is_newer_than_the_base_hides_no_edit(adopted):
    use_filter(adopted)
    describe(adopted, "label_record", "Changed.")
    adopted.record().expect(0)
    adopted.verify().expect(0)
    for path in record_paths(adopted):
        edit_json(path, by="Someone else")
    assert adopted.verify().expect(1).rules == {"ledger-rewritten"}


@slow
@pytest.mark.parametrize("smudge", ["false", "cat"])
@pytest.mark.parametrize("pattern", ["*.json", ".checker/changes/*"])
def test_a_filter_that_cannot_read_the_base_is_named(repo, smudge, pattern):
    use_filter(repo, pattern=pattern)
    repo.set_up_records()
    repo.adopt()
    repo.git("config", "filter.vault.smudge", smudge)
    assert "filter=vault" in repo.verify().expect(3).text


@slow
@pytest.mark.parametrize("pattern", [".checker/*/*", ".checker/baseline/*"])
def test_a_clone_without_the_filter_names_it(repo, pattern):
    use_filter(repo, pattern=pattern)
    repo.set_up_records()
    repo.adopt()
    repo.git("clone", "-q", ".", "../clone")
    result = Repo(repo.path.parent / "clone").verify()
    assert result.code in (2, 3)
    assert "filter=vault" in result.text


def two_configs(repo, watch):
    repo.write("shared/policy.txt", "Narrow.")
    for folder in ("one", "two"):
        repo.write(f"{folder}/records.json", records_tools())
        repo.write(f"{folder}/checker.yaml", records_config(watch=[watch]))
    (repo.path / "one/near.txt").symlink_to("../shared/policy.txt")
    (repo.path / "two/far").symlink_to("../shared")
    for folder in ("one", "two"):
        repo.record(cwd=folder).expect(0)
    return repo.commit()


@slow
@pytest.mark.parametrize(
    "watch",
    [
        "../shared/policy.txt",
        "../shared",
        "../*.txt",
        "near.txt",
        "../two/far/policy.txt",
        "../two/far",
    ],
)
def test_a_watched_file_outside_a_sparse_checkout_is_read_from_git(repo, watch):
    base = two_configs(repo, watch)
    repo.git("sparse-checkout", "set", "one")
    assert not (repo.path / "two").exists()
    result = repo.verify(cwd="one").expect(0)
    assert (result.changes, result.notices) == (set(), set())

    repo.git("sparse-checkout", "disable")
    repo.write("shared/policy.txt", "Wide.")
    repo.commit()
    repo.git("sparse-checkout", "set", "--sparse-index", "one")
    changes = repo.verify("--base", base, cwd="one").expect(1).changes
    assert {(kind, change) for kind, _, change in changes} == {("file", "changed")}


@slow
def test_a_watched_file_outside_a_sparse_checkout_is_read_through_its_filter(repo):
    use_filter(repo, pattern="policy.txt")
    two_configs(repo, "../shared")
    repo.git("sparse-checkout", "set", "one")
    repo.verify(cwd="one").expect(0)


@slow
@pytest.mark.parametrize("damage", [lambda path: edit_json(path, by="X"), lambda p: p.unlink()])
def test_a_sparse_checkout_hides_no_rewritten_record(repo, damage):
    base = two_configs(repo, "../shared")
    damage(record_paths(repo, "two")[0])
    repo.commit()
    repo.git("sparse-checkout", "set", "one")
    assert repo.verify("--base", base, cwd="one").expect(1).rules == {"ledger-rewritten"}
    repo.record("--base", base, cwd="one").expect(0)
    repo.verify("--base", base, cwd="one").expect(0)


@slow
def test_a_sparse_checkout_without_the_stored_files_says_what_to_add(adopted):
    adopted.git("sparse-checkout", "set", "elsewhere")
    adopted.record().expect(3)
    assert "git sparse-checkout add .checker" in adopted.verify().expect(3).text
    adopted.git("sparse-checkout", "add", ".checker")
    adopted.verify().expect(0)


@slow
@pytest.mark.parametrize("one_by_one", [False, True])
def test_if_touched_among_thousands_of_files(repo, one_by_one):
    names = [f"watched/{number}.txt" for number in range(2000)]
    repo.set_up_records(watch=names if one_by_one else ["watched"], triggers=["agent"])
    for name in (*names, "agent/main.py"):
        repo.write(name, "Text.")
    repo.adopt()
    shutil.copytree(repo.path / "watched", repo.path / "watched-not")
    args = ("--if-touched", "--case", "meta-claim")
    trace = repo.path.parent / "trace"
    assert (
        not repo.verify(*args, cases=True, env={"GIT_TRACE": str(trace)}).expect(0).report["cases"]
    )
    commands = [line.partition("built-in: ")[2] for line in trace.read_text("latin-1").splitlines()]
    listings = [command for command in commands if command.startswith("git ls-")]
    assert listings and len(listings) == len(set(listings))
    repo.write(names[-1], "Changed.")
    assert repo.verify(*args, cases=True).expect(1).report["cases"]
