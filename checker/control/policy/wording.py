"""Words a breach as a finding: what breaks which line of the policy, and what would meet it."""

from collections.abc import Sequence
from typing import NamedTuple

from checker.access.rules import Level
from checker.control.policy.edits import Remedy
from checker.control.policy.servers import ServerBreach
from checker.control.policy.unasked import UNREAD, ToolBreach
from checker.core.findings import Finding
from checker.core.rules import POLICY_RULE
from checker.core.text import first_few


class Commands(NamedTuple):
    """The commands that findings name, with this run's flags."""

    fix: str
    pin: str
    record: str


def of_server(breach: ServerBreach, server: str | None, pin_command: str = "") -> Finding:
    fix = f"{breach.fix} Or run: {pin_command}" if pin_command else breach.fix
    message = f"{breach.message} {breach.rule_place}"
    return Finding(
        POLICY_RULE, message, place=breach.place, fix=fix, server=server, policy=breach.rule_place
    )


def of_tools(breaches: Sequence[ToolBreach], fix: str) -> Finding:
    """Return one finding for breaches that share their agent, server, line and rule."""
    first = breaches[0]
    rule, server, ruling = first.rule, first.server.route.name, first.access.ruling
    tools = list({breach.tool: None for breach in breaches})
    if not first.is_pattern:
        what = f"{server} / {first_few(tool[:200] for tool in tools)}" + " (destructive)" * (
            rule.only_destructive and first.tool in first.server.tools.destructive
        )
    else:
        what = (
            f"unrecorded tools of {server}" if rule.only_destructive else f"{server} / {rule.tool}"
        )
    if ruling.is_by_hint:
        how = f"lets the server's hint decide whether to run {what} with nobody asked"
    elif first.origin == "hook":
        how = f"lets a hook decide whether to run {what} with nobody asked"
    else:
        verb = "runs" if first.access.level == Level.UNASKED else "may run"
        how = f"{verb} {what} with nobody asked"
    who = first.setup.describe(first.actor)
    return Finding(
        POLICY_RULE,
        f"{who} {how}, against `never_unasked` at {rule.place}",
        place=first.place,
        fix=fix,
        server=server,
        tool=tools[0] if len(tools) == 1 else None,
        policy=rule.place,
    )


def way_out(breaches: Sequence[ToolBreach], remedy: Remedy, commands: Commands) -> str:
    """Say which edit meets the policy."""
    first = breaches[0]
    if remedy.steps and len(remedy.closed(breaches)) == len(breaches):
        steps = (f"In {file}, {first_few(some, 3)}." for file, some in remedy.steps.items())
        edit = f"{' '.join(steps)} Or run: {commands.fix}"
    elif first.access.ruling.cause.list_name == UNREAD:
        edit = "Write the job's flags and settings out, with no variable, so that they can be read."
    elif first.origin == "hook":
        edit = "Keep this hook from deciding on the tool, or refuse the tool."
    elif first.origin == "default":
        edit = (
            f"The checker knows no setting that makes {first.setup.title} ask here. "
            "Remove the server from this file."
        )
    else:
        edit = "Narrow what this line approves, so that the tool asks or is refused."
    if first.rule.only_destructive and not first.server.tools.are_all_known and first.server.place:
        edit += (
            f"\nIf the server has no destructive tool, put its tools on record: {commands.record}"
        )
    return edit


def effects(breaches: Sequence[ToolBreach], remedy: Remedy) -> list[str]:
    """Say what an edit does for the breaches of one agent and one server."""
    met = remedy.closed(breaches)
    if not (remedy.documents and met):
        return []
    setup, server = met[0].setup, met[0].server.route.name
    tools = first_few(f"{server} / {breach.tool}" for breach in met)
    return [f"{setup.describe(met[0].actor)} no longer runs {tools} with nobody asked."]
