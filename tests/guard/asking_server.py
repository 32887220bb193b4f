"""A server on the SDK that asks, reports progress and can be cancelled, in either protocol era."""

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


server.run()
