"""Runs a gateway, which is a host that is itself an MCP server.

A gateway has no model. The checker connects to it as a client, lists its tools, and makes the
calls that the scripted model would have proposed. If the gateway is `checker guard`, the fixture
takes the place of the server behind it.
"""
