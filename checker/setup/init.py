"""What `checker init` does: draft a config, check it once, and adopt the first baseline.

The result is meant to pass `verify` at once. So a server that cannot be read is marked as such,
what already fails gets a waiver with an end date, and a host with no verdict is switched off. The
user is told all of it.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from checker import record, verify
from checker.config.load import load
from checker.config.model import Config, Server
from checker.core.cases import CaseOptions, Selection
from checker.core.errors import CasesUnsupportedError, CheckerError, UnavailableError, UsageError
from checker.core.findings import Finding
from checker.core.progress import Progress
from checker.core.report import Report
from checker.discovery.listing import SignInProblem
from checker.discovery.login import sign_in
from checker.setup import excuses, intent, policy, summary
from checker.setup.draft import ConfigDraft
from checker.setup.github import advice
from checker.setup.github.action_name import parse_action
from checker.setup.github.code_owners import Approver
from checker.setup.github.obstacles import obstacles, obstacles_of_hosts
from checker.setup.github.writing import write_files
from checker.setup.layout import lay_out
from checker.system import files, processes


class NotAdoptedError(CheckerError):
    """The user declined, or did not pass --grant. Nothing was written."""

    exit_code = 1


@dataclass(frozen=True)
class InitOptions:
    path: Path
    for_github: bool
    action: str | None
    code_owner: str | None
    grant: bool
    base: str | None
    no_cases: bool
    policies: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Console:
    """What `init` needs from the command line that runs it."""

    say: Callable[[str], None]
    confirm: Callable[[str], bool]
    offer: Callable[[str], bool] | None
    """Asks about something optional. None under --yes, which must not open a browser."""
    progress: Callable[[], AbstractContextManager[Progress]]
    author: Callable[[], str]
    """Returns who adopts. It raises if that is unknown, so it is called only when needed."""
    writing: Callable[[], AbstractContextManager[None]]
    """Holds the lock on the config's folder."""

    def say_all(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.say(line)


def initialise(options: InitOptions, console: Console) -> list[Finding]:
    """Return what breaks a policy, which is all that keeps the first `verify` from passing."""
    path = options.path
    parse_action(options.action)
    if options.action is not None and not options.for_github:
        raise UsageError("--action is for the workflows of --github", fix="Add --github.")
    exists = os.path.lexists(path)
    if exists and not options.for_github:
        raise UsageError(
            "the config already exists, and `init` never overwrites it",
            place=files.place_of(path),
            fix='Edit it, then run `checker record --why "..."`. Or remove it to start again.',
        )
    files.make_folder(path.parent)
    approver = (options.code_owner or _address(console.author())) if options.for_github else ""
    config = _kept(path, console) if exists else _create(options, console)
    if options.for_github and config and (config.servers or config.files_read):
        owner = Approver(approver, bool(options.code_owner))
        write_files(config, owner, console.say, action=options.action)
        console.say_all(advice.hosts_on_the_runner(obstacles_of_hosts(config)))
    elif options.for_github:
        console.say("There is nothing to check yet, so --github wrote nothing.")
    return policy.violations(load(path), options.policies, options.base) if options.policies else []


def _kept(path: Path, console: Console) -> Config:
    console.say(f"Kept the existing {files.place_of(path)}.")
    config = load(path)
    console.say_all(advice.not_marked(config, obstacles(config)))
    return config


def _create(options: InitOptions, console: Console) -> Config | None:
    """Write the config and the baseline. Return None if there was nothing to adopt."""
    path = options.path
    layout = lay_out(path)
    draft = layout.draft
    console.say_all(intent.files_found(layout))
    console.say_all(policy.apply(draft, options.policies))
    if draft.is_starter:
        files.write_file(path, draft.text())
        console.say(f"Found no MCP server, so wrote a starter config to {files.place_of(path)}.")
        console.say('Add a server to it, then run `checker record --why "Adopt"`.')
        return None
    draft.owner = console.author()
    try:
        if draft.tasks and not options.no_cases:
            processes.require_support_for_cases()
    except CasesUnsupportedError as error:
        console.say(f"Note: {error.message}.")
        options = replace(options, no_cases=True)
    console.say_all(intent.to_be_started(draft, not options.no_cases))
    if not console.confirm("Continue?"):
        raise NotAdoptedError("cancelled: nothing was started or written")
    with console.writing():
        outcome = _check_once(draft, options, console)
        if options.for_github:
            _mark_for_the_runner(draft, outcome)
        pending = _prepare_record(draft, options.base, console)
        if pending.comparison.needs_grant and not options.grant:
            raise NotAdoptedError(
                "nothing was written: this repository already has records, "
                "so the permissions in these files count as new",
                fix="To allow them, run the same command with --grant.",
            )
        if os.path.lexists(path):
            message = "something else created the config while `init` was running"
            raise UsageError(message, fix="Run `checker verify` to check it.")
        files.write_file(path, draft.text())
        why = "Adopted as found by `checker init`; nobody reviewed it"
        record.write(pending, by=draft.owner, why=why, ticket=None, grants=options.grant)
    console.say_all(summary.standing(layout, outcome, pending))
    return pending.config


def _check_once(draft: ConfigDraft, options: InitOptions, console: Console) -> summary.Outcome:
    """Run `verify` on the draft, and edit the draft so that the next run passes."""

    def check(selection: Selection, no_cases: bool = False) -> Report:
        wanted = verify.Options(options.base, no_cases=no_cases, cases=CaseOptions(selection))
        with console.progress() as progress:
            return verify.verify(draft.config(), wanted, progress)

    outcome = summary.Outcome()
    servers = draft.config().servers
    if console.offer and (remote := tuple(name for name, one in servers.items() if one.url)):
        for problem in check(Selection(servers=remote), no_cases=True).problems:
            if isinstance(problem, SignInProblem) and _signs_in(servers[problem.name], console):
                outcome.signed_in.append(problem.name)
                draft.discover[problem.name] = "if-possible"
    report = check(Selection(), options.no_cases)
    for problem in report.problems:
        if problem.part == "server":
            outcome.unread.append(problem)
            draft.discover[problem.name] = "if-possible"
        elif problem.part != "host":
            raise UnavailableError(problem.message, fix=problem.fix, detail=problem.detail)
    outcome.boundary, outcome.notices = report.boundary, report.of_level("notice")
    outcome.failed, outcome.undecided = excuses.waive_cases(draft, report)
    if outcome.undecided:  # The task of a host that was switched off may now be untested.
        report = check(Selection(), no_cases=True)
    outcome.waived = excuses.waive_findings(draft, report)
    return outcome


def _mark_for_the_runner(draft: ConfigDraft, outcome: summary.Outcome) -> None:
    """Mark each server that a runner cannot read, and each that only a runner could.

    The tools of the latter are not on record, so reading them would fail the first pull request.
    """
    outcome.obstacles = obstacles(draft.config())
    for problem in outcome.unread:
        if problem.name not in outcome.obstacles and not isinstance(problem, SignInProblem):
            draft.discover[problem.name] = "never"
    draft.discover = dict.fromkeys(outcome.obstacles, "if-possible") | draft.discover


def _signs_in(server: Server, console: Console) -> bool:
    question = f"{server.name} needs you to sign in. Do that now, in your browser?"
    if not (console.offer and console.offer(question)):
        return False
    try:
        sign_in(server, console.say)
    except CheckerError as error:
        console.say(f"Could not sign in to {server.name}: {error.message}. {error.fix}")
        return False
    return True


def _prepare_record(draft: ConfigDraft, base: str | None, console: Console) -> record.PendingRecord:
    """`if-possible` only excuses a server that is absent. One that answers badly needs `never`."""
    while True:
        with console.progress() as progress:
            pending = record.prepare(draft.config(), progress, base=base)
        if not pending.problems:
            return pending
        for problem in pending.problems:
            current = draft.discover.get(problem.name)
            if current == "never":
                raise UnavailableError(problem.message, place=problem.place, fix=problem.fix)
            draft.discover[problem.name] = "never" if current else "if-possible"


def _address(author: str) -> str:
    if address := re.search(r"[^\s<>]*@[^\s<>]+", author):
        return address[0]
    message = "CODEOWNERS needs an email address or a GitHub handle"
    raise UsageError(message, fix="Pass --code-owner @TEAM.")
