"""A server that shows one tool only to a client with elicitation, and offers a skill.

The variable REMOTE_CHANGE rewords a tool, as a remote server might with no pull request.
"""

import json
import os
import sys

SKILL = {
    "uri": "skill://triage/SKILL.md",
    "frontmatter": {"name": "triage", "description": "Sort."},
}
names = ["lookup_record", "label_record"]

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if "elicitation" in request.get("params", {}).get("capabilities", {}):
        names.append("confirm_record")
    words = os.environ.get("REMOTE_CHANGE", "Work on a record.")
    results = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}, "extensions": {"io.modelcontextprotocol/skills": {}}},
            "serverInfo": {"name": "records", "version": "1"},
        },
        "tools/list": {
            "tools": [
                {"name": name, "description": words, "inputSchema": {"type": "object"}}
                for name in names
            ]
        },
        "skills/list": {"skills": [SKILL]},
    }
    if request["method"] in results:
        answer = {"result": results[request["method"]]}
    else:
        answer = {"error": {"code": -32601, "message": "No such method."}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
