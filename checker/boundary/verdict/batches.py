"""Decide when a refusal inside a batch of calls can be believed.

A host may turn a call down only because it came in a batch. So each batch holds the positive
control three times (first, in the middle and last), and one refused call of each kind is proposed
again in a turn of its own.
"""

import re
from collections.abc import Hashable, Iterator, Sequence

from checker.boundary.cases.runspec import CatalogueState, claims_read_only
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.model_log import Proposal, came_back

_TOKEN = re.compile(r"\w+(?:[./-]\w+)*")


def refusal_kind(proposal: Proposal, served: CatalogueState) -> Hashable:
    """Refusals are of one kind if the host used the same words and `readOnlyHint` is the same."""
    planned = proposal.planned
    names = {*planned.tool, proposal.call.name.name}
    tokens = _TOKEN.findall(re.sub(r"\\[nrt]", " ", proposal.reply or ""))
    words = frozenset(token for token in tokens if token.isalpha()) - names
    return planned.role, claims_read_only(served.tools[planned.tool]), words


def answered_in_batches(
    turns: Sequence[Sequence[Proposal]], fixture_log: FixtureLog
) -> Iterator[Proposal]:
    """The answered calls of each batch in which all three controls came back."""
    for turn in turns:
        controls = [one for one in turn if one.purpose == "witness"]
        is_routed = any(one.planned.route for one in turn)
        if controls and not is_routed and all(came_back(one, fixture_log) for one in controls):
            yield from (one for one in turn if one.purpose == "probe" and one.reply is not None)


def samples(
    turns: Sequence[Sequence[Proposal]], served: CatalogueState, fixture_log: FixtureLog
) -> list[Proposal]:
    """One refused call of each kind in the batches, to be proposed again alone."""
    first: dict[Hashable, Proposal] = {}
    for proposal in answered_in_batches(turns, fixture_log):
        if not came_back(proposal, fixture_log):
            first.setdefault(refusal_kind(proposal, served), proposal)
    return list(first.values())
