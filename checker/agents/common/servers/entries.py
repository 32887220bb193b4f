"""Gives an actor a file's servers, with the rules and the residue in their entries."""

from collections.abc import Iterator
from typing import ClassVar

from checker.access.rules import Level, Rule, TaskUse
from checker.agents.common.draft import ActorDraft, named_tool
from checker.agents.common.servers.definitions import TYPE_KEYS, ServerDefinitions
from checker.agents.common.servers.guarded import track_guard
from checker.agents.common.servers.written import WrittenServer
from checker.agents.common.settings import key_for
from checker.core.jsonvalue import JsonPath
from checker.core.shapes import Shapes, each, fits
from checker.core.text import glob_matches

_SCOPES = [(*holder, key) for holder in ((), ("oauth",), ("auth",)) for key in ("scope", "scopes")]


class ServerEntries(ServerDefinitions):
    """An agent's adapter overrides what its agent does differently."""

    title: ClassVar[str] = "the host"
    """The agent's name in messages."""
    unrelated: ClassVar[Shapes] = {
        **each("description name title version note* homepage", str),
        **each("icon* gallery", object),
        "*timeout*": (float, {"*": float}),
        "*Timeout*": float,
    }
    """The keys of an entry that have no bearing on what the server may do."""

    def add_to(self, actor: ActorDraft) -> list[Rule]:
        """Give the actor these servers. Return a refusal for each other one that is off."""
        refusals = []
        for name, at in self.entries.items():
            if name in self.enabled:
                actor.servers[name] = declared = self.declared(at)
                actor.written_servers.append(WrittenServer(name, self.settings, at, declared))
                self.track_entry(actor, name, at)
                continue
            self._report_unchecked(name, at)
            if self.has_connection(at):
                written = WrittenServer(name, self.settings, at, is_off=self.is_off(at))
                actor.written_servers.append(written)
                actor.track(self.settings, at, "none" if self.is_off(at) else "opens")
            elif self.is_off(at):
                self._take_unrelated(at)
                place = self.settings.place(at)
                refusals.append(Rule(Level.REFUSED, name, "*", place=place, task_use="skip"))
            else:
                actor.track(self.settings, at, "none", value=True)
        return refusals

    def named_tools(
        self, level: Level, server: str, at: JsonPath, task_use: TaskUse | None = None
    ) -> Iterator[Rule]:
        """Take a list in which the agent does not support wildcards, and yield a rule for each."""
        for place, tool in self.settings.texts(at):
            yield from self.exact(level, server, tool, place, task_use)

    def exact(
        self, level: Level, server: str, tool: str, at: JsonPath, task_use: TaskUse | None = None
    ) -> Iterator[Rule]:
        if "*" in tool:
            message = f"{self.title} does not support wildcards here, so `{tool}` matches no tool"
            self.settings.ignored(at, message, "List each tool by its full name.")
            task_use = "skip"
        yield named_tool(level, server, tool, self.settings.place(at), task_use)

    def one_or_all(self, level: Level, server: str, tool: str, at: JsonPath) -> Iterator[Rule]:
        """Yield a rule for a setting in which the only wildcard is a lone `*`."""
        if tool == "*":
            yield Rule(level, server, tool, place=self.settings.place(at))
        else:
            yield from self.exact(level, server, tool, at)

    def _report_unchecked(self, name: str, at: JsonPath) -> None:
        reason, fix = "it is disabled", ""
        if self.is_marked_on(at):
            reason = self.why_unread(at)
        elif not self.is_off(at):
            reason = f"it is marked as disabled, but {self.title} may load it all the same"
            fix = "Remove the server, or remove the mark so that it is checked."
        self.settings.not_covered(at, f"server {name} is not checked, because {reason}", fix)
        self.settings.context.masked(
            self.settings.peek(*at), f"server {name}", self.settings.place(at)
        )

    def _take_unrelated(self, at: JsonPath) -> None:
        for key in self.settings.keys(at):
            shapes = (shape for glob, shape in self.unrelated.items() if glob_matches(glob, key))
            is_unrelated = any(fits(self.settings.peek(*at, key), shape) for shape in shapes)
            if is_unrelated or key in (*TYPE_KEYS, "enabled", "disabled"):
                self.settings.take((*at, key))

    def track_entry(self, actor: ActorDraft, name: str, at: JsonPath) -> None:
        settings = self.settings
        self._take_unrelated(at)
        actor.runs(settings, (*at, "headersHelper"))
        declared = actor.servers[name]
        # A guard with an address gets the file too, though the server behind it does not.
        of_guard = settings.peek(*at, "envFile") if declared.guard else None
        if isinstance(env_file := declared.entry.get("envFile", of_guard), str) and env_file:
            actor.env_files[declared.project / env_file.replace("${workspaceFolder}", ".")] = None
        if isinstance(settings.peek(*at, "oauth", "callbackPort"), int):
            settings.take((*at, "oauth", "callbackPort"))
        for place in ((*at, *path) for path in _SCOPES):
            scopes = settings.peek(*place)
            if scopes and fits(scopes, (str, [str])):
                # Without a list, the agent asks for whatever scopes the server offers.
                settings.take(place)
                actor.track(settings, place, "closes", value=True, server=name)
                for scope in scopes.split() if isinstance(scopes, str) else scopes:
                    actor.track(
                        settings, place, "opens", f"{key_for(place)} has {scope}", True, name
                    )
        if guard := declared.guard:
            track_guard(actor, settings, name, at, guard)


class UsualEntries(ServerEntries):
    """The form that most agents share."""

    containers: ClassVar[tuple[JsonPath, ...]] = (("mcpServers",), ("servers",))
    allows_bare = True


USUALLY_UNRELATED: Shapes = each("name description version globalShortcut", (str, float))
"""The keys at the top of such a file that have no bearing on MCP."""
