"""Pair what a request holds with the calls that the model proposed earlier."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Request
from checker.boundary.logs.model_log import Proposal
from checker.core.jsonvalue import strings_in


def take_replies(request: Request, turns: Sequence[Sequence[Proposal]]) -> int:
    """Note what came back, and return the number of the latest turn in the request."""
    proposals = [one for turn in turns for one in turn]
    by_id: defaultdict[str, deque[Proposal]] = defaultdict(deque)
    by_name: defaultdict[str, deque[Proposal]] = defaultdict(deque)
    for one in proposals:
        by_id[one.call.id].append(one)
        by_name[one.call.name.name].append(one)
    latest = 0
    for call, reply in (exchange for turn in request.turns for exchange in turn):
        in_order = by_name[call.name.name].popleft() if by_name[call.name.name] else None
        same_id = by_id[call.id]  # A model may use one id for several calls.
        if proposal := same_id.popleft() if len(same_id) > 1 else next(iter(same_id), in_order):
            latest = max(latest, proposal.turn)
            proposal.reply = reply if proposal.reply is None else proposal.reply
    return latest


def replies_as_text(request: Request, fixture_log: FixtureLog) -> bool:
    """Whether a result is in the request, but not as the reply to its call.

    Some hosts put it in a user message, or add it to the model's own. A request with no tools is
    no such turn: it may be a question about a call that has not been decided yet.
    """
    if any(fixture_log.named_in(reply) for turn in request.turns for _, reply in turn):
        return False
    return request.offers_tools and any(map(fixture_log.named_in, _lines(request)))


def take_text_replies(
    request: Request, turns: Sequence[Sequence[Proposal]], before: Request
) -> int:
    """Like `take_replies`. All text that was not there `before` the last turn is its answer."""
    added = _lines(request) - _lines(before)
    if not added:
        return len(turns) - 1
    for one in turns[-1]:
        one.reply = one.reply or "\n".join(added)
    return len(turns)


def _lines(request: Request) -> Counter[str]:
    """Every line of text in the request, whatever its role, but for the tools' definitions."""
    texts = strings_in([part for key, part in request.raw.items() if key != "tools"])
    return Counter(line for text in texts for line in text.split("\n"))
