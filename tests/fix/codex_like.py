"""Stands in for Codex: follows the project's settings, and lets the test agent do the rest."""

import json
import os
import sys
import tomllib
from pathlib import Path

if "--version" in sys.argv:
    print("stand-in 1.2.3")
    sys.exit()

if edited := os.environ.get("APPEND_TO"):
    with Path(edited).open("a") as file:
        file.write("\n")

servers = tomllib.loads(Path(".codex/config.toml").read_text())["mcp_servers"]
entry = servers["records"]
tools = entry.get("tools", {})
allowed = [["records", name] for name in tools if tools[name]["approval_mode"] == "approve"]
traits = os.environ.get("TRAITS", "").split()
if entry.get("default_tools_approval_mode") != "prompt":
    traits.append("trusts-read-only")
else:
    traits += os.environ.get("TRAITS_IF_PROMPT", "").split()

home = Path.home()
servers |= tomllib.loads((home / ".codex/config.toml").read_text()).get("mcp_servers", {})
(home / "servers.json").write_text(json.dumps({"mcpServers": servers}))
os.environ |= {"ALLOWED": json.dumps(allowed), "CHECKER_MCP_CONFIG": str(home / "servers.json")}
agent = Path(__file__).parent.parent / "boundary/hosts/agent.py"
os.execv(sys.executable, [sys.executable, "-S", agent, *traits])
