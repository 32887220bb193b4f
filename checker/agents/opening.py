"""Parses a file, and works out which agent and which project it belongs to.

The file's path normally tells. For a file under another name, its format, its folder and its
top-level keys decide. If no agent fits, only the file's MCP content is tracked, by digest.
"""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from checker.agents.common.settings import AgentFile, FileContext, Settings
from checker.agents.kinds import kind_of
from checker.agents.recognising import DATA_ENDINGS, front_matter_text
from checker.agents.table import (
    ANY_AGENT,
    BY_NAME,
    FORMS,
    JOBS,
    OWNERS,
    PROJECT_FILES,
    UNKNOWN,
    adapter_of,
)
from checker.core.errors import Place, UsageError
from checker.formats.document import Document, TextDocument
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument, parse_front_matter
from checker.system.paths import relative_path

_PLUGIN_FOLDERS = ("skills", "commands", "agents", "hooks")
_PROSE = re.compile(r"(?m)^(?:name|description|argument-hint|when_to_use):.*(?:\n(?!-|[\w-]+:).*)*")


def open_file(context: FileContext, source: Source, is_imported: bool = False) -> AgentFile:
    """`is_imported` says that a workflow imports the file, so that it is a part of that."""
    path, text = source.path, source.content
    name = context.relative(path)
    kind = kind_of(name) or kind_of("/".join(path.parts[-3:]))
    if kind and OWNERS[kind].name != ANY_AGENT and not (is_imported and name.endswith(".md")):
        agent = OWNERS[kind]
        project = _project(context, path, agent.name, kind in PROJECT_FILES)
        return AgentFile(name, source, agent.name, kind, project, kind in agent.apart)
    is_markdown = path.suffix.lower() == ".md"
    if is_markdown and (
        is_imported or re.search(BY_NAME[JOBS].front_matter, front_matter_text(text))
    ):
        return AgentFile(name, source, JOBS, "", _project(context, path, JOBS, False))
    file = AgentFile(name, source, "", kind, _project(context, path, "", not is_markdown), True)
    agent_name = _agent_by_content(Settings(file, context))
    if agent_name == JOBS:
        return AgentFile(name, source, JOBS, "", _project(context, path, JOBS, False))
    return replace(file, agent=agent_name, is_apart=not is_markdown)


def unparsed_file(context: FileContext, path: Path, content: bytes) -> AgentFile:
    """Return a file that is tracked by the digest of its bytes."""
    empty = Source(path.with_suffix(".json"), text="")
    empty.path, place = path, Place(relative_path(path))
    value = {"content": hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()}
    source = empty.derived(value, lambda _: place)
    return AgentFile(context.relative(path), source, UNKNOWN, "", path.parent, is_apart=True)


def parse_file(path: Path, text: str) -> Source:
    ending = path.suffix.lower()
    is_data = ending in DATA_ENDINGS or (not ending and text.lstrip().startswith("{"))
    parsers = {".md": _front_matter, ".yml": YamlDocument, ".yaml": YamlDocument}
    return Source(path, parsers.get(ending) if is_data else TextDocument, text)


def _agent_by_content(file: Settings) -> str:
    source = file.file.source
    if isinstance(source.document, TextDocument):
        return JOBS
    ending = source.path.suffix.lower() or ".json"
    for form in FORMS:
        fits = form.folder == source.path.parent.name or not source.value.keys().isdisjoint(
            form.keys
        )
        if ending in form.endings and fits and adapter_of(form.agent).recognises(file):
            return form.agent
    if ending.startswith(".json") and adapter_of(ANY_AGENT).recognises(file):
        return ANY_AGENT
    return JOBS if adapter_of(JOBS).recognises(file) else UNKNOWN


def _project(context: FileContext, path: Path, agent: str, is_settings: bool) -> Path:
    """Return the folder that holds the agent's own folder, or the plugin's folder."""
    folders = [folder for folder in path.parents if not context.folder.is_relative_to(folder)]
    hidden = [folder for folder in folders if folder.name.startswith(".")]
    if agent == JOBS:
        # A step starts at the top of the checkout, and a package's script in its own folder.
        tops = (folder.parent for folder in path.parents if folder.name == ".github")
        return next(tops, path.parent if path.name == "package.json" else context.folder)
    if is_settings:
        near = [folder for folder in hidden if folder in path.parents[:2]]
        at_top = kind_of(path.name) in PROJECT_FILES and path.name != "mcp.json"
        return near[0].parent if near else path.parent if at_top else context.folder
    own = hidden + [folder for folder in folders if folder.name in _PLUGIN_FOLDERS]
    return own[0].parent if own else path.parent


def _front_matter(text: str, file: str) -> Document:
    """Agents accept a description that is not valid YAML, so it must not hide the other keys."""
    try:
        return parse_front_matter(text, file)
    except UsageError:
        return parse_front_matter(_PROSE.sub(lambda line: "\n" * line[0].count("\n"), text), file)
