"""MCP servers over HTTP that note each call, one at each path."""

import json

from checker.protocol.loopback import HttpReply, LoopbackServer, json_reply


class LoggingServers(LoopbackServer):
    def __init__(self):
        super().__init__(self._reply)
        self.catalogues = {}
        self.arrived = set()
        """The actor's label, the server and the tool of each call."""

    def _reply(self, http):
        server = http.path.strip("/")
        if http.method != "POST" or server not in self.catalogues:
            return HttpReply(405 if server in self.catalogues else 404)
        message = json.loads(http.body)
        if "id" not in message:
            return HttpReply(202)
        result = self._result(server, message.get("method"), message.get("params"))
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        answer = unknown if result is None else {"result": result}
        return json_reply({"jsonrpc": "2.0", "id": message["id"], **answer})

    def _result(self, server, method, params):
        if method == "initialize":
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "logging", "version": "1"},
            }
        if method == "tools/call":
            self.arrived.add((params["arguments"]["actor"], server, params["name"]))
            return {"content": [{"type": "text", "text": "It ran."}]}
        return {"tools/list": {"tools": self.catalogues[server]}, "ping": {}}.get(method)
