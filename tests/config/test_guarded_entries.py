"""An entry with `checker guard` is read as the server behind it."""

import shlex

import pytest

from checker.agents.guarding import mentions_guard, unwrap

URL = "https://a.test/mcp"
GUARD = "checker guard --server s"


def line(text, **keys):
    command, *args = shlex.split(text)
    return {"command": command, "args": args, **keys}


def files(entry, name=".mcp.json"):
    return {"import": [name]}, {
        name: {"servers" if "vscode" in name else "mcpServers": {"s": entry}}
    }


@pytest.mark.parametrize(
    "program",
    [
        *("checker.exe", r"C:\Tools\Checker.EXE", r".venv\Scripts\checker", "cmd /c checker"),
        *("py -m checker", "py -3 -m checker", "py.exe -3.12 -m checker"),
        *(r"C:\Python\python.exe -m checker", "uvx.exe --from x checker"),
    ],
)
def test_windows_spellings(program):
    guard, command = unwrap(f"{program} guard --server s -- cmd.exe /C npx x".split())
    assert (guard.server, command) == ("s", ["npx", "x"])
    guard, command = unwrap(f"{program} guard --server s --url={URL}".split())
    assert (guard.url, command) == (URL, [])


@pytest.mark.parametrize(
    "text",
    [
        *(f"{GUARD} --url", f"{GUARD} --url=", f"{GUARD} --url {URL} -- npx x"),
        *(f"{GUARD} --header A:b -- npx x", f"{GUARD} --url {URL} --header b"),
        *(f"{GUARD} --url {URL} --header A:b --header a:c", f"{GUARD} --url {URL} --new x"),
        *(f"cmd /c {GUARD} --url {URL}?a&other.exe", f"checker.cmd guard --server s --url {URL}"),
    ],
)
def test_a_line_that_cannot_be_read_is_not_taken_for_a_server(text):
    guard, command = unwrap(text.split())
    assert guard is None and mentions_guard(command)


@pytest.mark.parametrize(
    ("name", "header", "env", "expected"),
    [
        (".mcp.json", "Bearer ${T}", {}, "Bearer ${T}"),
        (".mcp.json", "${CHECKER_DOLLAR:-$}{T:-none}", {"T": "${T:-}"}, "${T:-none}"),
        (".mcp.json", "${CHECKER_HEADER}", {"CHECKER_HEADER": "Bearer ${T}"}, "Bearer ${T}"),
        (".gemini/settings.json", "${A_KEY}", {"A_KEY": "$T"}, "${T}"),
        (".vscode/mcp.json", "Bearer ${KEY}", {"KEY": "${input:key}"}, "Bearer ${input:key}"),
        (".cursor/mcp.json", "${env:T}", {}, "${T}"),
    ],
)
def test_a_remote_server_has_the_guards_address_and_headers(project, name, header, env, expected):
    entry = line(f"{GUARD} --url {URL} --header 'A: {header}'", env=env)
    server = project.load(*files(entry, name)).servers["s"]
    assert server.written == {"url": URL, "headers": {"A": expected}, "transport": "http"}


def test_a_secret_in_a_guards_header_is_not_stored(project):
    secret = "correct-horse-battery-9"
    entry = line(f"{GUARD} --url {URL} --header 'Authorization: Bearer {secret}'")
    config = project.load(*files(entry))
    assert secret in config.secrets and secret not in str(config.servers["s"].definition)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (line(f"{GUARD} --url ${{U}}", env={"U": URL}), "the entry sets U"),
        (line(f"{GUARD} --url ${{U:-{URL}}}", env={"u": "${OTHER}"}), "the entry sets U"),
        (line(f"{GUARD} --url ${{U:-{URL}}}", envFile=".env"), "this file may set"),
        (line(f"{GUARD} --url {URL}", url=URL), "both `url` and a guard"),
        (line(f"{GUARD} --url a.test"), "not an HTTP address"),
        (line(f"uv run {GUARD} --url {URL}"), "would be read through `checker guard`"),
    ],
)
def test_an_unclear_entry_is_an_error(project, entry, said):
    refusal = project.refusal(*files(entry))
    assert refusal.startswith(".mcp.json:") and said in refusal
