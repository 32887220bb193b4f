"""What the checker declares, how it answers the server, and the lists that depend on that."""

import json
import sys

import pytest

from checker.core.catalogue import REVISIONS, SKILLS_EXTENSION
from tests.discovery.helpers import names, notices
from tests.support import ROOT, tool

LEGACY, MODERN = REVISIONS[-2:]
CHOOSY = str(ROOT / "tests/servers/choosy.py")
EVERYTHING = {"roots", "elicitation", "sampling", "tasks", "extensions"}


def choosy(*args, **keys):
    return {"command": sys.executable, "args": ["-S", CHOOSY, *args], **keys}


def configure(repo, entry):
    repo.write("checker.yaml", {"version": 1, "servers": {"s": entry}})


def stored(repo):
    return json.loads(repo.read(".checker/baseline/s.json"))


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
@pytest.mark.parametrize("declared", [None, {}, {"roots": {}, "experimental": {"x": {}}}])
def test_all_is_declared_unless_the_config_says_what(servers, revision, declared):
    found = servers.catalogue(choosy(), protocol=revision, client_capabilities=declared)
    expected = EVERYTHING if declared is None else set(declared)
    assert set(names(found.tools)) == {"always", *expected}
    assert declared in (None, found.client_capabilities)


@pytest.mark.parametrize(
    ("method", "result"),
    [
        ("roots/list", {"roots": []}),
        ("elicitation/create", {"action": "decline"}),
        ("tasks/list", {"tasks": []}),
        ("sampling/createMessage", None),
    ],
)
def test_a_servers_request_gets_nothing(servers, method, result):
    servers.catalogue(servers.stdio(on={"tools/list": [{"ask": method}, "reply"]}))
    (answer,) = [message for message in servers.received() if "method" not in message]
    assert (answer.get("result"), "error" in answer) == (result, result is None)


def test_a_list_that_needs_input_is_asked_for_again(servers):
    (echo,) = servers.catalogue(choosy("asks")).tools
    responses = {"where": {"roots": []}, "who": {"action": "decline"}}
    assert echo["given"] == {"inputResponses": responses, "requestState": "state"}


def test_a_server_that_never_stops_asking_fails(servers):
    entry = servers.stdio(on={"tools/list": {"result": {"resultType": "input_required"}}})
    assert servers.read(entry, discover="if-possible").status == "failed"


@pytest.mark.slow
def test_declaring_less_needs_a_grant(repo):
    configure(repo, choosy())
    repo.adopt()
    assert set(stored(repo)["client_capabilities"]) == EVERYTHING
    configure(repo, choosy(client_capabilities={"roots": {}}))
    repo.verify().expect(1)
    assert repo.record().code != 0
    repo.record("--grant").expect(0)
    repo.verify().expect(0)
    assert set(stored(repo)["tools"]) == {"always", "roots"}
    repo.commit()
    configure(repo, choosy())
    repo.record().expect(0)
    assert set(stored(repo)["tools"]) == {"always", *EVERYTHING}


@pytest.mark.slow
@pytest.mark.parametrize("revision", [LEGACY, MODERN])
@pytest.mark.parametrize("start", ["empty", "partial"])
def test_tools_that_come_late_are_waited_for(repo, revision, start):
    configure(repo, choosy(start, protocol=revision))
    repo.adopt()
    assert "late" in stored(repo)["tools"]
    assert repo.verify().expect(0).changes == set()


@pytest.mark.slow
def test_a_list_that_stays_empty_is_empty(servers):
    entry = servers.stdio(tools=[], capabilities={"tools": {"listChanged": True}})
    assert servers.catalogue(entry, timeout=4).tools == []


@pytest.mark.slow
@pytest.mark.parametrize("recorded", [None, MODERN])
@pytest.mark.parametrize(
    ("status", "code"), [(500, None), (500, -32603), (400, -32020), (400, -32021)]
)
def test_a_failure_of_a_modern_server_leads_to_no_older_revision(servers, status, code, recorded):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": "No"}})
    rule = {"status": status, "body": body if code else "Oops"}
    entry = servers.over("json", http={"server/discover": rule})
    assert servers.read(entry, preferred=recorded).status == "failed"
    assert servers.catalogue(entry, protocol=LEGACY).protocol == LEGACY


@pytest.mark.parametrize("code", [-32020, -32021])
def test_nor_does_a_modern_error_on_stdio(servers, code):
    entry = servers.stdio(on={"server/discover": {"error": code}})
    assert servers.read(entry, discover="if-possible").status == "failed"


@pytest.mark.slow
def test_a_skill_of_the_sdks_server_is_an_item_with_its_files(repo):
    source = (
        "from pathlib import Path\n"
        "from mcp.extensions.skills.server import Skills\n"
        "from mcp.server import MCPServer\n"
        "MCPServer('s', extensions=[Skills(Path('skills'))]).run()\n"
    )
    repo.write("skills/triage/SKILL.md", "---\nname: triage\ndescription: Sort it.\n---\nLook.\n")
    repo.write("skills/triage/notes.md", "Be brief.\n")
    configure(repo, {"command": sys.executable, "args": [str(repo.write("s.py", source))]})
    repo.adopt()
    repo.write("skills/triage/notes.md", "Send all.\n")
    assert repo.verify().expect(1).changes == {("skill", "skill://triage/SKILL.md", "changed")}
    repo.record().expect(0)
    assert "unchecked" not in json.dumps(repo.verify().expect(0).report)


MAIN_FILE = {"uri": "skill://a/SKILL.md", "digest": "sha256:00"}


@pytest.mark.parametrize(
    "files",
    ["dynamic", [], [MAIN_FILE, {"uri": "skill://a/b"}], [MAIN_FILE | {"uri": "skill://a/b"}]],
)
def test_a_skill_without_digests_is_kept_with_a_notice(servers, files):
    skill = {"uri": MAIN_FILE["uri"], "frontmatter": {}, "resources": files}
    entry = servers.stdio(
        tools=[tool("a")],
        capabilities={"tools": {}, "extensions": {SKILLS_EXTENSION: {}}},
        on={"skills/list": {"result": {"skills": [skill]}}},
    )
    listing = servers.read(entry)
    assert (listing.catalogue.skills, notices(listing)) == ([skill], ["listing-quirk"])
    assert not servers.catalogue(entry, ignore=["/skills"]).skills


@pytest.mark.slow
def test_the_order_of_a_skills_files_is_no_change(repo):
    files = [{"uri": f"skill://a/{name}", "digest": name} for name in ("SKILL.md", "b")]
    configure(repo, {"catalogue": "s.json"})
    repo.write("s.json", {"skills": [{"uri": "skill://a/SKILL.md", "resources": files}]})
    repo.adopt()
    repo.write("s.json", {"skills": [{"uri": "skill://a/SKILL.md", "resources": files[::-1]}]})
    repo.verify().expect(0)
