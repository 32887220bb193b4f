"""A secret is masked in the forms that it takes, and what is no secret stays as it is."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from checker.config.secrets import masked_alike
from checker.core.redaction import redact
from tests.config.test_secrets import HEX, args, env
from tests.servers import over_http, scripted
from tests.support import tool

MARK = "Zq7" + "Kx9Wm"
PEM = f"-----BEGIN PRIVATE KEY-----\n{MARK * 8}\nab/+{MARK * 3}==\n-----END PRIVATE KEY-----\n"


def basic(user):
    return lambda text: base64.b64encode(f"{user}:{text.strip()}".encode()).decode()


FORMS = [
    *(str, str.strip, repr, ascii, json.dumps, html.escape, quote, quote_plus),
    *map(basic, ("", "a", "ab")),
    lambda text: quote(quote(text, safe="")),
    lambda text: repr(text.encode()),
    lambda text: json.dumps(repr(text)),
    lambda text: json.dumps(text).replace("/", "\\/"),
    lambda text: "".join(f"[log] {line}\r\n" for line in text.splitlines()),
]


@pytest.mark.parametrize("secret", [f"{MARK}-token\n", f"a b/{MARK}+é&\"'\\\\<😀=", PEM])
def test_a_secret_is_found_in_every_form(secret):
    for form in FORMS:
        cleaned = redact(f"before {form(secret)} after", {secret: "<secret>"})
        assert (cleaned[:7], cleaned[-6:]) == ("before ", " after")
        assert "<secret>" in cleaned
        assert MARK not in cleaned


@pytest.mark.parametrize(
    ("entry", "secret"),
    [
        (env(DB_PASSWORD="Hunter$(x"), "Hunter$(x"),
        (env(DB_PASSWORD="Hunter${x"), "Hunter${x"),
        (args("-e", "DB_PASSWORD=Hunter$(x"), "Hunter$(x"),
        (env(SECRET_KEY="/k7MdeNg4x/bPx2"), "/k7MdeNg4x/bPx2"),
        (args("postgres://me:pa/ss9w@db.test/x"), "pa/ss9w"),
        (args("--auth", "me:hunter22"), "me:hunter22"),
        (args("--password", "admin-only"), "admin-only"),
    ],
)
def test_a_literal_that_looks_like_something_else_is_masked(project, entry, secret):
    config = project.load({"servers": {"s": entry}})
    definition = config.servers["s"].definition
    assert definition == json.loads(json.dumps(entry).replace(secret, "<secret>"))
    assert masked_alike(entry, definition)


@pytest.mark.parametrize(
    "entry",
    [
        args("--auth", "oauth-readonly", "--auth=none-admin", "--credentials", "entra-id"),
        env(MCP_AUTH="oauth-readonly", API_KEY="YOUR_KEY_HERE", TOKEN="your-api-token"),
        env(A="ghp" + "_" + "x" * 36, API_KEY="sk-...", PASSWORD="REPLACE_ME"),
        {"url": "https://a.test/", "headers": {"Authorization": "Bearer YOUR_TOKEN_HERE"}},
        args("https://a.test:8443/@scope/pkg", "docker://a.test:tag/x@sha256:" + "0a" * 32),
        env(GOOGLE_CREDENTIALS="/home/ci/gcp2/serviceAccount", KEY="/run/secrets/db_key1"),
        args("-c", "TOKEN=x$(cat token) serve"),
    ],
)
def test_a_mode_or_a_placeholder_is_no_secret(project, entry):
    config = project.load({"servers": {"s": entry}})
    assert (config.servers["s"].definition, config.notices) == (entry, ())


def test_an_older_mask_matches_only_what_it_could_have_hidden():
    assert masked_alike(args("--auth", "<secret>"), args("--auth", "oauth-readonly"))
    assert not masked_alike(args("--auth", "<secret>"), args("--auth", "$(other)"))


@pytest.mark.parametrize("url", ["https://a.test/${PLACE}/mcp", "${WHOLE}"])
def test_a_key_in_a_path_is_secret_whatever_its_variable_is_called(project, monkeypatch, url):
    monkeypatch.setenv("PLACE", HEX)
    monkeypatch.setenv("WHOLE", f"https://a.test/{HEX}/mcp")
    secrets = project.load({"servers": {"s": {"url": url}}}).secrets
    assert redact(f"Cannot POST /{HEX}/mcp", secrets) == "Cannot POST /<secret>/mcp"


@pytest.mark.parametrize("written", ["${SOME}", "read-only", "${OTHER:-read-only}"])
def test_a_clients_secret_is_expanded_and_never_stored(project, monkeypatch, written):
    monkeypatch.setenv("SOME", "read-only")
    oauth = {"issuer": "https://i.test", "client_id": HEX, "client_secret": written}
    config = project.load({"servers": {"s": {"url": "https://a.test", "oauth": oauth}}})
    server = config.servers["s"]
    assert (server.oauth.client_secret, server.definition["oauth"]["client_id"]) == (
        "read-only",
        HEX,
    )
    assert "read-only" in config.secrets
    assert "read-only" not in json.dumps(server.definition)


@pytest.mark.slow
def test_a_secret_among_the_examples_is_not_stored(repo):
    examples = {"a": {"api_key": f"{MARK}-1", "issue_key": "PROJ-123"}}
    repo.write("s.json", [tool("a")])
    servers = {"s": {"catalogue": "s.json", "examples": examples}}
    repo.write("checker.yaml", {"version": 1, "servers": servers})
    seen = repo.record().expect(0).text + repr(repo.stored())
    assert (MARK in seen, "PROJ-123" in seen) == (False, True)


@pytest.mark.slow
@pytest.mark.parametrize("weak", ["grafana", "Grafana", "my_db2"])
def test_a_catalogue_is_the_same_under_a_weak_password(repo, weak):
    def serve(password):
        described = tool(f"{weak}_search", f"Search {weak} at db://me:{password}@db.test.")
        repo.write("s.json", {"tools": [described]})

    entry = scripted.entry("s.json") | {"env": {"DB_PASSWORD": "${DB_PASSWORD}"}}
    repo.write("checker.yaml", {"version": 1, "servers": {"s": entry}})
    serve(weak)
    repo.adopt(env={"DB_PASSWORD": weak})
    serve(MARK)
    repo.verify(env={"DB_PASSWORD": MARK}).expect(0)


@pytest.mark.slow
def test_a_token_with_a_line_break_that_a_401_echoes_reaches_no_report(repo):
    refusal = {"status": 401, "body": f"Bearer {MARK}/1 or {MARK}%2F1 is not valid"}
    rules = dict.fromkeys(("server/discover", "initialize"), refusal)
    with over_http.serving({"tools": [], "http": rules}, None) as server:
        entry = {"url": server.url, "headers": {"Authorization": "Bearer ${T}"}}
        repo.write("checker.yaml", {"version": 1, "servers": {"s": entry}})
        result = repo.verify("--junit", "out.xml", env={"T": f"{MARK}/1\n"})
    seen = result.text + json.dumps(result.report) + repo.read("out.xml")
    assert (MARK in seen, "${T} or ${T} is not valid" in seen) == (False, True)
