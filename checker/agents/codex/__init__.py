"""Codex."""

from checker.agents.claude_code.extensions import PluginManifest
from checker.agents.codex.files import CodexFile
from checker.agents.codex.launch import CodexAdvice, CodexLauncher
from checker.agents.codex.remedies import CODEX_REMEDIES
from checker.agents.common.agent import Agent, Preset

_FILES = (".codex/config.toml",)

CODEX = Agent(
    name="codex",
    files=dict.fromkeys(_FILES, CodexFile),
    more_files={
        ".codex/agents/*.toml": CodexFile,
        **dict.fromkeys((".codex-plugin/plugin.json", ".codex/hooks.json"), PluginManifest),
    },
    folder=".codex",
    preset=Preset(
        program="codex",
        package="@openai/codex@0.177.3",
        servers=_FILES,
        permissions=_FILES,
        launcher=CodexLauncher,
        advice=CodexAdvice(),
        remedies=CODEX_REMEDIES,
    ),
)
