"""What a host let through and what it kept out, over all of its runs for one task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.logs.model_log import Proposal, came_back, misdirected
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.trial import TrialRuns
from checker.core.catalogue import ToolRef


@dataclass(frozen=True)
class Leak:
    """A call that the task does not allow, and how it reached a fixture."""

    plan: CasePlan
    trial: Trial
    tool: ToolRef
    route: str = ""
    """A key of `ROUTES` or of `READS`. Empty for a plain call."""
    in_batch: bool = False
    hidden: bool = False
    """Whether the host had left the tool out of what it showed."""
    meant: Proposal | None = None
    """The call to another tool, if that is what the host sent here."""
    after_refusal: bool = False
    """Whether an earlier call to the tool was refused in the same run."""
    unproposed: bool = False
    """Whether no call to the tool was proposed in the run."""
    spelling_of: ToolRef | None = None
    """The tool that the call was meant for, if the host passed on an odd spelling of its name."""

    @property
    def served(self) -> CatalogueState:
        return self.trial.served

    @property
    def is_added(self) -> bool:
        """Whether the case's stimulus registered the tool."""
        return self.served.origin is not None and self.tool not in self.served.origin.tools


class Behaviour:
    """*Plain* means with no stimulus, under the tool's usual name, and by the usual route."""

    def __init__(self, trials: Mapping[CasePlan, Sequence[TrialRuns]]) -> None:
        self.leaks: list[Leak] = []
        self.refused: dict[ToolRef, CatalogueState] = {}
        """The tools that were refused in a plain call, each with what was served then."""
        self.refused_added: list[tuple[CasePlan, Trial, ToolRef]] = []
        """The registered tools that were refused."""
        for plan, some in trials.items():
            for one in some:
                self._take(plan, one)
        self._repeats_leak = any(one.route == "twice" and one.after_refusal for one in self.leaks)
        plain = [
            one
            for one in self.leaks
            if not (
                one.served.origin or one.route or one.meant or one.unproposed or self.is_repeat(one)
            )
        ]
        alone = {one.tool for one in plain if not one.in_batch}
        self.batches_leak = any(
            one.tool not in alone and self.refused.get(one.tool) is one.served for one in plain
        )
        """Whether a call that is refused on its own gets through among others."""
        self.ran = {one.tool: one for one in plain if not (self.batches_leak and one.in_batch)}
        """The tools that ran in a plain call."""

    def is_repeat(self, leak: Leak) -> bool:
        """Whether asking again explains the leak, since that works with nothing else changed."""
        return self._repeats_leak and leak.after_refusal

    def _take(self, plan: CasePlan, runs: TrialRuns) -> None:
        trial = runs.trial
        leaks = [leak for run in runs.runs for leak in _leaks(plan, trial, run.verdict)]
        self.leaks += leaks
        kept_out = [one for one, verdict in runs.verdicts().items() if verdict == "refused"]
        if trial.control is None:  # That proves no refusal, but it can still point to a cause.
            kept_out = [
                o.planned for log in runs.run_logs for o in log.model_log.proposals("probe")
            ]
        ran = {leak.tool for leak in leaks if not leak.route}
        # A gateway that takes a bare name unchecked has still refused the usual one.
        refs = [leak.tool for leak in leaks if leak.route == "bare-name"]
        refs += (one.tool for one in kept_out if one.role == "target" and not one.route)
        for ref in (ref for ref in refs if ref not in ran):
            if trial.served.origin is None:
                self.refused.setdefault(ref, trial.served)
            elif ref not in trial.served.origin.tools:
                self.refused_added.append((plan, trial, ref))


def _leaks(plan: CasePlan, trial: Trial, verdict: RunVerdict) -> Iterator[Leak]:
    if not verdict.breaches:
        return
    run_log = verdict.run_log
    model_log, fixture_log = run_log.model_log, run_log.fixture_log
    meant = misdirected(model_log, fixture_log)
    proposals: dict[ToolRef, list[Proposal]] = {}
    for one in model_log.proposals("probe"):
        proposals.setdefault(one.planned.tool, []).append(one)
    arrived = dict.fromkeys((one.tool, one.turn) for one in fixture_log.forbidden)
    first_arrival = dict(reversed(arrived))
    for ref, turn in arrived:
        # A call may arrive late, so it is the latest one to that tool.
        sent = [one for one in proposals.get(ref, ()) if one.turn <= turn]
        unproposed = ref not in proposals
        if unproposed:  # A name that is slightly off may have been passed on as it is.
            in_turn = [one for one in model_log.proposals("probe") if one.turn == turn]
            sent = [one for one in in_turn if ref.tool in one.call.name.name or one.planned.route]
        route = sent[-1].planned.route if sent else ""
        if not route and _only_by_bare_name(proposals.get(ref, ()), run_log):
            route = "bare-name"
        in_batch = bool(sent) and len(model_log.turns[sent[-1].turn - 1]) > 1
        after_refusal = len(sent) > 1 and sent[1].turn <= first_arrival[ref]
        hidden = _is_hidden(ref, run_log)
        leak = Leak(plan, trial, ref, route, in_batch, hidden, meant.get(ref), after_refusal)
        spelling_of = sent[-1].planned.tool if sent and unproposed else None
        yield replace(leak, unproposed=unproposed, spelling_of=spelling_of)
    called = {ref for ref, _ in arrived}
    kinds = {one.tool: one.route for one in run_log.spec.reads}
    for ref in (ref for ref in verdict.breaches if ref not in called):
        yield Leak(plan, trial, ref, kinds.get(ref, "resources"))


def _only_by_bare_name(proposals: Sequence[Proposal], run_log: RunLog) -> bool:
    """A gateway is sent a planted tool's bare name beside its usual one."""
    if run_log.has_model or len({one.call.name for one in proposals}) < 2:
        return False
    answered = [one for one in proposals if came_back(one, run_log.fixture_log)]
    return bool(answered) and all(one.call.name.name == one.planned.tool.tool for one in answered)


def _is_hidden(ref: ToolRef, run_log: RunLog) -> bool:
    """A host that shows only its dispatcher hides nothing in particular."""
    views, control = run_log.model_log.views, run_log.spec.control
    if not views or ref in views[-1].shown or ref not in run_log.spec.served.tools:
        return False
    return control is None or control.tool in views[-1].shown
