"""Repositories held to a policy, in this process."""

import shlex
from pathlib import Path

from checker import fix, verify
from checker.cli.common import output
from checker.cli.common.optional_config import load_or_stand_in
from tests.support import tool

POLICY = "../policy.yaml"
DB = {"command": "npx", "args": ["-y", "@acme/db@1.0.0"]}
TOOLS = [
    tool("get_row", annotations={"readOnlyHint": True}),
    tool("put_row"),
    tool("wipe", annotations={"destructiveHint": True}),
]
DESTRUCTIVE = {"never_unasked": [{"destructive": True}]}


def entry(text, **more):
    """A server's entry, from its address or its command line."""
    if "://" in text.split(" ")[0] or text.startswith("${URL"):
        return {"url": text, **more}
    command, *args = shlex.split(text)
    return {"command": command, "args": args, **more}


def mcp(**servers):
    return {".mcp.json": {"mcpServers": servers}}


def lay_out(repo, policy, files):
    repo.write(POLICY, policy if isinstance(policy, str) else {"version": 1, **policy})
    for name, content in files.items():
        repo.write(name, content)


def with_catalogue(tools=TOOLS, **keys):
    """A config that reads every agent's file, and has the tools of `db`."""
    servers = {"db": {"catalogue": "db.json"}}
    config = {"version": 1, "import": ["**"], "servers": servers, **keys}
    return {"db.json": {"tools": tools}, "checker.yaml": config}


def report():
    options = verify.Options(offline=True, no_cases=True, policies=(Path(POLICY),))
    return verify.verify(load_or_stand_in(None), options)


def violations():
    return [one for one in report().of_level("error") if one.rule == "policy-violation"]


def run_fix():
    """Meet the policy with no case, write the edits, and return the result."""
    options = fix.FixOptions(pin=True, policies=(Path(POLICY),))
    console = fix.Console(output.progress, lambda: False, print)
    result = fix.prepare(load_or_stand_in(None), options, console)
    fix.write(result)
    return result
