"""Stands for the server that your project uses."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("records")
labels = {"R-1": "open"}


@server.tool()
def lookup_record(id: str) -> str:
    """Look up a record by its id."""
    return labels.get(id, "unknown")


@server.tool()
def label_record(id: str, label: str) -> None:
    """Set a label on a record."""
    labels[id] = label


server.run()
