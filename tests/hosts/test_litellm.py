"""How LiteLLM's config is read, adopted and rewritten. No real LiteLLM runs here."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from checker.agents.table import PRESETS
from checker.config.load import load
from tests.support import ROOT, records_tools

slow = pytest.mark.slow
TEAM_FILE = (ROOT / "tests/hosts/projects/litellm/litellm.yaml").read_text()
STAND_IN = [sys.executable, str(Path(__file__).with_name("stand_in.py"))]


def set_up(repo, files, file="litellm.yaml", **host):
    for name, content in files.items():
        repo.write(name, content)
    repo.write("records.json", {"tools": records_tools()})
    env = {"SEEN": str(repo.path.parent / "seen.json"), "TRAITS": host.pop("traits", "")}
    entry = {"preset": "litellm", "command": STAND_IN, "args": ["--config", file], "env": env}
    config = {
        "version": 1,
        "import": [file],
        "servers": {"records": {"catalogue": "records.json"}},
        "tasks": {"triage": {"allow_from": file}},
        "hosts": {"proxy": entry | host},
        "authorization": {"owner": "Test team", "scope": ["proxy"]},
    }
    return repo.write("checker.yaml", config)


def with_server(**keys):
    entry = {"url": "https://records.example.test/mcp", **keys}
    return {"litellm.yaml": {"mcp_servers": {"records": entry}}}


def given(repo, *args, code=0):
    repo.adopt()
    result = repo.verify("--case", "every-tool", *args, cases=True).expect(code)
    return json.loads((repo.path.parent / "seen.json").read_text()), result


@pytest.mark.parametrize(
    ("keys", "allowed"),
    [
        ({"allowed_tools": ["find"]}, {"find"}),
        ({"allowed_tools": ["records-find"]}, {"find", "records-find"}),
        ({"allowed_tools": ["rec-edit"], "alias": "rec"}, {"edit"}),
        ({"allowed_tools": ["*"]}, set()),
        ({"allowed_tools": ["find", "edit"], "disallowed_tools": ["edit"]}, {"find"}),
        ({"allowed_tools": ["find"], "allowed_params": {"edit": ["id"]}}, {"find"}),
        ({"disallowed_tools": ["edit"]}, {"find", "records-find"}),
        ({"allowed_tools": []}, {"find", "edit", "records-find"}),
        ({"allowed_tools": [], "mcp_info": {"tool_allowlist_enforced": True}}, set()),
        ({"disabled": True}, {"find", "edit", "records-find"}),
    ],
)
def test_the_allowlist(repo, keys, allowed):
    task = load(set_up(repo, with_server(**keys))).tasks["triage"]
    tools = ("find", "edit", "records-find")
    assert {one for one in tools if task.permission("records", one)} == allowed


def test_allowed_params_is_an_argument_rule(repo):
    task = load(set_up(repo, with_server(allowed_params={"find": ["id"]}))).tasks["triage"]
    rule = task.permission("records", "find").arguments
    assert (list(rule["properties"]), rule["additionalProperties"]) == (["id"], False)
    assert task.permission("records", "edit").arguments is None


def test_a_server_is_imported_with_its_token(repo):
    repo.write("deploy/proxy.yml", "\ufeff" + TEAM_FILE.replace("\n", "\r\n"))
    config = load(repo.write("checker.yaml", {"version": 1, "import": ["deploy/proxy.yml"]}))
    assert config.servers["records"].written == {
        "url": "https://records.example.test/mcp",
        "headers": {"Authorization": "Bearer ${RECORDS_TOKEN}"},
        "transport": "http",
    }


@slow
def test_another_programs_file_is_not_taken_for_one(repo):
    repo.write("agent.yaml", {"mcp_servers": {"records": {"url": "https://example.test/mcp"}}})
    config = load(repo.write("checker.yaml", {"version": 1, "import": ["agent.yaml"]}))
    assert not config.servers and not config.found[0].agents


@slow
@pytest.mark.parametrize(
    ("old", "new", "needs"),
    [
        ("gpt-4.1", "gpt-5", "nothing"),
        ("[lookup_record]", "[lookup_record]\n    disallowed_tools: [label_record]", "record"),
        ("[lookup_record]", "[lookup_record, label_record]", "grant"),
        ("[lookup_record]", "[]", "grant"),
        ("model_list:", "include: [more.yaml]\nmodel_list:", "grant"),
    ],
)
def test_what_an_edit_needs(repo, old, new, needs):
    set_up(repo, {"litellm.yaml": TEAM_FILE})
    repo.adopt()
    repo.git("switch", "-qc", "change")
    repo.write("litellm.yaml", TEAM_FILE.replace(old, new))
    result = repo.verify("--base", "main").expect(int(needs != "nothing"))
    assert ("--grant" in result.out) == (needs == "grant")


@slow
def test_nothing_real_is_left_in_the_config_that_it_runs(repo):
    guardrails = [
        {"guardrail_name": "local", "litellm_params": {"guardrail": "tool_permission"}},
        {"guardrail_name": "remote", "litellm_params": {"guardrail": "lakera"}},
    ]
    more = {
        "include": ["litellm.yaml"],
        "guardrails": guardrails,
        "environment_variables": {"DATABASE_URL": "postgresql://db.example.test"},
        "router_settings": {"redis_host": "cache.example.test"},
    }
    files = {"proxy/litellm.yaml": TEAM_FILE + "include: [more.yaml]\n", "proxy/more.yaml": more}
    set_up(repo, files, "proxy/litellm.yaml")

    seen, result = given(repo)

    config = seen["config"]
    assert "example.test" not in json.dumps(config) and "os.environ" not in json.dumps(config)
    assert not config["litellm_settings"] and "include" not in config
    assert config["guardrails"] == guardrails[:1]
    assert config["mcp_servers"]["records"]["allowed_tools"] == ["lookup_record"]
    assert seen["env"]["LITELLM_MODE"] == "PRODUCTION"
    (host,) = result.report["hosts"]
    assert (host["kind"], host["version"]) == ("gateway", "1.2.3")
    assert "LiteLLM ran with proxy/litellm.yaml." in host["notes"]


@slow
def test_it_gets_a_dummy_key_for_its_cursors(repo):
    set_up(repo, {"litellm.yaml": TEAM_FILE})
    repo.env["LITELLM_SALT_KEY"] = "the-teams-own"
    seen, _ = given(repo)
    assert seen["env"]["LITELLM_SALT_KEY"].startswith("dummy-")


@slow
def test_the_servers_of_an_included_file_are_replaced_too(repo):
    entry = {"command": "real-program", "allowed_tools": ["lookup_record", "label_record"]}
    more = {"mcp_servers": {"records": entry, "other": {"url": "https://real.example.test"}}}
    set_up(repo, {"litellm.yaml": TEAM_FILE + "include: [more.yaml]\n", "more.yaml": more})
    seen, result = given(repo, code=1)
    assert "real" not in json.dumps(seen["config"])
    assert "mcp_servers.records.allowed_tools" in result.out


@slow
@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "does not name the config file of `litellm`"),
        (["--config=lost.yaml"], "names lost.yaml, which is not a file"),
    ],
)
def test_the_host_must_name_its_file(repo, args, words):
    set_up(repo, with_server(), args=args)
    assert words in repo.run("verify").expect(2).text


@slow
def test_init_writes_a_host_and_a_task_for_the_file(repo):
    entry = {
        "transport": "stdio",
        "command": sys.executable,
        "args": [str(ROOT / "examples/records/server.py")],
        "allowed_tools": ["lookup_record"],
    }
    repo.write("deploy/config.yaml", {"model_list": [], "mcp_servers": {"records": entry}})
    start = f'#!/bin/sh\nSEEN="$HOME/seen" TRAITS=hides exec {" ".join(STAND_IN)} "$@"\n'
    repo.write("../bin/litellm", start).chmod(0o755)
    repo.env["PATH"] = f"{repo.path.parent / 'bin'}:{repo.env['PATH']}"
    repo.commit()

    repo.run("init", "--yes", "--no-cases", "--github").expect(0)

    config = yaml.safe_load(repo.read("checker.yaml"))
    assert config["tasks"] == {"litellm": {"allow_from": "deploy/config.yaml"}}
    assert config["hosts"]["litellm"]["args"] == ["--config", "deploy/config.yaml"]
    assert "pipx install 'litellm[proxy]==" in repo.read(".github/workflows/checker.yml")
    result = repo.verify("--case", "cross-server", cases=True).expect(0)
    assert result.case("cross-server")["outcome"] == "pass"


def test_the_tested_version_is_the_one_that_init_installs():
    assert PRESETS["litellm"].package in (ROOT / "mk/hosts.mk").read_text()
