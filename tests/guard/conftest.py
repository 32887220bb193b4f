import contextlib

import pytest

from tests.guard.support import adopt, session
from tests.support import Repo


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A repository with a baseline. Tests share it, so they must only read it."""
    return adopt(Repo.create(tmp_path_factory.mktemp("guard") / "repo"))


@pytest.fixture
def guard(recorded, tmp_path):
    """Starts a guard with the given flags."""
    with contextlib.ExitStack() as stack:
        yield lambda *flags, repo=recorded: stack.enter_context(
            session(repo, tmp_path / "logs/guard.jsonl", *flags)
        )
