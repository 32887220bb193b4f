"""Coverage-guided fuzzing of the stdio framing: `make fuzz-framing`."""

import json
import sys

import atheris

with atheris.instrument_imports(include=["checker", "json"]):
    from checker.core.digest import digest, normal_tool
    from checker.formats import jsontext
    from checker.protocol import framing
    from checker.protocol.faults import MalformedError

SEEDS = [
    b'\x05{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a","inputSchema":{"enum":[1.0]}}]}}\n',
    b'\x09[dotenv] ready{"jsonrpc":"2.0","method":"ping","id":0}\r\n',
    b'\x01\xef\xbb\xbf[{"jsonrpc":"2.0","id":"\\ud800","error":{"code":-1e308}}]\nbanner',
    b'\x40{"jsonrpc":"2.0","a":"\\\\","b":"\\":{","\\u0061":[{"a":1,"c":2}]}\n',
]


def no_key_twice(pairs):
    assert len(dict(pairs)) == len(pairs)


def try_one(data):
    size, stream = (data[0] + 1, data[1:]) if data else (1, b"")
    cutter = framing.LineSplitter()
    lines = [
        one for at in range(0, len(stream), size) for one in cutter.feed(stream[at : at + size])
    ]
    assert b"\n".join([*lines, cutter.unfinished()]) == stream
    for line in lines:
        banner, frame = framing.split_banner(line)
        assert banner + frame == line
        try:
            messages = framing.decode(frame)
        except MalformedError:
            continue
        if messages:
            json.loads(frame.strip(b"\xef\xbb\xbf \t\n\r\v\f"), object_pairs_hook=no_key_twice)
        # Whatever is accepted can be digested, stored, and read back as the same item.
        for message in messages:
            stored = jsontext.parse(jsontext.pretty(message).encode().decode())
            one, other = (normal_tool({"inputSchema": value}) for value in (message, stored))
            assert digest(one) == digest(other)


if __name__ == "__main__":
    from tests.fuzz.start import fuzz

    fuzz(try_one, SEEDS, sys.argv)
