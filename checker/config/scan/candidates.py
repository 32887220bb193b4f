"""Judges by a file's name and text alone whether it is worth parsing."""

import re

from checker.agents.recognising import (
    DATA_ENDINGS,
    IMPORT_LINE,
    PERMISSION_FLAGS,
    SERVER_KEYS,
    front_matter_text,
    has_an_mcp_key,
    may_start_an_agent,
)
from checker.agents.table import AGENTS, CODE_ENDINGS, JOBS, OWNERS, PROGRAMS, PROJECT_FILES

SHELL_ENDINGS = (
    *(".sh", ".bash", ".zsh", ".ps1", ".mk"),
    *("Makefile", "makefile", "Justfile", "justfile", "Jenkinsfile"),
)
ENDINGS = (*DATA_ENDINGS, *CODE_ENDINGS, *SHELL_ENDINGS)
SCRIPT_WORDS = (*PROGRAMS, "mcp-config", "mcp__")
WORDS = ("mcp", *SERVER_KEYS, *PERMISSION_FLAGS, *PROGRAMS)

_LOADED_FOLDER = re.compile(r"/(?:\.|workflows/|shared/|plugins/)")
_OWN_OUTPUT = re.compile(r'{\s*"format": \d+,\s*"(?:outcome|written|case|access)":')
"""How the checker's reports and evidence begin. They quote the files that it reads."""

_WORKFLOW_HINT = re.compile("|".join(["mcp", "agent", *PROGRAMS]))
_FRONT_MATTER_HINT = "|".join(
    [r"mcp|permission|hooks|tools\s*:", *(word for a in AGENTS for word in a.front_matter_words)]
)
_GRANT_KEY = "|".join(re.escape(key) for agent in AGENTS for key in agent.grant_keys)
_HOLDS_SERVERS = rf"""(?:mcp[-_.]?servers|{"|".join(SERVER_KEYS)})["']?\s*[:=\].]"""
_GRANT_HINT = re.compile(rf"mcp[-_s]|permission|{_GRANT_KEY}|allowed-?tools.*\$")
_PROSE_FILE = re.compile(
    r"(?i)(?:\.(?:txt|rst|adoc|mdx|mdc|html?|xml|svg|csv|log|lock|snap|jsonl|ipynb|patch|diff|po|map"
    r"|css|tex|org|sarif|cast)|(?:^|/)(?:readme|licen[cs]e|changelog|notice|codeowners|\.\w*(?:ignore|rules)))$"
)
_SOURCE_FILE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|rb|go|rs|java|kt|php|pl|cs|swift|lua|c|cc|cpp|h|vue)$"
)
_TEST_FILE = re.compile(r"(?i)(?:^|[/_.-])(?:tests?|specs?|fixtures)[/_.-]")
_STARTS_PROGRAMS = re.compile(
    r"subprocess|child_process|os\.(?:system|exec|popen)|execa|\bzx\b|Bun\.|\bBun\b|Deno\.|exec\.Command|Command::new|\bsystem\("
)


def is_telling(name: str) -> bool:
    """Whether it is Markdown that a plugin or a workflow may load, or has `mcp` in its name."""
    name = name.lower()
    if name.endswith(".md"):
        return _LOADED_FOLDER.search(f"/{name}") is not None
    return "mcp" in name.rpartition("/")[2]


def is_worth_parsing(name: str, kind: str, text: str, is_imported: bool) -> bool:
    if name.endswith(".md"):
        owner = OWNERS.get(kind)
        if (is_imported or (owner and owner.name == JOBS)) and IMPORT_LINE.search(text):
            return True
        front_matter = front_matter_text(text).lower()
        is_actor = owner is not None and kind in owner.always_read
        hints = [agent.front_matter for agent in AGENTS if agent.front_matter]
        hints += [_FRONT_MATTER_HINT] * bool(kind or is_imported)
        return is_actor or any(re.search(hint, front_matter) for hint in hints)
    if kind:
        return not name.endswith((".yml", ".yaml")) or bool(_WORKFLOW_HINT.search(text.lower()))
    if not name.endswith(DATA_ENDINGS):
        return _is_script(name, text) and may_start_an_agent(text)
    if _OWN_OUTPUT.match(text):
        return False
    is_named_so = "mcp" in name.rpartition("/")[2].lower()
    return is_named_so or has_an_mcp_key(text) or may_start_an_agent(text)


def may_have_mcp_content(name: str, kind: str, text: str) -> bool:
    """Judge a file that cannot be parsed by its text."""
    if name.endswith(".md"):
        return _GRANT_HINT.search(front_matter_text(text).lower()) is not None
    if name.endswith(CODE_ENDINGS) or not name.endswith(ENDINGS):
        return bool(kind)
    if may_start_an_agent(text) and any(flag in text for flag in PERMISSION_FLAGS):
        return True
    text = text.lower()
    if kind in PROJECT_FILES and kind not in OWNERS[kind].shared_with_others:
        return True
    if kind:
        return bool(has_an_mcp_key(text) or re.search(f"mcp-config|{_GRANT_KEY}", text))
    return bool(re.search(_HOLDS_SERVERS, text) and re.search("command|url", text))


def _is_script(name: str, text: str) -> bool:
    """A program's source counts only if it can start other programs, and is no test."""
    if text.startswith("#!"):
        return True
    if _SOURCE_FILE.search(name):
        return bool(_STARTS_PROGRAMS.search(text)) and not _TEST_FILE.search(name)
    return not _PROSE_FILE.search(name)
