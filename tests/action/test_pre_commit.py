"""The hook as users get it: installed by pre-commit from a repository, started by `git commit`."""

import os
import shutil
from functools import partial

import pytest
import yaml

from tests.action import forge
from tests.action.forge import describe
from tests.action.manual import pasted
from tests.support import ROOT, Repo

pytestmark = pytest.mark.external

SOURCES = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml", "cases", "checker")
commit = partial(forge.commit, wrap=forge.isolated)


def test_the_documented_config_guards_each_commit(adopted, tmp_path):
    source = Repo.create(tmp_path / "source")
    for name in SOURCES:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, source.path / name)
    source.write(".gitignore", "__pycache__\n")
    config = yaml.safe_load(pasted()[".pre-commit-config.yaml"])
    config["repos"][0].update(repo=str(source.path), rev=source.commit())
    adopted.write(".pre-commit-config.yaml", config)
    adopted.commit()
    # The hook must be the installed one, and pip needs this machine's settings.
    adopted.env |= {k: v for k, v in os.environ.items() if k.startswith(("PIP_", "SSL_", "PATH"))}
    adopted.git("-c", "alias.hooks=!pre-commit install --install-hooks", "hooks")

    describe(adopted, "label_record", "Also right for look-ups.")
    adopted.git("add", "records.json")
    assert "unrecorded-change" in commit(adopted).expect(1).text

    # pre-commit stashes the edit to the baseline, and leaves the new record where it is.
    adopted.record().expect(0)
    stopped = commit(adopted).expect(1).text
    assert "stale-baseline" in stopped
    assert "git add .checker" in stopped

    warned = commit(adopted, "-a").expect(0).text
    assert "unstaged-file" in warned
    adopted.git("add", ".checker")
    assert "unstaged-file" not in commit(adopted).expect(0).text

    # Neither an edit that is not staged nor the lack of a file to match changes the verdict.
    describe(adopted, "label_record", "Not for this commit.")
    commit(adopted, "--allow-empty").expect(0)
    adopted.git("rm", "-q", next((adopted.path / ".checker/changes").iterdir()))
    assert "ledger-rewritten" in commit(adopted).expect(1).text
