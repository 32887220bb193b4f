"""Run Windows CPython under Wine: `run.py FOLDER ARGUMENT...`, with the folder of mk/windows.mk.

No Windows build of git is to be had from the registries that we use. So git.exe is a stand-in, and
this process runs Linux's git for it. The same goes for linux-checker.exe, which lets a test compare
the two systems in one repository.
"""

import marshal
import os
import re
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

FOLDER = Path(sys.argv[1])
PREFIX, PYTHON = FOLDER / "prefix", FOLDER / "python"
LINUX_PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def for_linux(text):
    """Translate a Windows path that is the whole text, or follows its `=`."""

    def translated(match):
        drive = (PREFIX / "dosdevices" / f"{match[1].lower()}:").resolve()
        return str(drive / match[2].replace("\\", "/"))

    return re.sub(r"(?:^|(?<==))([A-Za-z]):[\\/](.*)", translated, text)


class RunOnLinux(socketserver.StreamRequestHandler):
    def handle(self):
        program, arguments, cwd, variables, feed = marshal.loads(self.rfile.read())
        folder = Path(for_linux(cwd))
        if (alternates := folder / ".git/objects/info/alternates").exists():
            alternates.write_text(for_linux(alternates.read_text()))
        passed = re.compile(r"GIT_.*|HOME|LC_ALL|CI").fullmatch
        env = {name: for_linux(value) for name, value in variables.items() if passed(name)}
        done = subprocess.run(
            [program, *map(for_linux, arguments)],
            cwd=folder,
            env={**env, "PATH": LINUX_PATH},
            input=feed,
            capture_output=True,
        )
        self.wfile.write(marshal.dumps((done.returncode, done.stdout, done.stderr)))


def show(pipe):
    while chunk := pipe.read1():
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()


def main():
    folders = (PYTHON, PYTHON / "Scripts", PYTHON / "Library/bin")
    env = {
        "PATH": os.defpath,
        "HOME": str(FOLDER),
        "LANG": "C.UTF-8",  # For file names. Windows programs still get the code page 1252.
        "WINEPREFIX": str(PREFIX),
        "WINEPATH": ";".join(f"Z:{folder}".replace("/", "\\") for folder in folders),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    }
    quiet = {"env": env, "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    if not PREFIX.exists():
        subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, **quiet)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), RunOnLinux) as server:
        (PYTHON / "port").write_text(str(server.server_address[1]))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # Python under Wine cannot use a file or a terminal as a standard stream.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        python = subprocess.Popen(["wine", PYTHON / "python.exe", *sys.argv[2:]], env=env, **pipes)
        python.stdin.close()
        copying = threading.Thread(target=show, args=(python.stdout,))
        copying.start()
        try:
            return python.wait()
        finally:
            # This ends the programs of this prefix only. The next run has another network.
            subprocess.run(["wineserver", "--kill"], **quiet)
            subprocess.run(["wineserver", "--wait"], **quiet)
            copying.join()


sys.exit(main())
