"""What `checker.system` promises on every system."""

import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from checker.protocol.environment import minimal_environment
from checker.protocol.process import ChildProcess, Launch
from checker.system import files, processes
from checker.system.git.repository import Repository
from tests.support import ON_WINDOWS
from tests.windows.support import LINGERING, UNDER_WINE, install_launcher, only_on_windows

pytestmark = pytest.mark.external

PRINT_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[1:]))"


def output_of(command, cwd, **own):
    process = processes.spawn(command, cwd=cwd, env=minimal_environment(own))
    out, err = process.communicate()
    processes.reap(process)
    assert process.returncode == 0, out + err
    return out.decode()


@pytest.fixture
def launcher(tmp_path):
    """The PATH on which `tool` prints its arguments."""
    (script := tmp_path / "arguments.py").write_text(PRINT_ARGUMENTS)
    install_launcher(tmp_path / "my tools", "tool", sys.executable, script)
    return str(tmp_path / "my tools")


@pytest.mark.parametrize(
    "argument",
    [
        *("", "two words", "@scope/name@^1.2", "--flag=a,b;c", "C:\\my folder\\", "é"),
        *("https://example.test/?a=1&b=2", "a|b", "(a) > b", '{"a": "b & c"}', 'a\\"b'),
        *('" & echo more & "', "%PATH%", "a%20b%20c", "!PATH!"),
    ],
)
def test_a_launcher_on_the_childs_path_gets_its_arguments_unchanged(tmp_path, launcher, argument):
    if "%" in argument and UNDER_WINE:
        pytest.xfail("Wine's cmd.exe, unlike Microsoft's, expands the result of an expansion")
    printed = output_of(["tool", argument, "last"], tmp_path, PATH=launcher)
    assert json.loads(printed) == [argument, "last"]


@pytest.mark.parametrize("command", [["cmd", "/c", "tool", "a"], ["cmd", "/d", "/c", "tool a"]])
def test_a_command_may_go_through_cmd(tmp_path, launcher, command):
    path = os.pathsep.join([launcher, os.environ["PATH"]])
    assert json.loads(output_of(command, tmp_path, PATH=path)) == ["a"]


@pytest.mark.skipif(ON_WINDOWS, reason="cmd is there")
def test_the_syntax_of_cmd_is_not_imitated(tmp_path, launcher):
    with pytest.raises(FileNotFoundError):
        output_of(["cmd", "/c", "tool", "a", "&&", "b"], tmp_path, PATH=launcher)


def test_a_path_starts_at_the_childs_folder_and_a_bare_name_does_not(tmp_path, launcher):
    assert json.loads(output_of(["my tools/tool", "a"], tmp_path)) == ["a"]
    with pytest.raises(FileNotFoundError):
        output_of(["tool"], tmp_path / "my tools")


@only_on_windows
def test_a_line_break_is_refused_where_cmd_would_drop_the_rest(tmp_path, launcher):
    with pytest.raises(OSError, match="line break"):
        output_of(["tool", "a\nb"], tmp_path, PATH=launcher)


@only_on_windows
def test_a_servers_variable_replaces_an_inherited_one_in_any_case(tmp_path, launcher):
    assert json.loads(output_of(["tool", "a"], tmp_path, Path=launcher)) == ["a"]


@only_on_windows
def test_a_git_in_the_repository_is_not_run(repo, monkeypatch):
    repo.write("git.exe", b"not a program")
    monkeypatch.chdir(repo.path)
    assert Repository(repo.path).files() == ["git.exe"]


@pytest.mark.skipif(not shutil.which("npx"), reason="needs Node.js")
def test_the_real_npx_starts_with_what_a_server_inherits(tmp_path):
    assert output_of(["npx", "--version"], tmp_path).split()[-1].split(".")[0].isdigit()


def test_reaping_ends_the_whole_tree(tmp_path, lifelines):
    process = processes.spawn([*LINGERING, lifelines.port, "3"], cwd=tmp_path, env=os.environ)
    lifelines.wait_for(3)
    assert not lifelines.are_cut(0.1)
    processes.reap(process, grace=0.1)
    assert lifelines.are_cut()


def test_a_child_that_reads_nothing_blocks_neither_writing_nor_stopping(tmp_path, lifelines):
    launch = Launch([*LINGERING, lifelines.port, "1"], os.environ, tmp_path)
    with ChildProcess(launch, speaks_stdio=True) as child:
        lifelines.wait_for(1)
        child.write(b"x" * 2**22)
        assert child.read(0.05) == b""
    assert lifelines.are_cut()


def test_every_byte_goes_through_the_pipes(tmp_path):
    sent, received = bytes(range(256)) * 2**12, b""
    echo = f"import sys; sys.stdout.buffer.write(sys.stdin.buffer.read({len(sent)})); exit('Bye')"
    launch = Launch([sys.executable, "-c", echo], os.environ, tmp_path)
    with ChildProcess(launch, speaks_stdio=True) as child:
        child.write(sent)
        while (chunk := child.read(1)) is not None:
            received += chunk
        assert child.wait(20) and child.stderr.tail().strip() == "Bye"
    assert received == sent


def test_a_lock_is_held_until_its_holder_dies(tmp_path):
    hold = (
        "import pathlib, sys; from checker.system import processes\n"
        "with processes.locked(pathlib.Path(), print): print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], cwd=tmp_path, **pipes) as holder:
        holder.stdout.readline()
        with processes.locked(tmp_path, on_wait=holder.kill):
            assert holder.wait(20) != 0
    with processes.locked(tmp_path, on_wait=lambda: pytest.fail("it was not released")):
        assert list(tmp_path.iterdir()) == []


def test_a_file_is_replaced_although_it_is_being_read(tmp_path):
    files.write_file(path := tmp_path / "baseline.json", "old\n")
    threading.Timer(0.2, path.open("rb").close).start()
    files.write_file(path, "new\n")
    assert path.read_bytes() == b"new\n"
