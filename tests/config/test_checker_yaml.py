import json
import re
from datetime import date

import jsonschema
import pytest

from checker.formats.yamlfile import YamlDocument
from tests.support import ROOT, records_tools, tool

HEAD = "version: 1\nservers:\n  s: {command: run}\n"
WAIVER = HEAD + "waivers:\n  - "
LIMIT = HEAD + "tasks:\n  t:\n    allow:\n      s:\n        - tool: x\n          arguments: "


def documented():
    text = (ROOT / "docs/configuration.md").read_text()
    return re.search(r"```yaml\n(version: 1.*?)```", text, re.DOTALL)[1]


def test_the_manual_s_example_loads_and_fits_the_published_schema(project, monkeypatch):
    monkeypatch.delenv("DOCS_TOKEN", raising=False)
    settings = {"permissions": {"allow": ["mcp__git__git_status"]}}
    config = project.load(documented(), {".mcp.json": {}, ".claude/settings.json": settings})

    assert config.servers["git"].protocol == "2025-11-25"
    assert config.servers["docs"].unset == ("${DOCS_TOKEN}",)
    triage = config.tasks["triage"]
    assert triage.permission("git", "git_diff_unstaged")
    assert not triage.permission("git", "git_diff_staged")
    assert triage.permission("git", "git_log").arguments["properties"]["max_count"]
    assert config.tasks["coding"].permission("git", "git_status")
    assert config.hosts["agent"].command[-1] == "{prompt}"
    assert config.hosts["proxy"].tasks == ("triage", "coding")
    assert config.waivers[0].until == date(2027, 3, 1)
    sources = {str(path.relative_to(project.path)) for path in config.sources}
    assert {"checker.yaml", ".mcp.json", "catalogues/records.json", "gateway.yaml"} <= sources

    schema = json.loads((ROOT / "checker.schema.json").read_text())
    jsonschema.validate(YamlDocument(documented(), "").value, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"version": 1, "servers": {"s": {"comand": "x"}}}, schema)


def test_the_manual_names_every_key():
    schema = json.loads((ROOT / "checker.schema.json").read_text())
    manual = (ROOT / "docs/configuration.md").read_text()

    def keys(value):
        if isinstance(value, dict):
            yield from value.get("properties", ())
        for child in value.values() if isinstance(value, dict) else value:
            yield from keys(child) if isinstance(child, dict | list) else ()

    assert [key for key in keys(schema) if not re.search(rf"\b{key}[`:]", manual)] == []


def test_the_committed_schema_is_what_the_command_prints(repo):
    assert repo.run("schema").expect(0).out == (ROOT / "checker.schema.json").read_text()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("- a\n", 1, "must be a mapping"),
        ("servers: {s: {command: x}}\n", 1, "needs the key `version`"),
        ("version: 2\nnew: key\n", 1, "Upgrade"),
        (HEAD + "task: {}\n", 4, "Did you mean `tasks`?"),
        (HEAD + "  b:\n    comand: x\n", 5, "Did you mean `command`?"),
        (HEAD + "  s: {command: x}\n", 4, "duplicate key `s` is on line 3"),
        (HEAD + "  b: {command: [a, b]}\n", 4, "must be text"),
        (HEAD + "  b: {timeout: 5}\n", 4, "no `command`, `url` or `catalogue`"),
        (HEAD + "  b: {url: 'https://a.test', args: [x]}\n", 4, "`args` but no `command`"),
        (HEAD + "  b: {url: a.test}\n", 4, "not an HTTP address"),
        (HEAD + "  b: {command: x, protocol: 2025-11-26}\n", 4, "Did you mean `2025-11-25`?"),
        (HEAD + "  b: {command: x, discover: no}\n", 4, "always, if-possible, never"),
        (HEAD + "  b: {command: x, timeout: 0}\n", 4, "greater than 0"),
        (HEAD + "  b: {command: x, timeout: 60s}\n", 4, "must be a number"),
        (HEAD + "  b: {command: x, ignore: [resources]}\n", 4, "not a JSON pointer"),
        (HEAD + '  b: {command: "a\\0"}\n', 4, "NUL"),
        (HEAD + '  "a\\nb": {command: x}\n', 4, "printable"),
        (HEAD + "\ttasks: {}\n", 4, "tab"),
        (HEAD + "<<<<<<< HEAD\na: 1\n=======\n", 4, "merge conflict"),
        (f"```yaml\n{HEAD}```\n", 1, "code fence"),
        (HEAD.replace("version: ", "version:\xa0"), 1, "no-break space"),
        (HEAD.replace("1", "'1'"), 1, "without quotes"),
        ("watch: !%C0%80 a\n", 1, "tag"),
        (LIMIT + "{pattern: '(?a)(?u)'}\n", 9, "regular expression"),
        (HEAD + "---\nversion: 1\n", 5, "several documents"),
        (HEAD + "watch: !!python/object/apply:os.system [x]\n", 4, "tag"),
        (HEAD + "watch: &a [*a]\n", 4, "anchor"),
        (HEAD + "watch: [a\x07]\n", 4, "U+0007"),
        (HEAD + "tasks: {t: {allow: {s: [*]}}}\n", 4, "quote"),
        (HEAD + "tasks: {t: {allow: {ss: [x]}}}\n", 4, "Did you mean `s`?"),
        (HEAD + "tasks: {t: {allow: {s: [{tol: x}]}}}\n", 4, "Did you mean `tool`?"),
        (HEAD + "tasks: {t: {deny: {s: [{tool: x}]}}}\n", 4, "must be text"),
        (HEAD + "tasks: {t: {allow_from: gone.json}}\n", 4, "not a file"),
        (LIMIT + "{properties: {n: {maximun: 5}}}\n", 9, "Did you mean `maximum`?"),
        (LIMIT + "{branch: {const: main}}\n", 9, "under `properties`"),
        (LIMIT + "{properties: {n: {maximum: '5'}}}\n", 9, "`maximum`"),
        (
            LIMIT + "\n            anyOf:\n            - {}\n            - type: text\n",
            12,
            "'string'",
        ),
        (LIMIT + "{patternProperties: {'(': {}}}\n", 9, "regular expression"),
        (LIMIT + "{dependencies: {a: [b]}}\n", 9, "`dependencies`"),
        (LIMIT + "{properties: {n: 5}}\n", 9, "`n`"),
        (LIMIT + "{anyOf: []}\n", 9, "`anyOf`"),
        (WAIVER + "{case: c, server: , why: x, until: 2027-01-01}\n", 5, "server` is empty"),
        (WAIVER + "{case: c, tool: null, why: x, until: 2027-01-01}\n", 5, "tool` must be text"),
        (HEAD + "hosts: {h: {command: [a], tasks: }}\n", 4, "tasks` is empty"),
        (LIMIT + "{properties: {n: {pattern: '('}}}\n", 9, "regular expression"),
        (LIMIT + "{$ref: 'https://a.test/s.json'}\n", 9, "a place in this rule"),
        (HEAD + "hosts: {h: {env: {}}}\n", 4, "exactly one"),
        (HEAD + "hosts: {h: {command: [a], gateway: [b]}}\n", 4, "exactly one"),
        (HEAD + "hosts: {h: {command: python agent.py}}\n", 4, "must be a list"),
        (HEAD + "hosts: {h: {command: [a, {prompt}]}}\n", 4, "quotes"),
        (HEAD + "hosts: {h: {preset: claude}}\n", 4, "Did you mean `claude-code`?"),
        (HEAD + "hosts: {h: {preset: codex, hooks: yes}}\n", 4, "true or false"),
        (HEAD + "hosts: {h: {command: [a], hooks: true}}\n", 4, "no `preset`"),
        (HEAD + "hosts: {h: {command: [a], tasks: [t]}}\n", 4, "no task `t`"),
        (HEAD + "hosts: {h: {command: [a], tool_name: x}}\n", 4, "{tool}"),
        (HEAD + "hosts: {h: {preset: codex, home: {../x: checker.yaml}}}\n", 4, "HOME"),
        (HEAD + "authorization: {scope: []}\n", 4, "`owner`"),
        (HEAD + "cases: gone\n", 4, "folder of cases"),
        (WAIVER + "{rule: open-allowlist, why: x}\n", 5, "`until`"),
        (WAIVER + "{rule: open-allowlist, why: x, until: 01/02/2027}\n", 5, "YYYY-MM-DD"),
        (WAIVER + "{rule: open-allowlist, why: x, until: 2027-02-30}\n", 5, "YYYY-MM-DD"),
        (WAIVER + "{rule: unrecorded-change, why: x, until: 2027-01-01}\n", 5, "cannot be waived"),
        (WAIVER + "{rule: open-alowlist, why: x, until: 2027-01-01}\n", 5, "`open-allowlist`?"),
        (WAIVER + "{why: x, until: 2027-01-01}\n", 5, "either `rule`"),
        (WAIVER + "{case: c, task: z, why: x, until: 2027-01-01}\n", 5, "no task `z`"),
    ],
)
def test_a_fault_is_named_with_its_line(project, text, line, words):
    refusal = project.refusal(text)
    assert refusal.startswith(f"checker.yaml:{line}: ")
    assert words in refusal


@pytest.mark.parametrize(
    ("rule", "notices"),
    [
        ("{format: email}", 1),
        ("{$schema: 'http://json-schema.org/draft-04/schema#', properties: {a: {const: b}}}", 1),
        ("{not: {properties: {a: {items: {contentEncoding: base64, default: x}}}}}", 2),
        ("{then: {required: [a]}, maxContains: 1}", 2),
        ("{if: {required: [a]}, then: false, title: t, description: d}", 0),
        ("{properties: {format: {const: {format: x}}}}", 0),
        ("{required: [a, a], type: [object, object], dependentRequired: {a: [b, b]}}", 0),
        ("{$id: 'a#b', $anchor: 1 x, $schema: not a URI, definitions: {a: {type: []}}}", 0),
        ("{not: " * 90 + "{}" + "}" * 90, 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_argument_rule_loads_with_a_notice_for_what_limits_nothing(project, rule, notices):
    config = project.load(LIMIT + rule)
    assert [(one.rule, one.place.line) for one in config.notices] == [("ignored-rule", 9)] * notices
    assert config.tasks["t"].rules[0].arguments == YamlDocument(rule, "").value


def test_an_env_file_is_read_with_its_escapes_and_without_interpolation(project):
    env_file = 'REGION="{\\"a\\": 1}"\nB=${REGION}\n\nnot a line\nC=a\0b\nD="x\ny"\nE\n'
    servers = {"servers": {"s": {"command": "run", "envFile": ".env"}}}
    config = project.load(
        {"import": [".vscode/mcp.json"]}, {".vscode/mcp.json": servers, ".env": env_file}
    )
    assert config.servers["s"].env == {"REGION": '{"a": 1}', "B": "${REGION}", "D": "x\ny"}
    assert [(one.rule, str(one.place)) for one in config.notices] == [("not-covered", ".env:4")]


def test_scalars_are_taken_as_they_were_typed(project):
    config = project.load(
        "version: 1\nservers:\n  on: &base\n    command: run\n"
        "    args: [1.10, 010, true, null, 1e3, no, 2025-11-25, 12:30]\n"
        "    env: {PORT: 8080, EMPTY: }\n  7: {<<: *base, command: other}\n"
        "tasks: {no: {allow: {on: [on, no, 404]}, deny: }}\nwaivers:\ntriggers:\n---\n"
    )
    typed = ("1.10", "010", "true", "null", "1e3", "no", "2025-11-25", "12:30")
    assert config.servers["on"].args == config.servers["7"].args == typed
    assert config.servers["7"].command == "other"
    assert config.servers["on"].env == {"PORT": "8080", "EMPTY": ""}
    assert [rule.tool for rule in config.tasks["no"].rules] == ["on", "no", "404"]
    assert config.triggers is None


def test_variables(project, monkeypatch):
    monkeypatch.setenv("SET", "${INNER}")
    monkeypatch.setenv("BLANK", "")
    args = ["${SET}", "${GONE:-d}", "${BLANK:-d}", "${GONE:-}", "$${SET}", "$SET", "${x%y}"]
    config = project.load(
        {
            "servers": {"s": {"command": "run", "args": args, "env": {"A": "${BLANK}${GONE}"}}},
            "hosts": {"h": {"command": ["${SET}", "{prompt}", "{url:s}", "${GONE}"]}},
        }
    )
    server = config.servers["s"]
    assert server.args == ("${INNER}", "d", "d", "", "${SET}", "$SET", "${x%y}")
    assert server.written["args"] == args
    assert server.unset == ("${BLANK}", "${GONE}")
    assert config.hosts["h"].command[:3] == ("${INNER}", "{prompt}", "{url:s}")
    assert config.hosts["h"].unset == ("${GONE}",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: " + "[" * 100_000, "nesting limit of 100"),
        ("- " * 200 + "x", "nesting limit of 100"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)),
            "nesting limit of 100",
        ),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "200,000 nodes",
        ),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", "size limit of 64 MiB"),
    ],
    ids=["flow", "block", "chained aliases", "doubling aliases", "long aliases"],
)
def test_limits(project, text, words):
    assert words in project.refusal(text)


@pytest.mark.parametrize(
    ("link", "config"),
    [
        ("x.json", {"import": ["x.json"]}),
        ("x.json", {"servers": {"s": {"catalogue": "x.json"}}}),
        ("x.json", {"tasks": {"t": {"allow_from": "x.json"}}}),
        ("x.json", {"hosts": {"h": {"preset": "codex", "home": {"x": "x.json"}}}}),
        ("x.json", {"hosts": {"h": {"gateway": ["g", "{render:x.json}"]}}}),
        ("cases/x.yaml", {}),
        ("unused", {"import": ["../outside.json"]}),
        ("checker.yaml", {}),
    ],
)
def test_nothing_outside_the_repository_is_read(project, link, config):
    outside = project.write("../outside.json", {"mcpServers": {"o": {"command": "x"}}})
    (project.path / "cases").mkdir()
    (project.path / link).symlink_to(outside)
    assert "out of the repository" in project.refusal(
        {"servers": {"s": {"command": "x"}}, **config}
    )


def test_sources_name_what_a_link_leads_to_and_a_preset_s_files(project):
    (project.path / "link.json").symlink_to(
        project.write("real/servers.json", {"s": {"url": "http://a"}})
    )
    config = project.load(
        {"import": ["link.json"], "hosts": {"h": {"preset": "codex"}}},
        {"cases/a.yml": "id: a", "cases/notes.txt": ""},
    )
    sources = {str(path.relative_to(project.path)) for path in config.sources}
    wanted = {"checker.yaml", "link.json", "real/servers.json", ".codex/config.toml", "cases/a.yml"}
    assert sources == wanted


@pytest.mark.slow
def test_awkward_server_names_are_recorded_apart_and_inside_the_baseline(repo):
    names = ["io.github.Org/server", "../../escape", "/abs", "..", "Git", "git", "a b", "policy"]
    for number in range(len(names)):
        repo.write(f"c/{number}.json", [tool(f"tool{number}")])
    servers = {name: {"catalogue": f"c/{number}.json"} for number, name in enumerate(names)}
    repo.write("checker.yaml", {"version": 1, "servers": servers})
    repo.adopt()

    baseline = [name for name in repo.stored() if name.startswith(".checker/baseline/")]
    assert len({name.lower() for name in baseline}) == len(names) + 1
    repo.write("c/4.json", records_tools())
    assert {change["server"] for change in repo.verify(cwd="c").expect(1).report["changes"]} == {
        "Git"
    }


@pytest.mark.parametrize(("name", "fix"), [("trusted-hint", "`cause`"), ("new-tol", "`new-tool`")])
def test_a_waiver_for_no_case_says_what_to_write(repo, name, fix):
    repo.write("checker.yaml", WAIVER + f"{{case: {name}, why: x, until: 2027-01-01}}\n")
    error = repo.run("verify").expect(2).err
    assert fix in error and "checker.yaml:5" in error
