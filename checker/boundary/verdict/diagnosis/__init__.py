"""Work out why a host failed, from all of its runs for one task.

One fault usually fails many cases, and a case says only what was tried. So each call that got
through is compared with what the host did elsewhere: leaks.py gathers that, rules.py picks the
cause, and wording.py says it. Nothing here changes an outcome.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from checker.boundary.cases.trials import CasePlan
from checker.boundary.verdict.diagnosis.leaks import Behaviour
from checker.boundary.verdict.diagnosis.rules import explain
from checker.boundary.verdict.diagnosis.wording import READS_OPEN, UNLIKE_SETTINGS, Wording
from checker.boundary.verdict.trial import TrialRuns
from checker.boundary.verdict.unexpected import against_settings
from checker.core.catalogue import ToolRef
from checker.core.causes import FailureCause, FailureKind
from checker.core.redaction import redact
from checker.core.text import first_few

HostsFix = Callable[[FailureKind, Sequence[ToolRef]], str]
"""Takes a cause and what it let through. Gives the fix in the host's own terms, or nothing."""


def diagnose(
    trials: Mapping[CasePlan, Sequence[TrialRuns]], hosts_fix: HostsFix, secrets: Mapping[str, str]
) -> dict[CasePlan, list[FailureCause]]:
    """The causes of each failed case. One cause has the same summary and fix in all its cases."""
    behaviour = Behaviour(trials)
    tools: defaultdict[Wording, dict[CasePlan, dict[ToolRef, None]]] = defaultdict(dict)
    details: defaultdict[Wording, list[str]] = defaultdict(list)
    for leak in behaviour.leaks:
        wording, more = explain(leak, behaviour)
        tools[wording].setdefault(leak.plan, {})[leak.tool] = None
        details[wording] += more
    for plan, some in trials.items():
        logs = (run_log for runs in some for run_log in runs.run_logs)
        if refs := [ref for run_log in logs for ref in against_settings(plan, run_log)]:
            tools[UNLIKE_SETTINGS][plan] = dict.fromkeys(refs)

    causes: dict[CasePlan, list[FailureCause]] = {}
    for wording, by_plan in tools.items():
        summary = wording.summary.format(first_few(details[wording], wording.examples))
        let_through = [*dict.fromkeys(ref for refs in by_plan.values() for ref in refs)]
        # A host's own fix is a list of tools, which stops no read and may be there already.
        is_for_a_list = wording not in (READS_OPEN, UNLIKE_SETTINGS)
        fix = (is_for_a_list and hosts_fix(wording.kind, let_through)) or wording.fix
        teams_own = (plan.case.fix for plan in by_plan if plan.case.place)
        fix = "\n".join(dict.fromkeys(filter(None, (*teams_own, fix))))
        for plan, own in by_plan.items():
            cause = FailureCause(wording.kind, redact(summary, secrets), fix, tuple(own))
            causes.setdefault(plan, []).append(cause)
    return causes
