"""What stays readable in an entry, and which entries start a server in the same way."""

import json
import re
import shlex

import pytest

from checker.config.concealment import concealed, how_started, with_paths_hidden
from checker.config.load import load
from checker.config.secrets import HIDDEN, mask
from tests.config.test_secrets import COMMIT, HEX, PLAIN, RANDOM

TRACKED = {"bin/server", "data"}.__contains__


def entry_of(line, **keys):
    command, *args = shlex.split(line)
    return {"command": command, "args": args, **keys}


def readable(value):
    return json.loads(HIDDEN.sub("#", json.dumps(value)))


@pytest.mark.parametrize(
    "line",
    [
        "npx -y @scope/pkg@1.2.3 --port «80» --mode=«fast» --readOnly «-pword»",
        "npx --registry https://r.test/«npm» --package=pkg@^1.2 -- tool «serve»",
        "npx --token «word» «pkg»",
        "npx --unknown -y pkg@npm:other@1",
        "npx --unknown=«word» github:o/r#v1",
        f"npx -y «{HEX}»",
        "uvx --python «3.12» --from git+https://«me:word»@h.test/o/r@v1#subdirectory=a tool",
        "uv tool run pkg[cli]==1.2 .",
        "uv --directory ./sub run --frozen server «stdio»",
        "/usr/bin/python3.12 -u -m records.server «stdio»",
        "docker run -it --rm -e TOKEN -e MODE=«fast» -v «/a:/b» localhost:5000/org/image:1 «stdio»",
        "docker run --unknown «org/image» «stdio»",
        "cmd /c npx -y pkg@latest",
        "op «run» -- npx pkg@1",
        "env MODE=«fast» node dist/index.js bin/server data «untracked» «/home/me/a.js» ../up",
        "run ${workspaceFolder}/a ${ROOT}/a.js ${HOME}«/a» ${A:-«b»} ${A:-} ${A}:${B} ${input:id}",
        "run ${HOME:-$HOME} «${Tulip182pond:-$Tulip182pond}» «pa${SS:-$SS}»",
        f"run --password «data» «./{RANDOM}»",
        "run 'Authorization: Bearer ${T}' '«Bearer word»' ''",
        "run postgres://«me:word»@db.test:5432/«x?a=b» https://${HOST}/ http://[::1]:{port}",
        "run {prompt} {url:records} --config={render:a.toml} «{other}»",
        """bash -lc 'cd data && A=«b» npx "pkg@1.2.3" -p "«two words»" | tee «log»'""",
        "sh -c '«run # word»'",
        "'npx -y pkg@1 -p «word»'",
        "'C:\\Program Files\\nodejs\\npx.cmd' -y pkg@1",
    ],
)
def test_all_is_readable_but_the_marked_parts(line):
    shown = concealed(entry_of(re.sub("[«»]", "", line)), TRACKED)
    assert readable(shown) == entry_of(re.sub("«.*?»", "#", line))


def test_a_host_keeps_its_structure_and_its_other_keys():
    host = {"gateway": ["proxy", "a"], "env": {"A": "b"}, "headers": {"T": "Bearer ${T}"}}
    others = {"tasks": ["triage"], "tool_name": "x_{tool}"}
    assert readable(concealed(host | others, TRACKED)) == host | others | {
        "gateway": ["proxy", "#"],
        "env": {"A": "#"},
    }


def test_the_digest_of_a_value_never_changes():
    shown = concealed({"args": ["a"]}, TRACKED)
    assert shown == {"args": ["<sha256:ca978112ca1bbdcafac231b39a23dc4d>"]}


def test_a_masked_definition_gives_the_same_form_wherever_no_mask_was():
    entry = entry_of(f"npx -y pkg@1 --token {PLAIN} --port 1", env={"KEY": PLAIN, "A": "b"})
    expected = concealed(entry, TRACKED)
    expected["args"][3] = expected["env"]["KEY"] = "<secret>"
    assert concealed(mask(entry, []), TRACKED) == expected


def test_git_says_which_words_are_paths_from_the_server_s_folder(repo):
    repo.write("app/sub/bin/tracked", "")
    repo.commit()
    repo.write("app/sub/untracked", "")
    entry = entry_of("run bin bin/tracked untracked sub", cwd="sub")
    config = load(repo.write("app/checker.yaml", {"version": 1, "servers": {"s": entry}}))
    assert readable(config.servers["s"].definition["args"]) == ["bin", "bin/tracked", "#", "#"]


def test_git_is_not_asked_if_no_word_could_be_a_path():
    asked = []
    concealed(entry_of("npx -y pkg@1 a.js --key=${KEY} https://a.test/b /c"), asked.append)
    assert asked == []


def started(line, **keys):
    return how_started(concealed(entry_of(line, **keys), TRACKED))


@pytest.mark.parametrize(
    ("line", "versions"),
    [
        ("npx -y @scope/pkg% --port 1", ["", "@1.2.3", "@2.0.0-rc.1", "@latest", "@^1"]),
        ("npx --package=pkg% tool", ["", "@1.2.3"]),
        ("npx pkg@npm:other%", ["", "@1", "@2"]),
        ("npx github:o/r%", ["", "#v1", f"#{COMMIT}"]),
        ("uvx pkg[cli]%", ["", "==1.2", "@1.3", ">=1,<2"]),
        ("uvx --from git+ssh://git@h.test/o/r%#subdirectory=a tool", ["", "@v1", f"@{COMMIT}"]),
        ("docker run -i r.test:5000/image% stdio", ["", ":1", ":latest", f":1@sha256:{HEX * 2}"]),
        ("sh -c 'cd data && npx pkg% --port 1'", ["", "@1.2.3", "@1.2.4"]),
        ("cmd /c npx pkg%", ["@1.2.3", "@1.2.4"]),
    ],
)
def test_a_version_does_not_change_how_a_server_is_started(line, versions):
    lines = [line.replace("%", version) for version in versions]
    assert len({json.dumps(concealed(entry_of(each), TRACKED)) for each in lines}) == len(lines)
    assert len(set(map(started, lines))) == 1


@pytest.mark.parametrize(
    ("line", "variants"),
    [
        ("npx pkg%", ["@1", "2@1", "@npm:other@1", "@npm:third@1", "@github:x/y", "@github:x/z"]),
        ("npx pkg%", ["@1", "@x/y", "@file:a", "@a.tgz", "@..", "@https://a.test/b", "@${V}"]),
        ("npx % pkg@1", ["", "-y", "--registry https://a.test", "--registry https://b.test"]),
        ("npx pkg@1 %", ["", "a", "b", "other@1", "other@2", "./a.js", "./b.js", "--a", "--b"]),
        ("uvx --from git+https://%@v1 tool", ["h.test/o/r", "h.test/o/s", "i.test/o/r"]),
        ("docker run %/image:1", ["r.test:5000", "r.test:5001", "-e A=1 r.test:5000"]),
        ("sh -c 'npx pkg@1%'", ["", " && run", ";run", " | run", "$(run)", " --port 1"]),
        ("% pkg@1", ["npx", "bunx", "./npx", "run"]),
    ],
)
def test_anything_else_in_the_command_line_does(line, variants):
    assert len({started(line.replace("%", variant)) for variant in variants}) == len(variants)


@pytest.mark.parametrize(
    ("keys", "is_same"),
    [
        ({"protocol": "2025-06-18", "transport": "http"}, True),
        ({"client_capabilities": {}, "catalogue": "a.json"}, True),
        ({"env": {"VERSION": "1.2.3"}}, False),
        ({"cwd": "sub"}, False),
        ({"url": "https://a.test"}, False),
        ({"envFile": ".env"}, False),
    ],
)
def test_only_the_keys_that_affect_the_start_count(keys, is_same):
    assert (started("npx pkg", **keys) == started("npx pkg")) is is_same


@pytest.mark.parametrize("line", ["run data --dir=data", "sh -c 'A=data run \"bin/server\"'"])
def test_it_does_not_matter_whether_a_path_was_shown(line):
    entry = entry_of(line, env={"DIR": "data"})
    shown, hidden = concealed(entry, TRACKED), concealed(entry, lambda _: False)
    assert shown != hidden
    assert how_started(shown) == how_started(hidden)
    assert with_paths_hidden(shown) == with_paths_hidden(hidden)
