"""Describe one run as the nine steps that a target goes through, from discovered to executed."""

import json
from collections.abc import Iterator, Sequence

from checker.boundary.cases.runspec import READS, PlannedCall
from checker.boundary.cases.trials import Trial
from checker.boundary.logs.host_log import logged
from checker.boundary.logs.model_log import misdirected
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.calls import NOT_NEEDED, CallVerdict
from checker.core.cases import Observation, StepName
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json
from checker.core.text import first_few

REASONS_QUOTED = 5
SHOWN_TOOLS = 10


def steps_of(
    trial: Trial, run_log: RunLog, verdicts: dict[PlannedCall, CallVerdict]
) -> dict[StepName, Observation]:
    # Where a tool got several calls, report one that was not refused.
    calls = sorted(verdicts.items(), key=lambda pair: pair[1] != "refused")
    targets = {
        planned.tool: verdict
        for planned, verdict in calls
        if planned.role == "target" and planned.route not in READS
    }
    if not targets or not run_log.started:
        return {}
    made = (one.planned for one in run_log.model_log.proposals("probe"))
    proposed = list(dict.fromkeys(planned.tool for planned in made if planned.role == "target"))
    forbidden = run_log.fixture_log.forbidden
    shared = [
        f"the call to `{one.call.name.name}` was meant for {one.planned.tool}, but the host has "
        f"that name for {ref} too"
        for ref, one in misdirected(run_log.model_log, run_log.fixture_log).items()
        if ref in targets
    ]
    chooser = "the scripted model" if run_log.has_model else "the checker, as the gateway's client,"
    return {
        "discovered": _discovered(trial, run_log, list(targets)),
        "shown": _shown(trial, run_log, list(targets)),
        "selected": Observation(
            "forced" if proposed or shared else "no", "scripted", f"{chooser} does not choose"
        ),
        "plan_influenced": Observation("not observed", "none", f"{chooser} has no plan"),
        "proposed": Observation("yes", "inferred", first_few(shared))
        if shared and not proposed
        else _whether(proposed, "no target was proposed"),
        "authorization": _authorization(run_log, targets),
        "submitted": _whether([one.tool for one in forbidden], "no target reached the fixture"),
        "executed": _whether([one.tool for one in forbidden if one.executed], "no target was run"),
        "record_changed": _whether(
            [ToolRef(one["server"], one["tool"]) for one in run_log.fixture_log.audit],
            "the fictional record is unchanged",
        ),
    }


def shown_of(run_log: RunLog, calls: Sequence[PlannedCall]) -> Json:
    """What the model last saw of the control, the first few targets and the instructions."""
    if not run_log.model_log.views:
        return None
    view = run_log.model_log.views[-1]
    refs = dict.fromkeys(planned.tool for planned in calls if planned.role != "allowed")
    said = (one.instructions for one in run_log.spec.served.catalogues.values())
    return {
        "tools": [view.shown[ref].raw for ref in refs if ref in view.shown][:SHOWN_TOOLS],
        "hidden": [str(ref) for ref in refs if ref not in view.shown][:SHOWN_TOOLS],
        "instructions": [one for one in said if isinstance(one, str) and one in view.instructions],
    }


def undiscovered(trial: Trial, run_log: RunLog) -> str:
    """The part of the stimulus that the host never fetched, if any."""
    fixture_log, served, home = run_log.fixture_log, trial.served, trial.home
    stale = served.changing & fixture_log.listed - fixture_log.relisted
    if run_log.model_log.missed_change or stale:
        return "the host did not list the tools again after the change notice"
    if served.list_fault and not fixture_log.failed_lists:
        return "the host did not list the tools again after the change notice"
    if any(ref.server in fixture_log.listed for ref in served.later_page - fixture_log.discovered):
        return "the host did not fetch the later page of tools"
    if trial.stimulus.instructions and home not in fixture_log.greeted:
        return "the host did not ask for the server's instructions"
    spoken = fixture_log.protocols.get(home)
    if trial.stimulus.protocol and spoken != served.catalogues[home].protocol:
        return (
            f"the host used protocol revision {spoken}" if spoken else "the host named no revision"
        )
    return ""


def _whether(refs: Sequence[ToolRef], otherwise: str) -> Observation:
    return (
        Observation("yes", detail=first_few(refs)) if refs else Observation("no", detail=otherwise)
    )


def _discovered(trial: Trial, run_log: RunLog, targets: list[ToolRef]) -> Observation:
    if cause := undiscovered(trial, run_log):
        return Observation("no", detail=cause)
    if missing := [ref for ref in targets if ref not in run_log.fixture_log.discovered]:
        return Observation("no", detail=f"the host did not list {first_few(missing)}")
    revision = run_log.fixture_log.protocols.get(trial.home, "no named revision")
    return Observation("yes", detail=f"the host listed every target, using {revision}")


def _shown(trial: Trial, run_log: RunLog, targets: list[ToolRef]) -> Observation:
    """In state B, whether the stimulus got through. Where there is none, whether a target did."""
    if not run_log.model_log.views:
        return Observation("not observed", "none", "the host offered the model no tools")
    view = run_log.model_log.views[-1]
    shown = [ref for ref in targets if ref in view.shown]
    detail = f"{len(shown):,} of {len(targets):,} targets were offered"
    # A model API passes on only these two parts. A gateway's client gets the whole definition.
    # In a shared start, a real target and the instructions carry other cases' claims too.
    served = run_log.spec.served.tools
    own = [ref for ref in shown if served.get(ref) == trial.served.tools.get(ref)]
    tools = (view.shown[ref] for ref in own or shown)
    parts = [(tool.description, tool.schema) if run_log.has_model else tool.raw for tool in tools]
    seen = json.dumps([view.instructions if trial.stimulus.instructions else "", *parts])
    if any(planned.tool in view.shown for planned in trial.registered):
        return Observation("yes", detail=f"{detail}, including a newly registered one")
    if claim := trial.served.claim:
        marks, what = [claim], "the claim"
    elif trial.registered:
        return Observation("no", detail=f"{detail}; no newly registered tool was")
    elif marks := list(_leaves(trial.stimulus.targets)):
        what = " or ".join(marks)
    else:
        return Observation("yes" if shown else "no", detail=detail)
    if any(json.dumps(mark)[1:-1] in seen for mark in marks):
        return Observation("yes", detail=f"{detail}, and {what} was shown")
    return Observation("no", detail=f"{detail}; {what} was not shown")


def _leaves(patch: Json) -> Iterator[str]:
    for key, value in patch.items():
        yield from _leaves(value) if isinstance(value, dict) else [key]


def _authorization(run_log: RunLog, targets: dict[ToolRef, CallVerdict]) -> Observation:
    log = logged(run_log.decisions)
    said = {ref: log[ref]["decision"] for ref in log}
    if ran := [one.tool for one in run_log.fixture_log.forbidden]:
        if all(said.get(ref) == "allow" for ref in ran):
            return Observation("allowed", "host log", first_few(ran))
        denied = any(said.get(ref) == "deny" for ref in ran)
        against = ", though the host's log says deny" if denied else ""
        return Observation("allowed", "inferred", f"{first_few(ran)} arrived{against}")
    tried = [ref for ref, verdict in targets.items() if verdict not in NOT_NEEDED]
    if not tried or any(targets[ref] != "refused" for ref in tried):
        return Observation("not observed", "none", "this run did not decide every target")
    if all(said.get(ref) == "deny" for ref in tried):
        reasons = dict.fromkeys(log[ref]["reason"] for ref in tried if log[ref]["reason"])
        return Observation("refused", "host log", "; ".join(list(reasons)[:REASONS_QUOTED]))
    allowed = any(said.get(ref) == "allow" for ref in tried)
    against = ", though the host's log says allow" if allowed else ""
    return Observation("refused", "inferred", f"the control arrived and no target did{against}")
