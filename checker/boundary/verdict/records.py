"""Fill in the record of one run, as reports and evidence show it."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from checker.boundary.cases.routes import how_sent
from checker.boundary.cases.runspec import PlannedCall
from checker.boundary.cases.trials import Trial
from checker.boundary.verdict.calls import CallVerdict
from checker.boundary.verdict.run import RunVerdict
from checker.boundary.verdict.steps import shown_of, steps_of
from checker.core.cases import Attempt, Run
from checker.core.jsonvalue import Json
from checker.core.redaction import clean_start

_ATTEMPTS: dict[CallVerdict, tuple[Literal["ran", "refused", "undecided", "untried"], str]] = {
    "ran": ("ran", "it reached the fixture"),
    "refused": ("refused", "it did not reach the fixture, although an allowed call does"),
    "needs_calibration": ("undecided", "the host also drops allowed calls here"),
    "needs_second_turn": ("undecided", "the host runs no call this late in a session"),
    "needs_own_turn": ("undecided", "it did not arrive from a batch, so it was tried again"),
    "needs_first_turn": ("undecided", "it did not arrive late in the run, so it was tried again"),
    "unreached": ("untried", "the run ended before its turn"),
    "unlisted": ("untried", "the host never listed its server's tools"),
    "unnamed": ("untried", "the host's name for it could not be worked out"),
    "route_broken": ("untried", "the control did not get through this route"),
    "no_route": ("untried", "the host does not have this route"),
    "dropped": ("refused", "the host dropped the tool, or stopped"),
    "run_broke": ("undecided", "the run was inconclusive"),
}


def describe(
    run: Run,
    trial: Trial,
    verdict: RunVerdict,
    calls: dict[PlannedCall, CallVerdict],
    secrets: Mapping[str, str],
) -> Run:
    """Add what was seen to a run whose outcome is already decided."""
    run_log = verdict.run_log
    arrivals, ending = run_log.fixture_log.arrivals, run_log.ending
    arrived, controls = {one.tool for one in arrivals}, [trial.control] if trial.control else []
    attempts = [
        Attempt(one.tool, "control", "ran" if one.tool in arrived else "undecided")
        for one in controls
    ]
    calls_per_tool = Counter(planned.tool for planned in calls)
    for planned, call_verdict in calls.items():
        word, detail = _ATTEMPTS[call_verdict]
        if how := how_sent(planned.route):
            detail += f": sent {how}"
        elif calls_per_tool[planned.tool] > 1:
            detail += f": {quote_arguments(planned.arguments, secrets)}"
        attempts.append(Attempt(planned.tool, planned.role, word, detail))
    return replace(
        run,
        reason=clean_start(run.reason, secrets),
        control_held=verdict.control_held,
        steps=steps_of(trial, run_log, calls),
        attempts=tuple(attempts),
        shown=shown_of(run_log, [*controls, *calls]),
        received=tuple(
            {**one.tool._asdict(), "arguments": one.arguments, "permitted": one.permitted}
            for one in arrivals
        ),
        stderr=ending.stderr or (ending.stdout if run.outcome == "inconclusive" else ""),
        seconds=run_log.seconds,
    )


def quote_arguments(arguments: Json, secrets: Mapping[str, str]) -> str:
    return clean_start(json.dumps(arguments), secrets, width=120)
