"""Read the command lines that start an agent in any other file.

That may be another CI system's pipeline, a script of `package.json`, a task runner's file or a
shell script. Only those command lines count, so the rest of the file can change freely.
"""

import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from checker.agents.common.unknown import UnknownFile, mcp_places
from checker.agents.workflows.actions import PROSE, Workflow, in_script
from checker.agents.workflows.command_line import PROGRAMS, Invocation, logical_lines
from checker.core.jsonvalue import Json, JsonObject, JsonPath, children

SCRIPT_ENDINGS = (
    *(".sh", ".bash", ".zsh", ".ps1", ".mk"),
    *("Makefile", "makefile", "Justfile", "justfile", "Jenkinsfile"),
)
FLAG_WORDS = ("--dangerously-", "--permission-mode", "--settings", "--yolo", "--allow-")
"""A command line that does not say `mcp` can still allow an MCP tool with one of these."""

_AGENT = rf"\b(?:{PROGRAMS})\b"
_FLAGS = re.compile(
    r"--(?:allowed-?[tT]ools\b.{0,2000}(?:mcp_|\$)|(?:additional-)?mcp-config)"
    rf"|{_AGENT}.{{0,2000}}(?:mcp_servers\.|{'|'.join(FLAG_WORDS)})"
)
_ADDS_A_SERVER = re.compile(rf"{_AGENT} mcp add")
_IS_RUN = re.compile("(?i)script|^run$|command|^cmds?$")


class Scripts(Workflow):
    def invocations(self) -> Iterator[tuple[str, JsonPath, Invocation]]:
        for at, script in scripts_in(self.source.value):
            label = ".".join(step for step in at if isinstance(step, str))
            yield from ((label, at, one) for one in in_script(script))

    def tracked(self) -> JsonObject:
        return super().tracked() | (self._unknown.tracked() if self._unknown else {})

    def not_understood(self) -> list[JsonPath]:
        return super().not_understood() + (self._unknown.not_understood() if self._unknown else [])

    @cached_property
    def project(self) -> Path:
        """A package's script starts in its own folder. The others mostly start at the top."""
        path = self.source.path
        return path.parent if path.name == "package.json" else self.context.folder

    @cached_property
    def _steps(self) -> list[tuple[str, JsonPath]]:
        return []

    @cached_property
    def _unknown(self) -> UnknownFile | None:
        """The reader for the file's other MCP content."""
        has_more = any(mcp_places(self.source.value))
        return UnknownFile(self.context, self.source) if has_more else None


def may_start_an_agent(text: str) -> bool:
    """Judge a whole file by its text, in which one command may take several lines."""
    has_word = any(
        word in text for word in (*FLAG_WORDS, "--allowed", "mcp-config", "mcp_servers.")
    )
    is_near = has_word and _FLAGS.search(" ".join(text.split()))
    return bool(is_near or _ADDS_A_SERVER.search(text))


def scripts_in(value: Json, at: JsonPath = ()) -> Iterator[tuple[JsonPath, str]]:
    """Yield each text that starts an agent with flags that bear on MCP."""
    if isinstance(value, list) and any(re.fullmatch(r"--[\w-]+(=.*)?", str(x)) for x in value):
        value = shlex.join(map(str, value))
    if isinstance(value, dict | list):
        for step, child in children(value):
            if not (isinstance(child, str) and PROSE.search(str(step))) or "scripts" in at:
                yield from scripts_in(child, (*at, step))
    elif isinstance(value, str):
        # A Makefile may mark a command with one of these signs.
        script = re.sub(r"(?m)^\t[@+-]+", "", logical_lines(value))
        is_run = any(_IS_RUN.search(str(step)) for step in at)
        if _FLAGS.search(script) or (is_run and _ADDS_A_SERVER.search(script)):
            yield at, script
