version: 1
import: [.mcp.json, .codex/config.toml, .gemini/settings.json, ".claude/skills/**", ".github/workflows/**"]
servers:
  records: {catalogue: records.json}
tasks:
  claude: {allow_from: .claude/settings.json}
  codex: {allow_from: .codex/config.toml}
  opencode: {allow_from: opencode.json}
hosts:
  agent: {command: [python3, agent.py, --level, strict], env: {REGION: north}}
authorization: {owner: Platform team, scope: [agent]}
