"""The base class for reading an agent's file. A reader overrides what its agent does differently.

A reader gives four things:

- `servers()`: the servers that the file defines. See `server_file.py`.
- `rules()`: the file's allowlist, which is the tools that run without a person's approval. So "ask"
  counts as a refusal. A tool that runs only because its server marks it read-only is not on the
  allowlist; that is what the cases test.
- `settings()`: the permission settings, which go into the baseline. If a reader returns something
  new for an unchanged file, every existing baseline of that file turns red.
- `other_settings()` and `commands()`: all the rest, except what is known to be unrelated. See
  `accounting/`.

A value is addressed by its path in the file, always named `at`, which also gives its line.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, TypeAlias

from checker.agents import guarding
from checker.agents.common.accounting.commands import Command
from checker.agents.common.accounting.remainder import ELSEWHERE, concealed
from checker.agents.common.server_file import ServerFile
from checker.core.digest import unordered
from checker.core.jsonvalue import Json, JsonObject, JsonPath, present
from checker.policy.rules import Rule

Effect: TypeAlias = Literal["allow", "deny"]


class HostFile(ServerFile):
    server_settings: ClassVar[tuple[str, ...]] = ()
    """The keys of a server's entry that affect what it may do."""
    file_settings: ClassVar[tuple[JsonPath, ...]] = ()
    """The paths of the other settings that affect MCP permissions."""
    unrelated_in_server: ClassVar[tuple[str, ...]] = (
        *("description", "name", "title", "icon*", "version", "gallery", "note*", "homepage"),
        *("*timeout*", "*Timeout*", "oauth.callback*"),
    )
    shares_servers: ClassVar[bool] = True
    """Whether the rules in the project's other files apply to this file's servers."""
    readable: ClassVar[tuple[str, ...]] = ("*scope", "*scopes", "type")
    naming_files: ClassVar[tuple[str, ...]] = ("*.headersHelper",)

    def rules(self, servers: Sequence[str]) -> Iterable[Rule]:
        """Return the file's allowlist as rules. The first rule that matches a tool decides."""
        return ()

    def rules_by_agent(self, servers: Sequence[str]) -> Iterator[Iterable[Rule]]:
        """Yield the rules of each agent that the file sets up. `rules` gives the default one's."""
        yield self.rules(servers)

    def read_only_rules(self) -> Iterable[Rule]:
        """Return the rules for the tools that `rules` leaves open and that are marked read-only."""
        return ()

    def spelling(self, server: str) -> str:
        """Return the template by which a rule in this file names a tool of `server`."""
        return "{tool}"

    def imported_files(self) -> list[Path]:
        """Return each path at which a file that this one imports may be. Most will not exist."""
        return []

    def not_understood(self) -> list[JsonPath]:
        """Return the places whose MCP content is only tracked by digest."""
        return []

    def settings(self) -> JsonObject:
        """Return the settings that affect MCP permissions, and no others."""
        by_server = {
            name: present({key: self.source.at((*at, key)) for key in self.server_settings})
            for name, at in self.entries.items()
        }
        unread = self.unread()
        own = {".".join(map(str, path)): self.source.at(path) for path in self.file_settings}
        servers = {name: one for name, one in by_server.items() if one}
        return present(unordered({**own, "servers": servers or None}) | {"unread": unread or None})

    def stored(self) -> Iterable[JsonPath]:
        lists = (at for at in self.containers if isinstance(self.source.at(at), list))
        return (*self.file_settings, *self.entries.values(), *lists)

    def other_settings(self) -> JsonObject:
        """Every server is named, since this agent may treat it unlike another that has it too."""
        other = super().other_settings()
        for name, at in self.entries.items():
            read = [*self.server_settings]
            if name in self.enabled:
                read += self.defining_keys(at)
            rest = self.rest_of(at, self.unrelated_in_server, read)
            if not self.has_connection(at):
                rest[ELSEWHERE] = True
            if guard := self.guards.get(name):
                rest[guarding.SETTING] = self._stored_guard(guard, at)
            other.setdefault("disabled" if self.is_off(at) else "servers", {})[name] = rest
        return other

    def commands(self) -> Iterator[Command]:
        """A guard's program counts too, in case it is a file of the repository."""
        yield from super().commands()
        for name, guard in self.guards.items():
            if (program := " ".join(guard.program)) != "checker":
                yield self.command(self.entries[name], program)

    def _stored_guard(self, guard: guarding.Guard, at: JsonPath) -> Json:
        stored = present(guard._asdict() | {"program": list(guard.program)})
        # The guard gets the server's variables, and one such as PATH decides what really runs.
        for key in ("env", "environment", "envFile"):
            if variables := self.source.at((*at, key)):
                stored[key] = concealed(variables)
        if not guarding.reads_baseline_of(
            self.context.folder, guard, self.source.at(at), self.project
        ):
            stored["reads another baseline"] = True
            message = "this guard does not find this config, so the cases run without it"
            fix = "Give it --config, with the path from the folder in which the server starts."
            self.not_covered(at, message, fix)
        return self.context.masked(stored, "a guard", self.source.place(at))

    def rule(self, effect: Effect, server: str, tool: str, at: JsonPath) -> Rule:
        """Return a rule in which `tool` may be a pattern."""
        return Rule(effect, server, tool, place=self.source.place(at))

    def exact(self, effect: Effect, server: str, tool: str, at: JsonPath) -> Iterator[Rule]:
        """Yield a rule for a setting in which the agent does not support wildcards."""
        if "*" in tool:
            message = f"{self.host} does not support wildcards here, so `{tool}` matches no tool"
            self.ignored(at, message, "List each tool by its full name.")
        else:
            yield Rule(effect, server, tool, match="exact", place=self.source.place(at))

    def one_or_all(self, effect: Effect, server: str, tool: str, at: JsonPath) -> Iterator[Rule]:
        """Yield a rule for a setting in which the only wildcard is a lone `*`."""
        if tool == "*":
            yield self.rule(effect, server, tool, at)
        else:
            yield from self.exact(effect, server, tool, at)

    def denied_in(self, entries: Mapping[str, JsonPath], key: str) -> Iterator[Rule]:
        """Yield a refusal for each tool that these servers' entries list by name under `key`."""
        for server, at in entries.items():
            for place, tool in self.source.texts((*at, key)):
                yield from self.exact("deny", server, tool, place)

    def ignored(self, at: JsonPath, message: str, fix: str) -> None:
        """Give notice of a setting that the agent itself ignores."""
        self.context.notice("ignored-rule", message, self.source.place(at), fix)

    def unmatched(self, at: JsonPath, rule: str) -> None:
        fix = "Import the file that defines the server, or remove the rule."
        message = f"the rule `{rule}` does not match any server in the config"
        self.context.notice("unmatched-rule", message, self.source.place(at), fix)
