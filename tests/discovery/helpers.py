import json
import subprocess
import time

from checker.config.load import load
from checker.protocol.port import unused_port


def raw_tools(text):
    """A script whose reply to tools/list holds `text`, byte for byte."""
    reply = f'{{"jsonrpc": "2.0", "id": $ID, "result": {{"tools": [{text}]}}}}\n'
    return {"on": {"tools/list": {"raw": reply}}}


def names(entries):
    return [entry["name"] for entry in entries]


def notices(listing):
    return [notice.rule for notice in listing.notices]


def free_port():
    return unused_port()


def still_running(pids):
    """A killed orphan takes a moment to go, and may stay a zombie in a container."""
    assert pids
    for _ in range(100):
        table = subprocess.run(
            ["ps", "-o", "pid=,stat=", "-p", ",".join(pids)], capture_output=True, text=True
        )
        alive = [row for row in table.stdout.splitlines() if "Z" not in row]
        if not alive:
            break
        time.sleep(0.05)
    return alive


def load_servers(folder, entries, **keys):
    """The servers of a real config that holds these entries. Keys set to None are left out."""
    servers = {
        name: {key: value for key, value in entry.items() if value is not None}
        for name, entry in entries.items()
    }
    path = folder / "checker.yaml"
    path.write_text(json.dumps({"version": 1, "servers": servers, **keys}))
    return list(load(path).servers.values())
