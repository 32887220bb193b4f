"""What a server is, and which entries of a policy it fits."""

import random

import pytest

from checker.control.policy.addresses import AddressPattern
from checker.control.policy.identity import Identity
from checker.control.policy.packages import PackagePattern
from checker.control.policy.selectors import ByAddress, ByCommand, ByPackage
from tests.policy.support import entry


def selector(text):
    kind, _, pattern = text.partition(" ")
    if kind == "command":
        return ByCommand.of(pattern)
    return (
        ByAddress(AddressPattern.of(pattern))
        if kind == "url"
        else ByPackage(PackagePattern.of(pattern))
    )


def server(given):
    return Identity("any", entry(given) if isinstance(given, str) else given)


def is_allowed(patterns, given):
    identity, selectors = server(given), [selector(text) for text in patterns.split(" + ")]
    return all(any(one.covers(identity, part) for one in selectors) for part in identity.parts)


ALLOW = {
    "url https://*.example.test/*": (
        [
            *(
                "https://a.example.test/mcp",
                "HTTPS://A.B.Example.Test",
                "https://a.example.test.:443/",
            ),
            *("https://user:pw@a.example.test/", "https://a.example.test/${PATH}?key=${KEY}"),
        ],
        [
            *(
                "https://example.test/",
                "https://aexample.test/",
                "https://a.example.test.evil.test/",
            ),
            *("https://evil.test/.example.test/", "https://evil.test?.example.test/"),
            *("https://evil.test#.example.test/", "https://a.example.test@evil.test/"),
            *("https://a.example.test:443@evil.test/", "https://evil.test\\@a.example.test/"),
            *("https://a.example.test\\@evil.test/", "https://a.ex\u0430mple.test/"),
            *("https://a.example.test%2eevil.test/", "https://a.example.test:8443/"),
            *("http://a.example.test/", "https://${TENANT}.example.test/", "${URL}"),
            *("${URL:-https://a.example.test/}", "https://a.example.test${REST}"),
            *("https://u:${PW}@a.example.test/", "npx mcp-remote https://a.example.test/"),
            "curl https://a.example.test/",
            {"url": "https://a.example.test/", "command": "evil"},
            {},
        ],
    ),
    "url https://example.test/team/*": (
        ["https://example.test/team", "https://example.test/team/a/b?c"],
        [
            *("https://example.test/teams", "https://example.test/team/../other"),
            *("https://example.test/team/%2e%2e/other", "https://example.test/team/..%2fother"),
        ],
    ),
    "url https://example.test*": (["https://example.test/a"], ["https://example.test.evil.test/"]),
    "url http://localhost:*/*": (
        ["http://localhost:3000/mcp", "http://localhost/", "http://localhost:${PORT:-1}/"],
        ["http://localhost.evil.test/", "http://localhost:80@evil.test/"],
    ),
    "url https://b\u00fccher.test": (["https://xn--bcher-kva.test/"], ["https://bucher.test/"]),
    "package @acme/*": (
        [
            *("npx @acme/db", "npx -y @acme/db@1.2.3 --flag value", "bunx @acme/db@latest"),
            *("pnpm dlx @acme/db", "npx -y --package @acme/db -- db-server", "npx x@npm:@acme/db"),
            *(
                "npx --package=@acme/db@1 acme-db",
                "/usr/local/bin/npx @acme/db",
                "npx.cmd @acme/db",
            ),
            *(
                "bash -lc 'npx -y @acme/db'",
                "npm exec --yes -- @acme/db --flag",
            ),
            "env A=1 B=2 npx @acme/db",
            entry("npx @acme/db", env={"NODE_OPTIONS": "--no-warnings", "NPM_TOKEN": "${T}"}),
        ],
        [
            *("npx @acme-x/db", "npx @acmee/db", "npx acme/db", "npx @acme/db@npm:evil"),
            *("npx @acme/db@evil/repo", "npx @acme/db@github:evil/repo", "npx @acme/db@file:../x"),
            *("npx @acme/db@https://evil.test/a.tgz", "npx @acme/db@evil.TGZ", "npx @acme/../evil"),
            *("npx evil @acme/db", "npx --registry https://evil.test @acme/db", "./npx @acme/db"),
            *("npx --registry=https://evil.test @acme/db", "npx --@acme:registry=x @acme/db"),
            *("npx -p @acme/db -p evil db", "npx -p @acme/db evil", "npx -p @acme/db node db.js"),
            *("npx -p @acme/db -c evil", "npx -p @acme/db ./db", "npx --node-options=-r @acme/db"),
            *("npm exec @acme/db --registry=x", "sh -c 'npx @acme/db; evil'", "evil npx @acme/db"),
            *("npx @acme/proxy npx evil", "npx @acme/run --stdio 'npx evil'", "npx @acme/${NAME}"),
            *("npx @acme/remote https://evil.test/", "node @acme/db", "/tmp/npx @acme/db"),
            entry("npx @acme/db", env={"npm_config_registry": "https://evil.test"}),
            entry("npx @acme/db", env={"NODE_OPTIONS": "--require ./x.js"}),
            *("npx @acme/db@${V}", "env PATH=. npx @acme/db", "env -C x npx @acme/db"),
            entry("npx @acme/db", env={"PATH": "./bin"}),
        ],
    ),
    "package acme-*": (
        [
            *("uvx acme-db", "uvx Acme_DB[all]==1.0", "uvx --from acme.db@1.0 db", "npx acme-db"),
            *("uvx --python 3.12 acme-db", "pipx run acme-db", "uv tool run acme-db"),
        ],
        [
            *("uvx --with evil acme-db", "uvx --index-url https://evil.test acme-db"),
            *("uvx --from evil acme-db", "uvx --from acme-db python x.py", "uvx acme-db/evil"),
            *(
                "uvx --from git+https://evil.test/a/acme-db acme-db",
                "uvx ./acme-db",
                "npx acme-x/y",
            ),
            *("uvx 'acme-db @ git+https://evil.test/a/b'", "docker run acme-evil.test/image"),
            "uvx acme-db-1.0-py3-none-any.whl",
            entry("uvx acme-db", env={"UV_INDEX_URL": "https://evil.test"}),
        ],
    ),
    "package *-mcp": (["npx db-mcp"], ["npx @evil/db-mcp", "npx github:evil/db-mcp"]),
    "package pypi:acme-db": (["uvx acme-db"], ["npx acme-db", "docker run acme-db"]),
    "package acme-db@1.*": (
        ["npx acme-db@1.2.0", "uvx acme-db==1.0"],
        ["npx acme-db", "npx acme-db@2.0.0"],
    ),
    "package ghcr.io/acme/*": (
        [
            "docker run -i --rm -e KEY -v a:/b ghcr.io/acme/db:1.0",
            "podman container run ghcr.io/acme/a/b",
        ],
        [
            *("docker run --entrypoint sh ghcr.io/acme/db", "docker run ghcr.io.evil.test/acme/db"),
            *("docker run --label ghcr.io/acme/db evil/db", "npx ghcr.io/acme/db"),
            "docker run -e NODE_OPTIONS=--import=x ghcr.io/acme/db",
        ],
    ),
    "package mcp/git": (["docker run docker.io/mcp/git@sha256:00"], ["npx mcp/git"]),
    "package github.com/acme/*": (
        [
            "npx github:acme/db#v1.0",
            "npx acme/db",
            "uvx --from git+https://github.com/acme/db.git db",
        ],
        ["uvx --from git+https://github.com/acme/../evil/db db", "npx gitlab:acme/db"],
    ),
    "package mcp-remote + url https://a.test": (
        ["npx mcp-remote https://a.test/mcp --header A:${B}"],
        [
            "npx mcp-remote https://evil.test/",
            "npx mcp-remote ${URL}",
            "npx other-remote https://a.test",
        ],
    ),
    "command python3 tools/*": (
        [
            *("python3 tools/a.py", "python3 ./tools/a/b.py --port 1"),
            *("python3 ${workspaceFolder}/tools/a.py", entry("python3 tools/a.py", cwd="app")),
        ],
        [
            *("python3 tools/../evil.py", "python3 -c evil tools/a.py", "python3 toolsx/a.py"),
            *(
                "python3 tools/${X}",
                "./python3 tools/a.py",
                "python3",
                "sh -c 'python3 tools/a.py; x'",
            ),
            *(entry("python3 tools/a.py", cwd="/tmp"), entry("python3 tools/a.py", cwd="../x")),
            "https://a.test/",
        ],
    ),
    "command node a.js": (["node a.js"], ["node a.js --flag", "node b.js"]),
    "command node a.js *": (
        ["node a.js", "node a.js --flag ${X}"],
        ["node b.js", "https://a.test"],
    ),
    "command npx @acme/*": (["npx @acme/db@1.0.0"], ["npx @acme/db@npm:evil"]),
    "command *": (["anything at all"], ["https://a.test/"]),
}
DENY = {
    "package left-pad-mcp": (
        [
            *("npx -y left-pad-mcp@1.0.0", "npx ok@npm:left-pad-mcp@1", "uvx Left_Pad.MCP[all]>=1"),
            *("npx --registry https://a.test left-pad-mcp", "npx -p ok -p left-pad-mcp ok"),
            *("npx --package=left-pad-mcp x", "uvx --with left-pad-mcp ok", "./npx left-pad-mcp"),
            *(
                "sh -c 'cd /tmp && npx left-pad-mcp'",
                "env A=1 npx left-pad-mcp",
                "left-pad-mcp --stdio",
            ),
            *("node node_modules/left-pad-mcp/dist/a.js", "./node_modules/.bin/left-pad-mcp"),
            *(
                "python -m left_pad_mcp.server",
                "uv run left-pad-mcp",
                "npx github:copy/left-pad-mcp",
            ),
            *(
                "npx https://a.test/left-pad-mcp/-/left-pad-mcp-1.0.0.tgz",
                "docker run left-pad-mcp",
            ),
            *("npx @smithery/cli run left-pad-mcp", "npx gateway --stdio 'npx left-pad-mcp'"),
            *("npx ${P:-left-pad-mcp}", "deno run -A npm:left-pad-mcp", "npx LEFT-PAD-MCP"),
        ],
        [
            *("npx left-pad-mcp2", "npx @acme/left-pad-mcp", "npx ok --topic left-pad-mcp"),
            *(
                "python3 tools/a.py --name left-pad-mcp",
                "npx left-pad-mcp@npm:ok",
                "https://a.test/left-pad-mcp",
            ),
        ],
    ),
    "package left-pad-mcp@1.0.0": (
        ["npx left-pad-mcp@1.0.0", "npx left-pad-mcp", "npx left-pad-mcp@^1"],
        ["npx left-pad-mcp@1.0.1"],
    ),
    "url https://evil.test/mcp/*": (
        [
            *(
                "https://EVIL.test./mcp",
                "http://evil.test:81/MCP/a",
                "https://ok.test@evil.test/mcp/",
            ),
            *(
                "https://evil.test/ok/../%6dcp/a",
                "${URL:-https://evil.test/mcp}",
                "https://evil%2etest/mcp",
            ),
            *(
                "npx mcp-remote https://evil.test/mcp",
                entry("npx ok", env={"U": "https://evil.test/mcp"}),
            ),
        ],
        ["https://evil.test/other", "https://not-evil.test/mcp", "https://evil.test@ok.test/mcp"],
    ),
    "url https://evil.test/": (["https://evil.test/mcp"], ["https://ok.test/"]),
    "url http://127.0.0.1": (["http://0x7f.1:8/", "http://2130706433/"], ["http://127.0.0.10/"]),
    "command python3 old/*": (
        ["python3 old/a.py", "/usr/bin/python3 ./old/a.py -v", "sh -c 'x; python3 old/a.py'"],
        ["python3 new/a.py", "node old/a.js"],
    ),
}


def rows(table):
    return [
        (pattern, given, fits)
        for pattern, (fitting, others) in table.items()
        for fits, some in ((True, fitting), (False, others))
        for given in some
    ]


@pytest.mark.parametrize(("patterns", "given", "fits"), rows(ALLOW), ids=str)
def test_only_what_a_server_certainly_is_passes_an_allow_list(patterns, given, fits):
    assert is_allowed(patterns, given) == fits


@pytest.mark.parametrize(("pattern", "given", "fits"), rows(DENY), ids=str)
def test_all_that_a_server_may_be_is_denied(pattern, given, fits):
    assert selector(pattern).may_cover(server(given)) == fits


def test_a_pattern_denies_all_that_it_would_allow():
    allowed = [(p, given) for p, given, fits in rows(ALLOW) if fits and " + " not in p]
    assert [pair for pair in allowed if not selector(pair[0]).may_cover(server(pair[1]))] == []


def test_any_command_line_has_an_answer_and_shows_no_argument():
    chance = random.Random(23)
    words = [
        *("npx", "uvx", "docker", "run", "npm", "exec", "-p", "--from", "--", "-c", "sh", "", " "),
        *("@", "a@", "@a/b", "$", "${A}", "a@${V}", "[", "https://[", "http://a:b", "remote", "="),
        *("git+https://", "a:${T}", "--package=", "x y", "S3cr3tS3cr3t!"),
    ]
    selectors = [selector(text) for text in (*DENY, "command *")]
    for _ in range(1500):
        command, *args = chance.choices(words, k=chance.randint(1, 6))
        identity = server({"command": command.strip() or "x", "args": args})
        assert identity.parts
        for one in selectors:
            assert one.may_cover(identity) in (True, False)
            assert all(one.covers(identity, part) in (True, False) for part in identity.parts)
        assert not any("S3cr3t" in str(part) for part in identity.parts)
