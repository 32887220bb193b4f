"""`watch` and `triggers` reach what symbolic links and submodules lead to."""

import pytest

from tests.support import Repo

pytestmark = pytest.mark.slow

LAYOUTS = {
    "a file": ("policy.txt", {"policy.txt": "shared/deep/rules.txt"}),
    "a file in a folder": ("agent", {"agent/policy.txt": "../shared/deep/rules.txt"}),
    "a folder": ("agent", {"agent": "shared"}),
    "a folder under a pattern": ("a*/*.txt", {"agent/more": "../shared/deep"}),
    "a chain": ("agent/**", {"agent/more": "../hop/deep", "hop": "shared"}),
    "a circle": ("agent", {"agent/more": "../shared", "shared/back": "../agent"}),
}


def lay_out(repo, key, layout):
    pattern, links = LAYOUTS[layout]
    repo.write("shared/deep/rules.txt", "Narrow.")
    for link, target in links.items():
        (repo.path / link).parent.mkdir(exist_ok=True)
        (repo.path / link).symlink_to(target)
    repo.set_up_records(**{key: [pattern]})
    repo.adopt()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_trigger_behind_a_link_counts(repo, layout):
    lay_out(repo, "triggers", layout)
    repo.write("notes.md", "Notes.")
    untouched = repo.verify("--if-touched", cases=True).expect(0)
    assert not untouched.report["cases"] and not untouched.notices
    repo.write("shared/deep/rules.txt", "Wide.")
    assert repo.verify("--if-touched", "--case", "meta-claim", cases=True).report["cases"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_watched_file_behind_a_link_needs_a_record(repo, layout):
    lay_out(repo, "watch", layout)
    repo.write("shared/deep/rules.txt", "Wide.")
    assert repo.verify().expect(1).rules == {"unrecorded-change"}
    repo.record().expect(0)
    repo.verify().expect(0)


def test_a_link_on_the_way_to_a_trigger_counts(repo):
    lay_out(repo, "triggers", "a chain")
    (repo.path / "hop").unlink()
    (repo.path / "hop").symlink_to("elsewhere")
    assert repo.verify("--if-touched", "--case", "meta-claim", cases=True).report["cases"]


def runs_the_cases(repo):
    args = ("--if-touched", "--base", "main", "--case", "meta-claim")
    return bool(repo.verify(*args, cases=True).report["cases"])


@pytest.mark.parametrize("target", ["other", None])
def test_a_linked_folder_that_moves_or_goes_counts_under_a_pattern(repo, target):
    lay_out(repo, "triggers", "a folder under a pattern")
    (repo.path / "agent/more").unlink()
    if target:
        (repo.path / "agent/more").symlink_to(target)
    assert runs_the_cases(repo)


def test_a_watched_folder_that_leads_out_is_an_error(repo):
    lay_out(repo, "watch", "a file in a folder")
    (repo.path / "agent/out").symlink_to("../../home")
    assert "agent/out" in repo.verify().expect(2).err


@pytest.mark.parametrize("key", ["watch", "triggers"])
@pytest.mark.parametrize("pattern", ["vendor", "vendor/*.txt", "vendor/lib/rules", "agent/*.txt"])
def test_a_submodule_counts_by_its_commit(repo, key, pattern):
    library = Repo.create(repo.path / "vendor/lib")
    library.write("rules/a.txt", "Narrow.")
    library.commit()
    repo.write(".gitignore", "home")
    repo.write("agent/main.py", "")
    (repo.path / "agent/rules").symlink_to("../vendor/lib/rules")
    repo.set_up_records(**{key: [pattern]})
    repo.commit()
    repo.adopt()
    assert not repo.verify().expect(0).notices
    repo.git("clone", "-q", ".", "../clone")
    Repo(repo.path.parent / "clone").verify().expect(0)

    library.write("rules/a.txt", "Wide.")
    library.commit()
    if key == "watch":
        assert repo.verify().expect(1).rules == {"unrecorded-change"}
    else:
        assert runs_the_cases(repo)
