"""Gemini CLI."""

from checker.agents.common.agent import Agent, Preset
from checker.agents.gemini.extensions import GeminiExtension
from checker.agents.gemini.files import GeminiPolicy, GeminiSettings
from checker.agents.gemini.launch import GeminiAdvice, GeminiLauncher
from checker.agents.gemini.remedies import GEMINI_REMEDIES

_FILES = (".gemini/settings.json",)

GEMINI_CLI = Agent(
    name="gemini",
    files=dict.fromkeys(_FILES, GeminiSettings),
    more_files={
        ".gemini/policies/*.toml": GeminiPolicy,
        **dict.fromkeys((".gemini/agents/**/*.md", "gemini-extension.json"), GeminiExtension),
    },
    folder=".gemini",
    preset=Preset(
        program="gemini",
        package="@google/gemini-cli@0.72.0",
        servers=_FILES,
        permissions=_FILES,
        launcher=GeminiLauncher,
        advice=GeminiAdvice(),
        remedies=GEMINI_REMEDIES,
    ),
)
