"""Holds a repository to its policies. Nothing is started or contacted."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from checker.config.model import Config
from checker.control.policy import servers, wording
from checker.control.policy.exemptions import Exemptions, is_current, under
from checker.control.policy.inventory import Definition, Inventory
from checker.control.policy.known_tools import KnownTools
from checker.control.policy.loading import with_own
from checker.control.policy.model import Exemption, Policy
from checker.control.policy.repository_name import name_here
from checker.control.policy.servers import ServerBreach
from checker.control.policy.tool_check import ToolCheck
from checker.control.policy.unasked import ToolBreach
from checker.control.policy.unread import unread_places
from checker.core.errors import Place
from checker.core.findings import Finding, LeftOut


class Verdict(NamedTuple):
    findings: list[Finding]
    """One that an exception covers has the level `waived`."""
    left_out: list[LeftOut]
    servers: list[tuple[str, Place, Place]]
    """The name and the line of each server in breach, with the policy's line."""
    tools: list[ToolBreach]
    """The breaches of `never_unasked`. Like the servers, they have no exception."""

    def notes(self) -> list[str]:
        """Say what was left out, for the commands that show no report."""
        return [f"Not checked: {one.name}: {one.reason}." for one in self.left_out]


class _Found(NamedTuple):
    """A breach in a server's entry."""

    server: Definition
    breach: ServerBreach
    exemption: Exemption | None


class PolicyCheck:
    def __init__(
        self,
        config: Config,
        given: Sequence[Policy],
        config_flag: str | None = None,
        name: Callable[[], str] | None = None,
    ) -> None:
        """Add the config's own policies to those `given`. Raises `UsageError`.

        `name` gives the repository's name, where this is not the checkout that CI is running on.
        """
        self.policies = with_own(config, given)
        self.inventory = Inventory(config)
        repository = config.scanner.worktree.repository
        self._exemptions = Exemptions(self.inventory, name or partial(name_here, repository))
        self._commands = _commands(config, given, config_flag)

    def config_with_forbidden_marked(self) -> Config:
        """Return the config with a mark on each server that is not allowed, so that none starts."""
        config = self.inventory.config
        forbidden = {(s.place.file, s.identity.name) for s in self.breaking("allow", "deny")}
        imported = config.servers_by_entry()
        names = {server.name for entry in forbidden for server in imported.get(entry, ())}
        if own := config.places.get("servers"):
            names |= {name for file, name in forbidden if file == own.file}
        return config.forbidding(names)

    def breaking(self, *rules: str) -> list[Definition]:
        """Return the entries that break one of these rules, with no exception."""
        return [one.server for one in self._standing if one.breach.rule in rules]

    def tools(self, known: KnownTools) -> ToolCheck:
        return ToolCheck(self.policies, self.inventory, self._exemptions, known)

    def verdict(self, known: KnownTools) -> Verdict:
        tools, unread = self.tools(known), list(self._of_unread())
        findings = [*map(self._of_server, self._in_entries)]
        findings += (one for one in unread if isinstance(one, Finding))
        findings += tools.findings(self._commands)
        # An entry in an excused file still breaks the policy where a job elsewhere uses it.
        distinct: dict[tuple[str, Place | None], Finding] = {}
        for finding in sorted(findings, key=lambda finding: finding.level != "error"):
            distinct.setdefault((finding.message, finding.place), finding)
        left_out = (*(one for one in unread if isinstance(one, LeftOut)), *tools.left_out())
        named = [(s.identity.name, s.place, breach.rule_place) for s, breach, _ in self._standing]
        return Verdict([*distinct.values()], [*dict.fromkeys(left_out)], named, tools.standing)

    @cached_property
    def _in_entries(self) -> list[_Found]:
        return [
            _Found(server, breach, self._exemptions.of_server(policy, server, breach))
            for policy in self.policies
            for server in self.inventory.definitions
            for breach in servers.breaches_of(policy, server, self.inventory)
        ]

    @property
    def _standing(self) -> list[_Found]:
        return [one for one in self._in_entries if not is_current(one.exemption)]

    def _of_server(self, found: _Found) -> Finding:
        server, breach, exemption = found
        can_pin = breach.rule == "pinned" and servers.pinnable(server, self.inventory)
        command = self._commands.pin if can_pin else ""
        return under(exemption, wording.of_server(breach, server.identity.name, command))

    def _of_unread(self) -> Iterator[Finding | LeftOut]:
        for unread in dict.fromkeys(unread_places(self.inventory)) if self.policies else ():
            text = self.inventory.identity("", {"command": "sh", "args": ["-c", unread.text]})
            for policy in self.policies:
                exemption = self._exemptions.of_file(policy, unread.place)
                if breach := servers.breach_in(policy, unread, text):
                    yield under(exemption, wording.of_server(breach, None))
                elif not is_current(exemption) and (
                    policy.never_unasked or not unread.lacks_only_rules
                ):
                    yield LeftOut(
                        "file", str(unread.place), f"not held to the policy: {unread.why}"
                    )


def _commands(config: Config, given: Sequence[Policy], config_flag: str | None) -> wording.Commands:
    own = ["--config", config_flag] if config_flag else []
    flags = [*(word for policy in given for word in ("--policy", policy.name)), *own]
    record = shlex.join(["checker", "record", *own]) + ' --why "..."'
    return wording.Commands(
        fix=shlex.join(["checker", "fix", *flags]),
        pin=shlex.join(["checker", "fix", "--pin", *flags]),
        record=record if config.path.exists() else "checker init",
    )
