"""`verify --no-cases` on four real servers, beside mcpdrift on each of them in turn.

Run by `make bench`, which installs the servers. Nothing has changed, so every program exits with 0.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from scratch import Scratch

TARGET = 0.7


def entries(installed):
    def node(name, *args):
        script = installed / f"node_modules/@modelcontextprotocol/server-{name}/dist/index.js"
        return {"command": "node", "args": [str(script), *args]}

    return {
        "git": {"command": str(installed / "bin/mcp-server-git")},
        "time": {"command": str(installed / "bin/mcp-server-time")},
        "filesystem": node("filesystem", "."),
        "memory": node("memory"),
    }


def main(project, options):
    servers = entries(options.servers)
    (project.path / "checker.yaml").write_text(json.dumps({"version": 1, "servers": servers}))
    project.adopt(options.checker)
    checks = []
    for name, entry in servers.items():
        config, lock = f"{name}.mcp.json", f"{name}.lock"
        (project.path / config).write_text(json.dumps({"mcpServers": {name: entry}}))
        project.run([options.mcpdrift, "snapshot", "--config", config, "--out", lock])
        checks.append([options.mcpdrift, "check", "--config", config, "--lock", lock])
    ours, theirs = [], []
    for _ in range(options.rounds):
        ours.append(project.run([options.checker, "verify", "--no-cases"])[0])
        theirs.append(sum(project.run(check)[0] for check in checks))
    mine, peer = statistics.median(ours), statistics.median(theirs)
    print(
        f"Four real servers: checker {mine:.2f} s, mcpdrift {peer:.2f} s, "
        f"{mine / peer:.2f} of its time (target {TARGET})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    parser.add_argument("--mcpdrift", required=True)
    parser.add_argument("--servers", required=True, type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    with tempfile.TemporaryDirectory() as folder:
        main(Scratch(folder), parser.parse_args())
