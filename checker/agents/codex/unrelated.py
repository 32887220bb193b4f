"""Codex's settings that have no bearing on MCP, with the values that it accepts.

Any other value keeps Codex from starting.
"""

from checker.core.shapes import COUNT, POSITIVE_INT, Range, Shapes, each

_SWITCHES = """hide_agent_reasoning show_raw_agent_reasoning include_*_instructions
    include_environment_context allow_login_shell disable_paste_burst check_for_update_on_startup
    suppress_unstable_features_warning agents.interrupt_message features.web_search*
    features.shell_* features.unified_exec features.apply_patch_* features.undo features.view_image*
    features.memories features.personality features.fast_mode features.multi_agent
    features.prevent_idle_sleep"""
_TEXTS = """model *_model model_provider model_catalog_json *_reasoning_effort oss_provider
    service_tier instructions developer_instructions *_instructions_file *compact_prompt*
    experimental_realtime_* sqlite_home log_dir agents.default_subagent_model
    agents.default_subagent_reasoning_effort agents.*.description name description"""
_LISTS = "notify project_doc_fallback_filenames agents.*.nickname_candidates nickname_candidates"
_COUNTS = """project_doc_max_bytes tool_output_token_limit background_terminal_max_timeout
    agents.job_max_runtime_seconds"""
# Earlier releases had these. Codex now ignores them, whatever their value.
_RETIRED = """model_supports_reasoning_summaries model_reasoning_summary_format
    model_max_output_tokens include_apply_patch_tool include_plan_tool tools.view_image
    windows_wsl_setup_acknowledged sqlite debug commit_attribution"""

_LOW_TO_HIGH = ("low", "medium", "high")
_STORES = ("auto", "file", "keyring")

UNRELATED: Shapes = {
    **each(_SWITCHES, bool),
    **each(_TEXTS, str),
    **each(_LISTS, [str]),
    **each(_COUNTS, COUNT),
    **each(_RETIRED, object),
    **each("model_context_window model_auto_compact_token_limit agents.max_depth", int),
    **each("model_providers desktop otel", dict),
    **each("analytics feedback", {"enabled": bool}),
    "agents.max_*threads*": POSITIVE_INT,
    "model_post_turn_compact_threshold_percent": Range(int, 0, 100),
    "mcp_oauth_callback_port": Range(int, 0, 65535),
    "model_auto_compact_token_limit_scope": ("total", "body_after_prefix"),
    "model_reasoning_summary": ("auto", "concise", "detailed", "none"),
    "model_verbosity": _LOW_TO_HIGH,
    "personality": ("none", "friendly", "pragmatic"),
    "web_search": ("disabled", "cached", "indexed", "live"),
    "file_opener": ("vscode", "vscode-insiders", "windsurf", "cursor", "none"),
    "forced_login_method": ("chatgpt", "api"),
    "forced_chatgpt_workspace_id": (str, [str]),
    "cli_auth_credentials_store": (*_STORES, "ephemeral"),
    "mcp_oauth_credentials_store": (*_STORES, "disabled"),
    "tools.web_search": (
        bool,
        {"context_size": _LOW_TO_HIGH, "allowed_domains": [str], "location": {"*": str}},
    ),
    "shell_environment_policy": {
        "inherit": ("core", "all", "none"),
        **each("ignore_default_excludes experimental_use_profile", bool),
        **each("exclude include_only", [str]),
        "set": {"*": str},
        "filters": {"*": ("include", "exclude")},
    },
    "sandbox_workspace_write": {"writable_roots": [str], **each("network_access exclude_*", bool)},
    "windows": {"sandbox": ("elevated", "unelevated", "mxc")},
    "tui": {
        **each("animations show_tooltips vim_mode_default", bool),
        **each("status_line terminal_title", list),
        "notifications": (bool, [str]),
        "notification_method": ("auto", "osc9", "osc777", "bel"),
        "notification_condition": ("unfocused", "always"),
        "alternate_screen": ("auto", "always", "never"),
        "theme": str,
        "keymap": dict,
    },
    "notice": {"hide_*": bool, "model_migrations": {"*": str}},
    "audio": each("microphone speaker", str),
    "realtime": {
        "version": ("v1", "v2", "v3"),
        "type": ("conversational", "transcription"),
        "transport": ("webrtc", "websocket"),
        "voice": str,
    },
    "history": {"persistence": ("save-all", "none"), "max_bytes": COUNT},
    "memories": {"generate_memories": bool, "use_memories": bool, "*_model": str, "max_*": int},
    "ghost_snapshot": {"disable_warnings": bool, "ignore_*": int},
}
