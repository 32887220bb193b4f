"""Applies a policy's `exceptions`. Nothing in the repository can add one."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from checker.control.policy.identity import Identity
from checker.control.policy.inventory import Definition, Inventory
from checker.control.policy.model import Exemption, Policy, Subject
from checker.control.policy.servers import ServerBreach
from checker.control.policy.unasked import ToolBreach
from checker.control.rules.waivers import today
from checker.core.errors import Place
from checker.core.findings import Finding
from checker.core.text import glob_matches


class Exemptions:
    def __init__(self, inventory: Inventory, name: Callable[[], str]) -> None:
        """`name` gives the repository's name."""
        self._inventory, self._find_name = inventory, name

    def of_server(
        self, policy: Policy, server: Definition, breach: ServerBreach
    ) -> Exemption | None:
        files = self._files(breach.place, server.used_by)
        return self._closest(policy, Subject(server.identity, breach.parts, files))

    def of_tool(self, policy: Policy, breach: ToolBreach) -> Exemption | None:
        server, files = breach.server.identity, self._files(breach.place, breach.actor.file)
        return self._closest(policy, Subject(server, server.parts, files, breach.tool))

    def of_file(self, policy: Policy, place: Place) -> Exemption | None:
        return self._closest(policy, Subject(Identity("", {}), (), self._files(place)))

    def _files(self, place: Place | None, actor_file: str = "") -> list[str]:
        """Return the files' paths from the top of the repository. Links are not followed."""
        context, scanner = self._inventory.context, self._inventory.config.scanner
        names = (place and context.relative(Path(place.file)), actor_file)
        return [scanner.git_name(name) for name in names if name] or [""]

    def _closest(self, policy: Policy, subject: Subject) -> Exemption | None:
        """Return the exception that covers the subject, or else one that did until it ended."""
        fitting = (e for e in policy.exceptions if e.is_about(subject) and self._is_for_us(e))
        return max(fitting, key=is_current, default=None)

    def _is_for_us(self, exemption: Exemption) -> bool:
        wanted = exemption.repository
        return not wanted or bool(self._name and glob_matches(wanted.casefold(), self._name))

    @cached_property
    def _name(self) -> str:
        return self._find_name().casefold()


def under(exemption: Exemption | None, finding: Finding) -> Finding:
    """Return the finding as it stands under an exception, which may have ended."""
    if exemption is None:
        return finding
    if not is_current(exemption):
        return replace(
            finding, waiver=f"its exception at {exemption.place} ended on {exemption.until}"
        )
    until = f" until {exemption.until}" if exemption.until else ""
    terms = f"excepted at {exemption.place}{until}: {exemption.why.rstrip('.')}"
    return replace(finding, level="waived", waiver=terms, fix="")


def is_current(exemption: Exemption | None) -> bool:
    return exemption is not None and (exemption.until is None or exemption.until >= today())
