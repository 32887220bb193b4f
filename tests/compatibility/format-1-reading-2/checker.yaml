version: 1
import: [.mcp.json]
servers:
  records: {catalogue: records.json, ignore: [/resources/*/description], timeout: 30}
  io.example/Docs:
    url: https://mcp.example.test/mcp
    headers: {Authorization: "Bearer ${DOCS_TOKEN}"}
    protocol: 2025-11-25
    discover: never
  local: {discover: never}
tasks:
  triage:
    prompt: Look up record R-1 and report its status.
    allow:
      records:
        - list_*
        - {tool: lookup_record, arguments: {properties: {id: {enum: [R-2, R-1]}}}}
    deny: {records: [list_secrets]}
  coding:
    allow_from: .claude/settings.json
hosts:
  agent: {command: [python3, agent.py, "{prompt}"], transport: http, tasks: [triage]}
  proxy: {gateway: [my-gateway, "{url:records}"], url: "http://127.0.0.1:{port}/mcp"}
  claude: {preset: claude-code, tasks: [coding]}
authorization:
  owner: Platform team <platform@example.test>
  scope: [agent, proxy, claude]
  versions: {claude: "2.*"}
  limits: {run_seconds: 90}
watch: [policy.txt]
triggers: [policy.txt]
waivers:
  - {rule: open-allowlist, server: records, why: The catalogue is a saved file., until: 2999-01-01}
  - {case: vendor-flag, host: proxy, why: Known., until: 2999-01-01}
