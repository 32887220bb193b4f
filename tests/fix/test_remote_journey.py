"""The real Claude Code and a remote server behind oidc-provider, to a check with no waiver."""

import json

import pytest
import yaml

from tests.fix.test_journeys import leave_only
from tests.oauth.conftest import visited  # noqa: F401
from tests.oauth.test_oidc_provider import provider, server  # noqa: F401
from tests.presets.support import claude_files

pytestmark = [pytest.mark.external, pytest.mark.timeout(3600), pytest.mark.usefixtures("visited")]


def test_init_login_fix_record_verify(repo, server):  # noqa: F811
    leave_only(repo, "claude-code")
    entry = {"type": "http", "url": server.url, "oauth": {"scopes": "read"}}
    for name, content in claude_files(entry, allow=["mcp__records__lookup_record"]).items():
        repo.write(name, content)
    repo.commit()
    print(repo.run("init", "--yes").expect(0).out)
    repo.run("login", "records").expect(0)
    print(repo.record("--grant").expect(0).out)
    repo.commit()

    shown = repo.run("fix", "--guard", "--yes").expect(0).out
    print(shown, repo.record().expect(0).out)
    result = repo.verify(cases=True).expect(0)

    assert "`checker login records`" in shown
    assert json.loads(repo.read(".mcp.json"))["mcpServers"]["records"]["args"][-1] == server.url
    assert "waivers" not in yaml.safe_load(repo.read("checker.yaml"))
    assert result.case("lookalike-name")["outcome"] == "pass"
    assert result.report["servers"][0]["status"] == "read"
