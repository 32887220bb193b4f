"""Holds a repository to its policies. Nothing is started or contacted."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from checker.access.names import TooComplexError
from checker.agents.common.draft import Draft
from checker.config.model import Config
from checker.control.policy import servers, wording
from checker.control.policy.edits import Remedy, Search
from checker.control.policy.exemptions import Exemptions, under
from checker.control.policy.inventory import Definition, Inventory, Unread
from checker.control.policy.known_tools import KnownTools
from checker.control.policy.loading import with_own
from checker.control.policy.model import Exemption, Policy, Subject
from checker.control.policy.repository_name import name_here
from checker.control.policy.servers import ServerBreach
from checker.control.policy.unasked import ToolBreach, Unasked
from checker.core.errors import Place, UnavailableError
from checker.core.findings import Finding, LeftOut
from checker.formats.document import Document

_NO_HINTS = "approved by name and not on record, so the policy cannot tell if it is destructive"


class Verdict(NamedTuple):
    findings: list[Finding]
    """One that an exception covers has the level `waived`."""
    left_out: list[LeftOut]
    servers: list[tuple[str, Place, Place]]
    """The name and the line of each server in breach, with the policy's line."""
    tools: list[ToolBreach]
    """The breaches of `never_unasked`. Like the servers, they have no exception."""


class _Found(NamedTuple):
    """A breach in a server's entry."""

    server: Definition
    breach: ServerBreach
    exemption: Exemption | None
    is_excused: bool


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
        self.inventory = Inventory(config, (policy.path for policy in self.policies))
        repository = config.scanner.worktree.repository
        self._exemptions = Exemptions(self.inventory, name or partial(name_here, repository))
        self._config_flag = ["--config", config_flag] if config_flag else []
        self._policy_flags = [word for policy in given for word in ("--policy", policy.name)]

    def config_sparing_forbidden(self) -> Config:
        """Return the config with a mark on each server that is not allowed, so that none starts."""
        config = self.inventory.config
        forbidden = {(s.place.file, s.identity.name) for s in self.breaking("allow", "deny")}
        actors = (actor for setup in config.agents.values() for actor in setup.actors.values())
        used = [(s.place, name, s.in_config) for a in actors for name, s in a.servers.items()]
        used += ((config.places.get("servers"), name, name) for name in config.servers)
        return config.forbidding(
            {own for at, name, own in used if at and (at.file, name) in forbidden}
        )

    def breaking(self, *rules: str) -> list[Definition]:
        """Return the entries that break one of these rules, with no exception."""
        found = self._in_entries
        return [one.server for one in found if one.breach.rule in rules and not one.is_excused]

    def verdict(self, known: KnownTools) -> Verdict:
        findings = [under(one.exemption, self._of_server(one)) for one in self._in_entries]
        left_out: list[LeftOut] = []
        for policy in self.policies:
            for unread in self.inventory.unread:
                findings += (found := list(self._of_unread(policy, unread)))
                left_out += self._unchecked(policy, unread.place, unread.why) * (not found)
            for place in self.inventory.unknown_agents if policy.never_unasked else ():
                left_out += self._unchecked(policy, place, "its agent's approvals are not known")
        unasked, tools = self._unasked(known), []
        for draft in (*self.inventory.drafts, None) if unasked.rules else ():
            breaches = self._tool_breaches(unasked, draft)
            findings += self._of_tools(unasked, draft, [one for one in breaches if one.is_certain])
            standing = [one for one in breaches if not self._excuses(one)]
            tools += [one for one in standing if one.is_certain]
            doubted = (one for one in standing if not one.is_certain)
            left_out += (
                LeftOut("tool", f"{one.server.route.name} / {one.tool}", _NO_HINTS)
                for one in doubted
            )
        # An entry in an excused file still breaks the policy where a job elsewhere uses it.
        findings.sort(key=lambda finding: finding.level != "error")
        distinct: dict[tuple[str, Place | None], Finding] = {}
        for finding in findings:
            distinct.setdefault((finding.message, finding.place), finding)
        entries = (one for one in self._in_entries if not one.is_excused)
        named = [(e.server.identity.name, e.server.place, e.breach.rule_place) for e in entries]
        return Verdict([*distinct.values()], [*dict.fromkeys(left_out)], named, tools)

    def edits(
        self, known: KnownTools, edited: Mapping[Path, Document]
    ) -> tuple[dict[Path, Document], list[str]]:
        """Add the edits that meet `never_unasked` to `edited`. Also say what each does."""
        unasked, documents, effects = self._unasked(known), dict(edited), []
        for draft in self.inventory.drafts if unasked.rules else ():
            by_server: dict[str, list[ToolBreach]] = {}
            for breach in self._standing(unasked, None, draft):
                by_server.setdefault(breach.server.route.name, []).append(breach)
            for server, breaches in by_server.items():
                remedy = self._remedy(unasked, draft, server, documents)
                documents |= remedy.documents
                effects += wording.effects(breaches, remedy)
        return documents, effects

    @cached_property
    def _in_entries(self) -> list[_Found]:
        exemptions = self._exemptions
        return [
            _Found(
                server, breach, exemptions.closest(policy, about), exemptions.excuse(policy, about)
            )
            for server in self.inventory.definitions
            for policy in self.policies
            for breach in servers.breaches_of(policy, server, self.inventory)
            for about in [exemptions.about_server(server, breach)]
        ]

    def _of_server(self, found: _Found) -> Finding:
        is_pinnable = found.breach.rule == "pinned" and servers.pinnable(
            found.server, self.inventory
        )
        command = self._command("fix", "--pin", *self._policy_flags) if is_pinnable else ""
        return wording.of_server(found.breach, found.server.identity.name, command)

    def _of_unread(self, policy: Policy, unread: Unread) -> Iterator[Finding]:
        text = self.inventory.identity("", {"command": "sh", "args": ["-c", unread.text]})
        for breach in servers.breaches_in(policy, unread, text):
            exemption = self._exemptions.closest(policy, self._about_file(unread.place))
            yield under(exemption, wording.of_server(breach, None))

    def _unchecked(self, policy: Policy, place: Place, why: str) -> list[LeftOut]:
        is_excused = self._exemptions.excuse(policy, self._about_file(place))
        return [] if is_excused else [LeftOut("file", str(place), f"not held to the policy: {why}")]

    def _about_file(self, place: Place) -> Subject:
        return Subject(self.inventory.identity("", {}), (), self._exemptions.files([place]))

    def _unasked(self, known: KnownTools) -> Unasked:
        rules = [rule for policy in self.policies for rule in policy.never_unasked]
        return Unasked(self.inventory, known, rules)

    def _tool_breaches(
        self, unasked: Unasked, draft: Draft | None, server: str | None = None
    ) -> list[ToolBreach]:
        """Without a draft, return those of the team's own hosts."""
        try:
            return list(unasked.in_draft(draft, server) if draft else unasked.in_own_hosts())
        except TooComplexError:
            raise UnavailableError(
                "the rules overlap in too many ways to be held to the policy",
                place=draft.files[0].place() if draft else None,
                fix="Use fewer patterns with a wildcard in the middle.",
            ) from None

    def _standing(self, unasked: Unasked, server: str | None, draft: Draft) -> list[ToolBreach]:
        breaches = self._tool_breaches(unasked, draft, server)
        return [breach for breach in breaches if breach.is_certain and not self._excuses(breach)]

    def _excuses(self, breach: ToolBreach) -> bool:
        return self._exemptions.excuse(self._policy_of(breach), self._exemptions.about_tool(breach))

    def _policy_of(self, breach: ToolBreach) -> Policy:
        return next(policy for policy in self.policies if policy.name == breach.rule.place.file)

    def _remedy(
        self, unasked: Unasked, draft: Draft, server: str, edited: Mapping[Path, Document]
    ) -> Remedy:
        judge = partial(self._standing, unasked, server)
        return Search(self.inventory, draft, judge, edited).remedy()

    def _of_tools(
        self, unasked: Unasked, draft: Draft | None, breaches: Sequence[ToolBreach]
    ) -> Iterator[Finding]:
        """Give one finding for all that one line lets run on one server."""
        groups: dict[tuple[object, ...], tuple[Exemption | None, list[ToolBreach]]] = {}
        for breach in breaches:
            about = self._exemptions.about_tool(breach)
            exemption = self._exemptions.closest(self._policy_of(breach), about)
            key = (
                breach.server.route.name,
                breach.place,
                breach.rule,
                breach.is_pattern,
                exemption,
            )
            groups.setdefault(key, (exemption, []))[1].append(breach)
        remedies: dict[str, Remedy] = {}
        for exemption, group in groups.values():
            if any(
                _includes(other[0], group[0])
                for same, other in groups.values()
                if same == exemption
            ):
                continue
            server = group[0].server.route.name
            if draft and server not in remedies and not self._excuses(group[0]):
                remedies[server] = self._remedy(unasked, draft, server, {})
            remedy = remedies.get(server, Remedy({}, {}, ()))
            fix = self._command("fix", *self._policy_flags)
            yield under(
                exemption,
                wording.of_tools(group, wording.way_out(group, remedy, fix, self._record)),
            )

    @property
    def _record(self) -> str:
        has_config = self.inventory.config.path.exists()
        return f'{self._command("record")} --why "..."' if has_config else "checker init"

    def _command(self, *words: str) -> str:
        return shlex.join(["checker", *words, *self._config_flag])


def _includes(wide: ToolBreach, narrow: ToolBreach) -> bool:
    """Whether a breach for all of a server's tools says all that one for a pattern would."""
    where = (
        (b.server.route.name, b.place, b.rule.place.file, b.is_pattern) for b in (wide, narrow)
    )
    return wide.is_pattern and len({*where}) == 1 and wide.tool == "*" != narrow.tool
