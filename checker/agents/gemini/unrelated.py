"""Gemini CLI's settings that have no bearing on MCP, with the values that it accepts.

It warns of any other value and keeps the file, so most sections need only be objects.
"""

import re

from checker.core.shapes import Shapes, each

# Gemini CLI expands variables in any text, and then reads "true" and "30" as what they spell.
_VARIABLE = re.compile(r"\$(\w+|\{[^{}]+\})")
_SWITCH = (bool, re.compile("(?i)true|false"), _VARIABLE)
_NUMBER = (float, re.compile(r"-?\d+(\.\d+)?"), _VARIABLE)

_SECTIONS = """ui output ide privacy billing model modelConfigs context contextManagement
    general.checkpointing general.sessionRetention tools.shell security.auth advanced.bugCommand
    experimental.voice"""
_SWITCHES = """useWriteTodos general.openEditorInNewWindow general.vimMode general.devtools
    general.*AutoUpdate* general.enableNotifications general.plan.modelRouting
    general.retryFetchErrors general.debugKeystrokeLogging general.topicUpdateNarration
    general.logRagSnippets general.previewFeatures tools.sandboxNetworkAccess tools.useRipgrep
    tools.disableLLMCorrection security.toolSandboxing advanced.autoConfigureMemory
    experimental.voiceMode experimental.useOSC52* experimental.worktrees experimental.taskTracker
    experimental.autoMemory experimental.contextManagement hooksConfig.notifications"""
# Earlier releases had these at the top level. Gemini CLI now ignores them, whatever their value.
_RETIRED = """theme vimMode preferredEditor contextFileName fileFiltering checkpointing hideTips
    hideBanner usageStatisticsEnabled selectedAuthType"""

UNRELATED: Shapes = {
    **each(_SECTIONS, dict),
    **each(_SWITCHES, _SWITCH),
    **each(_RETIRED, object),
    **each("general.preferredEditor general.plan.directory advanced.dnsResolutionOrder", str),
    **each("general.maxAttempts tools.truncate*", _NUMBER),
    "general.notificationMethod": ("auto", "osc9", "osc777", "bell", _VARIABLE),
    "telemetry": (_SWITCH, dict),
    "tools.sandbox": (bool, str, dict),
    "tools.sandboxAllowedPaths": [str],
}
