"""The base class for a file that wraps settings which another reader already understands.

A skill's `allowed-tools` means what `permissions.allow` means in Claude Code's settings, and a
workflow may hold a whole settings file in one input. Such a reader only lists its `parts`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

from checker.agents.common.accounting.commands import Command
from checker.agents.common.files import HostFile
from checker.agents.servers import Declared
from checker.core.digest import digest
from checker.core.jsonvalue import JsonObject, JsonPath
from checker.policy.rules import Rule, Task

LIMITS_TOOLS = "tools is a list"
"""The setting that says whether an agent is held to the tools that it lists."""
_PLUGIN_FOLDERS = ("skills", "commands", "agents", "hooks")


class Part(NamedTuple):
    file: HostFile
    label: str = ""
    """Tells apart the parts that apply separately, such as the jobs of a workflow."""


class CompositeFile(HostFile):
    containers = ()
    shares_servers: ClassVar[bool] = False
    is_agent: ClassVar[bool] = False
    """Whether it may use every tool unless it lists some under `tools`."""

    def read_parts(self) -> Iterable[Part]:
        return ()

    def own_settings(self) -> JsonObject:
        """Return the settings that affect MCP permissions and that no part holds."""
        return {}

    def tracked(self) -> JsonObject:
        """Return those that are stored only by their digest."""
        return {}

    def part(
        self,
        reader: type[HostFile],
        value: JsonObject,
        origins: JsonPath | Mapping[str, JsonPath] = (),
        label: str = "",
    ) -> Part:
        """Read `value` as if it were a file of its own. For `origins`, see `Source.view`."""
        given = {key: one for key, one in value.items() if one is not None}
        file = reader(self.context, self.source.view(given, origins))
        file.project = self.project
        return Part(file, label)

    def words(self, at: JsonPath) -> list[str]:
        """Return a list of tools, which may also be written as one text."""
        if isinstance(self.source.at(at), list):
            return [word for _, text in self.source.texts(at) for word in split_tools(text)]
        return split_tools(self.source.text(at))

    @cached_property
    def parts(self) -> list[Part]:
        return list(self.read_parts())

    @cached_property
    def project(self) -> Path:
        """The folder that holds the agent's own folder, or the plugin's folder."""
        path = self.source.path
        folders = [one for one in path.parents if not self.context.folder.is_relative_to(one)]
        own = [one for one in folders if one.name.startswith(".")]
        own += [one for one in folders if one.name in _PLUGIN_FOLDERS]
        return own[0].parent if own else path.parent

    def servers(self) -> dict[str, Declared]:
        return dict(self._servers.values())

    def settings(self) -> JsonObject:
        return self._joined(self.own_settings(), lambda file: file.settings())

    def other_settings(self) -> JsonObject:
        digests = {key: digest(value) for key, value in self.tracked().items() if value}
        other = self._joined(digests, lambda file: file.other_settings())
        if self.is_agent and (other or self.settings()):
            tools = self.words(("tools",))
            other[LIMITS_TOOLS] = bool(tools) and "*" not in tools
        return other

    def commands(self) -> Iterator[Command]:
        for part in self.parts:
            yield from part.file.commands()

    def named_files(self) -> list[Path]:
        return sorted({path for part in self.parts for path in part.file.named_files()})

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        """A part's refusals apply to that part alone, so they must not undo another's grants."""
        for file, label in self.parts:
            rules = tuple(file.rules(servers))
            alone = Task("", "", rules)
            open_servers = {one.server for one in rules if one.effect == "allow" and one.is_pattern}
            for rule in rules:
                is_grant = rule.effect == "allow" and alone.permission(rule.server, rule.tool)
                if is_grant or rule.server in open_servers:
                    own = self._servers.get((label, rule.server))
                    yield replace(rule, server=own[0]) if own else rule

    def spelling(self, server: str) -> str:
        spellings = (part.file.spelling(server) for part in self.parts)
        return max(spellings, key=len, default="{tool}")

    def _joined(self, own: JsonObject, of_part: Callable[[HostFile], JsonObject]) -> JsonObject:
        joined = {key: value for key, value in own.items() if value}
        for file, label in self.parts:
            for key, value in of_part(file).items():
                name = f"{label}: {key}" if label else key
                joined[name] = [joined[name], value] if name in joined else value
        return joined

    @cached_property
    def _servers(self) -> dict[tuple[str, str], tuple[str, Declared]]:
        """By label and written name. If labels disagree on a server, the later is `NAME@LABEL`."""
        first: dict[str, Declared] = {}
        servers = {}
        for file, label in self.parts:
            for name, declared in file.servers().items():
                is_same = first.setdefault(name, declared).entry == declared.entry
                servers[label, name] = (name if is_same else f"{name}@{label}", declared)
        return servers


class ToolList(HostFile):
    """A part that lists tools as `SERVER/TOOL` under `deny` and `allow`. `*` stands for all."""

    containers = ()
    unrelated = ("*",)

    def settings(self) -> JsonObject:
        names = {"allow": "allowed", "deny": "denied"}
        return {names[key]: sorted(set(one)) for key, one in self.source.value.items() if one}

    def rules(self, servers: Sequence[str]) -> Iterator[Rule]:
        for effect in ("deny", "allow"):
            for at, text in self.source.texts((effect,)):
                server, _, tool = text.rpartition("/")
                for one in servers if server == "*" else [server]:
                    yield self.rule(effect, one, tool, at)


def split_tools(text: str) -> list[str]:
    """Split at commas and spaces, but not within the brackets of a rule such as `Bash(git add)`."""
    return re.findall(r"(?:\([^()]*\)|[^\s,\"'\[\]])+", text)
