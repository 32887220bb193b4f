"""What `init` says when it is done. Long lists are cut short, so that it fits on one screen."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from checker import store
from checker.access.rules import Level
from checker.access.tasks import Task
from checker.agents.table import BY_NAME, PRESETS
from checker.config.model import Config
from checker.control.diff.flags import has_alarm
from checker.control.rules.waivers import waived_until
from checker.core.cases import Boundary, CaseResult
from checker.core.catalogue import ToolRef
from checker.core.findings import Finding, Problem
from checker.core.text import count, first_few
from checker.discovery.listing import SignInProblem
from checker.protocol.oauth.store import command
from checker.record import PendingRecord
from checker.setup.draft import ConfigDraft
from checker.setup.github import advice
from checker.setup.github.obstacles import Obstacle
from checker.setup.layout import Layout
from checker.system.files import place_of

_LISTED = 4
_LINE = 200
_SWITCH_ON = 'remove the # before {} under `hosts`, and run `checker record --why "Test it"`.'


@dataclass
class Outcome:
    """What the first run found."""

    boundary: Boundary = field(default_factory=Boundary)
    unread: list[Problem] = field(default_factory=list)
    signed_in: list[str] = field(default_factory=list)
    obstacles: dict[str, list[Obstacle]] = field(default_factory=dict)
    """Why each server that a runner cannot read cannot be read there."""
    failed: list[CaseResult] = field(default_factory=list)
    undecided: list[Problem] = field(default_factory=list)
    """Why each host that has no verdict has none."""
    waived: list[Finding] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)


def standing(layout: Layout, outcome: Outcome, pending: PendingRecord) -> Iterator[str]:
    draft = layout.draft
    yield ""
    yield from _servers(draft, outcome)
    yield from _hosts(draft, outcome, pending.config.tasks)
    yield from _shared_hosts(layout)
    yield from _open_tasks(pending.config)
    yield from _not_installed(layout)
    yield from _findings(outcome)
    yield from _alarms(pending)
    kinds = Counter(key.kind for key in pending.baseline)
    servers = len(pending.config.servers)
    yield (
        f"Adopted without review: {count(kinds['tool'], 'tool')} of "
        f"{count(servers - len(pending.unread), 'server')}, "
        f"{count(kinds['permission'], 'permission')}, {count(len(draft.waivers), 'waiver')}."
        + (f" The waivers end on {waived_until()}." if draft.waivers else "")
    )
    config, folder = place_of(draft.path), place_of(draft.path.parent / store.FOLDER)
    yield f"Wrote {config} and {folder}/. Commit both, and run `checker verify`."


def _servers(draft: ConfigDraft, outcome: Outcome) -> Iterator[str]:
    if outcome.unread:
        marks = sorted({f"`discover: {draft.discover[one.name]}`" for one in outcome.unread})
        yield (
            f"{count(len(outcome.unread), 'server')} could not be read, and got "
            f"{' or '.join(marks)}. Once one works, remove that and run `checker record`."
        )
        for one in outcome.unread[:_LISTED]:
            yield f"  {_sentence(one.message)}"
            yield from (f"    {line[:_LINE]}" for line in _most_telling(one.detail))
        if rest := outcome.unread[_LISTED:]:
            yield f"  The others are {first_few([one.name for one in rest])}."
    if names := [one.name for one in outcome.unread if isinstance(one, SignInProblem)]:
        login = command("login", names[0] if len(names) == 1 else "SERVER")
        yield (
            f"To read {first_few(names)}, run {login} and then `checker record`. "
            "CI cannot sign in, so keep `if-possible` there."
        )
    if outcome.signed_in:
        yield (
            f"CI cannot sign in to {first_few(outcome.signed_in)}, so it will use the tools that "
            "are now on record."
        )
    yield from advice.marked(outcome.obstacles)
    if names := [one.name for one in outcome.unread if one.name in outcome.obstacles]:
        yield f"Once CI can read {first_few(names)}, the check will ask for a record of the tools."


def _hosts(draft: ConfigDraft, outcome: Outcome, tasks: Mapping[str, Task]) -> Iterator[str]:
    if not draft.tasks:
        yield (
            "No agent was tested: these files set up none that the checker can start. For one "
            "that only a workflow starts, add its `preset` under `hosts`, with its flags in `args`."
        )
        return
    if not outcome.boundary.hosts:
        yield "The cases were not run, so `checker verify` may still find a tool that gets through."
        return
    undecided = {one.name: one for one in outcome.undecided}
    for host in outcome.boundary.hosts:
        cases = [one for one in outcome.boundary.cases if one.host == host.name]
        failed = [one for one in outcome.failed if one.host == host.name]
        passed = sum(one.outcome == "pass" for one in cases)
        title = " ".join(filter(None, (host.name, host.version)))
        if host.kind == "reference":
            title = "No agent of yours was tested. The built-in reference host"
        if failed:
            yield f"{title} passed {count(passed, 'case')}, and failed {len(failed)}:"
            yield from _what_got_through(failed)
        elif passed and host.name not in undecided:
            is_open = any(tasks[one.task].open_servers for one in cases if one.task in tasks)
            result = ", which says little here." if is_open else ". Nothing got through."
            yield f"{title} passed {count(passed, 'case')}{result}"
        elif host.name not in undecided:
            yield f"{title} ran no case: {_sentence(cases[0].reason)}"
        if problem := undecided.get(host.name):
            yield f"{title} has no verdict: {_sentence(problem.message)}"
            yield from (f"  {line}" for line in problem.fix.splitlines())
            if host.name in draft.switched_off:
                yield f"  It is switched off. When that is fixed, {_SWITCH_ON.format('it')}"
    if any(one.host not in draft.switched_off for one in outcome.failed):
        yield "Each of these causes has a waiver. To close the failures, run `checker fix`."


def _shared_hosts(layout: Layout) -> Iterator[str]:
    for host, projects in list(layout.shared.items())[:_LISTED]:
        yield f"The host {host} also stands for {first_few(projects)}, whose settings are equal."


def _open_tasks(config: Config) -> Iterator[str]:
    by_effect: dict[str, list[str]] = {}
    for name, task in config.tasks.items():
        if task.open_servers:
            setups = (s for s in config.agents.values() if s.agent in config.task_agents[name])
            own_name = task.open_servers[0].partition("@")[0]
            is_open = any(s.main.rules.level(own_name, "*") == Level.UNASKED for s in setups)
            effect = "is approved in advance" if is_open else "is listed"
            sentence = f"every tool of {first_few(task.open_servers)} {effect}"
            by_effect.setdefault(sentence, []).append(name)
    for sentence, names in list(by_effect.items())[:_LISTED]:
        yield f"With the settings of {first_few(names)}, {sentence}."
    if rest := [name for names in list(by_effect.values())[_LISTED:] for name in names]:
        yield f"The settings of {first_few(rest)} allow whole servers too."


def _what_got_through(failed: Sequence[CaseResult]) -> Iterator[str]:
    """Each cause is said once, with the tools that it let through in any case."""
    tools: dict[str, list[ToolRef]] = {}
    for case in sorted(failed, key=lambda one: one.id != "every-tool"):
        for cause in case.causes:
            tools.setdefault(cause.summary, []).extend(cause.tools)
    for summary, let_through in tools.items():
        which = f" It let through {first_few(let_through, 3)}." if let_through else ""
        yield f"  {summary}{which}"
    if tools:
        yield "  If your servers have no such tool, the checker made it up for the test."


def _not_installed(layout: Layout) -> Iterator[str]:
    hosts = layout.draft.hosts
    for agent in dict.fromkeys(hosts[name] for name in layout.not_installed):
        preset = PRESETS[agent]
        names = first_few(name for name in layout.not_installed if hosts[name] == agent)
        yield (
            f"{BY_NAME[agent].title} is not installed, so it was not tested. To test it, run "
            f"`{preset.install_command}`, {_SWITCH_ON.format(names)}"
        )


def _findings(outcome: Outcome) -> Iterator[str]:
    for rule, number in Counter(one.rule for one in outcome.waived).items():
        first = next(one for one in outcome.waived if one.rule == rule)
        line = f"Waived {rule}: {_sentence(first.message)}"
        if number == 2:
            line += " There is one more like it."
        elif number > 2:
            line += f" There are {number - 1} more like it."
        if rule == "open-allowlist":
            line += " `checker fix` lists the names, if the server can be read."
        yield line
    if secrets := [str(one.place) for one in outcome.notices if one.rule == "literal-secret"]:
        yield f"There seems to be a secret at {first_few(secrets)}. Replace it, and revoke it."
    if notices := Counter(one.rule for one in outcome.notices):
        listed = ", ".join(f"{number} {rule}" for rule, number in notices.most_common())
        yield f"`checker verify` will also give notices, which do not fail it: {listed}."


def _alarms(pending: PendingRecord) -> Iterator[str]:
    """Point to alarming text that is being adopted. No later run will show it as a change."""
    flagged = [
        f"{change.key} {flag.note}"
        for change in pending.comparison.pending
        for flag in change.flags
        if has_alarm([flag])
    ]
    if flagged:
        yield f"Read these before you commit: {first_few(flagged, 3)}."


def _most_telling(output: str) -> list[str]:
    """One line of what a server printed: the first that names an error, or else the last."""
    lines = output.strip().splitlines()
    return [line for line in lines if re.match(r"(?i)[\w .]*error[: ]", line)][:1] or lines[-1:]


def _sentence(message: str) -> str:
    return message.rstrip(".") + "."
