"""Claude Code's settings that have no bearing on MCP, with the values that it accepts.

For most keys, any other value makes Claude Code ignore the whole file, deny rules included.
"""

import re

from checker.agents.common.shapes import ABOVE_ZERO, POSITIVE_INT, Range, Shape, Shapes, each

_SWITCHES = """alwaysThinkingEnabled fastMode fastModePerSessionOptIn verbose voiceEnabled show*
    spinnerTipsEnabled terminal* syntaxHighlightingDisabled prefersReducedMotion *NotifEnabled
    promptSuggestionEnabled awaySummaryEnabled autoScrollEnabled includeCoAuthoredBy
    includeGitInstructions respectGitignore autoCompactEnabled autoMemoryEnabled autoDreamEnabled
    fileCheckpointingEnabled todoFeatureEnabled skipWebFetchPreflight emojiCompletionEnabled
    wheelScrollAccelerationEnabled axScreenReader bashEditDiffEnabled"""
_TEXTS = """model advisorModel language outputStyle prUrlTemplate autoMemoryDirectory plansDirectory
    minimumVersion apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper
    timeFormat timeZone"""
_LISTS = """fallbackModel availableModels companyAnnouncements claudeMdExcludes
    permissions.additionalDirectories"""
# A wrong value for one of these is dropped or turned into text, and the rest of the file is kept.
_FORGIVING = """effortLevel maxEffortLevel modelSettings theme editorMode viewMode teammateMode
    keybindingFlavor vimInsertModeRemaps maxProseWidth preferredNotifChannel spinnerTipsOverride
    spellcheck footerLinksRegexes subagentStatusLine autoCompactWindow promptCacheTtl
    subagentPromptCacheTtl bashOutputMaxChars taskOutputMaxChars forceLoginMethod
    forceLoginGatewayUrl env.ANTHROPIC_*MODEL* env.BASH_*_TIMEOUT_MS env.BASH_MAX_* env.OTEL_*
    env.*TELEMETRY env.*_TOKENS env.MCP_*TIMEOUT env.API_TIMEOUT_MS env.DISABLE_AUTOUPDATER
    env.DISABLE_ERROR_REPORTING env.DISABLE_COST_WARNINGS"""

_COMMAND: Shapes = {"type!": "command", "command!": str}
_SANDBOX: Shapes = {
    **each("enabled failIfUnavailable autoAllowBashIfSandboxed allow* enableWeaker*", bool),
    "excludedCommands": [str],
    "ignoreViolations": {"*": [str]},
    "ripgrep": {"command!": str, "args": [str]},
    "network": {
        **each("allowedDomains deniedDomains allowUnixSockets allowMachLookup", [str]),
        **each("allowAllUnixSockets allowLocalBinding allowManaged* strictAllowlist", bool),
        "*ProxyPort": float,
    },
    "filesystem": {
        **each("allowRead allowWrite denyRead denyWrite", [str]),
        **each("allowManaged* disabled", bool),
    },
}

UNRELATED: Shapes = {
    **each(_SWITCHES, bool),
    **each(_TEXTS, str),
    **each(_LISTS, [str]),
    **each(_FORGIVING, object),
    **each("cleanupPeriodDays skillListingMaxDescChars", POSITIVE_INT),
    "skillListingBudgetFraction": Range(float, ABOVE_ZERO, 1),
    "feedbackSurveyRate": Range(float, 0, 1),
    "feedbackDrafts": ("notify", "quiet", "off"),
    "autoUpdatesChannel": ("latest", "stable", "rc"),
    "defaultShell": ("bash", "powershell"),
    "defaultView": ("chat", "transcript"),
    "tui": ("default", "fullscreen"),
    "forceLoginOrgUUID": (str, [str]),
    "modelOverrides": {"*": str},
    "attribution": (bool, {"commit": str, "pr": str, "sessionUrl": bool}),
    "fileSuggestion": _COMMAND,
    "statusLine": {**_COMMAND, "padding": float, "hideVimModeIndicator": bool},
    "spinnerVerbs": {"mode!": ("append", "replace"), "verbs!": [str]},
    "voice": {"enabled": bool, "mode": ("hold", "tap"), "autoSubmit": bool},
    "worktree": {**each("symlinkDirectories sparsePaths", [str]), "baseRef": ("fresh", "head")},
    "sandbox": _SANDBOX,
}

_ANY_HOOK: Shapes = {
    "if": str,
    "timeout": Range(float, ABOVE_ZERO),
    "statusMessage": str,
    "once": bool,
}
_ON_FAILURE: Shapes = {"onFailure": ("continue", "block")}
_HOOK: Shape = (
    {
        **_COMMAND,
        "args": [str],
        "shell": ("bash", "powershell"),
        **each("async asyncRewake", bool),
        **_ON_FAILURE,
        **_ANY_HOOK,
    },
    {
        "type!": ("prompt", "agent"),
        "prompt!": str,
        "model": str,
        "continueOnBlock": bool,
        **_ANY_HOOK,
    },
    {
        "type!": "http",
        "url!": re.compile(r"https?://[\w.-]+(:\d{1,5})?([/?#].*)?"),
        "headers": {"*": str},
        "allowedEnvVars": [str],
        **_ON_FAILURE,
        **_ANY_HOOK,
    },
    {"type!": "mcp_tool", "server!": str, "tool!": str, "input": dict, **_ON_FAILURE, **_ANY_HOOK},
)

HOOK_GROUP: Shape = {"matcher": str, "hooks!": [_HOOK], "*": (str, float, bool, [str])}
"""A valid member of `hooks.EVENT`."""
