"""What `checker access` costs for 200 repositories: `python benchmarks/audit.py --checker PATH`."""

import argparse
import json
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from scratch import Scratch
from touched import POLICY

REPOSITORIES = 200
SIZES = (20, 20, 50, 50, 100, 100, 200, 500, 1000, 3000)
"""The numbers of files. Each size is there as often with a baseline as without."""
ENDINGS = (".json", ".yaml", ".md", *(".ts",) * 4, *(".py",) * 3)
COMMITS = 10
GIT = ["git", "-c", "gc.auto=0", "-c", "user.name=Benchmark", "-c", "user.email=b@example.test"]


def agent_files(number):
    """One to four servers of 5 to 40 tools, for one to three agents, and a skill."""
    servers = [f"server{n}" for n in range(1 + number % 4)]
    tools = [f"tool_{n}" for n in range(5 + number % 36)]
    entries = {name: {"command": f"serve-{name}"} for name in servers}
    allowed = [f"mcp__{name}__{tool}" for name in servers for tool in tools[::3]]
    files = {
        ".mcp.json": json.dumps({"mcpServers": entries}),
        ".claude/settings.json": json.dumps({"permissions": {"allow": allowed}}, indent=2),
        ".claude/skills/tidy/SKILL.md": "---\nallowed-tools: mcp__server0__tool_1\n---\nTidy.\n",
    }
    if number % 3 > 0:
        tables = (f'[mcp_servers.{name}]\ncommand = "serve-{name}"\n' for name in servers)
        files[".codex/config.toml"] = "".join(tables)
    if number % 3 > 1:
        files[".gemini/settings.json"] = files[".mcp.json"]
    if has_baseline(number):
        saved = {name: {"catalogue": "tools.json"} for name in servers}
        files["checker.yaml"] = json.dumps({"version": 1, "import": list(files), "servers": saved})
        described = {"description": "Does one thing. " * 10, "inputSchema": {"type": "object"}}
        files["tools.json"] = json.dumps([{"name": name, **described} for name in tools])
    return files


def has_baseline(number):
    return number // len(SIZES) % 2 == 0


def build(parent, checker, number):
    repository = Scratch(parent)
    text = '{"text": "' + "An ordinary sentence. " * 90 + '%d"}\n'
    size = SIZES[number % len(SIZES)]
    files = {f"src/m{n // 20}/file{n}{ENDINGS[n % len(ENDINGS)]}": text % n for n in range(size)}
    for name, content in (files | agent_files(number)).items():
        (repository.path / name).parent.mkdir(parents=True, exist_ok=True)
        (repository.path / name).write_text(content)
    repository.run([*GIT, "init", "-q"])
    if has_baseline(number):
        repository.run([checker, "record", "--yes", "--by", "Benchmark", "--why", "Adopt"])
    for commit in range(COMMITS):
        (repository.path / "version.txt").write_text(str(commit))
        repository.run([*GIT, "add", "version.txt" if commit else "."])
        repository.run([*GIT, "commit", "-qm", "Change"])
    return repository.path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as parent:
        with ThreadPoolExecutor(2) as pool:
            folders = list(pool.map(partial(build, parent, options.checker), range(REPOSITORIES)))
        auditor = Scratch(parent)
        command = [options.checker, "access", *folders, "--json", "a.json", "--csv", "a.csv"]
        (auditor.path / "policy.json").write_text(json.dumps(POLICY))
        for flags in ([], ["--at", "HEAD~1"], ["--policy", "policy.json"]):
            runs = [auditor.run([*command, *flags]) for _ in range(options.rounds)]
            seconds, megabytes = zip(*runs, strict=True)
            rows = json.loads((auditor.path / "a.json").read_text())["access"]
            assert len({row["repository"] for row in rows}) == REPOSITORIES
            assert len({row["repository"] for row in rows if row["commit"]}) == REPOSITORIES // 2
            print(
                f"{' '.join(['access', *flags]):<30}{len(rows):,} rows  "
                f"{statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})  "
                f"{max(megabytes):.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
