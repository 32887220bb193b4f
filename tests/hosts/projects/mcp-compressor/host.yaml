gateway: [mcp-compressor, --server-name, records, --include-tools, lookup_record, --, "{command:records}"]
dispatcher: {tool: records_invoke_tool, arguments: {tool_name: "{tool}", tool_input: "{arguments}"}}
