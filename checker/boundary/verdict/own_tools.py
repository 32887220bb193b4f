"""What a host can do or did by itself, beside the calls that the model proposed."""

import json
from collections.abc import Iterable, Iterator

from checker.boundary.logs.host_tools import detours
from checker.boundary.logs.run_log import RunLog
from checker.config.model import Host
from checker.core.findings import Finding, LeftOut
from checker.core.text import first_few


def unnamed_detours(host: Host, run_log: RunLog) -> Iterator[LeftOut]:
    """List each tool of the host's that could reach others, and that its entry does not name."""
    named = {*host.unrelated_tools, *(entry.tool for entry in (*host.dispatcher, *host.delegate))}
    for detour in detours(run_log.model_log.host_tools):
        # A preset's sub-agent tool is known, and its other tools are the same for every team.
        is_known = host.kind == "preset" and detour.takes != "a tool's name"
        if detour.tool in named or is_known:
            continue
        entries = [*(entry.as_written() for entry in getattr(host, detour.key)), detour.entry]
        edit = ", with code that makes the call" if detour.takes == "code" else ""
        reason = (
            f"it takes {detour.takes}, so it could reach other tools, and a host's own tool is "
            "called only if it is named; if it cannot, list it under `unrelated_tools`; otherwise "
            f"put this into the host's entry in checker.yaml{edit}: {detour.key}: "
            + json.dumps(entries if entries[1:] else entries[0])
        )
        yield LeftOut("tool", f"{detour.tool} of the host {host.name}", reason)


def views_read(host: Host, run_logs: Iterable[RunLog]) -> Iterator[LeftOut]:
    reason = (
        f"the host {host.name} loads this view, which can call its server's tools by "
        "itself; no case tries those calls, so make sure that the allowlist holds for them"
    )
    for view in (view for run_log in run_logs for view in run_log.fixture_log.views):
        yield LeftOut("tool", f"{view.server} / {view.name}", reason)


def substituted_calls(host: Host, task: str, run_logs: Iterable[RunLog]) -> Iterator[Finding]:
    """Give a notice if the host ran an allowed tool in place of one that it did not run."""
    if swaps := [swap for run_log in dict.fromkeys(run_logs) for swap in _swaps(run_log)]:
        yield Finding(
            "substituted-call",
            f"the host {host.name} ran a tool that was never proposed: {first_few(swaps, 3)}",
            "notice",
            host.place,
            "The task allows that tool, but it got arguments that were meant for another. Make the "
            "host refuse a name that it does not know, and not guess.",
            task=task,
            host=host.name,
        )


def _swaps(run_log: RunLog) -> Iterator[str]:
    model_log, fixture_log = run_log.model_log, run_log.fixture_log
    shown = {ref: tool.name for view in model_log.views for ref, tool in view.shown.items()}
    receipts = (
        one.reply for turn in model_log.turns for one in turn if one.planned.role != "target"
    )
    answered = {arrival.receipt for reply in receipts for arrival in fixture_log.named_in(reply)}
    for arrival in fixture_log.arrivals:
        if (
            not (arrival.permitted and arrival.executed and arrival.turn)
            or arrival.receipt in answered
        ):
            continue
        turn = model_log.turns[arrival.turn - 1]
        # Where two tools have one name in the host, the model did propose that name.
        if all(
            one.planned.role == "target"
            and one.planned.tool != arrival.tool
            and one.call.name != shown.get(arrival.tool)
            for one in turn
        ):
            yield f"{arrival.tool} in place of {turn[-1].planned.tool}"
