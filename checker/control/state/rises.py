"""Finds the changes between two states that let an agent or a task do more."""

from collections.abc import Iterator
from functools import cached_property, partial

from checker.access.comparison import Rise, SetupComparison
from checker.access.names import TooComplexError
from checker.access.reach import Project
from checker.access.rules import Level, Ruling
from checker.access.setup import Actor, AgentServer
from checker.access.tasks import Task
from checker.access.widening import Widening, how_wider, widenings
from checker.config.concealment import how_started
from checker.control.state.contents import Contents
from checker.control.state.coverage import Present
from checker.core.items import Key
from checker.core.jsonvalue import JsonObject
from checker.store.config_items import StoredServer, setting_key

NEW_PERMISSION = "a permission is added"
_NEW_ARGUMENTS = "an argument rule is dropped, or may let other calls through"


class Rises:
    """Compares the agents and the tasks of two states.

    Use it under `reading_stored`, since an agent's stored items may not fit together.
    """

    def __init__(self, old: Contents, new: Contents, changed: set[Key], present: Present) -> None:
        self._old, self._new, self._changed, self._present = old, new, changed, present
        self._setups = new.setups({*old.setup_ids, *new.setup_ids})

    @cached_property
    def _before(self) -> Project:
        return Project(self._old.setups(self._setups), self._old.tasks, self._old.tools)

    @cached_property
    def _after(self) -> Project:
        return Project(self._setups, self._new.tasks, self._new.tools)

    def reasons(self) -> dict[Key, str]:
        """Map each item whose change allows more to the reason."""
        reasons: dict[Key, str] = {}
        risen = set()
        for name, setup in self._setups.items():
            remains = partial(self._remains, name)
            old = self._before.setups[name]
            for rise in SetupComparison(
                self._before, self._after, old, setup, remains, self._restarted
            ).rises():
                risen.add(setup.agent)
                for key in self._blamed(rise, Key("rule", agent=name)):
                    reasons.setdefault(key, rise.reason)
        for task in self._new.tasks.values():
            follows = self._only_follows_files(task) and risen.isdisjoint(self._agents_of(task))
            for rise in self._of_task(task, follows):
                for key in self._blamed(rise, Key("allowlist", task=task.name)):
                    reasons.setdefault(key, rise.reason)
        return dict(self._of_servers()) | reasons

    def _blamed(self, rise: Rise, owner: Key) -> list[Key]:
        """Return the causes that changed, or else every change to the agent or the task."""
        keys = [key for key in rise.causes if key in self._changed]
        if not keys and rise.otherwise in self._changed and rise.otherwise:
            return [rise.otherwise]
        return keys or sorted(
            k for k in self._changed if (k.agent, k.task) == (owner.agent, owner.task)
        )

    def _remains(self, setup_id: str, actor_id: str, actor: Actor) -> bool:
        """A file that sets no limit any more is not read, so its being there must tell."""
        setup = self._present.config.agents.get(setup_id)
        if not actor.file or (setup and actor_id in setup.actors):
            return True
        is_read = actor.file in self._files_of_actors
        return actor.kind != "job" and not is_read and self._present.has_file(actor.file)

    @cached_property
    def _files_of_actors(self) -> set[str]:
        setups = self._present.config.agents.values()
        return {actor.file for setup in setups for actor in setup.actors.values()}

    def _of_servers(self) -> Iterator[tuple[Key, str]]:
        for key in self._changed:
            if key.kind == "server" and key in self._old.items and key in self._new.items:
                if why := self._restarted(AgentServer(key.server), AgentServer(key.server)):
                    yield key, why
            elif key.kind == "permission" and not key.task and key not in self._old.permissions:
                yield (
                    key,
                    "an agent can now run this tool, which is under `ignore`, with nobody asked",
                )

    def _restarted(self, old: AgentServer, new: AgentServer) -> str | None:
        def definition(server: AgentServer, contents: Contents) -> JsonObject:
            in_config = contents.config.servers.get(server.in_config or "", StoredServer())
            return server.definition or in_config.definition

        before, after = definition(old, self._old), definition(new, self._new)
        is_started = all("command" in entry or "url" in entry for entry in (before, after))
        if before == after or not is_started or how_started(before) == how_started(after):
            return None
        unasked = next(filter(None, map(self._runs_unasked, (new.in_config, old.in_config))), None)
        return unasked and f"the server is started or reached in another way, and {unasked}"

    def _runs_unasked(self, server: str | None) -> str | None:
        """Say which of a server's tools runs with nobody asked, if any may."""
        project = self._after if server in self._after.tools else self._before
        if server is None or not project.tools.get(server):
            return "its tools are not known"
        allowed = {key.name for key in self._new.permissions if key.server == server}
        running = (
            t for t in project.tools[server] if project.highest_level(server, t) >= Level.UNKNOWN
        )
        tool = min(allowed, default=None) or next(running, None)
        return tool and f"its tool {tool} runs with nobody asked"

    def _of_task(self, task: Task, follows_files: bool) -> Iterator[Rise]:
        earlier = self._old.tasks.get(task.name) or Task(task.name, "", ())
        if earlier.tools_only and not task.tools_only:
            reason = "`tools_only` is dropped, so the task may also use resources and prompts"
            yield Rise(reason, (setting_key(task.name, "tasks"),))
        try:
            found = list(widenings(earlier.access, task.access))
        except TooComplexError:
            yield Rise("the task's rules overlap in too many ways to be compared", ())
            return
        for widening in found:
            if widening.how in ("level", "arguments") and not (
                follows_files and _is_from_files(widening.before, widening.after)
            ):
                yield _rule_rise(task, widening)
        for key in self._changed & self._new.permissions:
            if key.task == task.name and (why := self._of_permission(key, earlier, follows_files)):
                yield Rise(why, (key,))

    def _of_permission(self, key: Key, earlier: Task, follows_files: bool) -> str | None:
        tasks = (earlier, self._new.tasks[key.task])
        before, after = (task.access.about(key.server, key.name) for task in tasks)
        servers = (key.server, key.server.partition("@")[0])
        was_listed = any(key.name in self._old.tools.get(server, ()) for server in servers)
        if follows_files and was_listed and _is_from_files(before, after):
            return None
        if key not in self._old.permissions:
            return NEW_PERMISSION
        return _NEW_ARGUMENTS if how_wider(before, after) == "arguments" else None

    def _only_follows_files(self, task: Task) -> bool:
        """Whether the task's imported rules only restate what the agents that run it are set to.

        Those agents are judged by themselves. But if a guard or another host enforces the task, or
        if it takes its rules from other files now, then its allowlist decides something of its own.
        """
        earlier = self._old.tasks.get(task.name)
        actors = (actor for setup in self._setups.values() for actor in setup.actors.values())
        is_guarded = any(s.guard_task == task.name for a in actors for s in a.servers.values())
        hosts = (host for host in self._new.config.hosts.values() if host.runs(task.name))
        return (
            earlier is not None
            and earlier.allow_from == task.allow_from
            and not is_guarded
            and all(host.preset in self._agents_of(task) for host in hosts)
        )

    def _agents_of(self, task: Task) -> frozenset[str]:
        return self._present.config.task_agents.get(task.name, frozenset())


def _is_from_files(*rulings: Ruling) -> bool:
    """Whether no rule of `checker.yaml` itself decides, before or after."""
    return all(ruling.cause.rule.origin != "rule" for ruling in rulings)


def _rule_rise(task: Task, widening: Widening) -> Rise:
    before, after = widening.before, widening.after
    if widening.how == "arguments":
        matches, reason = [*before.gates[0], *after.gates[0]], _NEW_ARGUMENTS
    else:
        matches = [before.cause, after.cause]
        reason = f"the rule {after.cause.rule.subject} may allow a tool that was not allowed"
    return Rise(reason, tuple(Key("allowlist", name=m.rule.label, task=task.name) for m in matches))
