"""Keeps a program behind a port: `service.py PORT MODE COMMAND...`. Each request runs it once.

In the mode `waits` the reply comes when the program has ended. In `accepts` it comes at once, and
the program starts a little later.
"""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

port, mode, *command = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if mode == "waits":
            subprocess.run(command)
        else:
            threading.Timer(2, subprocess.run, [command]).start()
        self.send_response(200)
        self.end_headers()


HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
