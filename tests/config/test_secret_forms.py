"""A secret is not copied, whatever form it has and wherever it stands."""

import base64
import html
import json
import random
import shlex
import string
from urllib.parse import quote, quote_plus

import pytest

from checker.config.concealment import concealed
from checker.config.secrets import mask
from checker.core.redaction import redact
from tests.config.test_secrets import COMMIT, HEX, ISSUED, RANDOM, args, env
from tests.servers import over_http, scripted
from tests.support import tool

MARK = "Zq7" + "Kx9Wm"
PEM = f"-----BEGIN PRIVATE KEY-----\n{MARK * 8}\nab/+{MARK * 3}==\n-----END PRIVATE KEY-----\n"


WORD = "tulip"
MARKED = [
    *("%", "%182", "%-pond", "% pond lily", "%_pond", "%.pond", "pond.%", "%é😀", "%\n", " %"),
    *("$%182pond", "${%182pond:-$%182pond}", "pa${%:-$%}", "%$(x", "%${x", "$${%}", "$(%)"),
    *("/%", "/%/bPx2+", "~/%", "C:\\%", "%/pond", "%==", "%=pond", "pond=%", "-p%", "-%"),
    *("--Xy7%Q_9z", "@%", "%@1.2.3", "%==1.2.3", "%:latest", "v1.2.3-%", "%#main", "sha256:%"),
    *("<%>", "{%}", "[%]", "`%`", "'%'", '"%"', "a;%", "a&%", "a|%", "a && %", "#%", "a'%", 'a"%'),
    *("u:%@tcp(h:3306)/db", "me:%", "me/%@db", "Server=h;Pwd=%;", "host=h password=%"),
    *("postgres://me:%@db.test/x", "postgres://me:pa/%@db.test/x", "redis://:%@db.test"),
    *("postgres://me:p@%/x@db.test", "https://%/x@a.test", "https://%@a.test", "amqp://%:12/3@h"),
    *("https://a.test/%/mcp", "https://a.test?k=%", "https://a.test#%", "https://a.test/?k=a@%"),
    *("jdbc:mysql://h/db?password=%", "sqlserver://h;password=%", "git+https://%@h.test/o/r"),
    *("Bearer %", "Basic %", "Authorization: Bearer %", "X-Key: %", "session=%; a=b"),
    *('{"key": "%"}', '"{\\"key\\": \\"%\\"}"', "${KEY:-%}", "${A}%", "%${B}", "{port}%"),
]
SECRETS = [
    *((form.replace("%", WORD), WORD) for form in MARKED),
    *((text, text) for text in (HEX, COMMIT, RANDOM, ISSUED, "918273", "00000000-" * 3)),
    (f"https://a.test/{HEX}/mcp", HEX),
    (PEM, MARK),
]
"""Each secret, with the part of it to look for."""


def entries_with(secret):
    """Return an entry for each position in which a value can stand."""
    lines = [
        ["run", secret],
        ["run", "-p", secret],
        ["run", f"-p{secret}x"],
        ["run", f"--flag={secret}"],
        ["run", f"NAME={secret}"],
        ["node", "server.js", "--mode", "npx", secret],
        ["python", "-m", "server", secret],
        ["python", "-c", secret],
        ["npx", "--token", secret, "pkg"],
        ["npx", "-y", "pkg@1.2.3", secret],
        ["npx", "--registry", secret, "pkg"],
        ["uvx", "--from", "pkg", "run", secret],
        ["uv", "run", "--unknown", secret, "server"],
        ["docker", "run", "-e", f"KEY={secret}", "org/image"],
        ["docker", "run", "--unknown", "org/image", secret],
        ["env", f"KEY={secret}", "run"],
        ["cmd", "/c", "npx", "pkg", secret],
        ["sh", "-c", f"KEY={shlex.quote(secret)} npx pkg -p {shlex.quote(secret)} && run"],
        ["sh", "-c", f"run <<END\n{secret}\nEND"],
        [f"run -p {shlex.quote(secret)}"],
    ]
    return [
        *({"command": command, "args": words} for command, *words in lines),
        *({key: line} for key in ("command", "gateway", "setup") for line in lines),
        {"version_command": ["run", secret]},
        {"preset": "codex", "args": [secret]},
        {"env": {"A": secret}},
        {"headers": {"A": secret, "B": f"Bearer {secret}"}},
        {"headersHelper": f"echo {shlex.quote(secret)}"},
        {"url": f"https://a.test/{secret}"},
        {"url": f"https://a.test/mcp?key={secret}"},
        {"url": f"https://me:{secret}@a.test/mcp"},
    ]


def leaks(secret, part):
    shown = (concealed(entry, lambda _: False) for entry in entries_with(secret))
    return [entry for entry in shown if part in json.dumps(entry, ensure_ascii=False)]


@pytest.mark.parametrize(("secret", "part"), SECRETS)
def test_a_secret_is_hidden_in_every_position(secret, part):
    assert leaks(secret, part) == []


@pytest.mark.parametrize(("secret", "part"), SECRETS)
def test_a_change_to_a_secret_is_noticed_and_concealing_again_changes_nothing(secret, part):
    changed = entries_with(secret.replace(part, f"{part}2"))
    for entry, other in zip(entries_with(secret), changed, strict=True):
        shown = concealed(entry, lambda _: False)
        assert shown != concealed(other, lambda _: False)
        assert shown == concealed(shown, lambda _: False) == mask(shown, [])


@pytest.mark.parametrize("seed", range(4))
def test_a_random_literal_is_hidden_in_every_position(seed):
    chance = random.Random(seed)
    alphabets = [string.ascii_lowercase, string.hexdigits, string.punctuation, string.printable]
    for _ in range(40):
        alphabet = chance.choice(alphabets)
        before, after = ("".join(chance.choices(alphabet, k=chance.randrange(9))) for _ in "ab")
        part = "".join(chance.choices(string.ascii_letters + string.digits, k=10))
        assert leaks(before + part + after, part) == []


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
def test_a_literal_that_looks_like_something_else_gets_a_notice(project, entry, secret):
    config = project.load({"servers": {"s": entry}})
    assert secret not in json.dumps(config.servers["s"].definition)
    assert [notice.rule for notice in config.notices] == ["literal-secret"]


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
    assert project.load({"servers": {"s": entry}}).notices == ()


@pytest.mark.parametrize("url", ["https://a.test/${PLACE}/mcp", "${WHOLE}"])
def test_a_key_in_a_path_is_secret_whatever_its_variable_is_called(project, monkeypatch, url):
    monkeypatch.setenv("PLACE", HEX)
    monkeypatch.setenv("WHOLE", f"https://a.test/{HEX}/mcp")
    secrets = project.load({"servers": {"s": {"url": url}}}).secrets
    assert redact(f"Cannot POST /{HEX}/mcp", secrets) == "Cannot POST /<secret>/mcp"


@pytest.mark.parametrize(
    "key", ["client_secret", "private_key", "assertion", "identity_token", "identity_secret"]
)
@pytest.mark.parametrize("written", ["${SOME}", "read-only", "${OTHER:-read-only}"])
def test_a_clients_secret_is_expanded_and_never_stored(project, monkeypatch, key, written):
    monkeypatch.setenv("SOME", "read-only")
    oauth = {"issuer": "https://i.test", "client_id": HEX, key: written}
    if key == "identity_secret":
        oauth["identity_token"] = "${TOKEN}"
    config = project.load({"servers": {"s": {"url": "https://a.test", "oauth": oauth}}})
    server = config.servers["s"]
    assert (getattr(server.oauth, key), server.definition["oauth"]["client_id"]) == (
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
