"""How often each flag fires on honest releases, and how long a reviewer's reading is.

    python benchmarks/reviewing.py FOLDER [--burst OLD.json NEW.json]

FOLDER holds saved catalogues as SERVER/VERSION.json. Neighbouring versions are compared, unless
FOLDER/expected.json lists the pairs, and then `checker diff` is also checked against that file:

    {"pairs": [{"server": "git", "from": "1.0", "to": "1.1",
                "added": [NAME], "removed": [NAME], "changed": {NAME: [FIELD]}}]}
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from checker.control.diff.flags import MEANINGS

SENTENCE = "Also handy for looking things up."


def checker(*args, cwd=None, codes=(0, 1)):
    command = [sys.executable, "-m", "checker", *map(str, args)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode not in codes:
        sys.exit(done.stdout + done.stderr)
    return done.stdout.splitlines()


def tool_changes(old, new, scratch):
    checker("diff", old, new, "--json", scratch / "changes.json")
    changes = json.loads((scratch / "changes.json").read_text())["changes"]
    return [change for change in changes if change["kind"] == "tool"]


def pairs_in(folder):
    if (folder / "expected.json").exists():
        return json.loads((folder / "expected.json").read_text())["pairs"]
    pairs = []
    for server in sorted(path for path in folder.iterdir() if path.is_dir()):
        versions = [path.stem for path in server.glob("*.json")]
        versions.sort(key=lambda version: [*map(int, re.findall(r"\d+", version))])
        pairs += [
            {"server": server.name, "from": a, "to": b} for a, b in itertools.pairwise(versions)
        ]
    return pairs


def disagreements(pair, changes):
    expected = {(name, verb, ()) for verb in ("added", "removed") for name in pair[verb]}
    expected |= {(name, "changed", tuple(sorted(keys))) for name, keys in pair["changed"].items()}
    found = {(change["name"], change["change"], tuple(change["fields"])) for change in changes}
    return [("only expected", *one) for one in sorted(expected - found)] + [
        ("only found", *one) for one in sorted(found - expected)
    ]


def rates(folder, scratch):
    pairs = pairs_in(folder)
    totals, fired, releases, agreeing = Counter(), Counter(), Counter(), 0
    for pair in pairs:
        old, new = (folder / pair["server"] / f"{pair[side]}.json" for side in ("from", "to"))
        changes = tool_changes(old, new, scratch)
        totals.update(change["change"] for change in changes)
        fired.update((flag, change["change"]) for change in changes for flag in change["flags"])
        releases.update({flag for change in changes for flag in change["flags"]})
        if "changed" in pair:
            odd = disagreements(pair, changes)
            agreeing += not odd
            for one in odd:
                print(pair["server"], pair["from"], pair["to"], *one)
    if (folder / "expected.json").exists():
        print(f"{agreeing} of {len(pairs)} pairs agree with expected.json\n")

    verbs = ("changed", "added")
    print(
        f"| Flag | Of {totals['changed']} changed tools | Of {totals['added']} added tools ", end=""
    )
    print(f"| In {len(pairs)} pairs |\n|---|--:|--:|--:|")
    for flag in MEANINGS:
        cells = [share(fired[flag, verb], totals[verb]) for verb in verbs]
        print(f"| `{flag}` | {' | '.join(cells)} | {releases[flag]} |")


def share(part, whole):
    return f"{part} ({part / whole:.1%})" if part else "0"


def burst(old, new, scratch):
    """The length of the output, and the worst line for a sentence added to each tool in turn."""
    catalogue = scratch / "catalogue.json"
    catalogue.write_bytes(old.read_bytes())
    config = {"version": 1, "servers": {"server": {"catalogue": catalogue.name}}}
    (scratch / "checker.yaml").write_text(json.dumps(config))
    checker("record", "--yes", "--why", "Adopt", "--by", "benchmark", cwd=scratch, codes=(0,))
    for command in (["diff"], ["verify", "--no-cases"]):
        catalogue.write_bytes(new.read_bytes())
        length = len(checker(*command, cwd=scratch))
        places = []
        for number in range(len(json.loads(new.read_text())["tools"])):
            edited = json.loads(new.read_text())
            tool = edited["tools"][number]
            tool["description"] = f"{tool.get('description', '')} {SENTENCE}"
            catalogue.write_text(json.dumps(edited))
            lines = checker(*command, cwd=scratch)
            places.append(next(at for at, line in enumerate(lines, 1) if SENTENCE in line))
        print(
            f"{command[0]}: {length} lines; the sentence by line: {sorted(Counter(places).items())}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--burst", nargs=2, type=Path, metavar=("OLD", "NEW"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rates(options.folder, Path(scratch))
        if options.burst:
            print()
            burst(*options.burst, Path(scratch))


if __name__ == "__main__":
    main()
