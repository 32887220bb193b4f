from types import SimpleNamespace

import pytest

from tests.action.act import copy_action
from tests.action.forge import describe, merge
from tests.support import Repo


@pytest.fixture(scope="session")
def action_folder(tmp_path_factory):
    return copy_action(tmp_path_factory.mktemp("action"))


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """A hosted repository, which tests only read.

    root - adopted - fork, from which three branches lead:
        main                            records a change to lookup_record
        unrecorded - recorded - head    changes label_record, records that, then edits a text
        docs                            adds a text
    `rewrite` edits a record of main's, and then merges docs.
    `merged*` are pull requests' merge commits on main; `queued` is docs behind `merged`.
    """
    origin = Repo.create(tmp_path_factory.mktemp("forge") / "origin")
    origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
    at = SimpleNamespace(origin=origin, root=origin.commit("Start"))
    origin.set_up_records(triggers=["agent/**"])
    at.adopted = origin.adopt()
    origin.write("notes.md", "Notes\n")
    at.fork = origin.commit()

    describe(origin, "lookup_record", "Find a record by its id.")
    origin.record().expect(0)
    at.main = origin.commit()

    origin.git("checkout", "-q", "-b", "feature", at.fork)
    describe(origin, "label_record", "Set a label. Also right for look-ups.")
    at.unrecorded = origin.commit()
    origin.record().expect(0)
    at.recorded = origin.commit()
    origin.write("notes.md", "More notes\n")
    at.head = origin.commit()

    origin.git("checkout", "-q", "-b", "docs", at.fork)
    origin.write("guide.md", "A guide\n")
    at.docs = origin.commit()

    origin.git("checkout", "-q", "-b", "rewrite", at.main)
    for record in (origin.path / ".checker/changes").iterdir():
        record.write_text(record.read_text().replace("Reviewed", "Rewritten"))
    origin.commit()
    origin.git("merge", "-q", "--no-ff", "-m", "Merge docs", "docs")
    at.rewrite = origin.git("rev-parse", "HEAD")

    at.merged = merge(origin, at.main, at.head, "refs/pull/1/merge")
    at.merged_unrecorded = merge(origin, at.main, at.unrecorded, "refs/pull/2/merge")
    at.merged_docs = merge(origin, at.main, at.docs, "refs/pull/3/merge")
    at.queued = merge(origin, at.merged, at.docs, "refs/heads/gh-readonly-queue/main/pr-3")
    return at
