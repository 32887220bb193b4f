"""The entries that `fix --guard` writes. No host runs here."""

import json

import pytest

from checker.config.secrets import HIDDEN
from checker.repair.guards import Guards
from checker.repair.shown import before_and_after
from tests.fix.test_restrict import configure, opened
from tests.servers import over_http
from tests.support import records_tools

pytestmark = pytest.mark.slow

URL = "https://records.example.test/mcp"
GUARD = ["guard", "--server", "records"]
D = "${CHECKER_DOLLAR:-$}"
KEY = "ghp_" + "a1B2" * 9
CODEX = f"""[mcp_servers.records]
# Ours
url = "{URL}"
bearer_token_env_var = "TOKEN"
scopes = ["read"]
tool_timeout_sec = 5

[mcp_servers.records.http_headers]
X-Key = "{KEY}"

[mcp_servers.records.env_http_headers]
X-Team = "TEAM"

[mcp_servers.records.oauth]
client_id = "ours"
"""


def claude(**entry):
    return "claude-code", ".mcp.json", {"mcpServers": {"records": entry}}


def gemini(**entry):
    return "gemini", ".gemini/settings.json", {"mcpServers": {"records": entry}}


def opencode(**entry):
    return "opencode", "opencode.json", {"mcp": {"records": entry}}


def codex(text):
    return "codex", ".codex/config.toml", text


def prepared(repo, preset, name, content, number=0):
    """Return the draft, the draft with the guard's edit if it has one, and what `fix` says."""
    before, settings = opened(configure(repo, preset, {name: content}, records_tools()))
    guards = Guards(before.survey)
    edits = list(guards.edits(settings, "records"))
    if not edits:
        return before, None, " ".join(guards.left_alone)
    return before, settings.after(edits[number], "records"), edits[number].effect


def entry_in(draft):
    (edit,) = draft.edits.values()
    (servers,) = edit.document.value.values()
    return servers["records"]


@pytest.mark.parametrize(
    ("given", "expected", "needs_login"),
    [
        (
            claude(type="http", url=URL, oauth={"clientId": "ours", "scopes": "read"}, timeout=5),
            {
                "command": "checker",
                "args": [*GUARD, "--url", URL],
                "oauth": {"clientId": "ours", "scopes": "read"},
                "timeout": 5,
            },
            True,
        ),
        (
            claude(type="http", url=URL, headers={"Authorization": "Bearer ${TOKEN}", "K": KEY}),
            {
                "command": "checker",
                "args": [
                    *(*GUARD, "--url", URL, "--header", f"Authorization: Bearer {D}{{TOKEN}}"),
                    *("--header", f"K: {D}{{CHECKER_HEADER_K}}"),
                ],
                "env": {"CHECKER_HEADER_K": KEY, "TOKEN": "${TOKEN:-}"},
            },
            False,
        ),
        (
            gemini(httpUrl=URL + "?k=$K", trust=True, includeTools=["lookup_record"]),
            {
                "command": "checker",
                "args": [*GUARD, "--url", f"{URL}?k={D}{{K:-{D}K}}"],
                "trust": True,
                "includeTools": ["lookup_record"],
                "env": {"K": "${K:-}"},
            },
            True,
        ),
        (
            opencode(
                type="remote", url=URL, headers={"A": "{env:A}", "B": "{file:b}"}, oauth=False
            ),
            {
                "type": "local",
                "command": [
                    *("checker", *GUARD, "--url", URL),
                    *("--header", "A: ${A}", "--header", "B: ${CHECKER_HEADER_B}"),
                ],
                "oauth": False,
                "environment": {"CHECKER_HEADER_B": "{file:b}"},
            },
            False,
        ),
        (
            codex(CODEX),
            {
                "scopes": ["read"],
                "tool_timeout_sec": 5,
                "command": "checker",
                "args": [
                    *(*GUARD, "--url", URL, "--header", "X-Key: ${CHECKER_HEADER_X_KEY}"),
                    *(
                        "--header",
                        "X-Team: ${TEAM:-}",
                        "--header",
                        "Authorization: Bearer ${TOKEN}",
                    ),
                ],
                "env_vars": [
                    *("TEAM", "TOKEN", "XDG_STATE_HOME", "HTTPS_PROXY", "https_proxy"),
                    *("NO_PROXY", "no_proxy", "SSL_CERT_FILE"),
                ],
                "checker_oauth": {"client_id": "ours"},
                "env": {"CHECKER_HEADER_X_KEY": KEY},
            },
            False,
        ),
        (
            claude(command="cmd", args=["/c", "npx", "server@1.0.0"]),
            {"command": "checker", "args": [*GUARD, "--", "cmd", "/c", "npx", "server@1.0.0"]},
            False,
        ),
    ],
)
def test_the_guarded_entry_is_the_same_server(repo, given, expected, needs_login):
    before, after, effect = prepared(repo, *given)

    assert entry_in(after) == expected
    old, new = (draft.config.servers["records"] for draft in (before, after))
    assert (new.definition, new.login) == (old.definition, old.login)
    assert not after.why_wider(before) and "guard of records" in before.why_wider(after)
    assert ("`checker login records`" in effect) == needs_login
    assert KEY not in before_and_after(*after.edits.values())[1]


def test_a_guard_that_is_there_only_gets_the_task(repo):
    args = ["/c", "checker", *GUARD, "--url", URL, "--header", "A: ${A}"]
    _, after, _ = prepared(repo, *claude(command="cmd", args=args), number=1)

    assert entry_in(after) == {"command": "cmd", "args": [*args[:5], "--task", "work", *args[5:]]}


def test_the_diff_shows_of_a_guard_what_it_shows_of_a_remote_entry(repo):
    given = claude(type="http", url=URL + "/${TEAM}", headers={"A": "Bearer ${A}", "B": "plain"})
    _, after, _ = prepared(repo, *given)

    shown = json.loads(HIDDEN.sub("#", before_and_after(*after.edits.values())[1]))

    assert shown["mcpServers"]["records"]["args"][4::2] == [
        f"https://records.example.test/#{D}{{TEAM}}",
        f"A: Bearer {D}{{A}}",
        "B: #",
    ]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (claude(type="sse", url=URL), "legacy SSE"),
        (opencode(type="remote", url=URL + "/sse"), "legacy SSE"),
        (claude(type="http", url=URL, headersHelper="./headers"), "`headersHelper`"),
        (claude(type="http", url=URL, headers={"A": "${input:a}"}), "only the agent can fill"),
        (gemini(httpUrl=URL, authProviderType="google_credentials"), "`authProviderType`"),
        (gemini(httpUrl=URL, oauth={"tokenUrl": URL}), "`oauth.tokenUrl`"),
        (codex(f'[mcp_servers.records]\nurl = "{URL}"\nauth = "chatgpt"'), "`auth`"),
    ],
)
def test_an_entry_that_cannot_be_guarded_is_left_with_the_reason(repo, given, reason):
    _, after, said = prepared(repo, *given)

    assert after is None and reason in said


@pytest.mark.parametrize("style", ["json", "sse"])
def test_a_server_is_asked_if_no_file_names_its_transport(repo, style):
    with over_http.serving({"style": style, "tools": records_tools()}) as server:
        preset, name, content = opencode(type="remote", url=server.url)
        path = configure(repo, preset, {name: content}, [])
        path.write_text(path.read_text().replace("catalogue: records.json", "timeout: 60"))
        draft, settings = opened(path)

        edits = list(Guards(draft.survey).edits(settings, "records"))

    assert not draft.survey.unread and bool(edits) == (style == "json")
