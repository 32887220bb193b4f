"""Keeps a program behind a port: `service.py PORT MODE COMMAND...`. Each request runs it once.

In the mode `waits` the reply comes when the program has ended. In `accepts` it comes at once, and
the program starts a little later. The path names the task, whose allowlist is taken from $TASKS.
In the mode `keeps-first`, every run gets that of the first request.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

port, mode, *command = sys.argv[1:]
paths = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if "TASKS" in os.environ:
            paths.append(self.path.strip("/"))
            names = json.loads(os.environ["TASKS"])[paths[0 if mode == "keeps-first" else -1]]
            os.environ["ALLOWED"] = json.dumps([("records", name) for name in names])
        if mode != "accepts":
            subprocess.run(command)
        else:
            threading.Timer(2, subprocess.run, [command]).start()
        self.send_response(200)
        self.end_headers()


HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
