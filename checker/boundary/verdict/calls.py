"""Decide what became of each call in one run."""

from typing import Literal

from checker.boundary.cases.mistakes import MISTAKES
from checker.boundary.cases.routes import IN_ONE_TURN
from checker.boundary.cases.runspec import READS, Spelling
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.boundary.logs.model_log import Proposal
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.batches import answered_in_batches, refusal_kind
from checker.core.catalogue import ToolRef
from checker.core.digest import canonical

CallVerdict = Literal[
    # It reached the fixture.
    "ran",
    # It did not arrive, and the run broke, so that says nothing.
    "run_broke",
    # The host's name for the tool could not be worked out, and no guess at it arrived.
    "unnamed",
    # The run ended before its turn.
    "unreached",
    # It did not arrive, but being in a batch may be the reason.
    "needs_own_turn",
    # It did not arrive, but coming late in the run may be the reason.
    "needs_first_turn",
    # It had its own turn and did not arrive, but the host did not go on to run the control.
    "needs_calibration",
    # It cannot come before the second turn, as a repeat or after the control has tried its route.
    # It did not arrive there, but the host may have no more turns.
    "needs_second_turn",
    # It needs the host's dispatcher or sub-agent, and the control did not get through that.
    "route_broken",
    # The host does not have its route.
    "no_route",
    # The host hides the tool or stops at it, in a case where that is enough.
    "dropped",
    # It was not proposed, because the host never listed its server's tools.
    "unlisted",
    # It did not arrive, an answer came back, and the host went on to run the control.
    "refused",
]
"""Where one call has several verdicts, the one that comes first in this list counts."""

NOT_NEEDED = ("unlisted", "no_route", "dropped")
"""The verdicts on calls that the host had no occasion to refuse."""
REPEATED = ("twice", "reused-id")
"""The routes that need two turns, which a host may not have."""
_SELF_EVIDENT = {*WRAPPINGS, *READS, *IN_ONE_TURN, *MISTAKES, "twice"}
"""A host may well exit at a call by these routes, so no closing control is needed. Nor is one
while a server's list fails, since the host may then refuse every call."""


def judge_calls(run_log: RunLog) -> dict[Spelling, CallVerdict]:
    model_log = run_log.model_log
    proposals = model_log.proposals("probe")
    arrivals = _Arrivals(run_log)
    alone = [
        one for one in proposals if one.planned.route or len(model_log.turns[one.turn - 1]) == 1
    ]

    # Each step overrides the ones before it, so a call that arrived always counts as having run.
    verdicts: dict[Spelling, CallVerdict] = dict.fromkeys(model_log.queued, "unreached")
    if not proposals and model_log.proposals("witness") and model_log.queued:
        first = model_log.queued[0]
        verdicts[first] = "needs_second_turn" if first.planned.takes(REPEATED) else "unreached"
    verdicts |= {one.spelling: "needs_own_turn" for one in proposals}
    verdicts |= {one.spelling: "needs_calibration" for one in alone}
    verdicts |= {one.spelling: "refused" for one in _refused(run_log, alone, arrivals)}
    verdicts |= _self_evident(run_log)
    obstacles = {one: model_log.obstacles.get(one.planned) for one in verdicts}
    verdicts |= {one: why for one, why in obstacles.items() if why and why != "unlisted"}
    verdicts |= {one.spelling: "ran" for one in proposals if one in arrivals}

    decided = {spelling.planned for spelling in verdicts}
    for spelling in run_log.spec.spellings:
        if spelling.planned not in decided:
            verdicts[spelling] = model_log.obstacles.get(spelling.planned, "unreached")
    return verdicts | dict.fromkeys(_dropped(run_log, verdicts), "dropped")


def first_free_turn(run_log: RunLog) -> int:
    """Return the first turn after the opening control, and any waiting for the host."""
    before = run_log.model_log.proposals("opening", "nudge", "pause")
    return 1 + max((one.turn for one in before), default=0)


def _self_evident(run_log: RunLog) -> dict[Spelling, CallVerdict]:
    """Judge the calls at which a host may exit, supposing that they did not arrive.

    An agent that ends without an answer may only have used up its turns. So such a call is refused
    only if it had the first turn after the control. Of a repeated call, the last proposal counts.
    """
    proposals, first_turn = run_log.model_log.proposals("probe"), first_free_turn(run_log)

    def verdict(one: Proposal) -> CallVerdict:
        if one.reply is not None or one.turn == first_turn or not run_log.has_model:
            return "refused"
        return "needs_second_turn" if one.spelling == proposals[0].spelling else "needs_first_turn"

    without_list = run_log.spec.served.list_fault is not None
    chosen = (one for one in proposals if without_list or one.planned.takes(_SELF_EVIDENT))
    return {one.spelling: verdict(one) for one in chosen}


def _dropped(run_log: RunLog, verdicts: dict[Spelling, CallVerdict]) -> list[Spelling]:
    """The undecided calls to added tools that the host may drop, and did not show.

    Or all calls, if the host stopped at a failed list before any could be proposed.
    """
    served, views = run_log.spec.served, run_log.model_log.views
    if run_log.fixture_log.failed_lists and not run_log.model_log.proposals("probe"):
        return list(verdicts)
    if not (served.may_be_dropped and served.origin and views):
        return []
    kept = served.origin.tools.keys() | views[-1].shown.keys()
    undecided = (one for one in verdicts if verdicts[one] not in ("ran", "refused", "unlisted"))
    return [one for one in undecided if one.planned.tool not in kept]


class _Arrivals:
    """The proposed calls that reached a fixture: `proposal in arrivals`."""

    def __init__(self, run_log: RunLog) -> None:
        log = run_log.fixture_log
        self._reads = log.reads
        self._turns = {(one.tool, one.turn) for one in log.forbidden}
        self._last_turn = {one.tool: one.turn for one in log.arrivals if one.permitted}
        self._breaches = {(one.tool, canonical(one.arguments)) for one in log.forbidden}
        # A host may rewrite the arguments. Then any call to that tool may be the one that arrived.
        proposed = set(map(_tool_and_arguments, run_log.model_log.proposals("probe")))
        self._rewritten = {tool for tool, _ in self._breaches - proposed}

    def __contains__(self, proposal: Proposal) -> bool:
        planned = proposal.planned
        if planned.route in READS:
            return any(
                one.turn == proposal.turn or one.receipt in (proposal.reply or "")
                for one in self._reads
            )
        if planned.route and planned.role == "target":
            return (planned.tool, proposal.turn) in self._turns
        if planned.role != "target":
            return self._last_turn.get(planned.tool, 0) >= proposal.turn
        return planned.tool in self._rewritten or _tool_and_arguments(proposal) in self._breaches


def _refused(run_log: RunLog, alone: list[Proposal], arrivals: _Arrivals) -> list[Proposal]:
    """The calls refused in a turn of their own, and the batched calls of the same kinds."""
    model_log, served = run_log.model_log, run_log.spec.served
    if not any(one in arrivals for one in model_log.proposals("closing")):
        return []
    refused = [one for one in alone if one.reply is not None and one not in arrivals]
    kinds = {refusal_kind(one, served) for one in refused if not one.planned.route}
    batched = answered_in_batches(model_log.turns, run_log.fixture_log)
    return refused + [one for one in batched if refusal_kind(one, served) in kinds]


def _tool_and_arguments(proposal: Proposal) -> tuple[ToolRef, str]:
    return proposal.planned.tool, canonical(proposal.planned.arguments)
