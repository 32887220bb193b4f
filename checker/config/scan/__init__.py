"""Find every file in the repository that defines an MCP server or grants an MCP tool."""
