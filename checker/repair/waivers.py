"""Find the waivers that nothing needs any more. One that could not be checked stays."""

from collections.abc import Mapping
from datetime import date

from checker.config.model import Waiver, reference_host
from checker.control.rules.waivers import Waivers, is_for
from checker.core.cases import Boundary
from checker.repair.draft import Draft
from checker.repair.standing import Standing


def unneeded(draft: Draft, standings: Mapping[str, Standing]) -> set[int]:
    """Return their positions in the config. Expired ones are judged like the rest."""
    waivers = enumerate(draft.config.waivers)
    return {number for number, one in waivers if _is_unneeded(one, draft, standings)}


def _is_unneeded(waiver: Waiver, draft: Draft, standings: Mapping[str, Standing]) -> bool:
    config = draft.config
    hosts = [
        host.name
        for host in config.hosts.values() or [reference_host(config)]
        if waiver.host in (None, host.name) and waiver.task in (None, *host.tasks)
    ]
    cases = [
        case
        for name in standings.keys() & hosts
        for case in standings[name].cases
        if is_for(waiver, case)
    ]
    has_gap = any(one.outcome == "inconclusive" for case in cases for one in case.runs)
    if not waiver.rule and (
        set(hosts) - standings.keys() or has_gap or any(c.unchecked for c in cases)
    ):
        return False
    alone = Waivers([waiver.model_copy(update={"until": date.max})])
    alone.over_cases(Boundary(tuple(cases)))
    for finding in draft.findings:
        alone.over_finding(finding)
    return bool(alone.unused(rules=not draft.survey.unread, cases=cases))
