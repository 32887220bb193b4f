"""What every rule is given, with helpers for building its findings."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from checker.config.model import Config
from checker.config.scan.found import FoundFile
from checker.control.diff import ranking
from checker.control.git.base import BaseCommit
from checker.control.state.amendment import new_files
from checker.control.state.comparison import Comparison
from checker.control.state.places import Places
from checker.core.changes import Change, Group
from checker.core.findings import Finding
from checker.core.items import Key
from checker.system.git.repository import Repository


@dataclass(frozen=True)
class RuleContext:
    config: Config
    comparison: Comparison
    record_flags: tuple[str, ...] = ()
    """The flags that `checker record` needs to use the same base and config as this run."""
    repository: Repository | None = None
    base: BaseCommit | None = None
    amended_needs_grant: bool = False
    """Whether the files that `checker record` would import allow more."""
    needs_waivers: bool = False
    needs_renewal: bool = False
    absent: Sequence[str] = ()
    """The servers that this run could not start or reach."""

    @cached_property
    def record_command(self) -> str:
        """The `checker record` command that makes this branch pass."""
        return self.command_without(self.new_and_absent)

    def command_without(self, servers: Iterable[str]) -> str:
        """Return the command that also lets a run go on without these servers."""
        unread = [f"--unread {shlex.quote(name)}" for name in dict.fromkeys(servers)]
        grant = self.needs_grant or self.needs_renewal or bool(unread)
        start = self.command(grant=grant, waive=self.needs_waivers, renew=self.needs_renewal)
        return " ".join([start, *unread])

    @property
    def new_and_absent(self) -> list[str]:
        """The absent servers that the branch adds.

        Only these get `--unread` in the printed command, since an older one may just be down.
        """
        base = self.comparison.base
        return [name for name in self.absent if Key("server", name) not in base]

    @property
    def needs_grant(self) -> bool:
        comparison = self.comparison
        return (
            self.amended_needs_grant or comparison.needs_grant or comparison.history.base_is_damaged
        )

    def command(self, *, grant: bool, waive: bool = False, renew: bool = False) -> str:
        flags = ["--grant"] * grant + [*self.record_flags]
        flags += ["--waive"] * waive + ["--renew"] * renew
        return " ".join(['checker record --why "..."', *flags])

    @cached_property
    def new_files(self) -> list[FoundFile]:
        """The files that nothing checks, and that differ from the base."""
        if self.base and self.base.commit:
            return new_files(self.config, self.base.commit)
        return [file for file in self.config.found if self.base and file.status == "unlisted"]

    @cached_property
    def places(self) -> Places:
        return Places(self.config, self.comparison.base)

    @cached_property
    def tools(self) -> dict[str, list[str]]:
        """The tool names of each server that this run checks."""
        state, in_scope = self.comparison.state, self.comparison.in_scope
        tools: dict[str, list[str]] = {}
        for key in state:
            if key.kind == "tool" and in_scope(key):
                tools.setdefault(key.server, []).append(key.name)
        return tools

    def checks_server(self, server: str) -> bool:
        return self.comparison.in_scope(Key("server", server))

    def placed(self, changes: Iterable[Change]) -> list[Change]:
        return [
            replace(one, place=self.places.of(one.key, one.edits[0].path if one.edits else ()))
            for one in changes
        ]

    def grouped(self, changes: Iterable[Change]) -> list[Group]:
        return ranking.groups(self.placed(changes), self.comparison.state)

    def finding_about(self, rule: str, group: Group, message: str) -> Finding:
        first = group.changes[0]
        place = self.places.of(first.key, group.edits[0].path) if group.edits else first.place
        servers = {change.key.server for change in group.changes}
        if group.renamed:
            place, servers = self.places.of(Key("server", group.renamed[1])), {group.renamed[1]}
        return Finding(
            rule,
            message,
            place=place,
            fix=self.record_command,
            group=group,
            server=(servers.pop() or None) if len(servers) == 1 else None,
        )
