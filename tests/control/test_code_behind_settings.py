"""An edit to the code or the file behind an agent's settings needs a grant."""

import pytest

from tests.support import Repo

pytestmark = pytest.mark.slow

SETTINGS, WORKFLOW = ".claude/settings.json", ".github/workflows/agent.yml"
CLAUDE = "anthropics/claude-code-action@v1"
RUN = "claude -p go --allowedTools mcp__records__{}"
COPILOT_HOOKS, COPILOT_SETTINGS = ".github/hooks/guard.json", ".github/copilot/settings.json"
REFUSES = {"hooks": {"preToolUse": [{"type": "command", "bash": "exit 2"}]}}


def hook(command):
    return {"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"command": command}]}]}}


def package(version="1", **scripts):
    return {"version": version, "scripts": scripts}


def step(**keys):
    return {WORKFLOW: {"on": "push", "jobs": {"review": {"steps": [keys]}}}}


def action(uses=CLAUDE, **inputs):
    return step(uses=uses, **{"with": inputs})


def adopted(tmp_path, files, imports=None):
    repo = Repo.create(tmp_path / "team")
    repo.set_up_records(triggers=[], **{"import": imports or ["**"]})
    for name, content in files.items():
        repo.write(name, content)
    repo.adopt()
    return repo


def needs_a_grant(repo):
    result = repo.verify("--if-touched").expect(1)
    return result.rules == {"unrecorded-change"} and "--grant" in result.report["record_command"]


@pytest.mark.parametrize(
    ("files", "edited"),
    [
        ({}, ".opencode/plugin/a.ts"),
        ({}, "web/.opencode/plugins/lib/a.js"),
        ({}, ".github/extensions/a/extension.mjs"),
        ({SETTINGS: hook("cd tools && python3 g.py")}, "tools/g.py"),
        ({SETTINGS: hook('uv run --directory "$CLAUDE_PROJECT_DIR/a b" g.py')}, "a b/g.py"),
        (
            {
                SETTINGS: hook("npm --prefix web run guard"),
                "web/package.json": package(guard="yarn inner", preinner="node g.js", inner="true"),
            },
            "web/g.js",
        ),
        ({SETTINGS: hook("sh g.sh")}, "g.sh"),
        (action(settings="ci/s.json"), "ci/s.json"),
        (action(claude_args="--mcp-config ${{ github.workspace }}/ci/s.json"), "ci/s.json"),
        (action(settings="ci/s.json") | {"ci/s.json": hook("python3 g.py")}, "g.py"),
        (action("openai/codex-action@v1", **{"codex-home": "ci/home"}), "ci/home/config.toml"),
        (action("acme/agent@v1", config="ci/s.yaml"), "ci/s.yaml"),
        (step(run="claude --settings s.json", **{"working-directory": "ci"}), "ci/s.json"),
        ({".gitlab-ci.yml": {"a": {"script": ["cd ci; claude --settings s.json"]}}}, "ci/s.json"),
    ],
)
def test_an_edit_to_a_file_that_is_run_or_loaded_needs_a_grant(tmp_path, files, edited):
    text = RUN.format("a") if edited.endswith(".sh") else "{}"
    repo = adopted(tmp_path, files | {edited: text})
    assert "untracked-program" not in repo.verify().expect(0).notices
    repo.write(edited, f"{text}\necho")
    assert needs_a_grant(repo)


@pytest.mark.parametrize("is_added", [True, False])
def test_a_new_plugin_is_found(tmp_path, is_added):
    repo = adopted(tmp_path, {}, ["skills/**"])
    repo.write(".opencode/plugins/a.js", b"// caf\xe9" if is_added else "export default {}")
    repo.git("add", "-A" if is_added else "checker.yaml")
    assert repo.verify("--if-touched").expect(1).rules == {"unlisted-file"}


def test_only_the_scripts_that_a_hook_runs_count_in_a_package(tmp_path):
    files = {SETTINGS: hook("npm run guard"), "package.json": package(guard="exit 2")}
    repo = adopted(tmp_path, files)
    repo.write("package.json", package("2", guard="exit 2", build="tsc"))
    repo.verify().expect(0)
    repo.write("package.json", package(guard="exit 0"))
    assert needs_a_grant(repo)


@pytest.mark.parametrize(
    ("command", "is_named"),
    [
        ("make guard", True),
        ("sh g.sh && npx guard", True),
        ("npm run guard", True),
        ("""if jq -e '.a | b' >&2; then echo "a; b"; exit 2; fi""", False),
    ],
)
def test_a_program_that_is_not_found_is_named(tmp_path, command, is_named):
    files = {SETTINGS: hook(command), "g.sh": "", "package.json": package(guard="other")}
    assert ("untracked-program" in adopted(tmp_path, files).verify().notices) == is_named


@pytest.mark.parametrize(
    ("name", "written"),
    [
        (".gitlab-ci.yml", lambda run, other: {"review": {"script": [other, run]}}),
        (".circleci/config.yml", lambda run, other: {"jobs": [{"run": run}, {"run": other}]}),
        ("web/package.json", lambda run, other: package(review=run, build=other)),
        ("job.yaml", lambda run, other: {"command": run.split(), "image": other}),
        ("ci/review.sh", lambda run, other: f"#!/bin/sh\n{other}\n{run}\n"),
        ("Makefile", lambda run, other: f"review:\n\t{other}\n\t@{run}\n"),
    ],
)
def test_an_agents_command_line_is_read_in_any_script(tmp_path, name, written):
    repo = adopted(tmp_path, {name: written(RUN.format("lookup_record"), "a")})
    repo.write(name, written(RUN.format("lookup_record"), "b"))
    assert repo.verify().expect(0).report["coverage"]["files"] == {"found": 1, "read": 1}
    repo.write(name, written(RUN.format("label_record"), "b"))
    assert needs_a_grant(repo)


@pytest.mark.parametrize(
    "written",
    [
        lambda words: step(run=f"codex exec -c approval_policy=never {words} go"),
        lambda words: action(
            "openai/codex-action@v1", **{"codex-args": f"-c approval_policy=never {words}"}
        ),
    ],
)
@pytest.mark.parametrize("flag", ["-p", "--profile"])
def test_another_codex_profile_needs_a_grant(tmp_path, written, flag):
    repo = adopted(tmp_path, written(f"{flag} strict"))
    repo.write(WORKFLOW, written(f"{flag} open")[WORKFLOW])
    assert needs_a_grant(repo)


@pytest.mark.parametrize(
    ("files", "switched"),
    [
        ({COPILOT_HOOKS: REFUSES}, COPILOT_HOOKS),
        ({COPILOT_SETTINGS: REFUSES}, COPILOT_SETTINGS),
        ({COPILOT_HOOKS: REFUSES}, COPILOT_SETTINGS),
        ({COPILOT_HOOKS: REFUSES}, SETTINGS),
        ({SETTINGS: hook("exit 2")}, SETTINGS),
        ({"plugin/hooks/hooks.json": hook("exit 2")}, SETTINGS),
    ],
)
def test_disabling_all_hooks_needs_a_grant(tmp_path, files, switched):
    repo = adopted(tmp_path, files)
    repo.write(switched, files.get(switched, {}) | {"disableAllHooks": True})
    assert needs_a_grant(repo)


@pytest.mark.parametrize("name", [COPILOT_HOOKS, COPILOT_SETTINGS, ".cursor/hooks.json"])
def test_only_what_is_known_to_be_unrelated_is_left_out_of_a_file_of_hooks(tmp_path, name):
    repo, formats = adopted(tmp_path, {name: REFUSES}), [{"command": "ruff format"}]
    hooks = REFUSES["hooks"] | {"afterFileEdit": formats, "SessionStart": formats}
    repo.write(name, {"version": 1, "hooks": hooks})
    repo.verify().expect(0)
    events = ({"hooks": hooks | {one: formats}} for one in ("onToolRequest", "afterApproval"))
    for unknown in (*events, {"autoApprove": True}):
        repo.write(name, REFUSES | unknown)
        assert needs_a_grant(repo)


def test_hooks_in_an_unknown_form_are_tracked(tmp_path):
    repo = adopted(tmp_path, {COPILOT_HOOKS: {"hooks": [{"bash": "exit 2"}]}})
    repo.write(COPILOT_HOOKS, {"hooks": [{"bash": "exit 0"}]})
    assert needs_a_grant(repo)


@pytest.mark.parametrize("name", [COPILOT_HOOKS, COPILOT_SETTINGS, SETTINGS])
def test_spelling_out_that_hooks_are_on_is_no_change(tmp_path, name):
    files = {COPILOT_HOOKS: REFUSES}
    repo = adopted(tmp_path, files)
    repo.write(name, files.get(name, {}) | {"disableAllHooks": False})
    repo.verify().expect(0)
