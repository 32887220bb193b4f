"""Claude Code."""

from checker.agents.claude_code.extensions import ClaudeMarkdown, PluginManifest
from checker.agents.claude_code.files import ClaudeServers, ClaudeSettings
from checker.agents.claude_code.launch import ClaudeAdvice, ClaudeLauncher
from checker.agents.claude_code.remedies import CLAUDE_REMEDIES
from checker.agents.common.agent import Agent, Preset

CLAUDE_CODE = Agent(
    name="claude-code",
    files={
        ".mcp.json": ClaudeServers,
        ".claude/settings.json": ClaudeSettings,
        ".claude/settings.local.json": ClaudeSettings,
    },
    more_files={
        **dict.fromkeys(("SKILL.md", "commands/**/*.md", "agents/**/*.md"), ClaudeMarkdown),
        **dict.fromkeys((".claude-plugin/*.json", "hooks/hooks.json"), PluginManifest),
    },
    folder=".claude",
    preset=Preset(
        program="claude",
        package="@anthropic-ai/claude-code@2.1.358",
        servers=(".mcp.json",),
        permissions=(".claude/settings.json",),
        launcher=ClaudeLauncher,
        advice=ClaudeAdvice(),
        remedies=CLAUDE_REMEDIES,
    ),
)
