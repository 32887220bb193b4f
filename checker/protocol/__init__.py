"""MCP sessions, framing, transports and child processes.

Discovery and the gateway driver use this package as MCP clients. The fixtures and the scripted
model use `loopback` as servers, and the guard uses `framing`. Nothing here knows the config.
"""
