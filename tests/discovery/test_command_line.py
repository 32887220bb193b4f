"""What a user sees of good and bad servers."""

import json
import resource
import signal
import subprocess
import time

import pytest
from junitparser import JUnitXml

from tests.discovery.helpers import raw_tools, still_running
from tests.support import CHECKER, default_sigint, tool


def configure(repo, entries):
    repo.write("checker.yaml", {"version": 1, "servers": entries})


def on_list(*steps, **script):
    return {"on": {"tools/list": list(steps)}, **script}


def expect_failures(repo, servers, faults, timeout=60, **process_options):
    """Adopt the servers while they work. Then each follows its script, and must name its causes."""
    remote = {name: servers.http() for name, (script, _) in faults.items() if "style" in script}
    entries = {n: {"url": remote[n].url} if n in remote else servers.stdio() for n in faults}
    configure(repo, {name: {**entry, "timeout": timeout} for name, entry in entries.items()})
    repo.adopt()
    stored = repo.stored()
    for name, (script, _) in faults.items():
        if name in remote:
            remote[name].script.update(script)
            remote[name].style = script["style"]
        else:
            servers.rewrite(entries[name], **script)

    junit = repo.path.parent / "junit.xml"
    done = subprocess.run(
        [CHECKER, "verify", "--no-cases", "--junit", junit],
        cwd=repo.path,
        env=repo.env,
        capture_output=True,
        text=True,
        **process_options,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (3, False), done.stdout + done.stderr
    results = [r for suite in JUnitXml.fromfile(str(junit)) for case in suite for r in case.result]
    errors = [result.text for result in results if type(result).__name__ == "Error"]
    for name, (_, causes) in faults.items():
        (error,) = [text for text in errors if f"server {name} " in text]
        assert all(cause in error for cause in causes), error
    assert repo.stored() == stored
    assert not servers.pids() or still_running(servers.pids()) == []


@pytest.mark.slow
def test_broken_servers_are_inconclusive_and_change_nothing(repo, servers):
    crash = [{"stderr": "out of \x1b[31mluck"}, {"raw": '{"jsonrpc": "2.0", "res'}, {"exit": 9}]
    paged = {"tools": [tool("a"), tool("b")], "page_size": 1}
    faults = {
        "crash": (on_list(*crash, child=True), ["exit status 9", "middle of a line", "luck"]),
        "halfway": (on_list({"later-page": {"exit": 0}}, **paged), ["exit status 0"]),
        "refusal": (on_list({"error": -32603, "message": "\ud800 down"}), ["-32603", "down"]),
        "nan": (raw_tools('{"name": "a", "x": NaN}'), ["NaN"]),
        "huge": (raw_tools(f'{{"name": "a", "x": {"9" * 5000}}}'), ["4,300 digits"]),
        "twice": (raw_tools('{"name": "a", "name": "b"}'), ["duplicate key"]),
        "nameless": (raw_tools("{}"), ["no name"]),
        "cut": ({"style": "events", "http": {"tools/list": "cut"}}, ["cut off"]),
    }
    for status in (401, 404, 429, 500):
        script = {"style": "json", "http": {"*": {"status": status}}}
        faults[f"http{status}"] = (script, [f"HTTP {status}"])
    expect_failures(repo, servers, faults)


@pytest.mark.slow
def test_servers_that_never_answer_time_out(repo, servers):
    faults = {
        "hang": (on_list("hang", stubborn=True, child=True), ["timed out", "tools/list"]),
        "stderr": (on_list({"flood": "retrying\n", "to": 2}), ["timed out", "retrying"]),
    }
    expect_failures(repo, servers, faults, timeout=5)
    stored = repo.stored()
    repo.record().expect(3)
    assert repo.stored() == stored


def pages_of(count, **fields):
    return on_list("endless", tools=[{"name": "a", **fields}] * count)


NOTICE = '{"jsonrpc": "2.0", "method": "notifications/message"}\n'
REQUEST = '{"jsonrpc": "2.0", "id": 0, "method": "ping"}\n'
LIMITS = {
    "one line": (on_list({"flood": "x"}), "64 MiB"),
    "short lines": (on_list({"flood": "y\n"}), "100,000 lines"),
    "empty lines": (on_list({"flood": "\n"}), "100,000 lines"),
    "long lines": (on_list({"flood": "y" * 5000 + "\n"}), "64 MiB"),
    "notifications": (on_list({"flood": NOTICE}), "100,000 lines"),
    "requests": (on_list({"flood": REQUEST}), "100,000 lines"),
    "pages": (pages_of(0), "10,000 pages"),
    "items": (pages_of(1000), "200,000 items"),
    "bytes": (pages_of(1, description="x" * 10**6), "64 MiB"),
    "values": (pages_of(1, empty=[{}] * 10**5), "JSON values"),
    "lists": (pages_of(1, empty=[[[[[[[[{}]]]]]]]] * 10**4), "JSON values"),
    "objects": (
        pages_of(1, empty=[json.loads('{"":' * 50 + "0" + "}" * 50)] * 1000),
        "JSON values",
    ),
    "comments": (on_list({"flood": "\n:"}, style="events"), "limit"),
    "body": (on_list({"flood": "x"}, style="json"), "64 MiB"),
    "events": (on_list({"flood": "x"}, style="events"), "64 MiB"),
    "http pages": ({**pages_of(1000), "style": "json"}, "200,000 items"),
}


@pytest.mark.slow
@pytest.mark.parametrize("flood", LIMITS)
def test_a_limit_is_named_within_a_gigabyte(repo, servers, flood):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    script, limit = LIMITS[flood]
    expect_failures(repo, servers, {"flood": (script, [limit])}, preexec_fn=cap)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupt_leaves_no_process(repo, servers, number):
    configure(repo, {"slow": servers.stdio(delay=600, stubborn=True, child=True)})
    command = [CHECKER, "verify", "--no-cases"]
    with subprocess.Popen(
        command, cwd=repo.path, env=repo.env, stderr=subprocess.PIPE, preexec_fn=default_sigint
    ) as process:
        while not servers.pids():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert still_running(servers.pids()) == []


@pytest.mark.slow
def test_order_and_page_breaks_are_no_change_but_indentation_is(repo, servers):
    tools = [tool(f"t{n}", "Sends.\n    Then waits.") for n in range(20)]
    odd = [tool("../../escape", "\ud800", maximum=2**64), tool("send", inputSchema=None)]
    one, two = servers.stdio(tools=tools + odd), servers.stdio(tools=[tool("send")])
    configure(repo, {"one": one, "two": two})
    repo.adopt()
    servers.rewrite(one, tools=tools + odd, shuffle=True, page_size=3)
    assert repo.verify().expect(0).changes == set()

    tools[0] = tool("t0", "Sends.\nThen waits.")
    servers.rewrite(one, tools=tools + odd)
    servers.rewrite(two, tools=[tool("send"), tool("send", "Another")])
    result = repo.verify().expect(1)
    changes = {(change["server"], change["name"]): change for change in result.report["changes"]}
    assert set(changes) == {("one", "t0"), ("two", "send")}
    assert changes["one", "t0"]["flags"] == ["whitespace-only"]
    assert "duplicate-name" in result.rules


@pytest.mark.slow
def test_a_server_that_learns_a_newer_revision_stays_green(repo, servers):
    entry = servers.stdio(revisions=["2025-06-18"])
    configure(repo, {"s": entry})
    repo.adopt()
    servers.rewrite(entry)
    assert repo.verify().expect(0).changes == set()


def test_a_secret_from_a_variable_reaches_no_file_or_output(repo, servers):
    env = {"API_TOKEN": "hush-0123456789"}
    entry = servers.stdio(on={"tools/list": ["report-env", "reply"]})
    configure(
        repo, {"s": {**entry, "env": {"API_TOKEN": "${API_TOKEN}"}, "discover": "if-possible"}}
    )
    shown = repo.record(env=env).expect(0).text
    assert "hush" not in shown + str(repo.stored())
    repo.commit()
    assert repo.verify().expect(0).report["complete"] is False


@pytest.mark.slow
def test_a_partial_saved_catalogue_is_a_usage_error(adopted):
    adopted.write("records.json", {"tools": [tool("a")], "nextCursor": "2"})
    assert "records.json" in adopted.verify().expect(2).text


@pytest.mark.slow
def test_the_real_git_server(repo):
    configure(repo, {"git": {"command": "mcp-server-git"}})
    repo.adopt()
    assert any(b'"git_status"' in content for content in repo.stored().values())
    assert repo.verify().expect(0).changes == set()
