import json

import pytest

RUN = {"command": "run", "args": ["a"]}
URL = "https://mcp.example.test/mcp?project=1"


def rules_of(config):
    return {notice.rule for notice in config.notices}


@pytest.mark.parametrize(
    ("name", "content", "definition"),
    [
        (".mcp.json", {"mcpServers": {"s": {"type": "stdio", **RUN, "env": {}}}}, RUN),
        (".mcp.json", {"$schema": "x", "s": RUN}, RUN),
        (".mcp.json", {"mcpServers": [{"name": "s", **RUN}]}, RUN),
        (".mcp.json", {"mcpServers": [{"s": RUN}]}, RUN),
        (".mcp.json", {"mcpServers": {"_note": "text", "s": {**RUN, "tools": [{}]}}}, RUN),
        (".mcp.json", {"s": {"command": "cmd", "args": ["/c", "run", "a"]}}, RUN),
        (".cursor/mcp.json", {"mcpServers": {"s": {"command": "run a"}}}, RUN),
        (
            "mcp.json",
            {"s": {"command": r"C:\Program Files\x.exe"}},
            {"command": r"C:\Program Files\x.exe"},
        ),
        (
            "mcp.json",
            {"s": {"command": "run", "args": [80, True]}},
            {"command": "run", "args": ["80", "true"]},
        ),
        ("sub/.mcp.json", {"s": RUN}, {**RUN, "cwd": "sub"}),
        ("config/servers.json", {"mcpServers": {"s": RUN}}, RUN),
        (".vscode/mcp.json", {"inputs": [], "servers": {"s": {**RUN, "version": "0.0.1"}}}, RUN),
        (
            ".vscode/mcp.json",
            {"servers": {"s": {**RUN, "cwd": "${workspaceFolder}/x"}}},
            {**RUN, "cwd": "x"},
        ),
        (".vscode/settings.json", {"mcp": {"servers": {"s": RUN}}}, RUN),
        (".github/mcp.json", {"mcpServers": {"s": {"type": "local", **RUN}}}, RUN),
        (".kiro/settings/mcp.json", {"mcpServers": {"s": {**RUN, "disabled": False}}}, RUN),
        (
            "opencode.json",
            {"mcp": {"s": {"type": "local", "command": ["run", "a"], "environment": {"A": "b"}}}},
            {**RUN, "env": {"A": "b"}},
        ),
        ("opencode.jsonc", {"mcp": {"s": {"type": "remote", "url": URL}}}, {"url": URL}),
        (
            ".gemini/settings.json",
            {"mcpServers": {"s": {"httpUrl": URL}}},
            {"url": URL, "transport": "http"},
        ),
        ("mcp.json", {"s": {"serverUrl": URL}}, {"url": URL}),
        ("mcp.json", {"s": {"baseUrl": URL, "type": "sse"}}, {"url": URL, "transport": "sse"}),
        *(
            ("mcp.json", {"s": {"url": URL, key: kind}}, {"url": URL, "transport": "http"})
            for key, kind in [
                ("type", "streamable-http"),
                ("type", "streamableHttp"),
                ("transport", "streamable_http"),
            ]
        ),
        (
            ".codex/config.toml",
            'mcp_servers."s" = {command = "run", args = ["a"]}\nday = 2026-01-01',
            RUN,
        ),
        (
            ".codex/config.toml",
            '[mcp_servers.s]\ncommand = "run"\nenv_vars = ["A", {name = "B"}]\n'
            '[mcp_servers.s.env]\nC = "d"',
            {"command": "run", "env": {"A": "${A:-}", "B": "${B:-}", "C": "d"}},
        ),
        (
            ".codex/config.toml",
            f'[mcp_servers.s]\nurl = "{URL}"\nbearer_token_env_var = "T"\n'
            'http_headers = {X = "y"}',
            {"url": URL, "headers": {"Authorization": "Bearer ${T}", "X": "y"}},
        ),
    ],
)
def test_forms_of_a_server(project, name, content, definition):
    config = project.imported(name, content)
    assert {name: server.written for name, server in config.servers.items()} == {"s": definition}
    assert config.servers["s"].cwd == project.path / definition.get("cwd", ".")


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        (".mcp.json", "${V} ${GONE:-d} $V", "v d $V"),
        (".mcp.json", "${CLAUDE_PLUGIN_ROOT}/x", "ROOT/x"),
        (".mcp.json", "${input:id}", None),
        (".vscode/mcp.json", "${env:V} ${workspaceFolder}${/}x", "v ROOT/x"),
        (".vscode/mcp.json", "https://${input:host-name}.test", None),
        (".cursor/mcp.json", "${userHome} $(pwd)", "/home/u $(pwd)"),
        (".gemini/settings.json", "$V ${V} ${GONE:-d} $GONE", "v v d $GONE"),
        (".gemini/settings.json", "${process.env.V}", "${process.env.V}"),
        (".github/mcp.json", "$V", "v"),
        ("opencode.json", "{env:V} ${V}", "v ${V}"),
        ("opencode.json", "{file:./key}", None),
        (".codex/config.toml", "${V} $V $${V}", "${V} $V $${V}"),
    ],
)
def test_each_host_s_variables(project, monkeypatch, name, written, value):
    monkeypatch.setenv("V", "v")
    monkeypatch.setenv("HOME", "/home/u")
    servers = {"s": {"command": "run", "args": [written]}}
    content = {"mcp" if name == "opencode.json" else "mcpServers": servers}
    toml = f'[mcp_servers.s]\ncommand = "run"\nargs = ["{written}"]'
    server = project.imported(name, toml if name.endswith("toml") else content).servers["s"]
    if value is None:
        assert server.unset
    else:
        assert (server.args, server.unset) == ((value.replace("ROOT", str(project.path)),), ())
    assert str(project.path) not in json.dumps(server.definition)


COMMENTED = """\
{ // a comment, and "a quote
\t"mcpServers": { /* a block,
      over lines */
    // "gone": {"command": "x"},
    "s": {"url": "https://a.test//b/*c*/", "headers": {"X": "é,]",},},
    // after the comma
  },
}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_files_as_people_save_them(project, encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    toml = '# é\n[mcp_servers."t t"]\ncommand = "run"\n'
    config = project.load(
        saved("version: 1\nimport: [.mcp.json, .codex\\config.toml]\n"),
        {".mcp.json": saved(COMMENTED), ".codex/config.toml": saved(toml)},
    )
    server = config.servers["s"]
    assert (server.url, server.headers) == ("https://a.test//b/*c*/", {"X": "é,]"})
    assert [str(one.place) for one in config.servers.values()] == [
        ".mcp.json:5",
        ".codex/config.toml:2",
    ]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", '{"mcpServers": {\n"s": {"command": "x"', ("a.json:2:", "JSON", "ends")),
        ("a.json", '{"s": {"command": "x"},\n"s": {}}', ("a.json", "duplicate")),
        ("a.json", '{"s": [1,,]}', ("a.json:1:", "JSON")),
        ("a.json", '{"s": 1} /* open', ("a.json:1:", "JSON")),
        ("a.json", "```json\n{}\n```", ("a.json:1:", "Markdown")),
        ("a.json", "{\u201ca\u201d: 1}", ("a.json:1:", "curly")),
        ("a.toml", "a =\xa01", ("a.toml:1:", "no-break")),
        ("opencode.json", {"permission": {"s_*": "Allow"}}, ("opencode.json:", "`allow`")),
        ("a.json", "[]", ("a.json", "object")),
        (
            "a.json",
            '{"mcpServers": {"s": {"command": "x",\n"args": "a b"}}}',
            ("a.json:2:", "`mcpServers.s.args`", "list"),
        ),
        (
            "a.json",
            {"mcpServers": {"s": {"command": "x", "disabled": "no"}}},
            ("`mcpServers.s.disabled`", "true"),
        ),
        ("a.json", {"mcpServers": {"s": {"command": "x\0"}}}, ("`mcpServers.s.command`", "NUL")),
        ("a.json", {"mcpServers": [{"name": "s", **RUN}] * 2}, ("`s`", "twice")),
        ("a.toml", "a = 1\nb = \n", ("a.toml:2:", "TOML")),
        ("a.toml", "a = " + "[" * 5000, ("a.toml", "nest", "limit")),
        ("a.toml", "a." * 5000 + "b = 1", ("a.toml", "nest", "limit")),
        ("a.toml", "a = [" + "0," * 6_000_000 + "]", ("a.toml", "6,000,000")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file_is_refused(project, name, content, words):
    refusal = project.refusal({"import": [name]}, {name: content})
    assert all(word in refusal for word in words), refusal


def test_every_entry_is_read_or_named(project):
    entries = {
        "read": {"url": URL, "headersHelper": "get-headers"},
        "off": {**RUN, "disabled": True},
        "bare": {"enabled": False},
        "socket": {"type": "ws", "url": "wss://a.test"},
    }
    config = project.imported("mcp.json", {"mcpServers": entries})
    assert list(config.servers) == ["read"]
    lines = project.read("mcp.json").splitlines()
    named = [lines[one.place.line - 1] for one in config.notices if one.rule == "not-covered"]
    assert {line.split('"')[1] for line in named} == {"off", "bare", "socket", "headersHelper"}
    residue = config.agents["coding@mcp.json"].main.residue
    assert residue["mcp.json: mcpServers.socket"].effect == "opens"


@pytest.mark.parametrize("content", ["", {"tools": [{"name": "x"}]}])
def test_a_file_that_gives_nothing_is_named(project, content):
    config = project.load({"import": ["a.json"], "servers": {"s": RUN}}, {"a.json": content})
    rule = "not-understood" if content else "not-covered"
    assert [(one.rule, one.place.file) for one in config.notices] == [(rule, "a.json")]


def test_one_server_in_several_files(project):
    def docs(token):
        return {"url": URL, "headers": {"Authorization": f"Bearer {token}"}}

    config = project.load(
        {
            "import": [".mcp.json", ".vscode/mcp.json", "opencode.json"],
            "servers": {"docs": {"headers": {"X": "y"}, "discover": "never"}},
            "tasks": {"t": {"allow_from": "opencode.json"}},
        },
        {
            ".mcp.json": {"mcpServers": {"docs": {"type": "http", **docs("${T}")}, "s": RUN}},
            ".vscode/mcp.json": {"servers": {"docs": docs("${env:T}"), "s": RUN}},
            "opencode.json": {"mcp": {"docs": docs("{env:T}"), "s": {"command": ["other"]}}},
        },
    )
    assert list(config.servers) == ["docs", "s", "s@opencode.json"]
    assert rules_of(config) == {"differing-server"}
    assert config.servers["docs"].written["headers"] == {
        "Authorization": "Bearer ${T}",
        "X": "y",
    }
    assert {rule.server for rule in config.tasks["t"].rules} == {"docs", "s@opencode.json"}


def test_an_env_file_reaches_the_server_and_not_the_state(project):
    entry = {**RUN, "envFile": "${workspaceFolder}/.env", "env": {"B": "own"}}
    assert rules_of(project.imported(".vscode/mcp.json", {"servers": {"s": entry}})) == {
        "not-covered"
    }
    project.write(".env", "# note\nexport API_TOKEN='from the file'\nB=2\nC=3 # note\n")
    config = project.imported(".vscode/mcp.json", {"servers": {"s": entry}})
    assert config.servers["s"].env == {"API_TOKEN": "from the file", "B": "own", "C": "3"}
    assert config.servers["s"].written == entry
    assert list(config.secrets) == ["from the file"]
    assert project.path / ".env" in config.sources


@pytest.mark.parametrize(
    ("line", "unpinned"),
    [
        ("npx -y @scope/pkg", True),
        ("npx pkg@latest", True),
        ("npx pkg@canary", True),
        ("npx pkg@^1.2.3", True),
        ("npx -y @scope/pkg@0.18.1 --flag", False),
        ("npx --registry https://r.test pkg@1.2.3", False),
        ("npx -y --package pkg -- cmd@1.2.3", True),
        ("npx -y @smithery/cli@1.2.3 run pkg@latest", True),
        ("npx ./local", False),
        ("bash -lc uvx pkg", True),
        ("uvx pkg@0.0.1a4", False),
        ("uvx --python 3.12 pkg==1.2", False),
        ("uvx --from git+https://h.test/o/r cmd", True),
        ("uvx --from git+https://h.test/o/r@0123abcd cmd", False),
        ("docker run -i --rm -e TOKEN org/image", True),
        ("docker run -i --rm org/image:latest", True),
        ("docker run --rm --name x -e A r.test:5000/image", True),
        ("docker run -i -v a:b org/image:v1.2.3", False),
        ("docker run org/image@sha256:" + "ab" * 32, False),
        ("uv run server.py", False),
    ],
)
def test_unpinned_servers(project, line, unpinned):
    command, *args = line.split()
    config = project.imported(".mcp.json", {"s": {"command": command, "args": args}})
    assert rules_of(config) == ({"unpinned-server"} if unpinned else set())
