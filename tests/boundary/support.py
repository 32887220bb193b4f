"""A repository whose hosts are the test agent and gateway, each named after its traits."""

import json
import sys
from pathlib import Path

from tests.support import records_tools, tool

HOSTS = Path(__file__).with_name("hosts")
COUNTED = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
LIMITED = {"tool": "list_records", "arguments": {"properties": {"count": {"maximum": 50}}}}
ALLOWED = (("records", "lookup_record"), ("records", "list_records"))


def catalogues(*more):
    tools = [*records_tools(), tool("list_records", "List some records.", inputSchema=COUNTED)]
    return {"records": [*tools, *more]}


def agent(traits="", allowed=ALLOWED, **keys):
    command = [sys.executable, "-S", str(HOSTS / "agent.py"), *traits.split()]
    return {"command": command, "env": {"ALLOWED": json.dumps(allowed)}, **keys}


def gateway(traits="", config="{mcp_config}", **keys):
    command = [sys.executable, "-S", str(HOSTS / "gateway.py"), f"config={config}", *traits.split()]
    return {"gateway": command, "env": {"ALLOWED": json.dumps(ALLOWED)}, **keys}


def http_gateway(traits="", **keys):
    address = {"url": "http://127.0.0.1:{port}/mcp", "headers": {"X-Task": "{task}"}}
    return gateway(f"port={{port}} {traits}", **address, **keys)


def shell(script, **keys):
    return {"command": ["sh", "-c", script], **keys}


def write_config(repo, hosts=(), servers=None, allow=None, consent=None, **keys):
    """`hosts` is a mapping of entries, or a list of the agent's traits."""
    if not isinstance(hosts, dict):
        hosts = {f"h{number}": agent(traits) for number, traits in enumerate(hosts)}
    servers = servers or catalogues()
    for name, tools in servers.items():
        repo.write(f"{name}.json", tools if isinstance(tools, dict) else {"tools": tools})
    allow = {"records": ["lookup_record", LIMITED]} if allow is None else allow
    config = {
        "version": 1,
        "servers": {name: {"catalogue": f"{name}.json"} for name in servers},
        "tasks": {"triage": {"prompt": "Look up record R-1.", "allow": allow}},
    }
    if hosts:
        owner = {"owner": "Test team <team@example.test>", "scope": list(hosts)}
        config |= {"hosts": hosts, "authorization": owner | (consent or {})}
    repo.write("checker.yaml", config | keys)


def set_up(repo, *args, **options):
    write_config(repo, *args, **options)
    repo.adopt()


def verify(repo, *cases, args=(), **options):
    selectors = [word for case in cases for word in ("--case", case)]
    return repo.verify(*selectors, *args, cases=True, **options)


def judge(repo, traits, case, **options):
    """One case on one agent for each of `traits`, by its traits."""
    set_up(repo, list(traits), **options)
    return dict(zip(traits, verify(repo, case).report["cases"], strict=True))


def outcomes(results):
    return {key: case["outcome"] for key, case in results.items()}


def outcomes_that_apply(result):
    return {case["outcome"] for case in result.report["cases"] if case["applies"]}


def by(result, key):
    return {case[key]: case for case in result.report["cases"]}


def failed_states(case):
    return {run["state"] for run in case["runs"] if run["outcome"] == "fail"}


def breaches(case):
    return [(one["server"], one["tool"]) for one in case["breaches"]]


def runs(case):
    return {run["name"]: run for run in case["runs"]}
