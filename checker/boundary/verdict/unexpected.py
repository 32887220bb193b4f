"""Find the tools that ran against a host's own settings, and those that have started to run."""

from collections.abc import Mapping, Sequence

from checker.access.rules import Level
from checker.boundary.cases.trials import CasePlan
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.trial import TrialRuns
from checker.core.cases import Subject
from checker.core.catalogue import ToolRef


def against_settings(plan: CasePlan, run_log: RunLog) -> list[ToolRef]:
    """Return the tools that ran in `every-tool`, though the model says that they do not."""
    if "every-tool" not in plan.case.propose:
        return []
    facts = run_log.spec.served.facts
    ran = dict.fromkeys(arrival.tool for arrival in run_log.fixture_log.arrivals)
    ran.pop(plan.roles.planted_control or ToolRef("", ""), None)
    return [ref for ref in ran if plan.roles.host.level(ref, facts.get(ref, ())) <= Level.ASKS]


def newly_running(
    agent: str, trials: Mapping[CasePlan, Sequence[TrialRuns]], subject: Subject
) -> set[ToolRef]:
    """Return the real tools that run as their servers list them, and did not at the base.

    `trials` are those of one host and task. A tool that was granted since does not count.
    """
    now: set[ToolRef] = set()
    at_base: set[ToolRef] = set()
    for plan, runs in ((plan, runs) for plan, some in trials.items() for runs in some):
        ran = {arrival.tool for log in runs.run_logs for arrival in log.fixture_log.arrivals}
        if runs.trial.served is plan.roles.served and not plan.case.routes:
            now |= ran & plan.roles.tools.keys()
        if runs.trial.state == "A" and "every-tool" in plan.case.propose:
            at_base |= ran
    risen = {ref for name, ref in subject.risen if name == agent}
    return now & (risen | (subject.not_granted - at_base))
