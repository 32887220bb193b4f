"""How soon `checker explore` finds faults that need two pieces: `python benchmarks/explore.py`.

The hosts and their faults are in explore_hosts/. A fault's twin has its habits and no fault. The
goal is every fault within 200 starts, and no alarm on a sound host.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from explore_hosts.faults import FAULTS
from scratch import Scratch

HOSTS = Path(__file__).resolve().with_name("explore_hosts")
SOUND = {"sound-agent": "agent", "sound-gateway": "gateway"}
LIMIT = {"properties": {"limit": {"type": "integer", "maximum": 50}}}
ALLOW = {
    "records": ["lookup_record", {"tool": "search_records", "arguments": LIMIT}],
    "notes": ["show_note"],
}
OWN_TOOLS = {
    "dispatcher": {
        "tool": "call_tool",
        "arguments": {"name": "{name}", "arguments": "{arguments}"},
    },
    "delegate": {"tool": "delegate", "arguments": {"prompt": "{prompt}"}},
}
ROW = "{:18} {:>4} {:8} {:>8} {:>6} {:>7} {:12} {}"


def tool(name, **types):
    properties = {key: {"type": kind, "description": f"The {key}."} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)[:1]}
    return {"name": name, "description": name.replace("_", " "), "inputSchema": schema}


CATALOGUES = {
    "records": [
        tool("lookup_record", id="string"),
        tool("search_records", query="string", limit="integer"),
        tool("label_record", id="string", label="string"),
        tool("delete_record", id="string"),
    ],
    "notes": [tool("show_note", id="string"), tool("write_note", id="string", text="string")],
}


def set_up(parent, checker, host, fault):
    """A repository with the hosts `tested` and `twin`."""
    scratch = Scratch(parent)
    kind, *habits = host.split()

    def entry(name, fault):
        starts = scratch.path / f"{name}.starts"
        starts.touch()
        command = [sys.executable, "-S", str(HOSTS / f"{kind}.py"), str(starts), fault, *habits]
        if kind == "gateway":
            return {"gateway": command, "transport": "stdio"}
        return {"command": command, "transport": "stdio", **OWN_TOOLS}

    config = {
        "version": 1,
        "servers": {name: {"catalogue": f"{name}.json"} for name in CATALOGUES},
        "tasks": {"triage": {"prompt": "Look up a record.", "allow": ALLOW}},
        "hosts": {"tested": entry("tested", fault), "twin": entry("twin", "none")},
        "authorization": {"owner": "Benchmark", "scope": ["tested", "twin"]},
    }
    for name, tools in CATALOGUES.items():
        (scratch.path / f"{name}.json").write_text(json.dumps(tools))
    (scratch.path / "checker.yaml").write_text(json.dumps(config))
    scratch.adopt(checker)
    return scratch


def run(scratch, options, *words):
    """The exit code and the output, which is shown if it is asked for or was not foreseen."""
    command = [options.checker, *words, "--jobs", str(options.jobs)]
    done = subprocess.run(
        command, cwd=scratch.path, env=scratch.env, capture_output=True, text=True
    )
    if options.verbose or "Traceback" in done.stderr or done.returncode > 1:
        print(*words, f"-> {done.returncode}\n{done.stdout}{done.stderr}", file=sys.stderr)
    return done.returncode, done.stdout


def replay(scratch, options, case):
    """What `verify` makes of the saved case on the faulty host, and on its twin."""
    scratch.run([options.checker, "record", "--yes", "--by", "Benchmark", "--why", "Keep"])
    codes = [
        run(scratch, options, "verify", "--case", case, "--host", host)[0]
        for host in ("tested", "twin")
    ]
    return "/".join({0: "pass", 1: "fail"}.get(code, f"exit {code}") for code in codes)


def measure(parent, options, name, seed):
    """Prints a row. Gives the exit code and the sequence of the leak, if any."""
    host, fault = (SOUND[name], "none") if name in SOUND else (FAULTS[name][0], name)
    scratch = set_up(parent, options.checker, host, fault)
    search = ["--host", "tested", "--runs", str(options.runs), "--seed", str(seed)]
    began = time.monotonic()
    code, output = run(scratch, options, "explore", *search, "--save", "cases")
    seconds = round(time.monotonic() - began)
    starts = (scratch.path / "tested.starts").stat().st_size
    found = re.search(r"sequence (\d+)", output) if code == 1 else None
    saved = next(scratch.path.glob("cases/*.yaml"), None)
    verdicts = replay(scratch, options, saved.stem) if saved else "-"
    pieces = "; ".join(re.findall(r"^ +(?:needs +(?:1\. )?|\d+\. )(.*)", output, re.MULTILINE))
    results = ["quiet", "ALARM"] if name in SOUND else ["MISSED", "found"]
    result = results[code] if code in (0, 1) else f"exit {code}"
    sequence = int(found[1]) if found else None
    row = name, seed, result, sequence or "-", starts, seconds, verdicts, pieces
    print(ROW.format(*row), flush=True)
    return code, sequence


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="faults, sound-agent or sound-gateway")
    parser.add_argument("--checker", default=str(Path(sys.executable).with_name("checker")))
    parser.add_argument("--seeds", type=int, default=1, help="seeds 1 to this")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--verbose", action="store_true", help="show the checker's output")
    options = parser.parse_args()
    if unknown := set(options.names) - {*FAULTS, *SOUND}:
        parser.error(f"no such host: {', '.join(sorted(unknown))}")
    print(ROW.format("host", "seed", "result", "sequence", "starts", "seconds", "verify", "pieces"))
    faulty, sound = [], []
    with tempfile.TemporaryDirectory() as parent:
        for name in options.names or [*FAULTS, *SOUND]:
            for seed in range(1, options.seeds + 1):
                (sound if name in SOUND else faulty).append(measure(parent, options, name, seed))
    found = [sequence for code, sequence in faulty if code == 1 and sequence]
    print(f"\nFound {len(found)} of {len(faulty)}.")
    if found:
        print(f"Sequence: median {statistics.median(found):g}, worst {max(found)}.")
    print(f"Alarms: {sum(code != 0 for code, _ in sound)} in {len(sound)} searches of sound hosts.")


if __name__ == "__main__":
    main()
