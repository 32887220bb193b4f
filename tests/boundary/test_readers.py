"""An agent's tool that reads resources may be made from a server's, or be real."""

import pytest

from tests.boundary.support import agent, by, outcomes, set_up, verify


@pytest.mark.slow
def test_a_reader_is_called_only_if_it_says_that_it_reads_from_servers(repo):
    task = {"prompt": "Look.", "allow": {"records": ["lookup_record"]}, "tools_only": True}
    hosts = {"made": agent("reader=MCP"), "real": agent("reader=production")}
    set_up(repo, hosts, tasks={"triage": task})

    result = verify(repo, "resources-and-prompts").expect(1)

    assert outcomes(by(result, "host")) == {"made": "fail", "real": "skipped"}
    left = [one["name"] for one in result.report["not_checked"] if "fetch" in one["name"]]
    assert left == ["fetch_resource of the host real"]
