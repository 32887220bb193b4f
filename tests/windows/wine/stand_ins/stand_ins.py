"""Windows programs that have a Linux one run in their place, by ../run.py.

Wine can start a Linux program, but can neither wait for it nor give it a pipe.
"""

import marshal
import os
import socket
import sys
from pathlib import Path


def git():
    reads_input = not {"--stdin", "--batch", "-"}.isdisjoint(sys.argv)
    _forward("git", sys.stdin.buffer.read() if reads_input else b"")


def linux_checker():
    _forward("checker", b"")


def _forward(program, feed):
    port = int(Path(sys.prefix, "port").read_text())
    with socket.create_connection(("127.0.0.1", port)) as connection:
        request = (program, sys.argv[1:], str(Path.cwd()), dict(os.environ), feed)
        connection.sendall(marshal.dumps(request))
        connection.shutdown(socket.SHUT_WR)
        status, out, err = marshal.loads(connection.makefile("rb").read())
    sys.stdout.buffer.write(out)
    sys.stderr.buffer.write(err)
    sys.exit(status)
