"""The job of `checker fix`: meet the policy, pin versions, and close the failed cases."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from checker import verify
from checker.config.model import Config
from checker.control.policy.check import PolicyCheck
from checker.core.cases import Boundary, CaseOptions, Selection
from checker.core.progress import Progress
from checker.core.text import count, first_few
from checker.formats.editing.saving import saved_like
from checker.repair import pinning
from checker.repair.draft import Draft
from checker.repair.guards import Guards
from checker.repair.outcome import FixResult, outcome_of
from checker.repair.search import Search, in_settings
from checker.repair.snapshot import Snapshot
from checker.survey.checkout import Checkout
from checker.survey.gather import Survey, take_survey
from checker.survey.policy import known_tools, read_policies
from checker.survey.selection import check_selectors
from checker.system import files


@dataclass(frozen=True)
class FixOptions:
    hosts: tuple[str, ...] = ()
    ask_destructive: bool = False
    guard: bool = False
    pin: bool = False
    policies: tuple[Path, ...] = ()
    config_flag: str | None = None

    @property
    def only_pins(self) -> bool:
        return self.pin and not (self.hosts or self.ask_destructive or self.guard)


@dataclass(frozen=True)
class Console:
    progress: Callable[[], AbstractContextManager[Progress]]
    accepts_guard: Callable[[], bool]
    """It is asked only if settings leave a failure for the guard."""
    say: Callable[[str], None]


def prepare(config: Config, options: FixOptions, console: Console) -> FixResult:
    """Work out the edits. The cases come last, so that they run on the other edits too."""
    check_selectors(config, Selection(hosts=options.hosts))
    given = read_policies(options.policies)
    policy = PolicyCheck(config, given, options.config_flag)
    read = Snapshot(config, (file.source.path for file in policy.inventory.files.values()))
    runs_cases = not (config.is_stand_in or options.only_pins)
    checkout = Checkout.of(config, None)

    def survey_of(config: Config, servers: Sequence[str]) -> Survey:
        config = PolicyCheck(config, given).config_with_forbidden_marked()
        with console.progress() as shown:
            return take_survey(
                config, checkout, shown, not_contacting="it is not needed", excepting=servers
            )

    start = Draft(survey_of(config, list(config.servers) if runs_cases else []))
    known = known_tools(start.survey)
    to_pin = [*policy.breaking("pinned"), *pinning.of_the_team(policy.inventory) * options.pin]
    pins = pinning.pin(start, policy.inventory, dict.fromkeys(to_pin), survey_of)
    documents, effects = policy.tools(known).edits(pins.documents)
    draft = start.with_documents(documents) if documents else start
    result = FixResult(read, draft)
    if runs_cases:
        result = _close_failures(start, draft, read, options, console)
    left = PolicyCheck(result.draft.config, given, options.config_flag).verdict(known)
    return replace(
        result,
        effects=[*dict.fromkeys([*pins.effects, *effects, *result.effects])],
        violations=[finding for finding in left.findings if finding.level == "error"],
        refused_pins=pins.refused,
        problems=[*pins.problems, *result.problems],
        notes=[*result.notes, *left.notes()],
    )


def _close_failures(
    start: Draft, draft: Draft, read: Snapshot, options: FixOptions, console: Console
) -> FixResult:
    def run_cases(survey: Survey, selection: Selection) -> Boundary:
        cases = count(len(selection.cases), "case") if selection.cases else "the cases"
        edited = ", with edited settings" if survey.config.edited else ""
        console.say(f"Running {cases} on {first_few(selection.hosts)}{edited}.")
        with console.progress() as shown:
            boundary = verify.run_cases_on(survey, CaseOptions(selection), shown)
        read.require_unchanged()
        return boundary

    search = Search(draft, options.hosts, run_cases)
    search.close_failures(in_settings)
    if options.ask_destructive:
        search.make_destructive_ask()
    guards = Guards(start.survey)
    guard_may_help = search.can_try(guards.edits)
    if guard_may_help and console.accepts_guard():
        read.require_unchanged()
        search.close_failures(guards.edits)
        guard_may_help = False
    outcome = outcome_of(search, start, read, guard_may_help, options.ask_destructive)
    return replace(outcome, notes=[*outcome.notes, *guards.left_alone])


def write(outcome: FixResult) -> None:
    """Write the agents' files first, so that no waiver goes before its failure does."""
    outcome.read.require_unchanged()
    contents = {
        path: saved_like(edit.original, edit.document.text) for path, edit in outcome.edits.items()
    }
    files.write_files(contents, in_place=True)
