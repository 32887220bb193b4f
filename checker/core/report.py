"""Everything that one run found. Every report format is made from this alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from checker.core.cases import Boundary
from checker.core.changes import Change, Group
from checker.core.findings import Finding, LeftOut, Problem
from checker.core.jsonvalue import Json, JsonObject

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}

NOT_PROVEN = (
    "who a server is, or that its supply chain is sound",
    "that what a tool returns is safe",
    "that other hosts, versions or settings treat metadata in the same way",
    "that anyone approved a record; it only says who declared the change",
)
"""Completes "A pass does not prove ..."."""


class ServerSummary(NamedTuple):
    name: str
    status: Literal["read", "not-checked", "failed"]
    counts: Mapping[str, int]
    """How many tools, prompts, resources, templates and skills it has."""
    protocol: str | None = None
    server_info: Json = None
    seconds: float = 0
    old_version: str | None = None
    version: str | None = None
    changed_by_itself: bool = False
    """Whether its catalogue changed although nothing in the branch can have changed it."""


class Trigger(NamedTuple):
    """Why `--if-touched` read a server or ran a host's cases."""

    part: Literal["server", "host"]
    name: str
    file: str
    why: str
    """Follows the file's name, as in `changes its definition`."""


class Tally(NamedTuple):
    found: int = 0
    checked: int = 0


@dataclass(frozen=True)
class Report:
    config: str = ""
    """The config's path from the working directory."""
    base: str | None = None
    """The base commit."""
    base_source: str = ""
    """How the base was chosen, such as `HEAD` or `the pull request's first parent`."""
    root: str = "."
    """The repository's root. Like every place, it is relative to the working directory."""
    servers: tuple[ServerSummary, ...] = ()
    files: Tally = field(default_factory=Tally)
    """The agents' files that define a server or grant a tool, and how many were read."""
    hosts: Tally = field(default_factory=Tally)
    """The configured hosts and the other agents whose files are here, and how many were tested."""
    unsupported_agents: tuple[str, ...] = ()
    """Those of the other agents that the checker cannot start."""
    requires_complete: bool = False
    """Whether a run that is not complete is inconclusive, as with --require-complete."""
    policies: tuple[str, ...] = ()
    """The policy files that the repository was held to."""
    rules: tuple[str, ...] = ()
    """The rules that were checked. One that is not listed here has not passed."""
    changes: tuple[Change, ...] = ()
    """Every difference between the base's baseline and the state now."""
    recorded: tuple[Group, ...] = ()
    """The recorded changes, most important first. The others are in the findings."""
    findings: tuple[Finding, ...] = ()
    """The findings of every level, including those of the cases, most important first."""
    problems: tuple[Problem, ...] = ()
    """What could not be checked, including hosts that could not be run."""
    left_out: tuple[LeftOut, ...] = ()
    """What was not checked on purpose, including tools that the cases did not try."""
    triggers: tuple[Trigger, ...] = ()
    boundary: Boundary = field(default_factory=Boundary)
    error: Problem | None = None
    """The usage or configuration error that stopped the run."""
    record_command: str = ""
    """The command that records the pending changes, if there are any."""
    state: JsonObject | None = None
    """What `record --from` needs."""
    started: str = ""
    """When the run started, in ISO 8601 and UTC."""
    seconds: float = 0

    def of_level(self, level: Literal["error", "waived", "notice"]) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == level]

    @property
    def outcome(self) -> Literal["pass", "fail", "inconclusive", "error"]:
        if self.error:
            return "error"
        outcomes = {case.outcome for case in self.boundary.cases}
        if "fail" in outcomes or self.of_level("error"):
            return "fail"
        if "inconclusive" in outcomes or self.problems or self.falls_short:
            return "inconclusive"
        return "pass"

    @property
    def falls_short(self) -> bool:
        """Whether the run had to be complete, and is not."""
        return self.requires_complete and not self.complete

    @property
    def is_partial_pass(self) -> bool:
        return self.outcome == "pass" and not self.complete

    @property
    def stoppages(self) -> list[tuple[Problem, str]]:
        """The error and the problems, each with its level: `error` or `inconclusive`."""
        error = [(self.error, "error")] if self.error else []
        return error + [(problem, "inconclusive") for problem in self.problems]

    @property
    def servers_read(self) -> Tally:
        return Tally(len(self.servers), sum(one.status == "read" for one in self.servers))

    @property
    def is_of_policy_alone(self) -> bool:
        """Whether the repository has no config, so that only the policy applies."""
        return bool(self.policies) and not self.config

    @property
    def checked_nothing(self) -> bool:
        """Whether the run got as far as the servers, yet read no tool and tested no host."""
        read = (one for one in self.servers if one.status == "read")
        has_run = bool(self.servers or self.rules) and not self.is_of_policy_alone
        return has_run and not (self.hosts.checked or any(one.counts.get("tool") for one in read))

    @property
    def complete(self) -> bool:
        """Whether all that applies was checked and has a verdict."""
        unfinished = any(case.unchecked for case in self.boundary.cases)
        return not (self.error or self.problems or self.left_out or unfinished)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.outcome]
