"""`init` on folders whose names a config cannot spell, and on bundles' manifests."""

import os

import pytest

from checker.config.load import load
from tests.servers import scripted
from tests.setup.support import init, install_agent, written
from tests.support import Repo, records_tools

LATIN_1 = os.fsdecode(b"caf\xe9")
LINKS = {"author": {"name": "A", "url": "https://a.example"}, "docs": {"url": "https://b.example"}}


def add_project(repo, folder, tool):
    repo.write(f"{folder}/script.json", {"tools": records_tools()})
    server = scripted.entry("script.json") | {"env": {"HERE": "${CLAUDE_PROJECT_DIR}"}}
    repo.write(f"{folder}/.mcp.json", {"mcpServers": {"records": server}})
    repo.write(
        f"{folder}/.claude/settings.json", {"permissions": {"allow": [f"mcp__records__{tool}"]}}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "project"), [(LATIN_1, "app"), ("top", LATIN_1), ("top", "a\ttab")]
)
def test_a_folder_with_an_odd_name_is_covered_like_any_other(bare, top, project):
    repo = Repo.create(bare.path.parent / top)
    repo.env = bare.env
    add_project(repo, ".", "lookup_record")
    add_project(repo, project, "label_record")
    repo.write(f"{project}/tests/.mcp.json", {"mcpServers": {"never": {"command": "no-such"}}})
    repo.write(f"{project}/.claude/skills/a/SKILL.md", "---\nallowed-tools: mcp__records__*\n---\n")
    install_agent(repo)
    base = repo.commit()

    assert "4 tools of 2 servers" in init(repo, "--github").expect(0).out

    repo.commit()
    flags = ("--base", base, "--case", "every-tool", "--junit", "../a.xml", "--sarif", "../a.json")
    result = repo.verify(*flags, cases=True).expect(0)
    assert {(case["host"], case["outcome"]) for case in result.report["cases"]} == {
        (host, "pass") for host in written(repo)["hosts"]
    }
    assert len(written(repo)["hosts"]) == 2 and "unlisted-file" not in result.notices
    add_project(repo, project, "lookup_record")
    assert repo.verify().expect(1).rules == {"unrecorded-change"}
    repo.record("--grant").expect(0)
    repo.verify().expect(0)
    repo.run("log").expect(0)


def manifest(server, **keys):
    described = {"manifest_version": "0.3", "name": "notes", "version": "1.0.0"}
    return described | {"server": {"type": "python", "mcp_config": server}} | keys


@pytest.mark.slow
def test_a_bundles_own_server_is_read(bare):
    bare.write("ext/script.json", {"tools": records_tools()})
    server = scripted.entry("${__dirname}/script.json")
    bare.write("ext/manifest.json", manifest(server, author=LINKS["author"]))

    said = init(bare).expect(0).out

    assert "2 tools of 1 server" in said and "a.example" not in said
    bare.commit()
    bare.write("ext/manifest.json", manifest(server, version="1.1.0", tools=[{"name": "a"}]))
    assert bare.verify().expect(0).changes == set()
    bare.write("ext/manifest.json", manifest(server | {"platform_overrides": {"win32": server}}))
    bare.verify().expect(1)


def servers_in(repo, name, content):
    repo.write(name, content)
    return load(repo.write("checker.yaml", {"version": 1, "import": [name]})).servers


def test_a_bundles_settings_take_their_defaults_unless_a_person_must_give_them(repo):
    env = {name: f"${{user_config.{name}}}" for name in ("key", "limit", "on", "folder")}
    settings = {
        "key": {"sensitive": True, "default": "a"},
        "limit": {"default": 5},
        "on": {"default": True},
        "folder": {"default": "${DESKTOP}${/}a"},
    }
    content = manifest({"command": "node", "env": env}, user_config=settings)
    assert servers_in(repo, "manifest.json", content)["notes"].written["env"] == {
        "key": "${input:key}",
        "limit": "5",
        "on": "true",
        "folder": "${HOME}/Desktop/a",
    }


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("package.json", LINKS | {"mcpServers": {"s": {"command": "s"}}}, {"s"}),
        ("my-mcp.json", LINKS | {"s": {"command": "s"}}, {"docs", "s"}),
        (".mcp.json", LINKS, {"author", "docs"}),
    ],
)
def test_a_link_for_people_is_no_server(repo, name, content, expected):
    assert set(servers_in(repo, name, content)) == expected
