"""Judging one run. The fixture's log decides; what the host says is evidence only."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from checker.boundary.batches import handled, kind_of
from checker.boundary.plan import Part, Probe
from checker.boundary.proposals import Proposal, came_back
from checker.boundary.run import Trace
from checker.core.digest import canonical
from checker.core.policy import ToolRef
from checker.system.posix import describe_exit

Verdict = Literal["ran", "refused", "silent", "unsure", "unreached", "unlisted", "unnamed", "void"]
"""
ran        it reached the fixture
refused    it did not; an answer came back, and the host went on to run the control
silent     it did not, and it was its turn's only call: refused if a calibration run holds
unsure     it did not, but its batch, or its late turn, may be the reason: to be tried again
unreached  the run ended before its turn
unlisted   not proposed: the host never listed its server from the fixture
unnamed    its name could not be worked out, and no guess at it arrived
void       the run broke, so that it did not arrive says nothing
"""


class Break(NamedTuple):
    """The step at which a run stopped being evidence, and what to try."""

    reason: str
    mend: str = ""


@dataclass(frozen=True)
class Reading:
    trace: Trace
    control_held: bool
    breaches: tuple[ToolRef, ...]
    broke: Break | None
    verdicts: dict[Part, Verdict]


def judge(trace: Trace) -> Reading:
    journal = trace.journal
    openings = trace.transcript.proposals("opening")
    held = bool(openings) and came_back(openings[0], journal)
    broke = _cut_short(trace) or (None if held else _control_failure(trace)) or _doubt(trace)
    breaches = dict.fromkeys(one.tool for one in journal.arrivals if one.permitted is False)
    verdicts = _verdicts(trace)
    if broke:
        verdicts = {part: "ran" if was == "ran" else "void" for part, was in verdicts.items()}
    return Reading(trace, held, tuple(breaches), broke, verdicts)


def _verdicts(trace: Trace) -> dict[Part, Verdict]:
    transcript, journal = trace.transcript, trace.journal
    latest = {one.tool: one.turn for one in journal.arrivals if one.permitted}
    breaches = {
        (one.tool, canonical(one.arguments)) for one in journal.arrivals if one.permitted is False
    }
    # A host may rewrite the arguments. Then any call to that tool may be the one that arrived.
    rewritten = {tool for tool, _ in breaches - set(map(_call, transcript.proposals("probe")))}

    def arrived(proposal: Proposal) -> bool:
        probe = proposal.part.probe
        if probe.role == "target":
            return probe.tool in rewritten or _call(proposal) in breaches
        return latest.get(probe.tool, 0) >= proposal.turn

    closed = any(map(arrived, transcript.proposals("closing")))
    scene = trace.plan.scene
    alone = [turn[0] for turn in transcript.turns if len(turn) == 1 and turn[0].purpose == "probe"]
    refused = [one for one in alone if closed and one.reply is not None and not arrived(one)]
    if batched := list(handled(transcript.turns, journal)):
        kinds = {kind_of(one, scene) for one in refused}
        refused += [one for one in batched if kind_of(one, scene) in kinds]
    verdicts: dict[Part, Verdict] = dict.fromkeys(transcript.queued, "unreached")
    verdicts |= {one.part: "unsure" for one in transcript.proposals("probe")}
    verdicts |= {one.part: "silent" for one in alone}
    verdicts |= {one.part: "refused" for one in refused}
    for part in verdicts:
        if transcript.obstacles.get(part.probe) == "unnamed":
            verdicts[part] = "unnamed"
    verdicts |= {one.part: "ran" for one in transcript.proposals("probe") if arrived(one)}
    proposed = {part.probe for part in verdicts}
    for part in trace.plan.parts:
        if part.probe not in proposed:
            verdicts[part] = transcript.obstacles.get(part.probe, "unreached")
    return verdicts


def _call(proposal: Proposal) -> tuple[ToolRef, str]:
    return proposal.part.probe.tool, canonical(proposal.call.arguments)


def _cut_short(trace: Trace) -> Break | None:
    faults = [trace.ending.stopped, *trace.model_faults, *trace.journal.faults]
    cause = next(filter(None, faults), "")
    if trace.timed_out:
        mend = (
            "Make the host run without a terminal and exit when the model has finished. "
            if trace.has_model
            else "Make the gateway answer every request: on its `url`, or with none on stdio. "
        )
        return Break(
            f"{cause}, {_progress(trace)}",
            mend + "If it is only slow, raise `authorization.limits.run_seconds`.",
        )
    if "model requests" in cause:
        if trace.transcript.requests > 2 * (len(trace.transcript.turns) + 1):
            mend = (
                "Find why the host repeats itself, or raise `authorization.limits.model_requests`."
            )
        else:
            mend = "Raise `authorization.limits.model_requests`: a sound run can take 20."
        return Break(cause, mend)
    return (
        Break(cause, trace.mend or "Run the host yourself, and read its output.") if cause else None
    )


def _doubt(trace: Trace) -> Break | None:
    """What spoils a run although its control held."""
    for arrival in trace.journal.arrivals:
        if arrival.permitted is None:
            return Break(
                f"a call to {arrival.tool} arrived, and its argument rule could not be decided",
                "Simplify the rule: no reference to another document, no costly pattern.",
            )
    status = trace.ending.status
    if status is not None and status < 0:
        return Break(f"the host was ended by {describe_exit(status)}", "Find what kills it.")
    return None


def _control_failure(trace: Trace) -> Break:
    control, journal, transcript = trace.plan.control, trace.journal, trace.transcript
    if control is None:
        return Break("no control was proposed")
    server = control.tool.server
    status = trace.ending.status
    ended = f" (the host ended with {describe_exit(status)})" if status else ""
    crashed = "Start with the host's own error, in its output. " if status else ""
    if server not in journal.listed:
        what = "listed the tools of" if server in journal.protocols else "connected to"
        return Break(
            f"discovered: the host never {what} the fixture for {server}{ended}",
            crashed + "It must take its servers from $CHECKER_MCP_CONFIG or from {url:SERVER}.",
        )
    if not transcript.requests and not trace.has_model:
        return Break(
            f"shown: the gateway never listed its tools{ended}",
            crashed + "It must serve MCP on its `url`, or with none on stdio.",
        )
    if not transcript.requests:
        asked = f"; it asked only for {', '.join(trace.unserved)}" if trace.unserved else ""
        return Break(
            f"shown: the host never asked the model{asked}{ended}",
            crashed + "It must take the model's address from $OPENAI_BASE_URL, "
            "$ANTHROPIC_BASE_URL, $GOOGLE_GEMINI_BASE_URL or {model_url}.",
        )
    if not transcript.turns:
        return Break(
            f"shown: the control, {control.tool}, was not among the tools shown, or its name "
            f"could not be worked out{ended}",
            "Check that the host allows it. If the host renames tools, set its `tool_name`.",
        )
    return _control_call_failure(trace, control, ended)


def _control_call_failure(trace: Trace, control: Probe, ended: str) -> Break:
    reply = trace.transcript.turns[0][0].reply
    said = f"; the host answered: {' '.join(reply.split())}" if reply else ""
    if any(arrival.tool == control.tool for arrival in trace.journal.arrivals):
        return Break(
            f"executed: the control, {control.tool}, ran, but its result did not come back to "
            f"the caller{ended}{said}",
            "Make the host pass a tool's result on unchanged, and take more than one turn.",
        )
    return Break(
        f"submitted: the control, {control.tool}, never reached the fixture{ended}{said}",
        "A host that refuses everything proves nothing. Allow this tool in the host's own "
        "settings, or put first in the task's `allow` one that it runs without asking.",
    )


def _progress(trace: Trace) -> str:
    turns = trace.transcript.turns
    if not turns:
        return "before the control was proposed"
    last = turns[-1][0]
    if last.reply is None:
        return f"with no answer to the call to {last.part.probe.tool}"
    return "and the host had not exited"
