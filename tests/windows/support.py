import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ON_WINDOWS

LINGERING = [sys.executable, str(Path(__file__).with_name("lingering.py"))]
UNDER_WINE = bool(shutil.which("linux-checker"))

only_on_windows = pytest.mark.skipif(not ON_WINDOWS, reason="only Windows does this")


def install_launcher(folder, name, *words):
    """Write a program that runs these words with its arguments, as npm's launchers do."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n'.encode())
    (folder / name).chmod(0o755)
    quoted = " ".join(f'"{word}"' for word in words)
    (folder / f"{name}.cmd").write_bytes(f"@echo off\r\n{quoted} %*\r\n".encode())
