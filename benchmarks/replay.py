"""Replay the history of agents' files in git clones, and count what it takes to get back to green.

The checker starts the commands that a clone names, so run this under tests/isolated.sh. PATH holds
only git, sh, the checker, and stand-ins for npx, uvx and docker that serve one small catalogue.
A false green can only be found by reading: `--keep` leaves each commit's diff and output for that.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from scratch import Scratch

AGENTS_FILES = [
    f":(glob)**/{name}"
    for name in (
        ".mcp.json",
        "mcp.json",
        ".claude/settings*.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".cursor/cli.json",
        "opencode.json",
        "opencode.jsonc",
    )
]
OURS = ["checker.yaml", ".checker"]
TOOLS = [
    {"name": "lookup_record", "annotations": {"readOnlyHint": True}},
    {"name": "delete_record", "annotations": {"destructiveHint": True}},
]
OUTCOMES = AT_ONCE, ONE_COMMAND, TWO_COMMANDS, BY_HAND = (
    "green at once",
    "one command",
    "two commands",
    "hand edit",
)


def programs(parent, checker):
    """The one folder on PATH."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    for name, program in {"git": "git", "sh": "sh", "checker": checker}.items():
        (folder / name).symlink_to(Path(shutil.which(program)).absolute())
    catalogue = folder / "tools.json"
    tools = [{**tool, "inputSchema": {"type": "object"}} for tool in TOOLS]
    catalogue.write_text(json.dumps({"tools": tools}))
    server = [sys.executable, "-I", str(Path(__file__).with_name("server.py")), str(catalogue)]
    for name in ("npx", "uvx", "docker"):
        (folder / name).write_text(f"#!/bin/sh\nexec {shlex.join(server)}\n")
        (folder / name).chmod(0o755)
    return folder


class Replay(Scratch):
    def __init__(self, parent, clone, path):
        super().__init__(parent)
        self.env["PATH"] = str(path)
        self.clone = clone
        self.log = []
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.test")
        self.git("config", "gc.auto", "0")
        store = self.git("-C", clone, "rev-parse", "--path-format=absolute", "--git-common-dir")
        (self.path / ".git/objects/info/alternates").write_text(f"{store.strip()}/objects\n")

    def start(self, command, text=""):
        return subprocess.run(
            command,
            cwd=self.path,
            env=self.env,
            input=text,
            capture_output=True,
            errors="surrogateescape",
            check=False,
        )

    def git(self, *args, text=""):
        done = self.start(["git", *args], text)
        if done.returncode:
            sys.exit(f"git {args}: {done.stderr}")
        return done.stdout

    def check(self, command):
        done = self.start(shlex.split(command))
        self.log.append(f"$ {command}\n{done.stdout}{done.stderr}exit {done.returncode}\n")
        return done

    def history(self):
        log = ["log", "--first-parent", "--reverse", "--format=%H", "-s", "--", *AGENTS_FILES]
        return self.git("-C", self.clone, *log).split()

    def put(self, commit, keeping=()):
        """Commit that tree, less the files that the clone lacks."""
        entries = self.git("ls-tree", "-rlz", commit)
        if keeping:
            entries += self.git("ls-tree", "-rlz", "HEAD", "--", *keeping)
        rows = re.findall(r"(\d+ \w+ \w+) +(\S+)\t([^\0]*)\0", entries)
        index = "".join(f"{blob}\t{name}\0" for blob, size, name in rows if size != "BAD")
        self.git("read-tree", "--empty")
        self.git("update-index", "-z", "--index-info", text=index)
        self.git("commit", "--allow-empty", "-qm", f"Replay {commit}")
        self.git("reset", "-q", "--hard")
        self.git("clean", "-qffdx")

    def commit(self):
        self.git("add", "--", *(name for name in OURS if (self.path / name).exists()))
        self.git("commit", "--allow-empty", "-qm", "Record")

    def adopt_at(self, commit):
        """Start a new history, in which nothing is on record."""
        self.git("update-ref", "-d", "HEAD")
        self.put(commit)
        self.check("checker init --yes --no-cases")
        self.commit()

    def verify(self, base):
        """Whether it is green, and else the command that it prints."""
        report = Path(self.env["HOME"], "report.json")
        report.unlink(missing_ok=True)
        done = self.check(f"checker verify --if-touched --no-cases --base {base} --json {report}")
        printed = json.loads(report.read_text()).get("record_command") if report.exists() else None
        return done.returncode == 0, printed

    def record(self, printed):
        return self.check(printed.replace('"..."', "Replay") + " --yes")

    def outcome(self, commit):
        base = self.git("rev-parse", "HEAD").strip()
        self.put(commit, keeping=OURS)
        green, printed = self.verify(base)
        if green:
            return AT_ONCE
        if not printed:
            return BY_HAND
        outcome, done = ONE_COMMAND, self.record(printed)
        second = re.search(r"checker record .*--unread .*", done.stderr)
        if done.returncode == 3 and second:
            outcome, done = TWO_COMMANDS, self.record(second[0])
        self.commit()
        return outcome if done.returncode == 0 and self.verify(base)[0] else BY_HAND


def count(replay, limit, notes):
    commits = replay.history()[: limit + 1]
    counts = Counter()
    for number, commit in enumerate(commits):
        outcome = replay.outcome(commit) if number else "adopted"
        counts[outcome] += 1
        if outcome in ("adopted", BY_HAND):
            replay.adopt_at(commit)
        name = f"{number:03}-{commit[:10]}-{outcome.replace(' ', '-')}"
        if number:
            replay.log.append(replay.git("diff", commits[number - 1], commit, "--", *AGENTS_FILES))
        (notes / f"{name}.txt").write_text("\n".join(replay.log), errors="replace")
        replay.log.clear()
    return [commits[-1][:10], len(commits) - 1, *(counts[outcome] for outcome in OUTCOMES)]


def main(folder, options):
    path = programs(folder, options.checker)
    row = "{:<36}" + "{:>15}" * 6
    print(row.format("clone", "last commit", "commits", *OUTCOMES))
    rows = []
    for clone in options.clones:
        notes = Path(tempfile.mkdtemp(dir=folder, prefix=f"{clone.name}-"))
        rows.append(count(Replay(notes, clone.resolve(), path), options.limit, notes))
        print(row.format(clone.name, *rows[-1]), flush=True)
    print(row.format("all", "", *map(sum, list(zip(*rows, strict=True))[1:])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    parser.add_argument("--limit", type=int, default=30, help="commits for each clone")
    parser.add_argument("--keep", type=Path, help="a folder for the repositories, diffs and output")
    parser.add_argument("clones", nargs="+", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
        main((options.keep or Path(folder)).resolve(), options)
