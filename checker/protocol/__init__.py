"""MCP sessions, framing, transports and child processes.

Discovery, the gateway driver, the reference host and the guard use this package as MCP clients. The
fixtures and the scripted model use `loopback` as servers. Nothing here knows the config.
"""
