import shlex
import sys

import yaml

from tests.support import ROOT

_AGENT = """\
import json, os, re, runpy, sys
from pathlib import Path

settings = Path(".claude/settings.json")
rules = json.loads(settings.read_text())["permissions"]["allow"] if settings.exists() else []
approved = re.findall(r"--allow-tool=(\\w+)\\((\\w+)\\)", " ".join(sys.argv))
approved += [("checker", "show_fictional")] * ("--allow-tool=checker" in sys.argv)
os.environ["ALLOWED"] = json.dumps([rule.split("__")[1:] for rule in rules] + approved)
os.environ["TRAITS"], os.environ["SEEN"] = sys.argv.pop(1), os.devnull
runpy.run_path(sys.argv.pop(1))
"""


def put_on_path(repo, *programs, script="exit 1"):
    for program in programs:
        repo.write(f"../bin/{program}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def install_agent(repo, traits="", program="claude"):
    """A stand-in that obeys Claude Code's rules and Copilot's flags, but for its `traits`."""
    words = [sys.executable, "-S", "-c", _AGENT, traits, str(ROOT / "tests/presets/stand_in.py")]
    put_on_path(repo, program, script=f'exec {shlex.join(words)} "$@"')


def init(repo, *flags, **options):
    return repo.run("init", "--yes", "--no-cases", *flags, **options)


def written(repo, name="checker.yaml"):
    return yaml.safe_load(repo.read(name))
