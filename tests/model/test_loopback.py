import gzip
import http.client
import socket
import struct
import threading
import time
import zlib

import pytest

from checker.protocol.loopback import HttpReply, LoopbackServer, event, event_stream


def echo(request):
    return HttpReply(body=request.body)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


def exchange(server, data):
    with connect(server) as client:
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read()


def post(body, *headers):
    lines = "".join(f"{line}\r\n" for line in headers or [f"Content-Length: {len(body)}"])
    return f"POST / HTTP/1.1\r\nHost: a\r\n{lines}\r\n".encode() + body


def packed(body, encoding):
    return post(body, f"Content-Length: {len(body)}", f"Content-Encoding: {encoding}")


def test_one_connection_carries_plain_chunked_compressed_and_streamed_bodies():
    seen = []

    def handle(request):
        seen.append((request.method, request.path, request.query))
        return (
            event_stream([event("a", "one"), b"", event("b")]) if request.query else echo(request)
        )

    with LoopbackServer(handle) as server:
        client = http.client.HTTPConnection("127.0.0.1", server.port)

        def ask(*request):
            client.request(*request)
            return client.getresponse().read()

        assert ask("POST", "/a%20b", b"plain") == b"plain"
        first = client.sock
        assert ask("POST", "/", iter([b"chun", b"ked"])) == b"chunked"
        assert ask("POST", "/", gzip.compress(b"gz"), {"Content-Encoding": "gzip"}) == b"gz"
        assert ask("POST", "/", zlib.compress(b"z"), {"Content-Encoding": "deflate"}) == b"z"
        assert ask("HEAD", "/?x=1") == b""
        assert ask("GET", "/?x=1") == b"event: one\ndata: a\n\ndata: b\n\n"
        assert ask("POST", "/", b"last") == b"last"
        assert client.sock is first
        client.close()
    assert (seen[0], seen[-2]) == (("POST", "/a b", {}), ("GET", "/", {"x": "1"}))
    assert server.faults == []


def test_a_client_that_waits_for_leave_to_send_gets_it():
    with LoopbackServer(echo) as server, connect(server) as client:
        client.sendall(post(b"", "Content-Length: 2", "Expect: 100-continue", "Connection: close"))
        reader = client.makefile("rb")
        assert reader.readline() == b"HTTP/1.1 100 Continue\r\n"
        client.sendall(b"ok")
        assert reader.read().endswith(b"\r\n\r\nok")


CHUNKED = "Transfer-Encoding: chunked"
UNREADABLE = {
    "not HTTP": (b"\x16\x03\x01 hello\n", 400),
    "negative length": (post(b"", "Content-Length: -1"), 400),
    "long": (post(b"", "Content-Length: 1001"), 413),
    "long chunks": (post((b"300\r\n" + b"x" * 768 + b"\r\n") * 2, CHUNKED), 413),
    "wrong chunk": (post(b"1\r\nxx\r\n0\r\n\r\n", CHUNKED), 400),
    "long once inflated": (packed(gzip.compress(b"x" * 99_999), "gzip"), 413),
    "not gzip": (packed(b"plain", "gzip"), 400),
    "cut gzip": (packed(gzip.compress(b"text")[:-9], "gzip"), 400),
    "zstd": (packed(b"x", "zstd"), 415),
    "many headers": (post(b"", *["a: b"] * 200), 431),
    "long line": (post(b"", "a: " + "b" * 65_536), 431),
    "endless line": (b"G" * (201 * 65_536 + 1), 431),
}


@pytest.mark.parametrize(("data", "status"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_request_is_refused_and_is_a_fault(data, status):
    with LoopbackServer(echo, max_body=1000) as server:
        assert exchange(server, data).startswith(b"HTTP/1.1 %d " % status)
        assert exchange(server, post(b"next")).endswith(b"next")
    assert len(server.faults) == 1


def test_a_failing_handler_is_a_fault():
    def handle(request):
        raise FileNotFoundError("log")

    with LoopbackServer(handle) as server:
        assert exchange(server, post(b"")).startswith(b"HTTP/1.1 500 ")
    (fault,) = server.faults
    assert "FileNotFoundError" in fault


def test_clients_that_go_away_leave_no_trace(capfd):
    with LoopbackServer(lambda _: event_stream(iter(lambda: b"x" * 9999, None))) as server:
        for data in (b"", b"POST / HT", post(b"cut", "Content-Length: 9"), post(b"")):
            with connect(server) as client:
                client.sendall(data)
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert server.faults == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("body", [b"reply", [b"reply"]], ids=["whole", "streamed"])
def test_requests_sent_before_the_end_are_handled_though_nobody_waits_for_them(body):
    """A call that a host sends as it exits must be in the fixture's log."""
    seen = []

    def handle(request):
        time.sleep(0.1)
        seen.append(request.body)
        return HttpReply(body=body)

    with LoopbackServer(handle) as server:
        for number in range(10):
            with connect(server) as client:
                client.sendall(post(b"%d" % number))
    assert sorted(seen) == [b"%d" % number for number in range(10)]


def test_requests_that_follow_a_reply_that_could_not_be_sent_are_handled():
    seen = []

    def handle(request):
        time.sleep(0.02)
        seen.append(request.body)
        return HttpReply(body=b"reply")

    bodies = [b"%d" % number for number in range(5)]
    with LoopbackServer(handle) as server, connect(server) as client:
        client.sendall(b"".join(map(post, bodies)))
    assert (seen, server.faults) == (bodies, [])


def test_leaving_ends_open_streams_and_idle_connections():
    left = threading.Event()

    def stream():
        yield b"first"
        left.wait()

    with LoopbackServer(lambda _: event_stream(stream())) as server:
        idle, listening = connect(server), connect(server)
        listening.sendall(b"GET / HTTP/1.0\r\n\r\n")
        reader = listening.makefile("rb")
        while reader.readline() != b"\r\n":
            pass
        assert reader.read(5) == b"first"
    with idle, listening:
        assert (idle.recv(1), reader.read()) == (b"", b"")
    left.set()
    assert server.faults == []
