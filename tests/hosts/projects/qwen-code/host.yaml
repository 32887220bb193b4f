command: [qwen, --auth-type, openai, --approval-mode, default, --mcp-config, "{mcp_config}",
          --allowed-tools, mcp__records__lookup_record, -p, "{prompt}"]
env: {OPENAI_MODEL: qwen3-coder-plus, QWEN_USAGE_STATISTICS_ENABLED: "false"}
dispatcher: {tool: tool_call, arguments: {name: "{name}", arguments: "{arguments}"}}
