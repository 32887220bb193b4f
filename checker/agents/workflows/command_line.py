"""Turn an agent's command line into the settings files that would say the same."""

import contextlib
import json
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from checker.agents.claude_code.files import ClaudeServers, ClaudeSettings
from checker.agents.codex.files import CodexFile
from checker.agents.common.composite import ToolList, split_tools
from checker.agents.common.files import HostFile
from checker.agents.gemini.files import GeminiSettings
from checker.core.jsonvalue import Json, JsonObject

PROGRAMS = "claude|codex|gemini|copilot|opencode|cursor-agent"
_PROGRAM = re.compile(rf"(?:.*/)?({PROGRAMS})(?:-code|-cli|-ai)?(?:@[^/]*)?")
_UNRELATED = re.compile(
    r"-[pmo]|--(?:print|prompt|(?:fallback-)?model|max-[\w-]+|(?:append-)?system-prompt(?:-file)?"
    r"|(?:in|out)put-[\w-]+|json(?:-schema)?|verbose|debug|effort|color|log-[\w-]+)"
)
_ABOUT_MCP = re.compile(
    r"(?i)mcp|^--(?:dangerously|approval-mode|plugin|extension|(?:admin-)?policy)"
)
_NAMES_MCP = re.compile(r"mcp__|mcp_servers|mcpServers")
_ALLOWS_ALL = {
    "copilot": ("yolo", "allowall", "allowalltools"),
    "gemini": ("yolo", "y"),
    "codex": ("yolo", "dangerouslybypassapprovalsandsandbox"),
}
_COPILOT_BUILT_IN = ("shell", "write", "read", "url", "memory")
_CHECKOUT = re.compile(r"(?i)^\$\{?(?:input:)?(?:github.workspace|CI_PROJECT_DIR|PWD)\}?/")
_VARIABLE = re.compile(r"\$[{(A-Za-z_]")


@dataclass
class Invocation:
    """What one run of an agent is given."""

    agent: str
    files: list[tuple[type[HostFile], JsonObject]] = field(default_factory=list)
    lists: dict[str, list[str]] = field(default_factory=dict)
    """The tools under `allow` and `deny`, as the agent spells them."""
    unread: list[str] = field(default_factory=list)
    """Arguments that bear on MCP, but that are only tracked."""
    noted: list[str] = field(default_factory=list)
    """Arguments that say which files to load. Those files are tracked too."""
    other: list[str] = field(default_factory=list)
    """Arguments that are not known to be unrelated. They count if anything else does."""
    paths: list[str] = field(default_factory=list)
    """The values that may name a file or a folder which the agent loads."""

    def add_arguments(self, words: Sequence[str]) -> None:
        if words[:1] == ["mcp"] and "list" not in words[1:2]:
            self.unread.append(shlex.join(words))
            return
        for flag, values in _options(words):
            is_profile = (self.agent, flag) == ("codex", "-p")  # For the others, -p is the prompt.
            is_unrelated = _UNRELATED.fullmatch(flag) and not is_profile
            if not is_unrelated and not self.add_option(flag, values):
                is_mcp = _ABOUT_MCP.search(flag) or any(map(_NAMES_MCP.search, values))
                (self.unread if is_mcp else self.other).append(shlex.join([flag, *values]))
                self.paths += values if is_mcp else ()

    def add_option(self, flag: str, values: Sequence[str]) -> bool:
        """Return whether the option is known."""
        name = re.sub("[-_]", "", flag).lower()
        if name in ("allowedtools", "allowtool", "disallowedtools", "denytool"):
            self._add_tools("allow" if name.startswith("allow") else "deny", values)
        elif name in ("mcpconfig", "additionalmcpconfig", "settings"):
            settings = GeminiSettings if self.agent == "gemini" else ClaudeSettings
            for value in values:
                self._add_json(settings if name == "settings" else ClaudeServers, flag, value)
        elif name == "strictmcpconfig":
            self.noted.append(flag)
        elif name in _ALLOWS_ALL.get(self.agent, ()):
            self.files.append((ToolList, {"allow": ["*/*"]}))
        elif name in ("dangerouslyskippermissions", "permissionmode"):
            mode = values[0] if name == "permissionmode" and values else "bypassPermissions"
            self.files.append((ClaudeSettings, {"permissions": {"defaultMode": mode}}))
        elif self.agent == "codex" and name in ("c", "config") and values:
            return self._add_override(values[0])
        else:
            return False
        return True

    def as_files(self) -> Iterator[tuple[type[HostFile], JsonObject]]:
        """Yield one file for each reader, since the agent merges what it is given."""
        files = list(self.files)
        if self.lists and self.agent == "copilot":
            files.append((ToolList, self.lists))
        elif self.lists and self.agent == "gemini":
            files.append((GeminiSettings, {"tools": {"allowed": self.lists.get("allow", [])}}))
        elif self.lists:
            files.append((ClaudeSettings, {"permissions": self.lists}))
        merged: dict[type[HostFile], JsonObject] = {}
        for reader, value in files:
            merged[reader] = _joined(merged.get(reader), value)
        yield from merged.items()

    def _add_tools(self, effect: str, values: Sequence[str]) -> None:
        for tool in split_tools(" ".join(values)):
            name, _, rest = tool.partition("(")
            if _VARIABLE.search(name):
                self.unread.append(f"{effect} {tool}")
            elif self.agent == "copilot" and name not in _COPILOT_BUILT_IN:
                self.lists.setdefault(effect, []).append(f"{name}/{rest.rstrip(')') or '*'}")
            elif tool.startswith("mcp"):
                self.lists.setdefault(effect, []).append(tool)

    def _add_json(self, reader: type[HostFile], flag: str, text: str) -> None:
        """The text is either JSON or a path."""
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text), dict):
                self.files.append((reader, value))
                return
        self.add_path(flag, text)

    def add_path(self, flag: str, text: str) -> None:
        path = _CHECKOUT.sub("", text).removeprefix("@")
        (self.unread if re.search("[${]", path) else self.noted).append(f"{flag} {text}")
        self.paths.append(path)

    def _add_override(self, text: str) -> bool:
        """Codex takes `KEY=VALUE`, and a value that is not TOML as text."""
        key, _, value = text.partition("=")
        for line in (text, f"{key}={json.dumps(value)}"):
            with contextlib.suppress(ValueError):
                self.files.append(
                    (CodexFile, json.loads(json.dumps(tomllib.loads(line), default=str)))
                )
                return True
        return False


def logical_lines(script: str) -> str:
    """Drop the lines that are comments, and join those that end in a backslash."""
    return re.sub(r"(?m)^[ \t]*#.*$", "", script).replace("\\\n", " ")


def commands(script: str) -> list[list[str]]:
    """Split a shell script into commands and words. Raises `ValueError` on an open quote."""
    lexer = shlex.shlex(logical_lines(script), posix=True, punctuation_chars=";|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    found: list[list[str]] = [[]]
    for word in lexer:
        if word and not word.strip(";|&\n"):
            found.append([])
        else:
            found[-1].append(word)
    return found


def invocation_in(words: Sequence[str]) -> Invocation | None:
    """Return the run of an agent that these words start, also behind `npx`, `timeout` or `$(`."""
    for number, word in enumerate(words):
        if program := _PROGRAM.fullmatch(word.rpartition("(")[2]):
            invocation = Invocation(program[1])
            invocation.add_arguments(words[number + 1 :])
            return invocation
    return None


def _options(words: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Pair each flag with the words that follow it. What precedes the first flag is the prompt."""
    options: list[tuple[str, list[str]]] = []
    for word in words:
        if re.match(r"--?[A-Za-z][\w-]*(?:=|$)", word):
            flag, has_value, value = word.partition("=")
            options.append((flag, [value] if has_value else []))
        elif options:
            options[-1][1].append(word)
    return options


def _joined(earlier: Json, later: Json) -> Json:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _joined(earlier.get(key), value) for key, value in later.items()}
    return earlier + later if isinstance(earlier, list) and isinstance(later, list) else later
