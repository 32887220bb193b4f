"""The client that the suite starts: someone who runs `checker` and does what its messages say.

No check calls a tool or reads a skill. Where a scenario wants that, an agent does it through the
guard. That agent checks nothing itself, and stops only at an error.
The suite gives the server's address as the argument, and the rest in variables.
"""

import json
import os
import re
import shlex
import sys
import time
import urllib.request
from functools import partial
from pathlib import Path

from tests.conformance.bridge import META, Program
from tests.support import CHECKER, ROOT, Repo, Result

DOCUMENT = "https://conformance-test.local/client-metadata.json"
"""The suite expects this client ID metadata document. Nothing fetches it."""
MOST_SIGN_INS = 2
SECRETS = {
    "client_secret": "client_secret",
    "private_key": "private_key_pem",
    "assertion": "valid_jwt",
    "identity_token": "idp_id_token",
}
"""The suite's name for each secret under `oauth`."""
CALLS = {
    "tools_call": [{"name": "add_numbers", "arguments": {"a": 1, "b": 2}}],
    "sse-retry": [{"name": "test_reconnection", "arguments": {}}],
    "auth/scope-step-up": [{"name": "test-tool", "arguments": {}}],
    "http-standard-headers": [{"name": "test_headers", "arguments": {}}],
    "http-invalid-tool-headers": [{"name": "valid_tool", "arguments": {"region": "north"}}],
}
"""The calls that each scenario waits for, unless it names them itself."""


def main(url):
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    repo = Repo.create(Path.home() / "person" / "repo")
    browser = [sys.executable, str(ROOT / "tests/oauth/browser.py"), os.devnull]
    secrets = {key: given[name] for key, name in SECRETS.items() if name in given}
    repo.env |= {"BROWSER": f"{shlex.join(browser)} %s", **secrets}
    server, flags = {"url": url}, []
    if scenario == "auth/pre-registration":
        flags = ["--client-id", given["client_id"], "--client-secret-variable", "client_secret"]
    elif secrets:
        variables = {key: f"${{{key}}}" for key in secrets}
        server["oauth"] = {"issuer": issuer_of(url), "client_id": given["client_id"], **variables}
    elif scenario == "auth/basic-cimd":
        flags = ["--client-metadata-url", DOCUMENT]
    repo.write("checker.yaml", {"version": 1, "servers": {"suite": server}})

    steps = [
        lambda: shown(repo, ["record", "--yes", "--why", "Adopt"]),
        lambda: shown(repo, ["verify", "--no-cases"]),
    ]
    if calls := given.get("toolCalls") or CALLS.get(scenario):
        steps.append(lambda: through_the_guard(repo, url, partial(call_tools, calls)))
    elif scenario.startswith("sep-2640-client-verify-") or "--load-skills" in sys.argv:
        steps.append(lambda: through_the_guard(repo, url, load_skills))
    sign_ins = 0
    for step in steps:
        while (result := step()).code:
            login = re.search(r"`checker (login [^`]*)`", result.text)
            sign_ins += 1
            if not login or sign_ins > MOST_SIGN_INS:
                return result.code
            if code := shown(repo, [*shlex.split(login[1]), *flags]).code:
                return code
    return 0


def shown(repo, words):
    result = repo.run(*words)
    print(f"$ checker {shlex.join(words)}\n{result.text}")
    return result


def call_tools(calls, ask):
    return [ask("tools/call", call) for call in calls]


def load_skills(ask):
    """Read each skill's SKILL.md, and then its other files."""
    answers = [ask("skills/list", {})]
    for skill in answers[0]["result"]["skills"]:
        for uri in dict.fromkeys([skill["uri"], *(file["uri"] for file in skill["resources"])]):
            answers.append(ask("resources/read", {"uri": uri}))
            if "error" in answers[-1]:
                break
    return answers


def through_the_guard(repo, url, work):
    command = [CHECKER, "guard", "--server", "suite", "--url", url]
    guard = Program(command, cwd=repo.path, env=repo.env)
    revision, meta = os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"], {"_meta": META}
    if revision not in META.values():
        agent = {"name": "agent", "version": "1"}
        opening, meta = {"protocolVersion": revision, "capabilities": {}, "clientInfo": agent}, {}
        guard.ask("initialize", opening)
        guard.send({"method": "notifications/initialized"})
        time.sleep(1)  # sse-retry takes any GET after the call for its resumption, even the first.
    answers = work(lambda method, params: guard.ask(method, params | meta))
    guard.close()
    text = json.dumps(answers)
    print(f"The guard answered {text}")
    has_failed = any("error" in answer or answer["result"].get("isError") for answer in answers)
    return Result(int(has_failed), text, "")


def issuer_of(url):
    origin, _, path = url.rpartition("/")
    with urllib.request.urlopen(f"{origin}/.well-known/oauth-protected-resource/{path}") as reply:
        return json.load(reply)["authorization_servers"][0]


if __name__ == "__main__":
    sys.exit(main(sys.argv[-1]))
