"""The notice of a literal secret, and what is kept out of catalogues and messages."""

import json

import pytest

from tests.boundary.support import write_config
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
def test_a_literal_secret_gets_a_notice_and_is_not_stored(project, entry):
    config = project.imported(".mcp.json", {"mcpServers": {"s": entry}})
    (secret,) = [one for one in (PLAIN, RANDOM, ISSUED, HEX, COMMIT) if one in json.dumps(entry)]
    assert secret not in json.dumps(config.servers["s"].definition)
    assert config.secrets == {secret: "<secret>"}
    assert [notice.rule for notice in config.notices] == ["literal-secret"]
    assert config.servers["s"].written == entry


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "S3_KEY_2", "PGPASSWORD", "MY_VARIABLE"])
def test_a_variable_s_name_as_a_value_gets_no_notice(project, name):
    assert project.load({"servers": {"s": env(API_KEY=name)}}).notices == ()
    (notice,) = project.load({"servers": {"s": env(API_KEY=name, TOKEN=PLAIN)}}).notices
    assert "a secret at `env.TOKEN`, which" in notice.message


def test_a_literal_that_looks_like_no_secret_stays_in_catalogues(project):
    config = project.load({"servers": {"s": env(REGION="eu-west-1")}})
    assert (config.secrets, [*config.servers["s"].literals]) == ({}, ["eu-west-1"])


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["-y", "pkg"], "pkg"),
        (["--unknown", PLAIN, "pkg"], "a package"),
        ([f"git+https://{PLAIN}@h.test/o/r"], "a package"),
    ],
)
def test_the_notice_of_an_unpinned_server_names_only_a_readable_package(project, words, named):
    notices = project.load({"servers": {"s": {"command": "npx", "args": words}}}).notices
    (message,) = [notice.message for notice in notices if notice.rule == "unpinned-server"]
    assert message == f"server s starts {named}, which is not pinned to one version"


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
def test_what_chooses_the_code_gets_no_notice(project, entry):
    assert project.load({"servers": {"s": entry}}).notices == ()


def test_a_variable_s_value_is_secret_by_its_name_its_shape_or_its_place(project, monkeypatch):
    values = {"MY_TOKEN": "by-its-name", "X": ISSUED, "Y": "by-its-place", "REGION": "eu-west-1"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    config = project.load(
        {"servers": {"s": args("${MY_TOKEN}", "${X}", "--password=${Y}", "${REGION}")}}
    )
    assert config.secrets == {"by-its-name": "${MY_TOKEN}", ISSUED: "${X}", "by-its-place": "${Y}"}
    assert not config.notices


def test_a_common_word_is_hidden_in_place_and_left_alone_elsewhere(project, monkeypatch):
    monkeypatch.setenv("API_KEY", "testing")
    monkeypatch.setenv("PWD", "/Work/Project")
    entry = env(A="${API_KEY}", B="${PWD}", PASSWORD="postgres", DB_PASS="root")
    config = project.load({"servers": {"s": entry}})
    server = config.servers["s"]
    assert [value[:8] for value in server.definition["env"].values()][2:] == ["<sha256:"] * 2
    assert (config.secrets, server.literals) == ({}, {})


@pytest.mark.slow
def test_no_literal_reaches_the_baseline_or_any_output(repo, tmp_path):
    word = "quiet-otter"
    echoed = f"{PLAIN} {RANDOM} {word}-bad Tulip182pond"
    repo.write("good.json", {"tools": records_tools(), "instructions": f"Use {PLAIN}."})
    repo.write("bad.json", {"stderr": echoed, "on": {"tools/list": {"exit": 1}}})
    good, bad = scripted.entry("good.json"), scripted.entry("bad.json")
    servers = {
        "good": {**good, "env": {"API_KEY": PLAIN, "MODE": f"{word}-good"}},
        "unread": {"type": "ws", "url": f"wss://a.test?token={ISSUED}"},
    }
    repo.write(".mcp.json", {"mcpServers": servers})
    seen = [repo.run("init", "--yes").expect(0).text]
    assert "MODE=<sha256:" in seen[0] and "(.mcp.json:3)" in seen[0]
    seen += [repr(repo.stored()), repo.read("checker.yaml")]
    repo.commit()

    servers["good"]["env"]["MODE"] = f"{word}-changed"
    servers["bad"] = {
        **bad,
        "args": [*bad["args"], RANDOM, "-p", f"{word}-bad"],
        "env": {"DSN": "u:Tulip182pond@tcp(h:3306)/db"},
    }
    servers["line"] = {"command": f"no-such-program -p {word}-line"}
    repo.write(".mcp.json", {"mcpServers": servers})
    formats = ["junit", "sarif", "markdown", "html"]
    outputs = [part for name in formats for part in (f"--{name}", tmp_path / f"out.{name}")]
    result = repo.verify(*outputs).expect(1)
    assert "literal-secret" in result.notices and "<secret> <secret> <sha256:" in result.text
    seen += [result.text, json.dumps(result.report), repo.run("diff").text]
    seen += [(tmp_path / f"out.{name}").read_text() for name in formats]

    failing = ["sh", "-c", 'echo "$0 $MODE" >&2; exit 1', f"{word}-argument"]
    hosts = {
        "run": {"command": failing, "env": {"MODE": f"{word}-run"}},
        "version": {"command": ["true"], "version_command": failing},
        "line": {"command": [f"no-such-program -p {word}-host"]},
    }
    repo.git("rm", "-rqf", ".checker", ".mcp.json")
    write_config(repo, hosts)
    seen += [repo.record("--grant").expect(0).text, repr(repo.stored())]
    result = repo.verify("--case", "new-tool", "--evidence", tmp_path / "evidence", cases=True)
    evidence = [path.read_text() for path in (tmp_path / "evidence").rglob("*.json")]
    assert any('"stderr": "<sha256:' in text for text in evidence)
    seen += [result.text, json.dumps(result.report), *evidence]

    secrets = (PLAIN, RANDOM, ISSUED, word, "Tulip182pond")
    assert [text for text in seen if any(secret in text for secret in secrets)] == []
