"""A scratch repository in which programs are timed, with a clean environment and a fresh HOME."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


class Scratch:
    def __init__(self, parent):
        self.path = Path(tempfile.mkdtemp(dir=parent))
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": tempfile.mkdtemp(dir=parent),
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }

    def adopt(self, checker):
        self.run(["git", "init", "-q"])
        # The peers' files, which are no part of the project.
        (self.path / ".git/info/exclude").write_text("*mcp.json\n*.lock\n")
        self.run([checker, "record", "--yes", "--by", "Benchmark", "--why", "Adopt"])
        self.commit()

    def commit(self):
        who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test"]
        self.run(["git", "add", ".checker", "checker.yaml"])
        self.run(["git", "-c", "gc.auto=0", *who, "commit", "-qm", "Record"])

    def run(self, command, expect=0):
        """Seconds and megabytes."""
        with tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.path, env=self.env, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != expect:
                log.seek(0)
                sys.exit(f"{command}: exit {process.returncode}\n{log.read()[-2000:].decode()}")
        return seconds, usage.ru_maxrss / 1024
