"""The job of `checker fix`: run the cases, prove edits that close failures, and write them."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from checker import verify
from checker.config.model import Config
from checker.core.cases import Boundary, CaseOptions, Selection
from checker.core.errors import UsageError
from checker.core.progress import Progress
from checker.core.text import count, first_few
from checker.formats.editing.saving import saved_like
from checker.repair.outcome import FixResult, outcome_of
from checker.repair.search import Search, in_settings
from checker.repair.steps import HostSettings
from checker.survey.checkout import Checkout
from checker.survey.gather import Survey, take_survey
from checker.survey.selection import check_selectors
from checker.system import files


def prepare(
    config: Config,
    hosts: tuple[str, ...],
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
            return verify.run_cases_on(survey, CaseOptions(selection), shown)

    check_selectors(config, Selection(hosts=hosts))
    with progress() as shown:
        survey = take_survey(config, Checkout.of(config, None), shown)
    search = Search(survey, hosts, run_cases)
    search.close_failures(in_settings)
    guard_may_help = search.can_try(HostSettings.guards)
    if guard_may_help and accepts_guard():
        search.close_failures(HostSettings.guards)
        guard_may_help = False
    return outcome_of(search, guard_may_help)


def write(outcome: FixResult) -> None:
    """Write the agents' files first, so that no waiver goes before its failure does."""
    for path, edit in outcome.edits.items():
        if files.read_bytes(path) != edit.original:
            raise UsageError(
                "the file changed while the edits were being tested, so nothing was written",
                place=files.place_of(path),
                fix="Run `checker fix` again.",
            )
    contents = {
        path: saved_like(edit.original, edit.document.text) for path, edit in outcome.edits.items()
    }
    files.write_files(contents, keep_modes=True)
