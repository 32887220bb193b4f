"""Claude Code's settings that have no bearing on MCP, with the values that it accepts.

For most keys, any other value makes Claude Code ignore the whole file, deny rules included.
So does anything that looks like a misplaced hook, however deep it is in another setting.
"""

import re
from types import NoneType

from checker.core.shapes import ABOVE_ZERO, POSITIVE_INT, Range, Shape, Shapes, each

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
# A wrong value for one of these is dropped, and the rest of the file is kept.
_FORGIVING = """effortLevel maxEffortLevel modelSettings theme editorMode viewMode teammateMode
    keybindingFlavor vimInsertModeRemaps maxProseWidth preferredNotifChannel spinnerTipsOverride
    spellcheck footerLinksRegexes subagentStatusLine autoCompactWindow promptCacheTtl
    subagentPromptCacheTtl bashOutputMaxChars taskOutputMaxChars forceLoginMethod
    forceLoginGatewayUrl"""
_VARIABLES = """env.ANTHROPIC_*MODEL* env.BASH_*_TIMEOUT_MS env.BASH_MAX_* env.OTEL_*
    env.*TELEMETRY env.*_TOKENS env.MCP_*TIMEOUT env.API_TIMEOUT_MS env.DISABLE_AUTOUPDATER
    env.DISABLE_ERROR_REPORTING env.DISABLE_COST_WARNINGS"""

_MISPLACED = each("hooks PreToolUse PermissionRequest PreSkillShellCommand", ())


def _without_hooks(depth: int) -> Shape:
    """Return the shape of any value, up to that depth, that holds no misplaced hook."""
    inner = _without_hooks(depth - 1) if depth else ()
    return str, float, bool, NoneType, [inner], {**_MISPLACED, "*": inner}


NO_HOOKS: Shape = _without_hooks(6)
"""A value that cannot be taken for a misplaced hook. Even a comment or an unknown key can be."""


def _object(members: Shapes, others: Shape = NO_HOOKS) -> Shapes:
    """Return the shape of an object that has these members, and no misplaced hook."""
    return {**_MISPLACED, **members, "*": others}


_COMMAND: Shapes = {"type!": "command", "command!": str}
_PATH = re.compile(".+")
_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_NETWORK: Shapes = {
    **each("allowedDomains deniedDomains allowUnixSockets trustGitOverSsh", [str]),
    **each("allowAllUnixSockets allowLocalBinding allowManaged* strictAllowlist", bool),
    **each("httpProxyPort socksProxyPort", float),
    "allowMachLookup": [re.compile(r"[^*]*\*?")],
    "allowLocalPorts": [Range(int, 1, 65535)],
    "tlsTerminate": _object(
        {"ca*Path": _PATH, "extra*": [_PATH], "excludeDomains": [str], "onlyWhereNeeded": bool}
    ),
}
_FILESYSTEM: Shapes = {
    **each("allowRead allowWrite denyRead denyWrite", [str]),
    **each("allowManaged* disabled", bool),
    "deny": [(_PATH, _object({"path!": (_PATH, [_PATH]), "access": "write"}, ()))],
}
# Masked files, `extract` and `awsPairs` are checked in ways that no shape says, so none fits.
_CREDENTIALS: Shapes = {
    "preset": ("standard", "none"),
    "files": [_object({"path!": _PATH, "mode!": "deny"}, ())],
    "envVars": [_object({"name!": _NAME, "mode!": ("deny", "mask"), "injectHosts": [str]}, ())],
    "allowPlaintextInject": bool,
    "sigv4": _object({}, ("deny", "passthrough")),
    "awsPairs": (),
}
_SANDBOX: Shapes = {
    **each("enabled failIfUnavailable autoAllowBashIfSandboxed enableWeaker*", bool),
    **each("allowUnsandboxedCommands allowAppleEvents allowNested* allowNew* allowManaged*", bool),
    "excludedCommands": [str],
    "ignoreViolations": _object({}, [str]),
    "ripgrep": _object({"command!": str, "args": [str]}),
    "network": _object(_NETWORK),
    "filesystem": _object(_FILESYSTEM),
    "credentials": _object(_CREDENTIALS),
}

UNRELATED: Shapes = {
    **each(_SWITCHES, bool),
    **each(_TEXTS, str),
    **each(_LISTS, [str]),
    **each(_FORGIVING, NO_HOOKS),
    **each(_VARIABLES, object),
    **each("cleanupPeriodDays skillListingMaxDescChars", POSITIVE_INT),
    "skillListingBudgetFraction": Range(float, ABOVE_ZERO, 1),
    "feedbackSurveyRate": Range(float, 0, 1),
    "feedbackDrafts": ("notify", "quiet", "off"),
    "autoUpdatesChannel": ("latest", "stable", "rc"),
    "defaultShell": ("bash", "powershell"),
    "defaultView": ("chat", "transcript"),
    "tui": ("default", "fullscreen"),
    "forceLoginOrgUUID": (str, [str]),
    "modelOverrides": _object({}, str),
    "attribution": (bool, _object({"commit": str, "pr": str, "sessionUrl": bool})),
    "fileSuggestion": _object(_COMMAND),
    "statusLine": _object({**_COMMAND, "padding": float, "hideVimModeIndicator": bool}),
    "spinnerVerbs": _object({"mode!": ("append", "replace"), "verbs!": [str]}),
    "voice": _object({"enabled": bool, "mode": ("hold", "tap"), "autoSubmit": bool}),
    "worktree": _object(
        {**each("symlinkDirectories sparsePaths", [str]), "baseRef": ("fresh", "head")}
    ),
    "sandbox": _object(_SANDBOX),
}

_ANY_HOOK: Shapes = {
    **each("if statusMessage", str),
    "timeout": Range(float, ABOVE_ZERO),
    "once": bool,
}
_HOST = r"([\w-]+\.)*[a-z][\w-]*|((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\b\.?){4}"
_PORT = r"[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]"
_URL = re.compile(rf"(?ai)https?://({_HOST}|\[::1\])(:({_PORT}))?([/?#].*)?")
_ON_FAILURE: Shapes = {"onFailure": ("continue", "block")}
_HOOKS: tuple[Shapes, ...] = (
    {
        **_COMMAND,
        **_ON_FAILURE,
        **each("async asyncRewake", bool),
        "args": [str],
        "shell": ("bash", "powershell"),
    },
    {"type!": ("prompt", "agent"), "prompt!": str, "model": str, "continueOnBlock": bool},
    {
        "type!": "http",
        "url!": _URL,
        "headers": {"*": str},
        "allowedEnvVars": [str],
        **_ON_FAILURE,
    },
    {"type!": "mcp_tool", "server!": str, "tool!": str, "input": dict},
)

HOOK_GROUP: Shape = {
    "matcher": str,
    "hooks!": [tuple(_object({**hook, **_ANY_HOOK}) for hook in _HOOKS)],
    **_object({}),
}
"""A valid member of `hooks.EVENT`.

An invalid one voids the file under PreToolUse, PermissionRequest and PreSkillShellCommand. Under
another event, it does so only if it holds one of those names as a key.
"""
