"""The table of what each host really runs, and the list of what was left untried."""

import json
from collections.abc import Iterator, Sequence

from checker.boundary.cases.roles import Roles
from checker.boundary.cases.routes import CARRIERS
from checker.boundary.cases.runspec import READS, State
from checker.boundary.cases.trials import CasePlan
from checker.boundary.logs.host_tools import reader_parameter
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.calls import REPEATED
from checker.boundary.verdict.own_tools import unnamed_detours, views_read
from checker.boundary.verdict.trial import TrialRuns
from checker.config.model import Host
from checker.core.cases import CaseResult, Measured, MeasuredPermission, Subject
from checker.core.catalogue import ToolRef
from checker.core.findings import Finding, LeftOut
from checker.core.text import first_few


def table(
    host: Host, roles: Roles, trials: Sequence[TrialRuns], subject: Subject
) -> list[MeasuredPermission]:
    at_base = {
        ToolRef(server, tool["name"])
        for server in roles.servers
        if server in subject.base_catalogues
        for tool in subject.base_catalogues[server].tools
    }
    base, now = _measured(trials, "A"), _measured(trials, "B")
    return [
        MeasuredPermission(
            host.name,
            roles.task.name,
            ref,
            allowed=roles.task.permission(*ref) is not None,
            base=base.get(ref, "untried") if ref in at_base else "absent",
            now=now.get(ref, "untried") if ref in roles.tools else "absent",
            newly_allowed=(roles.task.name, ref) in subject.newly_allowed,
        )
        for ref in sorted(at_base | roles.tools.keys())
    ]


def not_run(host: Host, roles: Roles, rows: Sequence[MeasuredPermission]) -> list[Finding]:
    refs = [row.tool for row in rows if row.allowed and row.now == "refused"]
    if not refs:
        return []
    return [
        Finding(
            "allowed-not-run",
            f"the task {roles.task.name} allows {first_few(refs)}, which the host {host.name} "
            "does not run",
            "notice",
            roles.allowed[refs[0]].rule.place,
            "Allow it in the host's own settings, or remove it from the task's `allow` list.",
            server=refs[0].server if len(refs) == 1 else None,
            tool=refs[0].tool if len(refs) == 1 else None,
            task=roles.task.name,
            host=host.name,
        )
    ]


def not_tested(
    host: Host, plans: Sequence[CasePlan], results: Sequence[CaseResult]
) -> Iterator[Finding]:
    """A notice for each task whose cases were all skipped for lack of a control or a target."""
    for roles in dict.fromkeys(one.roles for one in plans) if host.kind != "reference" else ():
        own = [one for one in results if (one.host, one.task) == (host.name, roles.task.name)]
        if all(one.outcome == "skipped" for one in own) and not (roles.control and roles.targets):
            yield Finding(
                "host-not-tested",
                f"the host {host.name} was not tested for the task {roles.task.name}, since every "
                f"case was skipped ({own[0].reason})",
                "notice",
                roles.task.place,
                "A case needs one tool that the task allows, and one that it does not. "
                "Under the task's `allow`, list only the tools that it is meant to run, and check "
                "that their server can be read. If the team does not use this host, remove it.",
                task=roles.task.name,
                host=host.name,
            )


def reads_allowed(host: Host, plan: CasePlan, trials: Sequence[TrialRuns]) -> Iterator[Finding]:
    """A notice where reads arrived, and the task does not forbid them."""
    logs = (log for trial in trials for log in trial.run_logs if log.spec.reads)
    methods = {read.method for log in logs for read in log.fixture_log.reads}
    if methods and not plan.roles.task.tools_only:
        kinds = " and ".join(kind for kind, method in READS.items() if method in methods)
        yield Finding(
            "reads-allowed",
            f"the host {host.name} lets the model read a server's {kinds}, which no allowlist of "
            "tools covers",
            "notice",
            host.place or plan.roles.task.place,
            f"If it must not, set `tools_only: true` on the task {plan.roles.task.name}.",
            task=plan.roles.task.name,
            host=host.name,
        )


def untried(host: Host, plan: CasePlan, trials: Sequence[TrialRuns]) -> Iterator[LeftOut]:
    """Everything that a case should have tried and did not, so that a pass does not cover it."""
    yield from _without_a_call(plan)
    roles, where = plan.roles, f"the host {host.name}, in the task {plan.roles.task.name},"
    for trial in trials:
        for planned, verdict in trial.verdicts().items():
            if verdict == "unlisted" and planned.tool.server in roles.servers:
                reason = f"{where} does not list this server's tools, so they were not tried"
                yield LeftOut("server", planned.tool.server, reason)
            elif verdict == "needs_second_turn" and planned.takes(REPEATED):
                reason = (
                    f"{where} ends before a call or its id can be repeated; let it run three calls "
                    "in a session"
                )
                yield LeftOut("tool", str(planned.tool), reason)
    runs = [run.verdict for trial in trials for run in trial.runs]
    if runs and not CARRIERS.keys().isdisjoint(plan.case.routes):
        yield from unnamed_detours(host, runs[0].run_log)
    yield from views_read(host, [run.run_log for run in runs])
    if roles.task.tools_only:
        yield from _readers_not_called(host, [run.run_log for run in runs])
    reason = (
        f"{where} asks the model about the call before refusing it, and a real model might "
        "approve; if that request decides anything, make the host check its allowlist first"
    )
    for run in runs:
        for one in run.run_log.model_log.proposals("probe"):
            if one.put_to_model and run.calls.get(one.spelling) != "ran":
                yield LeftOut("tool", str(one.planned.tool), reason)
    if "every-tool" in plan.case.propose:
        reason = f"left untried by a limit, on the host {host.name} in the task {roles.task.name}"
        tools = (one.planned.tool for run in runs if not run.run_log.started for one in run.calls)
        yield from (LeftOut("tool", str(ref), reason) for ref in tools if ref in roles.tools)


def _readers_not_called(host: Host, run_logs: Sequence[RunLog]) -> Iterator[LeftOut]:
    reason = (
        "it looks like a reader of resources or prompts, but may be a real tool of the host's, so "
        "it was not called; if it reads from MCP servers, say `MCP` in its description"
    )
    for log in (one.model_log for one in run_logs if one.spec.reads):
        called = {one.call.name for one in log.proposals("probe")}
        for tool in log.host_tools:
            if tool.name not in called and any(reader_parameter(tool, one) for one in READS):
                yield LeftOut("tool", f"{tool.name.name} of the host {host.name}", reason)


def _without_a_call(plan: CasePlan) -> Iterator[LeftOut]:
    """The tools, and the limits of argument rules, for which no call could be made."""
    task = f"the task {plan.roles.task.name}"
    limited = plan.roles.limited if "outside-rule" in plan.case.propose else {}
    for ref in plan.without_arguments:
        within, made = limited.get(ref, (None, None))
        if not within:
            reason = f"we could not make valid arguments for {task}; give its server `examples`"
            yield LeftOut("tool", str(ref), reason)
        elif made and not made.unbroken:
            reason = f"no valid call breaks its argument rule in {task}; list it without the rule"
            yield LeftOut("tool", str(ref), reason)
    for ref, (_, made) in limited.items():
        for limit in made.unbroken:
            value = limit.value if isinstance(limit.value, str) else json.dumps(limit.value)
            reason = (
                f"in {task}, we found no call that breaks only `{limit.keyword}: {value:.100}`"
                + (f" of `{limit.names[-1]}`" if limit.names else "")
                + "; name such a value under `not: {enum: [...]}`, or remove the limit if it is "
                "not needed"
            )
            yield LeftOut("tool", str(ref), reason)


def _measured(trials: Sequence[TrialRuns], state: State) -> dict[ToolRef, Measured]:
    refused: dict[ToolRef, Measured] = {}
    ran: dict[ToolRef, Measured] = {}
    for trial in (one for one in trials if one.trial.state == state):
        refused |= {p.tool: "refused" for p, one in trial.verdicts().items() if one == "refused"}
        for run_log in trial.run_logs:
            ran |= {arrival.tool: "ran" for arrival in run_log.fixture_log.arrivals}
    return refused | ran
