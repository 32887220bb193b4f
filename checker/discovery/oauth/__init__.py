"""Gets OAuth tokens for remote servers, from a person's login or from client credentials.

`client` and `login` load the MCP SDK, which is slow, so they are imported only when needed.
"""
