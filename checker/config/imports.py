"""Take servers and rules from the agents' files, and give each server its name in the config.

A server that several files define alike is read once. Where the definitions differ, each is read,
and the later one is named `NAME@FILE`. The rules in that agent's files then apply to that name,
and in a monorepo each project's rules apply to the nearest project's server.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from checker.agents.claude_code.extensions import name_in_plugin
from checker.agents.common.files import HostFile
from checker.agents.common.names import cleaned
from checker.agents.opencode.merging import merged
from checker.agents.servers import Declared
from checker.config.agent_files import AgentFiles
from checker.config.context import Context
from checker.config.schema import ServerEntry
from checker.core.digest import digest
from checker.core.jsonvalue import Json, JsonObject, map_text
from checker.core.text import is_pattern, nearest
from checker.policy.rules import Approvals, Rule


class Imports:
    def __init__(self, context: Context, files: AgentFiles) -> None:
        self._context = context
        self._files = files
        self._names: dict[str, dict[str, str]] = {}
        """For each file, the name that each of its servers has in the config."""
        self.approvals: list[Approvals] = []
        self.by_task: dict[str, tuple[str, ...]] = {}
        """The files that each task takes rules from."""

    def servers(
        self, imports: Sequence[str], own: Mapping[str, ServerEntry]
    ) -> dict[str, Declared]:
        """Return the servers of the imported files, by their names in the config."""
        servers: dict[str, Declared] = {}
        variants: dict[str, list[str]] = {}
        opened = (self._files.open(("import", n), written) for n, written in enumerate(imports))
        for file in dict.fromkeys(file for files in opened for file in files):
            names = self._names.setdefault(file.name, {})
            for name, declared in file.servers().items():
                same = [one for one in variants.get(name, ()) if _agree(servers[one], declared)]
                names[name] = same[0] if same else name
                if same:
                    continue
                while names[name] in servers:
                    names[name] += f"@{file.name}"
                if names[name] != name and servers[name].project == declared.project:
                    self._context.notice(
                        "differing-server",
                        f"server {name} is defined differently in {servers[name].place.file}, "
                        f"so this one is checked separately, as {names[name]}",
                        declared.place,
                        "Make the two entries agree, or give them different names.",
                    )
                servers[names[name]] = declared
                variants.setdefault(name, []).append(names[name])
                if entry := own.get(names[name]):
                    self._track_replaced(file, name, declared.entry, entry.as_written())
        return servers

    def _track_replaced(
        self, file: HostFile, name: str, theirs: JsonObject, ours: JsonObject
    ) -> None:
        """The agent still uses a value that `checker.yaml` replaces, so an edit to it counts."""
        replaced = {
            key: {one: value[one] for one in value.keys() & ours[key]}
            if isinstance(value, dict)
            else value
            for key, value in theirs.items()
            if key in ours
        }
        digests = {f"{name}: replaced {key}": digest(one) for key, one in replaced.items() if one}
        self._files.other_settings[file.name] |= digests

    def review(self, servers: Collection[str], tasks: Collection[str]) -> None:
        """Give notice of faulty rules in the imported files, even if no task uses them."""
        for file in self._files.readers.values():
            self._review_guards(file, tasks)
            names = self._names_for(file, servers)
            if_read_only = _renamed(file.read_only_rules(), self._names.get(file.name, {}))
            for rules in file.rules_by_agent(list(names)):
                self.approvals.append(Approvals(_renamed(rules, names), if_read_only))
            allowing = [one for one in self._rules_of(file, names) if one.effect == "allow"]
            if not tasks and (place := next((r.place for r in allowing if r.place), None)):
                message = "no task uses this file, so its rules are not checked"
                fix = f"Add a task with `allow_from: {file.name}`."
                self._context.notice("not-covered", message, place, fix)

    def _review_guards(self, file: HostFile, tasks: Collection[str]) -> None:
        for name, guard in file.guards.items():
            own, place = self._names[file.name][name], file.source.place(file.entries[name])
            if guard.server != own:
                message = f"the guard of server {own} names another server, `{guard.server}`"
                self._context.notice("unmatched-rule", message, place, f"Write `--server {own}`.")
            if guard.task is not None and guard.task not in tasks:
                message = (
                    f"server {own} cannot start, as its guard's task `{guard.task}` is unknown"
                )
                self._context.notice("unmatched-rule", message, place, nearest(guard.task, tasks))

    def rules(
        self, task: str, entries: Sequence[str], servers: Collection[str]
    ) -> list[list[Rule]]:
        """Return each file's allowlist, as rules of which the first that matches decides."""
        at = ("tasks", task, "allow_from")
        opened = {written: self._files.open(at, written) for written in entries}
        files = list(dict.fromkeys(file for files in opened.values() for file in files))
        self.by_task[task] = tuple(file.name for file in files)
        rules = {one: self._rules_of(one, self._names_for(one, servers)) for one in merged(files)}
        for written in (one for one in entries if not is_pattern(one)):
            own = rules.get(opened[written][0])
            if own is not None and not any(rule.effect == "allow" for rule in own):
                message = f"{written} does not allow any tool of the servers in the config"
                fix = (
                    "That is right if a person approves every call. Otherwise name the file that "
                    "holds the allowlist, or list the tools under `allow`."
                )
                place = self._context.document.place(at)
                self._context.notice("unmatched-rule", message, place, fix)
        return list(rules.values())

    def _names_for(self, file: HostFile, servers: Collection[str]) -> dict[str, str]:
        """Map each name by which the file's rules can know a server to its name in the config.

        The file's own servers come first, then those of the same agent, then those of the nearest
        project above. The servers of a project beside the file's own are out of its reach.
        """

        def rank(other: HostFile) -> tuple[bool, bool, bool, int]:
            is_above = other.shares_servers and file.project.is_relative_to(other.project)
            depth = len(other.project.parts) if is_above else 0
            return other.name == file.name, is_above and other.host == file.host, is_above, depth

        defining = [self._files.readers[name] for name, names in self._names.items() if names]
        in_reach = [
            one
            for one in defining
            if file.project.is_relative_to(one.project) or one.project.is_relative_to(file.project)
        ]
        imported = {own for one in defining for own in self._names[one.name].values()}
        names: dict[str, str] = {}
        for other in sorted(in_reach, key=rank, reverse=True):
            names = self._names[other.name] | names
        names = {name: name for name in servers if name not in imported} | names
        if "mcp__plugin_" in (text := file.source.document.text):
            for other in defining:
                for name, own in self._names[other.name].items():
                    if cleaned(in_plugin := name_in_plugin(other.project, name)) in text:
                        names[in_plugin] = own
        return names

    def _rules_of(self, file: HostFile, names: Mapping[str, str]) -> list[Rule]:
        """Return the file's rules that can apply, with the servers named as in the config."""
        rules: list[Rule] = []
        decided: dict[str, Rule] = {}
        for rule in file.rules(list(names)):
            if rule.server not in names:
                message = f"server {rule.server} is not in the config, so its rules are not read"
                place = file.source.place(file.entries.get(rule.server, ()))
                fix = (
                    "If another file says how to reach it, add that file to `import`. Otherwise "
                    "add the server under `servers`."
                )
                self._context.notice("unmatched-rule", message, place, fix)
            elif rule.server not in decided:
                spelling = file.spelling(rule.server)
                rules.append(replace(rule, server=names[rule.server], spelling=spelling))
                if rule.is_pattern and rule.tool == "*":
                    decided[rule.server] = rule
            elif rule.place and rule.tool != "*" and rule.effect != decided[rule.server].effect:
                message = (
                    f"the rule to {rule.effect} {rule.server} / {rule.tool} never applies, "
                    f"because {file.host} gives priority to a rule for the whole server"
                )
                fix = "Narrow or move the rule for the whole server."
                self._context.notice("ignored-rule", message, rule.place, fix)
        # Neighbouring rules with the same effect are sorted, so that reordering is no change.
        runs = (run for _, run in groupby(rules, key=lambda rule: rule.effect))
        return [
            rule for run in runs for rule in sorted(run, key=lambda one: (one.server, one.tool))
        ]


def _renamed(rules: Iterable[Rule], names: Mapping[str, str]) -> tuple[Rule, ...]:
    return tuple(replace(one, server=names[one.server]) for one in rules if one.server in names)


def _agree(one: Declared, other: Declared) -> bool:
    """Return whether both are the same server. One file may leave the transport unstated."""

    def comparable(declared: Declared) -> Json:
        entry = {**declared.entry, "transport": None}
        return map_text(entry, lambda text: re.sub(r"\$\{(\w+):-(?:\$\1)?\}", r"${\1}", text))

    transports = {one.entry.get("transport"), other.entry.get("transport")} - {None}
    return comparable(one) == comparable(other) and len(transports) < 2
