"""Stands in for LiteLLM: notes the config that it was given, then acts as the test gateway."""

import json
import os
import sys
from itertools import pairwise
from pathlib import Path

import yaml

if "--version" in sys.argv:
    print("LiteLLM: Current Version = 1.2.3")
    sys.exit()

options = dict(pairwise(sys.argv))
config = yaml.safe_load(Path(options["--config"]).read_text())
Path(os.environ["SEEN"]).write_text(json.dumps({"config": config, "env": dict(os.environ)}))

servers = config["mcp_servers"]
entries = {name: {"type": one["transport"], "url": one["url"]} for name, one in servers.items()}
Path("servers.json").write_text(json.dumps({"mcpServers": entries}))
allowed = [[name, tool] for name, one in servers.items() for tool in one["allowed_tools"]]
os.environ["ALLOWED"] = json.dumps(allowed)
gateway = Path(__file__).parent.parent / "boundary/hosts/gateway.py"
key = config["general_settings"]["master_key"]
traits = ["config=servers.json", f"port={options['--port']}", f"key={key}"]
os.execv(sys.executable, [sys.executable, "-S", gateway, *traits, *os.environ["TRAITS"].split()])
