"""The GitLab job in docs/ci.md."""

import subprocess

import pytest
import yaml

from tests.action.forge import check_out
from tests.action.manual import pasted


@pytest.mark.slow
def test_the_gitlab_job(history, tmp_path):
    written = yaml.safe_load(pasted()[".gitlab-ci.yml"])["checker"]
    job = check_out(history.origin, tmp_path / "gitlab", history.unrecorded, depth=0)
    env = {**job.env, "GITLAB_CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": history.fork}
    env |= written["rules"][0]["variables"]
    done = subprocess.run(written["script"][0], shell=True, cwd=job.path, env=env)
    assert done.returncode == 1
    assert "<failure" in job.read(written["artifacts"]["reports"]["junit"])
