"""Open an agent's file with the right reader.

The file's path normally tells which agent it belongs to. For a file under another name, its
format, its folder and its top-level keys decide. If no reader fits, the file is tracked by digest.
"""

import re
from pathlib import Path

from checker.agents.claude_code.extensions import ClaudeMarkdown
from checker.agents.claude_code.files import ClaudeSettings
from checker.agents.codex.files import CodexFile
from checker.agents.common.accounting.settings_file import FileContext
from checker.agents.common.files import HostFile
from checker.agents.common.plain import PlainFile
from checker.agents.common.plugin_code import CODE_ENDINGS
from checker.agents.common.unknown import UnknownFile, mcp_places
from checker.agents.cursor import CursorFile
from checker.agents.gemini.files import GeminiPolicy, GeminiSettings
from checker.agents.opencode.files import OpencodeFile
from checker.agents.table import READERS, agent_by_content, kind_of
from checker.agents.vscode import VsCodeFile
from checker.agents.workflows.actions import Workflow
from checker.agents.workflows.agentic import AGENTIC_KEYS, AgenticWorkflow
from checker.agents.workflows.scripts import SCRIPT_ENDINGS, Scripts, scripts_in
from checker.core.errors import UsageError
from checker.formats.document import Document, TextDocument
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument, parse_front_matter

_BY_FOLDER: dict[str, type[HostFile]] = {".gemini": GeminiSettings, ".cursor": CursorFile}
_BY_KEY: dict[str, type[HostFile]] = {
    "mcpServers": PlainFile,
    "servers": VsCodeFile,
    "mcpAllowlist": CursorFile,
    "mcp": OpencodeFile,
    "permission": OpencodeFile,
    "permissions": ClaudeSettings,
}
"""The first key that a file has decides. Another order would change what baselines hold."""


_PROSE = re.compile(r"(?m)^(?:name|description|argument-hint|when_to_use):.*(?:\n(?!-|[\w-]+:).*)*")


def source_of(path: Path, text: str | None = None) -> Source:
    parsers = {".md": _front_matter, ".yml": YamlDocument, ".yaml": YamlDocument}
    is_text = path.name.endswith((*CODE_ENDINGS, *SCRIPT_ENDINGS))
    return Source(path, TextDocument if is_text else parsers.get(path.suffix.lower()), text)


def host_file(context: FileContext, source: Source) -> HostFile:
    reader = READERS.get(_kind(context, source.path))
    file = reader(context, source) if reader else _by_content(context, source)
    if source.is_blank:
        file.not_covered((), "the file is empty", "Restore its content, or remove it.")
    return file


def has_mcp_places(source: Source) -> bool:
    """Return whether a file of no known name defines a server or grants a tool."""
    if source.path.suffix == ".md" or _has_scripts(source):
        return True
    is_named_so = "mcp" in source.path.stem.lower()
    near_the_top = mcp_places(source.value, (), in_servers=is_named_so)
    return any(mcp_places(source.value)) or any(
        at[:-1] in ((), ("servers",)) for at in near_the_top
    )


def _has_scripts(source: Source) -> bool:
    is_code = source.path.name.endswith(CODE_ENDINGS)
    return not is_code and any(scripts_in(source.value))


def _kind(context: FileContext, path: Path) -> str:
    """Many agents use a file named `mcp.json`, so its keys decide."""
    kind = kind_of(context.relative(path)) or kind_of("/".join(path.parts[-3:]))
    return "" if READERS.get(kind) is PlainFile else kind


def _by_content(context: FileContext, source: Source) -> HostFile:
    if (agent := agent_by_content(source)) and agent.any_name:
        return agent.any_name[1](context, source)
    suffix = source.path.suffix.lower()
    if suffix == ".md":
        is_agentic = AGENTIC_KEYS.search(source.document.text.partition("\n---")[0])
        return (AgenticWorkflow if is_agentic else ClaudeMarkdown)(context, source)
    if suffix in (".yml", ".yaml"):
        is_for_github = "runs" in source.value or "runs-on" in source.document.text
        if not is_for_github and _has_scripts(source):
            return Scripts(context, source)
        is_workflow = "jobs" in source.value or "runs" in source.value
        return (Workflow if is_workflow else UnknownFile)(context, source)
    reader: type[HostFile]
    if source.is_toml:
        reader = GeminiPolicy if "rule" in source.value else CodexFile
        fits = not {"rule", "mcp_servers", "approval_policy", "profiles"}.isdisjoint(source.value)
    else:
        by_key = (reader for key, reader in _BY_KEY.items() if key in source.value)
        chosen = _BY_FOLDER.get(source.path.parent.name) or next(by_key, None)
        reader, fits = chosen or PlainFile, chosen is not None
    file = reader(context, source)
    if places := set(mcp_places(source.value)):
        read = {*file.entries.values(), ("permissions", "allow")}
        fits = not places.isdisjoint(read)
    if fits or not source.value or file.enabled:
        return file
    return (Scripts if _has_scripts(source) else UnknownFile)(context, source)


def _front_matter(text: str, file: str) -> Document:
    """Agents accept a description that is not valid YAML, so it must not hide the other keys."""
    try:
        return parse_front_matter(text, file)
    except UsageError:
        return parse_front_matter(_PROSE.sub(lambda one: "\n" * one[0].count("\n"), text), file)
