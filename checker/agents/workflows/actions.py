"""Read the steps of a GitHub workflow or composite action that run an agent.

The inputs of the agents' own actions, and an agent's command line under `run`, are read as
settings. Any other text that names MCP tools or servers, as in a matrix or another action's input,
is tracked by its digest. Prompts and names are prose, and do not count.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from checker.agents.claude_code.files import ClaudeSettings
from checker.agents.common.accounting.commands import Command
from checker.agents.common.composite import CompositeFile, Part
from checker.agents.common.variables import from_actions
from checker.agents.workflows.command_line import Invocation, commands, invocation_in
from checker.core.errors import CheckerError
from checker.core.jsonvalue import JsonObject, JsonPath, descendants, mapping_or_empty
from checker.formats.source import Source

_ACTIONS = {"claude-code": "claude", "run-gemini-cli": "gemini", "codex-action": "codex"}
_AGENT = re.compile("claude|codex|gemini|copilot|opencode|cursor|agent")
_ARGUMENTS = ("claude_args", "codex-args", "codex_args")
_BRINGS_SERVERS = ("plugins", "plugin_marketplaces", "extensions", "codex-home", "codex_home")
PROSE = re.compile(r"(?i)prompt$|instructions$|^(?:name|description|body|title|if)$")
_MCP_TEXT = re.compile(
    r"""mcp__\w|(?:mcpServers|mcp_servers)\\?["']?\s*[:.=]|"mcp"\s*:|--(?:additional-)?mcp-config"""
)
_MCP_FLAG = re.compile(
    r"--(?:allowed-?[tT]ools[\s=][^\n]*mcp_|(?:additional-)?mcp-config|dangerously-skip-permissions)"
)
_ENV = re.compile(r"\$\{\{\s*env\.(\w+)\s*\}\}|\$\{(\w+)\}|\$(\w+)")
_WRITES_SERVERS = re.compile(r"""mcpServers\\?["']?\s*:|\[mcp_servers\.|=["']?[^\s]*mcp__\w""")


class _Run(NamedTuple):
    label: str
    at: JsonPath
    invocation: Invocation


class Workflow(CompositeFile):
    host = "GitHub Actions"

    def read_parts(self) -> Iterator[Part]:
        for label, at, invocation in self._runs:
            for reader, value in invocation.as_files():
                yield self.part(reader, value, dict.fromkeys(value, at), label)

    def tracked(self) -> JsonObject:
        with_content = {
            label for file, label in self.parts if file.settings() or file.other_settings()
        }
        arguments = {
            f"{label}: other arguments": sorted(one.unread + one.noted + one.other)
            for label, _, one in self._runs
            if one.unread or one.noted or label in with_content
        }
        return arguments | {"other texts": sorted(map(self.source.text, self._other_texts))}

    def commands(self) -> Iterator[Command]:
        """A settings file that a run is given may have hooks, which name files in turn."""
        yield from super().commands()
        for _, at, invocation in self._runs:
            yield self.command(at, invocation.paths)
            for path in (self.project / one for one in invocation.paths):
                with contextlib.suppress(CheckerError, OSError):
                    if path.resolve().is_relative_to(self.project.resolve()) and path.is_file():
                        given = {"hooks": Source(path).at(("hooks",))}
                        yield from self.part(ClaudeSettings, given, {"hooks": at}).file.commands()

    def named_files(self) -> list[Path]:
        """A folder that a run is given, such as a plugin's, stands for all that is in it."""
        paths = (self.project / one for run in self._runs for one in run.invocation.paths)
        folders = {Path(os.path.normpath(path)) for path in paths if os.path.isdir(path)}  # noqa: PTH112
        return [*super().named_files(), *(one for one in folders if self.project in one.parents)]

    @cached_property
    def project(self) -> Path:
        """A step starts at the top of the checkout, wherever its file is."""
        folders = self.source.path.parents
        return next((one.parent for one in folders if one.name == ".github"), super().project)

    def not_understood(self) -> list[JsonPath]:
        runs = self._runs
        texts = str([self.source.at(run.at) for run in runs])
        filled = {("env", "".join(names)) for names in _ENV.findall(texts)}
        others = [at for at in self._other_texts if at[-2:] not in filled]
        return [run.at for run in runs if run.invocation.unread] + others

    @cached_property
    def _steps(self) -> list[tuple[str, JsonPath]]:
        jobs: dict[str, JsonPath] = {
            job: ("jobs", job, "steps") for job in self.source.mapping(("jobs",))
        }
        jobs.setdefault("action", ("runs", "steps"))
        return [(job, step) for job, at in jobs.items() for step in self.source.listed(at)]

    @cached_property
    def _runs(self) -> list[_Run]:
        """A run is labelled by its job, so that adding an unrelated step changes nothing."""
        runs, labels = [], []
        for job, at, invocation in self.invocations():
            if invocation.files or invocation.lists or invocation.unread or invocation.noted:
                labels.append(job)
                number = labels.count(job)
                runs.append(_Run(f"{job} {number}" if number > 1 else job, at, invocation))
        return runs

    def invocations(self) -> Iterator[tuple[str, JsonPath, Invocation]]:
        for job, step in self._steps:
            run = (*step, "run")
            yield from ((job, *one) for one in self._in_action(step))
            folder = self.source.at((*step, "working-directory"))
            for one in in_script(self._filled(run)):
                one.paths += [f"{folder}/{path}" for path in one.paths if folder]
                yield job, run, one

    def _in_action(self, step: JsonPath) -> Iterator[tuple[JsonPath, Invocation]]:
        uses = self.source.text((*step, "uses")).lower()
        agent = next((agent for name, agent in _ACTIONS.items() if name in uses), None)
        invocation, inputs = Invocation(agent or ""), (*step, "with")
        if agent is None:
            yield from self._in_other_action(uses, inputs)
            return
        for key in self.source.mapping(inputs):
            text = self._filled((*inputs, key)).strip()
            if key in _ARGUMENTS:
                try:
                    invocation.add_arguments(_arguments(text))
                except ValueError:
                    invocation.unread += filter(_MCP_TEXT.search, [text])
            elif not text or PROSE.search(key) or invocation.add_option(key, [text]):
                continue
            elif key in _BRINGS_SERVERS or _MCP_TEXT.search(text):
                invocation.unread.append(f"{key} {text}")
                invocation.paths += text.split()
        yield inputs, invocation

    def _in_other_action(
        self, uses: str, inputs: JsonPath
    ) -> Iterator[tuple[JsonPath, Invocation]]:
        """Of an action that is not known, take the inputs that name an agent's settings file."""
        for key, value in mapping_or_empty(self.source.at(inputs)).items():
            is_settings = _AGENT.search(uses) and re.search("(?i)settings|config|polic", key)
            if isinstance(value, str) and (is_settings or "mcp" in key.lower()):
                text, invocation = self._filled((*inputs, key)).strip(), Invocation("")
                if re.fullmatch(r"\S+\.(?:jsonc?|toml|ya?ml)", text):
                    invocation.add_path(key, text)
                    yield (*inputs, key), invocation

    def _filled(self, at: JsonPath) -> str:
        """Return a step's text with the file's own `env` values in place of their expressions."""
        env: JsonObject = {}
        for length in range(len(at)):
            env |= mapping_or_empty(self.source.at((*at[:length], "env")))

        def fill(match: re.Match[str]) -> str:
            value = str(env.get(match[1] or match[2] or match[3], match[0]))
            # The shell does not read the quotes in a variable's value as quotes.
            is_literal = match[1] or (at[-1] == "run" and not re.search("[\"']", value))
            return value if is_literal else match[0]

        return from_actions(_ENV.sub(fill, self.source.text(at)))

    @cached_property
    def _other_texts(self) -> list[JsonPath]:
        read = {run.at for run in self._runs} | {(*step, "run") for _, step in self._steps}
        return [
            at
            for at, value in descendants(self.source.value)
            if isinstance(value, str) and _MCP_TEXT.search(value) and not PROSE.search(str(at[-1]))
            if not any(at[: len(one)] == one for one in read)
        ]


def in_script(script: str) -> Iterator[Invocation]:
    try:
        found = [one for words in commands(script) if (one := invocation_in(words))]
    except ValueError:
        found = []
    for invocation in found:
        folders = re.findall(r"\bcd\s+[\"']?([\w./-]+)", script)
        invocation.paths += [f"{one}/{path}" for one in folders for path in invocation.paths]
    yield from found
    # A script may also write a settings file, or start an agent in a way that is not known.
    is_read = any(one.files or one.lists or one.noted for one in found)
    is_partly_read = any(one.unread or one.noted for one in found)
    if (_MCP_FLAG.search(script) and not is_read) or (
        _WRITES_SERVERS.search(script) and (is_partly_read or not is_read)
    ):
        yield Invocation("", unread=[script])


def _arguments(text: str) -> list[str]:
    """An action's arguments are written as in a shell, or for Codex as a JSON list."""
    if text.startswith("["):
        return [str(word) for word in json.loads(text)]
    words = [word for command in commands(text) for word in command]
    # An expression may expand to any flags, so it is kept as one that bears on MCP.
    return ["--mcp-expression", *words] if words and words[0].startswith("${") else words
