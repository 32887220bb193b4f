"""A stdio server that costs as little as it can: `server.py TOOLS.json [SECONDS_TO_START]`."""

import json
import shutil
import sys
import time

time.sleep(float(sys.argv[2]) if sys.argv[2:] else 0)
out, texts = sys.stdout.buffer, {}
for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    out.write(b'{"jsonrpc":"2.0","id":%s,' % json.dumps(request["id"]).encode())
    if request["method"] == "initialize":
        version = min(request["params"]["protocolVersion"], "2025-11-25")
        info = {"name": "benchmark", "version": "1"}
        result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
        out.write(b'"result":' + json.dumps(result).encode())
    elif request["method"] == "tools/list":
        out.write(b'"result":')
        with open(sys.argv[1], "rb") as tools:  # noqa: PTH123 - pathlib is slow to import
            shutil.copyfileobj(tools, out)
    elif request["method"] == "tools/call":
        size = request["params"]["arguments"].get("field_1", "100")
        if size not in texts:
            texts[size] = (b"The record is open. " * int(size))[: int(size)]
        out.write(b'"result":{"content":[{"type":"text","text":"%s"}]}' % texts[size])
    else:
        out.write(b'"error":{"code":-32601,"message":"Method not found"}')
    out.write(b"}\n")
    out.flush()
