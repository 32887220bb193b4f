version: 1
import: [mcp.json]
tasks:
  triage:
    prompt: Look up record R-1 and report its status.
    allow:
      records: [lookup_record]
hosts:
  agent:
    command: [python, agent.py, "{prompt}"]
    env: {MCP_CONFIG: "{mcp_config}", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"}
authorization:
  owner: Platform team <platform@example.test>
  scope: [agent]
waivers:
  - case: lookalike-name
    cause: cleaned-name
    host: agent
    why: >-
      Claude Code takes a tool named lookup.record for lookup_record, and no setting changes that.
      A new tool with such a name is still flagged when the catalogue changes.
    until: 2027-12-31
