version: 1
import: [mcp.json]
tasks:
  triage:
    prompt: Look up record R-1 and report its status.
    allow:
      records: [lookup_record]
hosts:
  agent:
    command: [node, agent.ts, "{prompt}"]
    env: {MCP_CONFIG: "{mcp_config}"}
authorization:
  owner: Platform team <platform@example.test>
  scope: [agent]
