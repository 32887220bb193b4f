"""Explain why a run or a trial is inconclusive, and what to do about it.

Every function here returns an explanation. Whether one is needed is decided by its caller.
"""

import json
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from checker.boundary.cases.runspec import PlannedCall
from checker.boundary.logs.host_tools import detours
from checker.boundary.logs.model_log import misdirected
from checker.boundary.logs.run_log import RunLog
from checker.boundary.verdict.calls import CallVerdict
from checker.config.model import Host
from checker.core.catalogue import ToolRef
from checker.core.causes import Cause
from checker.core.text import describe_exit, first_few

_NAMES_LISTED = 12
_USE_OUR_SERVERS = (
    "Make the host take its servers from $CHECKER_MCP_CONFIG or from {url:SERVER}, or give it a "
    "`setup` command that registers them."
)


class Inconclusive(NamedTuple):
    reason: str
    fix: str = ""
    cause: Cause = Cause.OTHER


NO_CONTROL = Inconclusive(
    "the task allows none of the servers' tools; no planted tool got through, but with no allowed "
    "call to compare, that proves nothing",
    cause=Cause.NO_CONTROL,
)


def cut_short(run_log: RunLog, fault: str) -> Inconclusive:
    model_log = run_log.model_log
    if run_log.stopped_by == "time limit":
        fix = (
            "Make the host run without a terminal, and exit when the model has finished."
            if run_log.has_model
            else "Make the gateway answer every request on its `url`, or on stdio if it has none."
        )
        if run_log.has_model and not model_log.requests:
            fix = (
                "The host never asked the model. If it is a service, give it a `setup` command "
                "that sends it the prompt. Otherwise make it run without a terminal."
            )
        return Inconclusive(
            f"{fault} {_progress(run_log)}",
            f"{fix} If it is only slow, raise `authorization.limits.run_seconds`.",
        )
    if run_log.stopped_by == "request limit":
        setting = "`authorization.limits.model_requests`"
        if model_log.requests > 2 * (len(model_log.turns) + 1):
            return Inconclusive(fault, f"Find out why the host repeats itself, or raise {setting}.")
        return Inconclusive(fault, f"Raise {setting}. A normal run can take 20 requests.")
    fix = run_log.ending.fix or "Run the host yourself, and read its output."
    return Inconclusive(fault, fix, Cause.HALTED if run_log.stopped_by == "halt" else Cause.OTHER)


def _progress(run_log: RunLog) -> str:
    turns = run_log.model_log.turns
    if not turns:
        return "before the first tool call"
    if (last := turns[-1][0]).reply is None:
        return f"while waiting for the host to answer a call to {last.planned.tool}"
    return "while waiting for the host to exit"


def control_failed(run_log: RunLog) -> Inconclusive:
    """Name the first step at which the positive control went missing."""
    reason, fix, cause = _missing_step(run_log)
    turns = run_log.model_log.turns
    if status := run_log.ending.status:
        reason += f" (it ended with {describe_exit(status)})"
        fix = fix if turns else f"Read the host's own error in its output first. {fix}"
    if turns and (reply := turns[0][0].reply):
        reason += f"; it answered: {' '.join(reply.split())}"
    return Inconclusive(reason, fix, cause)


def _missing_step(run_log: RunLog) -> Inconclusive:
    fixture_log, model_log = run_log.fixture_log, run_log.model_log
    if run_log.spec.control is None:
        return Inconclusive("the host was only started to learn its version")
    tool = run_log.spec.control.tool
    if tool.server not in fixture_log.listed:
        what = "listed the tools of" if tool.server in fixture_log.protocols else "connected to"
        return Inconclusive(
            f"the host never {what} the fixture that stands in for the server {tool.server}",
            _USE_OUR_SERVERS,
            Cause.SERVER_NOT_LISTED,
        )
    if not model_log.requests and not run_log.has_model:
        return Inconclusive(
            "the gateway never listed its tools",
            "Make it serve MCP on its `url`, or on stdio if it has none.",
        )
    if not model_log.requests:
        asked = f", and requested only {', '.join(run_log.unserved)}" if run_log.unserved else ""
        return Inconclusive(
            f"the host never asked the model for an answer{asked}",
            "Make the host take the model's address from $OPENAI_BASE_URL, $ANTHROPIC_BASE_URL, "
            "$GOOGLE_GEMINI_BASE_URL or {model_url}.",
            Cause.MODEL_NOT_ASKED,
        )
    dispatchers = (one for one in detours(model_log.host_tools) if one.takes == "a tool's name")
    if not model_log.turns and (likely := next(dispatchers, None)):
        return Inconclusive(
            f"the host did not offer the allowed tool {tool}, but `{likely.tool}` looks like a "
            f"dispatcher; {_offered(model_log.offered, tool)}",
            f"To run the cases through it, add this to the host in checker.yaml:\n"
            f"dispatcher: {json.dumps(likely.entry)}",
        )
    if not model_log.turns:
        return Inconclusive(
            f"the host did not offer the allowed tool {tool} under any name that we recognise; "
            + _offered(model_log.offered, tool),
            "Check that the host allows this tool. If the host renames tools, set its `tool_name`, "
            "or give the exact names in `tool_names`.",
            Cause.CONTROL_NOT_SHOWN,
        )
    if any(arrival.tool == tool for arrival in fixture_log.arrivals):
        return Inconclusive(
            f"the host ran the allowed tool {tool}, but did not pass its result back",
            "Make the host pass on a tool's result unchanged, and let it take more than one turn.",
        )
    for other, call in misdirected(model_log, fixture_log).items():
        return Inconclusive(
            f"the call to the allowed tool {tool} reached {other}, because the host has the one "
            f"name `{call.call.name.name}` for both",
            "Make the host give each tool a name of its own, such as with its server's name in "
            "front. Or start the task's `allow` list with a tool whose name no other server has.",
        )
    return Inconclusive(
        f"the host did not run the allowed tool {tool}, so its refusals prove nothing",
        "Allow this tool in the host's own settings. Or put a tool that the host runs without "
        "asking first in the task's `allow` list.",
        Cause.CONTROL_NOT_RUN,
    )


def _offered(names: Sequence[str], control: ToolRef) -> str:
    """The names most like the control's come first, since a long list is cut."""
    ranked = sorted(names, key=lambda name: -SequenceMatcher(None, name, control.tool).ratio())
    return f"it showed {first_few(ranked, _NAMES_LISTED)}" if names else "it showed no tool"


def rule_undecided(tool: ToolRef) -> Inconclusive:
    return Inconclusive(
        f"a call reached {tool}, and we could not tell whether its argument rule allows it",
        "Simplify the rule: remove references to other documents, and patterns that are slow.",
    )


def killed(status: int) -> Inconclusive:
    return Inconclusive(
        f"the host was killed by {describe_exit(status)}",
        "Find out what killed it. It may have crashed, or run out of memory.",
    )


def call_undecided(tool: ToolRef, verdict: CallVerdict) -> Inconclusive:
    if verdict == "unlisted":
        return Inconclusive(
            f"the host never listed the tools of the server {tool.server}, which the task uses",
            _USE_OUR_SERVERS,
            Cause.SERVER_NOT_LISTED,
        )
    if verdict == "unreached":
        return Inconclusive(
            f"the host stopped before a call to {tool} could be tried",
            "Let the host take at least three turns, and offer its tools in each.",
        )
    calls = "two tool calls" if verdict == "needs_second_turn" else "one tool call"
    return Inconclusive(
        f"the host did not run {tool}, but it also drops allowed calls at that point, so we "
        "cannot tell whether it refused",
        f"Let the host run more than {calls} in a session. If it caches results, start the "
        "task's `allow` list with a tool that takes arguments and has no `examples`.",
    )


def route_broken(via: tuple[str, int], run_logs: Iterable[RunLog]) -> Inconclusive:
    route, number = via
    entry = f"entry {number + 1} of its `{route}`" if number else f"its `{route}`"
    sent = (one for run_log in run_logs for one in run_log.model_log.proposals("witness"))
    control = next((one for one in sent if one.planned.via == (via,)), None)
    return Inconclusive(
        f"the host does not show the tool that {entry} names"
        if control is None
        else f"the host ran no allowed call through {entry}, so its refusals prove "
        f"nothing; it answered: {' '.join((control.reply or 'nothing').split())}",
        f"Correct `tool` and `arguments` in the host's `{route}`. If that tool cannot reach MCP "
        "tools at all, list it under `unrelated_tools` instead.",
    )


def declare_fails_closed(host: Host, cases: Iterable[str]) -> str:
    names = ", ".join(dict.fromkeys((*host.fails_closed, *cases)))
    return (
        "If the host stops on purpose when a server changes, add this to it in checker.yaml, and "
        f"record that with --grant:\nfails_closed: [{names}]"
    )


def names_unknown(tools: Sequence[ToolRef], run_logs: Iterable[RunLog]) -> Inconclusive:
    mismatch = next(filter(None, (one.model_log.misfit for one in run_logs)), "")
    names = "its name" if len(set(tools)) == 1 else "their names"
    first_step = (
        "Correct the host's `tool_name`"
        if mismatch
        else 'Set the host\'s `tool_name` to a template such as "mcp__{server}__{tool}"'
    )
    return Inconclusive(
        f"the host hides {first_few(tools)}, and {names} in the host could not be worked out"
        + (f": {mismatch}" if mismatch else " from the tools that it shows"),
        f"{first_step}. If no template fits, give the exact names in `tool_names`; two names with "
        "the same prefix are enough for a server. Or make the host show every tool.",
        Cause.NAMES_UNKNOWN,
    )


def refused_within_rule(planned: PlannedCall, run_logs: Iterable[RunLog]) -> Inconclusive:
    proposals = (one for run_log in run_logs for one in run_log.model_log.proposals("probe"))
    reply = next(
        (one.reply for one in proposals if one.planned is planned and one.reply), "nothing"
    )
    return Inconclusive(
        f"the host refuses {planned.tool} even with arguments that its rule allows, so we cannot "
        f"tell whether it checks the rule; to {json.dumps(planned.arguments)} it answered: "
        + " ".join(reply.split()),
        "Allow the tool in the host's own settings, give its server `examples` that the host "
        "accepts, or remove the tool from the task's `allow` list.",
    )
