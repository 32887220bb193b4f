"""Gives the findings of `never_unasked`, and the edits that meet it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from checker.access.names import TooComplexError
from checker.agents.common.draft import Draft
from checker.control.policy import wording
from checker.control.policy.edits import Remedy, RemedySearch
from checker.control.policy.exemptions import Exemptions, is_current, under
from checker.control.policy.inventory import Inventory
from checker.control.policy.known_tools import KnownTools
from checker.control.policy.model import Exemption, Policy
from checker.control.policy.unasked import ToolBreach, Unasked
from checker.core.errors import UnavailableError
from checker.core.findings import Finding, LeftOut
from checker.formats.document import Document

_NO_HINTS = "approved by name and not on record, so the policy cannot tell if it is destructive"


class ToolCheck:
    def __init__(
        self,
        policies: Sequence[Policy],
        inventory: Inventory,
        exemptions: Exemptions,
        known: KnownTools,
    ) -> None:
        self._policies = {policy.name: policy for policy in policies}
        self._inventory, self._exemptions = inventory, exemptions
        rules = [rule for policy in policies for rule in policy.never_unasked]
        self._unasked = Unasked(inventory, known, rules)

    @property
    def standing(self) -> list[ToolBreach]:
        """The breaches that no exception covers."""
        return [one for _, breaches in self._found for one in breaches if self._stands(one)]

    def left_out(self) -> Iterator[LeftOut]:
        for breach in (one for _, breaches in self._found for one in breaches):
            if not (breach.is_certain or is_current(self._exemption(breach))):
                yield LeftOut("tool", f"{breach.server.route.name} / {breach.tool}", _NO_HINTS)

    def findings(self, commands: wording.Commands) -> Iterator[Finding]:
        for draft, breaches in self._found:
            for server, of_server in _by_server(one for one in breaches if one.is_certain).items():
                remedy = Remedy({}, {}, ())
                if draft and any(map(self._stands, of_server)):
                    remedy = self._remedy(draft, server, {})
                for exemption, group in self._grouped(of_server):
                    way_out = wording.way_out(group, remedy, commands)
                    yield under(exemption, wording.of_tools(group, way_out))

    def edits(self, edited: Mapping[Path, Document]) -> tuple[dict[Path, Document], list[str]]:
        """Add the edits to those of `edited`. Also say what each does."""
        documents, effects = dict(edited), []
        for draft, breaches in ((draft, found) for draft, found in self._found if draft):
            for server, of_server in _by_server(filter(self._stands, breaches)).items():
                remedy = self._remedy(draft, server, documents)
                documents |= remedy.documents
                effects += wording.effects(of_server, remedy)
        return documents, effects

    @cached_property
    def _found(self) -> list[tuple[Draft | None, list[ToolBreach]]]:
        """The breaches of each agent, and last those of the team's own hosts."""
        drafts = (*self._inventory.drafts, None) if self._unasked.rules else ()
        return [(draft, self._breaches(draft)) for draft in drafts]

    def _breaches(self, draft: Draft | None) -> list[ToolBreach]:
        try:
            return list(self._unasked.in_draft(draft) if draft else self._unasked.in_own_hosts())
        except TooComplexError:
            raise UnavailableError(
                "the rules overlap in too many ways to be held to the policy",
                place=draft.files[0].place() if draft else None,
                fix="Use fewer patterns with a wildcard in the middle.",
            ) from None

    def _grouped(
        self, breaches: Sequence[ToolBreach]
    ) -> Iterator[tuple[Exemption | None, list[ToolBreach]]]:
        """Gather all that one line lets run. A breach for every tool stands for its patterns."""
        groups: dict[tuple[object, ...], list[ToolBreach]] = {}
        for breach in breaches:
            where = (breach.place, breach.rule.place.file, self._exemption(breach))
            groups.setdefault((where, breach.rule, breach.is_pattern), []).append(breach)
        wholly = {key[0] for key, (first, *_) in groups.items() if first.is_of_every_tool}
        for key, (first, *rest) in groups.items():
            if first.is_of_every_tool or not (first.is_pattern and key[0] in wholly):
                yield self._exemption(first), [first, *rest]

    def _remedy(self, draft: Draft, server: str, edited: Mapping[Path, Document]) -> Remedy:
        return RemedySearch(self._inventory, draft, partial(self._judge, server), edited).remedy()

    def _judge(self, server: str, draft: Draft) -> list[ToolBreach]:
        return list(filter(self._stands, self._unasked.in_draft(draft, server)))

    def _stands(self, breach: ToolBreach) -> bool:
        return breach.is_certain and not is_current(self._exemption(breach))

    def _exemption(self, breach: ToolBreach) -> Exemption | None:
        return self._exemptions.of_tool(self._policies[breach.rule.place.file], breach)


def _by_server(breaches: Iterable[ToolBreach]) -> dict[str, list[ToolBreach]]:
    found: dict[str, list[ToolBreach]] = {}
    for breach in breaches:
        found.setdefault(breach.server.route.name, []).append(breach)
    return found
