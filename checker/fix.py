"""The job of `checker fix`: run the cases, prove edits that close failures, and write them."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from checker import verify
from checker.config.model import Config
from checker.core.cases import Boundary, CaseOptions, Selection
from checker.core.progress import Progress
from checker.core.text import count, first_few
from checker.formats.editing.saving import saved_like
from checker.repair.outcome import FixResult, outcome_of
from checker.repair.search import Search, in_settings
from checker.repair.snapshot import Snapshot
from checker.repair.steps import HostSettings
from checker.survey.checkout import Checkout
from checker.survey.gather import Survey, take_survey
from checker.survey.selection import check_selectors
from checker.system import files


def prepare(
    config: Config,
    hosts: tuple[str, ...],
    ask_destructive: bool,
    progress: Callable[[], AbstractContextManager[Progress]],
    accepts_guard: Callable[[], bool],
    say: Callable[[str], None],
) -> FixResult:
    """Work out the edits. `accepts_guard` is asked only if settings leave a failure for it."""

    def run_cases(survey: Survey, selection: Selection) -> Boundary:
        cases = count(len(selection.cases), "case") if selection.cases else "the cases"
        edited = ", with edited settings" if survey.config.edited else ""
        say(f"Running {cases} on {first_few(selection.hosts)}{edited}.")
        with progress() as shown:
            boundary = verify.run_cases_on(survey, CaseOptions(selection), shown)
        read.require_unchanged()
        return boundary

    check_selectors(config, Selection(hosts=hosts))
    read = Snapshot(config)
    with progress() as shown:
        survey = take_survey(config, Checkout.of(config, None), shown)
    search = Search(survey, hosts, run_cases)
    search.close_failures(in_settings)
    if ask_destructive:
        search.make_destructive_ask()
    guard_may_help = search.can_try(HostSettings.guards)
    if guard_may_help and accepts_guard():
        read.require_unchanged()
        search.close_failures(HostSettings.guards)
        guard_may_help = False
    return outcome_of(search, read, guard_may_help, ask_destructive)


def write(outcome: FixResult) -> None:
    """Write the agents' files first, so that no waiver goes before its failure does."""
    outcome.read.require_unchanged()
    contents = {
        path: saved_like(edit.original, edit.document.text) for path, edit in outcome.edits.items()
    }
    files.write_files(contents, in_place=True)
