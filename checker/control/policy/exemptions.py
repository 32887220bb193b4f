"""Applies a policy's `exceptions`. Nothing in the repository can add one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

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

    def about_server(self, server: Definition, breach: ServerBreach) -> Subject:
        return Subject(server.identity, breach.parts, self.files([breach.place], server.used_by))

    def about_tool(self, breach: ToolBreach) -> Subject:
        identity, files = breach.server.identity, self.files([breach.place], breach.actor.file)
        return Subject(identity, identity.parts, files, breach.tool)

    def files(self, places: Iterable[Place | None], actor_file: str = "") -> list[str]:
        """Return the files' paths from the top of the repository. Links are not followed."""
        context, scanner = self._inventory.context, self._inventory.config.scanner
        names = [context.relative(Path(place.file)) for place in places if place]
        return [scanner.git_name(name) for name in (*names, actor_file) if name] or [""]

    def excuse(self, policy: Policy, subject: Subject) -> bool:
        return _is_current(self.closest(policy, subject))

    def closest(self, policy: Policy, subject: Subject) -> Exemption | None:
        """Return the exception that covers the subject, or else one that did until it ended."""
        fitting = (e for e in policy.exceptions if e.is_about(subject) and self._is_for_us(e))
        return max(fitting, key=_is_current, default=None)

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
    if not _is_current(exemption):
        return replace(
            finding, waiver=f"its exception at {exemption.place} ended on {exemption.until}"
        )
    until = f" until {exemption.until}" if exemption.until else ""
    terms = f"excepted at {exemption.place}{until}: {exemption.why.rstrip('.')}"
    return replace(finding, level="waived", waiver=terms, fix="")


def _is_current(exemption: Exemption | None) -> bool:
    return exemption is not None and (exemption.until is None or exemption.until >= today())
