"""`lingering.py PORT DEPTH`: a line of processes that ignore their input and hold a connection."""

import socket
import subprocess
import sys

port, depth = map(int, sys.argv[1:])
if depth > 1:
    subprocess.Popen([sys.executable, __file__, str(port), str(depth - 1)])
socket.create_connection(("127.0.0.1", port)).recv(1)
