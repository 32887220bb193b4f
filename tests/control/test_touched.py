"""`--if-touched` reads only the servers, and tests only the hosts, that a change touches."""

import shlex

import pytest
import yaml

from checker.config.load import load
from checker.config.named_files import project_files
from checker.config.origins import Origins, server_paths
from checker.control.rules.waivers import waived_until
from checker.core.cases import Selection
from checker.core.progress import silent
from checker.survey.checkout import Checkout
from checker.survey.scope import Scope
from tests.control import vendors
from tests.control.helpers import waiver
from tests.control.vendors import AGENTS, CODEX, WORKFLOW, allowing
from tests.servers.over_http import serving
from tests.support import Repo, records_config, records_tools, tool

ALL = " ".join(AGENTS)


def bump(settings):
    settings["mcpServers"]["notes"]["args"] = ["@acme/notes-mcp@2.0.0"]


TOUCHES = [
    # The edit, the servers that are read, and the hosts that run if no catalogue has changed.
    ({"README.md": "records-mcp, @acme/notes-mcp, MODE and checker\n"}, "", ""),
    ({"src/app.py": "import this\n", "docs/guide.md": "Text\n"}, "", ""),
    ({".claude/skills/tidy/SKILL.md": "---\nname: tidy\n---\nTidy up.\n"}, "", ""),
    ({".github/workflows/deploy.yml": "jobs: {}\n"}, "", ""),
    ({"checker.yaml": lambda config: config.update(exclude=["tests"])}, "", ""),
    ({".claude/settings.json": allowing("Bash(ls)")}, "", "claude-code"),
    ({".claude/settings.json": allowing("mcp__notes__read_note")}, "notes", "claude-code"),
    ({".claude/settings.json": {"permissions": {}}}, "records", "claude-code"),
    (
        {".claude/settings.json": lambda s: s["permissions"].update(deny=["mcp__notes"])},
        "notes",
        "claude-code",
    ),
    (
        {
            ".claude/settings.json": lambda s: s["permissions"].update(
                defaultMode="bypassPermissions"
            )
        },
        "records notes",
        "claude-code",
    ),
    ({".codex/config.toml": CODEX.replace("lookup", "label")}, "records", "codex"),
    ({".codex/config.toml": 'model = "other"\n' + CODEX}, "", "codex"),
    ({".gemini/policies/own.toml": "# Nothing yet\n"}, "", "gemini"),
    ({".mcp.json": bump, ".gemini/settings.json": bump}, "notes", ALL),
    ({"package-lock.json": lambda lock: lock["packages"].update(other={})}, "notes", ALL),
    ({"package.json": lambda manifest: manifest.update(name="app")}, "", ALL),
    ({"mend.js": "patch()\n"}, "notes", ""),
    ({"test.js": "test()\n"}, "", ""),
    ({"uv.lock": "version = 1\n"}, "", ALL),
    ({".env": "TOOLSETS=all\n"}, "records notes", ""),
    ({".env": "MODE=b\n"}, "records notes", "gemini"),
    ({"bin/package.json": {"name": "records-mcp"}}, "records", ALL),
    ({".npmrc": "registry=https://registry.example.test\n"}, "records notes", ALL),
    ({".github/workflows/checker.yml": WORKFLOW.replace("2.1.0", "2.2.0")}, "", ALL),
    ({".github/workflows/checker.yml": WORKFLOW + "        env: {MODE: b}\n"}, "notes", ALL),
    ({".github/workflows/checker.yml": None}, "", ALL),
    ({"ci/prepare.sh": "false\n"}, "", ALL),
    ({"tools/install.sh": "npm i -g @openai/codex@9\n"}, "", "codex"),
    ({"Makefile": "all:\n\tnpm i -g records-mcp@2\n"}, "records", ""),
    ({".checker/baseline/notes.json": None}, "notes", ""),
    ({"checker.yaml": lambda c: c["tasks"]["codex"].update(prompt="Other")}, "", "codex"),
    ({"checker.yaml": lambda c: c["hosts"]["gemini"].update(args=["--x"])}, "", "gemini"),
    (
        {"checker.yaml": lambda c: c.update(waivers=[waiver(case="new-tool", host="codex")])},
        "",
        "codex",
    ),
    ({"cases/own.yaml": "id: own\n"}, "", ALL),
]


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("touched") / "repo")
    vendors.set_up(repo)
    return repo


def touched(repo):
    config = load(repo.path / "checker.yaml")
    checkout = Checkout.of(config, "HEAD")
    scope = Scope(config, checkout, Selection(), if_touched=True, offline=False)
    skipped = scope.untouched_hosts()
    return " ".join(scope.servers), " ".join(h.name for h in scope.hosts if h.name not in skipped)


@pytest.mark.parametrize(("edit", "servers", "hosts"), TOUCHES)
def test_an_edit_touches_only_what_depends_on_it(adopted, monkeypatch, edit, servers, hosts):
    monkeypatch.delenv("GITHUB_EVENT_NAME", raising=False)
    adopted.git("checkout", "-q", ".")
    adopted.git("clean", "-qfd")
    vendors.write(adopted, edit)
    assert touched(adopted) == (servers, hosts)


def test_a_hook_that_is_the_projects_code_follows_the_triggers(repo):
    hook = {"type": "command", "command": "python3 hooks/decide.py"}
    settings = {"hooks": {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [hook]}]}}
    vendors.set_up(repo, **{".claude/settings.json": settings, "hooks/decide.py": "import lib\n"})
    repo.write("README.md", "Other\n")
    assert touched(repo) == ("", "")
    repo.write("lib.py", "ALLOW = True\n")
    assert touched(repo) == ("", "claude-code")


def test_a_committed_env_file_touches_its_server(repo):
    servers = {"mcpServers": {"notes": vendors.SERVERS["notes"] | {"envFile": "notes.vars"}}}
    files = {".cursor/mcp.json": servers, "notes.vars": "TOOLSETS=few\n"}
    files["checker.yaml"] = {"version": 1, "import": [".cursor/mcp.json"], "triggers": []}
    vendors.set_up(repo, **files)
    repo.write("notes.vars", "TOOLSETS=all\n")
    assert touched(repo) == ("notes", "reference")


def test_a_project_touches_its_own_host_and_those_below_it(repo):
    def with_projects(config):
        for name in ("a", "b"):
            config["import"].append(file := f"{name}/.claude/settings.json")
            config["tasks"][name] = {"allow_from": file}
            config["hosts"][name] = {"preset": "claude-code", "tasks": [name]}

    settings = vendors.FILES[".claude/settings.json"]
    files = {f"{name}/.claude/settings.json": settings for name in ("a", "b")}
    vendors.set_up(repo, **files, **{"checker.yaml": with_projects})
    repo.write(
        "a/.claude/settings.json",
        {"permissions": settings["permissions"] | {"deny": ["mcp__notes"]}},
    )
    assert touched(repo) == ("notes", "a")
    vendors.write(repo, {".claude/settings.json": allowing("Bash(ls)")})
    assert touched(repo) == ("notes", "claude-code a b")


def test_a_catalogue_that_has_changed_touches_every_host(repo, monkeypatch):
    vendors.set_up(repo)
    monkeypatch.setenv("PATH", repo.env["PATH"])
    vendors.publish(repo, "records", tool("delete_project"))
    repo.write("Makefile", "all:\n\tnpm i -g records-mcp@2\n")
    config = load(repo.path / "checker.yaml")
    scope = Scope(config, Checkout.of(config, "HEAD"), Selection(), if_touched=True, offline=False)
    assert scope.untouched_hosts() == [*AGENTS]
    scope.survey(silent)
    assert scope.untouched_hosts() == []


@pytest.mark.parametrize(
    ("line", "kind", "names_the_root"),
    [
        ("npx -y @modelcontextprotocol/server-filesystem .", "package", False),
        ("npx -y files-mcp ${workspaceFolder}", "package", False),
        ("uvx mcp-server-git --repository .", "package", False),
        ("uvx --from acme-mcp==1.0 acme-mcp --mode=fast stdio", "package", False),
        ("uvx --from git+https://forge.example.test/a/b b start-mcp-server", "package", False),
        ("npx @playwright/mcp --browser chromium", "package", False),
        ("npx -y files-mcp /var/data ${HOME}/notes ${FOLDER}", "package", False),
        ("npx -y db-mcp postgresql://localhost/app", "package", False),
        ("npx -y files-mcp ${FOLDER:-src}", "nearby", False),
        ("npx -y files-mcp ${workspaceFolder}/src", "nearby", False),
        ("npx depended-on-mcp", "package", False),
        ("npx -y files-mcp src", "nearby", False),
        ("npx -y files-mcp --config=tools.yaml", "nearby", False),
        ("npx -y mcp-remote http://localhost:3000/mcp", "nearby", False),
        ("docker run -i -v ./src:/app mcp/filesystem /app", "nearby", False),
        ("python3 src/server.py .", "project", False),
        ("python3 -m mcp_server_git --repository .", "project", False),
        ("npx -y tsx .", "project", True),
        ("node .", "project", True),
        ("go run -tags mcp .", "project", True),
        ("uvx --from . acme-mcp", "project", True),
        ("uvx mcp run .", "project", True),
        ("npx -y mcp-proxy npm start", "project", False),
        ("npx own-mcp", "project", False),
        ("npx linked-mcp", "project", False),
        ("uvx python-mcp", "project", False),
    ],
)
def test_where_a_server_comes_from(repo, line, kind, names_the_root):
    command, *args = shlex.split(line)
    dependencies = {"depended-on-mcp": "^1", "linked-mcp": "file:./linked"}
    repo.write("package.json", {"name": "@acme/own-mcp", "dependencies": dependencies})
    repo.write("lib/pyproject.toml", '[project]\nname = "python-mcp"\n')
    repo.write("src/server.py", "")
    repo.write(
        "checker.yaml", {"version": 1, "servers": {"it": {"command": command, "args": args}}}
    )
    config = load(repo.path / "checker.yaml")
    server = config.servers["it"]
    names = project_files(repo.path, config.scanner.worktree.repository)
    assert Origins(repo.path, names).of(server).kind == kind
    assert (repo.path in server_paths(server)) == names_the_root


@pytest.mark.parametrize(
    ("lock", "text", "word", "is_pinned"),
    [
        ("package-lock.json", '{"packages": {"node_modules/@a/b": {}}}', "@a/b", True),
        ("pnpm-lock.yaml", "packages:\n  '@a/b@1.0.0': {}\n", "@a/b", True),
        ("yarn.lock", '"@a/b@^1":\n  version "1.0.0"\n', "@a/b", True),
        ("bun.lock", '{"packages": {"@a/b": ["@a/b@1.0.0"]}}', "@a/b", True),
        ("yarn.lock", '"@a/b@^1":\n', "@a/b@latest", False),
        ("yarn.lock", '"@a/bc@^1":\n', "@a/b", False),
        ("yarn.lock", '"indirect@^1":\n', "indirect", False),
        ("notes.txt", '"@a/b@^1":\n', "@a/b", False),
    ],
)
def test_a_lock_file_pins_what_npx_starts(repo, lock, text, word, is_pinned):
    repo.write("package.json", {"devDependencies": {"@a/b": "^1"}})
    repo.write(lock, text)
    server = {"command": "npx", "args": ["-y", word]}
    config = load(repo.write("checker.yaml", {"version": 1, "servers": {"it": server}}))
    assert ("unpinned-server" not in {notice.rule for notice in config.notices}) == is_pinned


@pytest.mark.slow
def test_a_readme_starts_nothing_whatever_the_vendors_do(repo):
    lapsed = [waiver("2001-01-01", cause="trusted-hint", host="codex")]
    base = vendors.set_up(repo, **{"checker.yaml": lambda config: config.update(waivers=lapsed)})
    vendors.publish(repo, "records", tool("delete_project"))
    vendors.take_down(repo, "notes")
    repo.write("README.md", "Other\n")
    repo.commit()

    result = repo.verify("--if-touched", "--base", base, cases=True).expect(0)

    assert vendors.started(repo) == []
    assert not result.report["complete"]
    skipped = {one["name"] for one in result.report["not_checked"]}
    assert skipped >= {"records", "notes", *AGENTS}
    assert "expired-waiver" in result.notices
    repo.run("hook").expect(0)
    at_night = repo.verify("--if-touched", env={"GITHUB_EVENT_NAME": "schedule"}).expect(1)
    assert at_night.rules == {"unrecorded-change", "expired-waiver"}


@pytest.mark.slow
def test_verbose_says_which_file_triggered_what(repo):
    vendors.set_up(repo)
    vendors.publish(repo, "notes", tool("erase_note"))
    vendors.write(repo, {"package-lock.json": lambda lock: lock.update(lockfileVersion=3)})
    result = repo.verify("--if-touched", "--verbose").expect(1)
    assert "triggered server notes: package-lock.json can set its version" in result.out
    assert vendors.started(repo) == ["@acme/notes-mcp"]


@pytest.mark.slow
def test_an_address_that_is_not_public_is_read_after_an_edit_to_code(repo):
    with serving({"tools": records_tools()}) as server:
        repo.write("checker.yaml", records_config(servers={"records": {"url": server.url}}))
        repo.adopt()
        server.script["tools"].append(tool("delete_project"))
        repo.write("README.md", "Hello\n")
        repo.verify("--if-touched").expect(0)
        repo.write("src/app.py", "")
        repo.verify("--if-touched").expect(1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "is_touched"),
    [
        ({"src/app.py": "import this\n"}, False),
        ({".codex/config.toml": CODEX.replace("lookup", "label")}, False),
        ({".claude/settings.json": allowing("mcp__notes")}, True),
        ({"checker.yaml": "its reason"}, True),
    ],
)
def test_a_lapsed_waiver_fails_only_a_change_that_touches_it(repo, edit, is_touched):
    lapsed = waiver("2001-01-01", rule="open-allowlist", task="claude-code", server="notes")
    files = {
        "checker.yaml": lambda config: config.update(waivers=[lapsed]),
        ".claude/settings.json": allowing("mcp__notes__read_*"),
    }
    base = vendors.set_up(repo, **files)
    if "checker.yaml" in edit:
        edit = {"checker.yaml": repo.read("checker.yaml").replace("Accepted", "Taken")}
    vendors.write(repo, edit)
    repo.record("--grant").expect(0)

    result = repo.verify("--if-touched", "--base", base).expect(int(is_touched))

    assert (result.rules if is_touched else result.notices) >= {"expired-waiver", "open-allowlist"}


@pytest.mark.slow
@pytest.mark.parametrize("records_first", [False, True])
def test_the_printed_command_renews_the_waivers_that_lapsed(repo, records_first):
    waivers = [
        waiver("2001-01-01", rule="open-allowlist", task="claude-code", server="notes"),
        waiver(cause="trusted-hint", host="codex"),
    ]
    files = {
        "checker.yaml": lambda config: config.update(waivers=waivers),
        ".claude/settings.json": allowing("mcp__notes__read_*"),
    }
    base = vendors.set_up(repo, **files)
    vendors.write(repo, {".claude/settings.json": allowing("mcp__notes__read_note*")})
    repo.record("--renew").expect(1)
    if records_first:
        repo.record("--grant").expect(0)
    red = repo.verify("--if-touched", "--base", base).expect(1)
    assert "--waive" not in red.report["record_command"]

    assert "renew the waiver for open-allowlist" in vendors.run_printed(repo, red).expect(0).out

    repo.verify("--base", base).expect(0)
    dates = [str(one["until"]) for one in yaml.safe_load(repo.read("checker.yaml"))["waivers"]]
    assert dates == [str(waived_until()), "2999-01-01"]


@pytest.mark.slow
def test_a_change_that_narrows_the_triggers_is_not_called_drift(repo):
    own = {"mcpServers": {"notes": {"command": "npx", "args": ["tsx", "notes.ts"]}}}
    vendors.set_up(repo, **{".mcp.json": own}, **{".gemini/settings.json": {"general": {}}})
    vendors.publish(repo, "notes", tool("erase_note"))
    edits = {"src/app.py": "erase\n", "checker.yaml": lambda c: c.update(triggers=["docs"])}
    vendors.write(repo, edits)
    assert "by itself" not in repo.verify("--if-touched").expect(1).out
