import pytest

from checker.config.load import load
from checker.core.errors import UsageError
from tests.support import Repo


class Project(Repo):
    """Tables of files go through `load` directly, where a process for each would be too slow."""

    def load(self, config, files=None):
        for name, content in (files or {}).items():
            self.write(name, content)
        whole = {"version": 1, **config} if isinstance(config, dict) else config
        return load(self.write("checker.yaml", whole))

    def imported(self, name, content):
        return self.load({"import": [name]}, {name: content})

    def refusal(self, config, files=None):
        with pytest.raises(UsageError) as caught:
            self.load(config, files)
        error = caught.value
        assert error.fix
        return f"{error.place}: {error.message} | {error.fix}"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return Project(tmp_path / "project")
