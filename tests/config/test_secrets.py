import json

import pytest

from tests.servers import scripted
from tests.support import records_tools

PLAIN = "correct-horse-battery"
RANDOM = "q7Xk2" + "Rz9LmW4vB8nT3yHc6Jd"
ISSUED = "ghp" + "_" + "a1" * 18
HEX = "f0e1d2c3" * 4
COMMIT = "0123456789abcdef0123456789abcdef01234567"


def args(*words):
    return {"command": "run", "args": list(words)}


def env(**values):
    return {"command": "run", "env": values}


SECRET_ENTRIES = [
    env(API_KEY=PLAIN),
    env(dbPassword=PLAIN),
    env(CACHE_PASSWORD=PLAIN),
    env(PROJECT_TOKEN=PLAIN),
    env(TOKEN="${TOKEN_X:-" + PLAIN + "}"),
    env(DEPLOY_TOKEN=COMMIT),
    env(ANYTHING=ISSUED),
    env(DATABASE_URL=f"postgres://me:{PLAIN}@db.test/x"),
    env(HEADERS=json.dumps({"Authorization": f"Bearer {PLAIN}"})),
    env(CONNECTION=f"Server=db.test;Password={PLAIN};Port=1"),
    args("--token", PLAIN),
    args(f"--api-key={PLAIN}"),
    args(RANDOM),
    args("server", HEX),
    args("-e", f'API_KEY="{PLAIN}"'),
    args("--config", json.dumps(json.dumps({"apiKey": PLAIN, "region": "eu"}))),
    args("--header", f"Authorization: Bearer {PLAIN}"),
    args("--header", f"X-Api-Key:{PLAIN}"),
    args("-c", f"serve --password {PLAIN} --port 1"),
    {"url": "https://a.test/", "headers": {"Authorization": f"Bearer {PLAIN}"}},
    {"url": "https://a.test/", "headers": {"X-API-Key": PLAIN}},
    {"url": f"https://a.test/mcp?project=1&api_key={PLAIN}"},
    {"url": f"https://a.test/s/{RANDOM}/mcp"},
]


@pytest.mark.parametrize("entry", SECRET_ENTRIES)
def test_a_literal_secret_is_masked(project, entry):
    config = project.imported(".mcp.json", {"mcpServers": {"s": entry}})
    (secret,) = [one for one in (PLAIN, RANDOM, ISSUED, HEX, COMMIT) if one in json.dumps(entry)]
    masked = json.loads(json.dumps(entry).replace(secret, "<secret>"))
    assert config.servers["s"].definition == masked
    assert config.secrets == {secret: "<secret>"}
    assert [notice.rule for notice in config.notices] == ["literal-secret"]
    assert secret in repr(config.servers["s"])


def test_a_mask_takes_a_whole_option_and_stops_at_a_shell_s_next_command(project):
    config = project.load({"servers": {"s": args("--password=a&b;c", f"x --token {PLAIN}|next")}})
    assert config.servers["s"].definition == args("--password=<secret>", "x --token <secret>|next")


@pytest.mark.parametrize(
    "entry",
    [
        args("pkg@1.2.3", "mcp-server-git==2026.10.19", "api-key==1.2.3rc1", "auth-token@1.2.3"),
        args(f"git+https://h.test/o/r@{COMMIT}", f"github:o/r#{COMMIT}", "--rev", COMMIT, COMMIT),
        args(
            "org/image@sha256:" + "0a" * 32, "org/mcp-auth:v1.2.3-rc1", "r.test/token:sha-0a1b2c3"
        ),
        args("--integrity", f"sha512-{RANDOM}/{RANDOM}=="),
        args("--account-id", HEX, "--auth", "pkg==1.2", "mcp-auth:1.2.3"),
        args("-e", "GITHUB_TOKEN", "org/image:1"),
        args("--no-auth", "some-package", "--token", "--verbose", "--auth", "none"),
        args("--key", "/etc/keys/server.pem", "--max-tokens", "4096", "MyCompanyS3BucketServer2"),
        args("ssh://git@h.test/o/r", "postgres://me:${PASSWORD}@db.test/x"),
        env(TOKEN="${TOKEN}", API_KEY="", TOKEN_FILE="token", TOKEN_URL="https://a.test/t"),
        env(AUTH_MODE="disabled-for-now", PASSWORD="$(cat x)", KEYBOARD="dvorak-uk"),
        {
            "url": "https://a.test/mcp?project=abcdefghijklmnopqrst",
            "headers": {"Authorization": "Bearer ${T:-}"},
        },
    ],
)
def test_what_chooses_the_code_is_never_masked(project, entry):
    config = project.load({"servers": {"s": entry}})
    assert config.servers["s"].definition == entry
    assert not config.notices


def test_a_variable_s_value_is_secret_by_its_name_its_shape_or_its_place(project, monkeypatch):
    values = {"MY_TOKEN": "by-its-name", "X": ISSUED, "Y": "by-its-place", "REGION": "eu-west-1"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    config = project.load(
        {"servers": {"s": args("${MY_TOKEN}", "${X}", "--password=${Y}", "${REGION}")}}
    )
    assert config.secrets == {"by-its-name": "${MY_TOKEN}", ISSUED: "${X}", "by-its-place": "${Y}"}
    assert not config.notices


def test_a_common_word_is_masked_in_place_and_left_alone_elsewhere(project, monkeypatch):
    monkeypatch.setenv("API_KEY", "testing")
    monkeypatch.setenv("PWD", "/Work/Project")
    entry = env(A="${API_KEY}", B="${PWD}", PASSWORD="postgres", DB_PASS="root")
    config = project.load({"servers": {"s": entry}})
    assert list(config.servers["s"].definition["env"].values())[2:] == ["<secret>"] * 2
    assert config.secrets == {}


@pytest.mark.slow
def test_no_secret_reaches_any_output(repo):
    repo.write("good.json", {"tools": records_tools(), "instructions": f"Use {PLAIN}."})
    repo.write("bad.json", {"stderr": f"{PLAIN} {RANDOM}", "on": {"tools/list": {"exit": 1}}})
    good, bad = scripted.entry("good.json"), scripted.entry("bad.json")
    unread = {"type": "ws", "url": f"wss://a.test?token={ISSUED}"}
    servers = {"good": {**good, "env": {"API_KEY": PLAIN}}, "unread": unread}
    repo.write(".mcp.json", {"mcpServers": servers})
    seen = [repo.run("init", "--yes").expect(0).text]
    repo.commit()

    servers["bad"] = {**bad, "args": [*bad["args"], RANDOM]}
    repo.write(".mcp.json", {"mcpServers": servers})
    formats = ["junit", "sarif", "markdown", "html"]
    result = repo.verify(*(word for name in formats for word in (f"--{name}", f"out.{name}")))
    assert "literal-secret" in result.expect(1).notices
    seen += [result.text, json.dumps(result.report), repr(repo.stored()), repo.read("checker.yaml")]
    seen += [repo.read(f"out.{name}") for name in formats]
    assert [one for one in (PLAIN, RANDOM, ISSUED) if one in "".join(seen)] == []
