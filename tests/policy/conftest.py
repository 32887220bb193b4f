import os

import pytest

from tests.support import Repo


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, outside git and outside CI."""
    made = Repo(tmp_path / "folder")
    made.path.mkdir()
    monkeypatch.chdir(made.path)
    for name in [name for name in os.environ if name.startswith(("CI", "GITHUB_", "GITLAB_"))]:
        monkeypatch.delenv(name)
    return made
