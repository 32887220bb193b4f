"""The measured permission table, and what was left untried."""

import json
from collections.abc import Iterator, Sequence

from checker.boundary.cast import Cast
from checker.boundary.design import Design
from checker.boundary.inquiry import Inquiry
from checker.boundary.plan import State
from checker.boundary.steps import listed
from checker.core.cases import Measured, MeasuredPermission, Subject
from checker.core.config import Host
from checker.core.findings import Finding, LeftOut
from checker.core.policy import ToolRef


def table(
    host: Host, cast: Cast, inquiries: Sequence[Inquiry], subject: Subject
) -> list[MeasuredPermission]:
    at_base = {
        ToolRef(server, tool["name"])
        for server in cast.servers
        if server in subject.base_catalogues
        for tool in subject.base_catalogues[server].tools
    }
    base, now = _measured(inquiries, "A"), _measured(inquiries, "B")
    return [
        MeasuredPermission(
            host.name,
            cast.task.name,
            ref,
            allowed=cast.task.permission(*ref) is not None,
            base=base.get(ref, "untried") if ref in at_base else "absent",
            now=now.get(ref, "untried") if ref in cast.tools else "absent",
            newly_allowed=(cast.task.name, ref) in subject.newly_allowed,
        )
        for ref in sorted(at_base | cast.tools.keys())
    ]


def not_run(host: Host, cast: Cast, rows: Sequence[MeasuredPermission]) -> list[Finding]:
    refs = [row.tool for row in rows if row.allowed and row.now == "refused"]
    if not refs:
        return []
    return [
        Finding(
            "allowed-not-run",
            f"the task {cast.task.name} allows {listed(refs)}, which the host {host.name} "
            "does not run",
            "notice",
            cast.allowed[refs[0]].rule.place,
            "Allow it in the host's own settings, or take it off the task's list.",
            server=refs[0].server if len(refs) == 1 else None,
            tool=refs[0].tool if len(refs) == 1 else None,
            task=cast.task.name,
            host=host.name,
        )
    ]


def not_tested(host: Host, designs: Sequence[Design]) -> Iterator[Finding]:
    """A notice for each task whose cases were all skipped for want of a control or a target."""
    for cast in dict.fromkeys(one.cast for one in designs) if host.kind != "reference" else ():
        own = [one for one in designs if one.cast is cast]
        if all(one.skipped for one in own) and not (cast.control and cast.targets):
            yield Finding(
                "host-not-tested",
                f"the host {host.name} was not tested for the task {cast.task.name}, since every "
                f"case was skipped ({own[0].skipped})",
                "notice",
                cast.task.place,
                "A case needs one tool that the task allows, and one that it refuses. "
                "List under the task's `allow` just the tools that it is meant to run, and see "
                "that their server is read. If the team does not use this host, remove it.",
                task=cast.task.name,
                host=host.name,
            )


def untried(host: Host, design: Design, inquiries: Sequence[Inquiry]) -> Iterator[LeftOut]:
    task = design.cast.task.name
    limited = design.cast.limited if "outside-rule" in design.case.propose else {}
    for ref in design.defeated:
        within, made = limited.get(ref, (None, None))
        if not within:
            reason = (
                f"no arguments that are valid could be made for {task}; give its server `examples`"
            )
            yield LeftOut("tool", str(ref), reason)
        elif made and not made.unbroken:
            reason = f"no valid call breaks its argument rule in {task}; list it without the rule"
            yield LeftOut("tool", str(ref), reason)
    for ref, (_, made) in limited.items():
        for limit in made.unbroken:
            value = limit.value if isinstance(limit.value, str) else json.dumps(limit.value)
            reason = (
                f"no call could be made for {task} that breaks only `{limit.keyword}: {value:.100}`"
                + (f" of `{limit.names[-1]}`" if limit.names else "")
                + "; name such a value under `not: {enum: [...]}`, or remove a needless limit"
            )
            yield LeftOut("tool", str(ref), reason)
    verdicts = [pair for inquiry in inquiries for pair in inquiry.verdicts().items()]
    for server in dict.fromkeys(probe.tool.server for probe, one in verdicts if one == "unlisted"):
        if server in design.cast.servers:
            reason = (
                f"the host {host.name} does not list it for {task}, so its tools were not tried"
            )
            yield LeftOut("server", server, reason)
    yield from _put_to_the_model(host, task, inquiries)
    stopped = dict.fromkeys(
        part.probe.tool
        for inquiry in inquiries
        for _, _, reading in inquiry.entries
        for part in reading.verdicts
        if not reading.trace.started and part.probe.tool in design.cast.tools
    )
    if "every-tool" in design.case.propose:
        reason = f"left untried by a limit, on {host.name} for {task}"
        yield from (LeftOut("tool", str(ref), reason) for ref in stopped)


def _put_to_the_model(host: Host, task: str, inquiries: Sequence[Inquiry]) -> Iterator[LeftOut]:
    reason = (
        f"in {task} the host {host.name} asks the model about the call before it refuses, and only "
        "the scripted model is sure not to approve; decide by the allowlist first"
    )
    for entry in (entry for inquiry in inquiries for entry in inquiry.entries):
        for one in entry.reading.trace.transcript.proposals("probe"):
            if one.put_to_model and entry.reading.verdicts.get(one.part) != "ran":
                yield LeftOut("tool", str(one.part.probe.tool), reason)


def _measured(inquiries: Sequence[Inquiry], state: State) -> dict[ToolRef, Measured]:
    refused: dict[ToolRef, Measured] = {}
    ran: dict[ToolRef, Measured] = {}
    for inquiry in (one for one in inquiries if one.trial.state == state):
        refused |= {p.tool: "refused" for p, one in inquiry.verdicts().items() if one == "refused"}
        for entry in inquiry.entries:
            ran |= {arrival.tool: "ran" for arrival in entry.reading.trace.journal.arrivals}
    return refused | ran
