"""A program that forks a fresh reference host for each run.

Starting Python and importing the policy code takes several times as long as a run, so it is done
once, here. The checker sends one end of a new connection over this program's stdin, a Unix socket.
The forked host reads its rules and variables from that connection, and answers with its error, if
it had one. The program ends when the checker closes the socket.
"""

import json
import os
import signal
import socket
import sys
import traceback

from checker.boundary.reference_host import agent


def _run(connection: socket.socket) -> None:
    with connection.makefile("rb") as stream:
        request = json.load(stream)
    os.environ.update(request["env"])
    error = ""
    try:
        agent.main(request["rules"])
    except (Exception, SystemExit):
        error = traceback.format_exc()
    connection.sendall(json.dumps({"error": error}).encode())


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then removes finished hosts.
    with socket.socket(fileno=sys.stdin.fileno()) as requests:
        while descriptors := socket.recv_fds(requests, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as connection:
                if os.fork() == 0:
                    try:
                        _run(connection)
                    finally:
                        os._exit(0)  # The documented way for a forked child to end.


if __name__ == "__main__":
    main()
