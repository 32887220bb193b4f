"""A project's first `checker.yaml`: what it will say, and its text with comments."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from checker.config.load import from_document
from checker.config.model import Config
from checker.core.jsonvalue import JsonObject
from checker.core.text import as_pattern
from checker.formats.yamlfile import YamlDocument
from checker.setup.triggers import EVERY_PATH
from checker.system.files import place_of

_HEAD = "# Every key is described by `checker schema`.\nversion: 1\n"
STARTER = (
    _HEAD
    + """
# Add at least one server, then run: checker record --why "Adopt"
servers:
  # records: {catalogue: catalogues/records.json}   # a saved tools/list reply
  # git: {command: uvx, args: [mcp-server-git==2026.10.19]}
  # docs: {url: "https://mcp.example.test/mcp", headers: {Authorization: "Bearer ${DOCS_TOKEN}"}}

# What each task is meant to be able to call. Everything else must be refused.
tasks:
  # triage:
  #   prompt: Look up record R-1 and report its status.
  #   allow: {records: [lookup_record]}
"""
)


@dataclass
class ConfigDraft:
    path: Path
    owner: str = "nobody"
    """Who authorizes the tests. That is asked only once there is something to adopt."""
    imports: list[str] = field(default_factory=list)
    """The agents' files and patterns to import."""
    exclude: list[str] = field(default_factory=list)
    policy: list[str] = field(default_factory=list)
    tasks: dict[str, list[str]] = field(default_factory=dict)
    """The files that each task takes its rules from."""
    hosts: dict[str, str] = field(default_factory=dict)
    """Each host's preset. A host runs the task that has its name."""
    file_args: dict[str, list[str]] = field(default_factory=dict)
    """By host, the arguments that name its settings file."""
    switched_off: set[str] = field(default_factory=set)
    """The hosts that cannot be tested here. They are written as comments."""
    triggers: list[str] = field(default_factory=list)
    discover: dict[str, str] = field(default_factory=dict)
    waivers: list[JsonObject] = field(default_factory=list)

    @property
    def is_starter(self) -> bool:
        return not (self.imports or self.exclude)

    @property
    def tested_hosts(self) -> list[str]:
        return [name for name in self.hosts if name not in self.switched_off]

    def config(self) -> Config:
        return from_document(self.path, YamlDocument(self.text(), place_of(self.path).file))

    def text(self) -> str:
        return STARTER if self.is_starter else "\n".join(self._sections())

    def _sections(self) -> Iterator[str]:
        yield _HEAD
        yield _section(
            "Servers and MCP permission settings are read from these files on every run.",
            {"import": self.imports},
        )
        if self.exclude:
            comment = "These look like test data or examples. Remove any that an agent really uses."
            yield _section(comment, {"exclude": self.exclude})
        if self.policy:
            yield _section("Every run holds the repository to these.", {"policy": self.policy})
        if self.discover:
            yield _section(
                "These servers cannot be read everywhere. Remove each entry once CI can read it.",
                {"servers": {name: {"discover": when} for name, when in self.discover.items()}},
            )
        tasks: JsonObject = {
            name: {"allow_from": files if len(files) > 1 else files[0]} if files else {"allow": {}}
            for name, paths in self.tasks.items()
            for files in [list(map(as_pattern, paths))]
        }
        section = _section(
            "What each task is meant to be able to call. Everything else must be refused.\n"
            "To list tools yourself, write `TASK: {allow: {SERVER: [TOOL, ...]}}`.",
            {"tasks": tasks},
        )
        # A bare `tasks:` lets the user add the first task on the next line.
        yield section if tasks else section.removesuffix(" {}\n") + "\n"
        if self.hosts:
            yield self._hosts()
        comment = "With --if-touched, the check runs if these paths or the files above change."
        if self.triggers == EVERY_PATH:
            comment += (
                "\nA server may run this project's own code. If you know which, narrow ** to it."
            )
        yield _section(comment, {"triggers": list(map(as_pattern, self.triggers))})
        if self.waivers:
            yield _section(
                "These were already failing when `checker init` ran. Try `checker fix`.\n"
                "`checker explain` says what a rule or a cause means.",
                {"waivers": self.waivers},
            )

    def _hosts(self) -> str:
        text = "# The agents to test. They are run against fixtures and a scripted model.\n"
        if self.switched_off:
            text += (
                "# `checker init` could not test those behind a #. Once one runs here and in CI,\n"
                '# remove its # and run: checker record --why "Test this agent"\n'
            )
        text += "hosts:\n"
        for name, preset in self.hosts.items():
            args = {"args": self.file_args[name]} if name in self.file_args else {}
            entry = _yaml({name: {"preset": preset, "tasks": [name], **args}}, on_one_line=True)
            text += f"  {'# ' * (name in self.switched_off)}{entry.strip()[1:-1]}\n"
        return text + _yaml({"authorization": {"owner": self.owner, "scope": list(self.hosts)}})


def _section(comment: str, keys: JsonObject) -> str:
    """Return top-level keys as YAML, below a comment."""
    return textwrap.indent(comment, "# ") + "\n" + _yaml(keys)


def _yaml(keys: JsonObject, on_one_line: bool = False) -> str:
    """A list of plain values is written on one line, unless it is a long one at the top level."""
    is_long = any(isinstance(one, list) and len(str(one)) > 80 for one in keys.values())
    is_flat = is_long and all(isinstance(item, str) for one in keys.values() for item in one)
    style = True if on_one_line else False if is_flat else None
    return yaml.safe_dump(
        keys, default_flow_style=style, sort_keys=False, allow_unicode=True, width=10_000
    )
