"""A server on the SDK that asks, reports progress and can be cancelled, in either protocol era."""

import os
import sys
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("records")


class Person(BaseModel):
    name: str


def ask() -> Elicit[Person]:
    return Elicit("Who are you?", Person)


@server.tool()
def greet(person: Annotated[Person, Resolve(ask)]) -> str:
    return f"Hello, {person.name}"


@server.tool()
async def wait(ctx: Context) -> str:
    try:
        await ctx.report_progress(1, 2)
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(os.environ["PORT"]))
else:
    server.run()
