version: 1
servers:
  deny: [{package: left-pad-mcp}]
