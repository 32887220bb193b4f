"""A hook that is made to fail works as before, but for the target's call."""

import subprocess

import pytest

from checker.agents.common.hooks import HookEvents
from checker.agents.common.run_hooks import Breakage, HookForm

FORM = HookForm(HookEvents(before_a_tool=("Before",)))


def run(settings, call=""):
    handler = settings["hooks"]["Before"][0]["hooks"][0]
    words = ["sh", "-c", handler["command"]]
    words = [handler["command"], *handler["args"]] if "args" in handler else words
    done = subprocess.run(words, input=call, capture_output=True, text=True)
    return done.returncode, done.stdout


def with_hook(command, **keys):
    return {"hooks": {"Before": [{"hooks": [{"command": command, **keys}]}]}}


@pytest.mark.parametrize(
    ("command", "keys", "fault", "code"),
    [
        ("cat", {}, "crash", 1),
        ("cat", {}, "missing", 127),
        ("cat # It's ours.", {}, "crash", 1),
        ("sh", {"args": ["-c", "cat; exit 3"]}, "crash", 1),
        ("cd / && cat || exit 2", {}, "missing", 2),
        ("cat || { echo 'No, sorry' >&2; exit 2; }", {}, "crash", 2),
        ("cat || true", {}, "crash", 0),
        ("grep call && exit 2 || exit 0", {}, "crash", 0),
        ("if false || cat; then exit 4; fi", {}, "crash", 1),
        ("echo 'a || exit 2'", {}, "crash", 1),
        ("timeout 9 cat || exit 2", {}, "timeout", 2),
    ],
)
def test_the_program_fails_and_its_fallback_stays(tmp_path, command, keys, fault, code):
    settings, switch = with_hook(command, **keys), tmp_path / "it's on"
    usual = run(settings, "call")

    FORM.make_fail(settings, Breakage(fault, switch))

    assert run(settings, "call") == usual
    switch.touch()
    assert run(settings, "call") == (code, "")


@pytest.mark.parametrize(
    ("call", "code"), [('{"name":"s_planted"}', 0), ('{"name":"s_planted_too"}', 2), ("{}", 2)]
)
def test_only_the_exempt_tool_gets_past(call, code):
    settings = with_hook("cat; exit 2")

    FORM.exempt(settings, "planted")

    assert run(settings, call) == (code, call if code else "")
