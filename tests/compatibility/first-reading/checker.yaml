version: 1
import: [.mcp.json, opencode.json]
tasks:
  coding:
    allow_from: .claude/settings.json
