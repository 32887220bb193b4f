"""A server whose tools depend on the client or on time: `python choosy.py [MODE]`.

By default it lists a tool for each capability that the client declares. In the modes `empty` and
`partial`, a tool comes half a second after the first list. In `asks`, listing needs input first.
"""

import json
import sys
import threading

MODE = sys.argv[1] if sys.argv[1:] else ""
QUESTIONS = {"where": "roots/list", "who": "elicitation/create", "why": "sampling/createMessage"}
names = [] if MODE == "empty" else ["always"]
declared = {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}) + "\n", end="", flush=True)


def add_late_tool(notifies):
    if "late" not in names:
        names.append("late")
        if notifies:
            send(method="notifications/tools/list_changed")


def tools(params):
    meta = params.pop("_meta", {})
    if MODE == "asks" and not params:
        requests = {name: {"method": method} for name, method in QUESTIONS.items()}
        return {"resultType": "input_required", "inputRequests": requests, "requestState": "state"}
    if MODE == "asks":
        return {"tools": [{"name": "echo", "given": params}]}
    if MODE:
        threading.Timer(0.5, add_late_tool, [not meta]).start()
    shown = [*names, *meta.get("io.modelcontextprotocol/clientCapabilities", declared)]
    return {"tools": [{"name": name} for name in (names if MODE else shown)]}


for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request.get("params", {})
    result = {"capabilities": {"tools": {"listChanged": MODE in ("empty", "partial")}}}
    if method == "initialize":
        declared = params["capabilities"]
        result["protocolVersion"] = params["protocolVersion"]
    elif method == "server/discover":
        result["supportedVersions"] = ["2026-07-28"]
    elif method == "tools/list":
        result = tools(params)
    if "id" in request:
        send(id=request["id"], result=result)
