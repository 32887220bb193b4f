"""The job of `checker explore`: read the catalogues, search each host, and save what leaks."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from checker.boundary.explore.search import SearchRequest, search_hosts
from checker.config.model import Config
from checker.control.rules.waivers import Waivers
from checker.core.cases import Boundary, CaseResult
from checker.core.errors import UnavailableError, UsageError
from checker.core.exploration import Exploration, ExploreOptions, FoundLeak
from checker.core.findings import Problem
from checker.core.progress import Progress
from checker.survey.checkout import Checkout
from checker.survey.scope import Scope
from checker.survey.selection import check_selectors
from checker.survey.servers import UNSAFE_EVENT, is_unsafe_event
from checker.survey.subject import subject_of
from checker.system import files


@dataclass
class Outcome:
    seed: int
    explorations: list[Exploration] = field(default_factory=list)
    unread: list[Problem] = field(default_factory=list)
    """The servers that could not be read."""
    is_interrupted: bool = False

    @property
    def leaks(self) -> list[FoundLeak]:
        """Those that no waiver covers."""
        return [leak for one in self.explorations for leak in one.leaks if not leak.is_waived]

    @property
    def exit_code(self) -> int:
        is_unfinished = self.unread or any(one.problem for one in self.explorations)
        return 1 if self.leaks else 3 if is_unfinished else 0


def explore(config: Config, options: ExploreOptions, offline: bool, progress: Progress) -> Outcome:
    check_selectors(config, options.selection)
    if is_unsafe_event():
        raise UnavailableError(UNSAFE_EVENT, fix="Use another event, such as `schedule`.")
    checkout = Checkout.of(config, None)
    scope = Scope(config, checkout, options.selection, if_touched=False, offline=offline)
    survey = scope.survey(progress)
    if not survey.config.tasks:
        raise UsageError(
            "the config has no task, so there is no allowlist to test",
            place=files.place_of(config.path),
            fix="Add a task with its `allow` list under `tasks`.",
        )
    waivers = Waivers(config.waivers)

    def waive(result: CaseResult) -> CaseResult:
        return waivers.over_cases(Boundary((result,))).cases[0]

    outcome = Outcome(options.seed, unread=list(survey.failures.values()))
    try:
        request = SearchRequest(survey.config, subject_of(survey), options, waive, progress)
        search_hosts(request, outcome.explorations)
    except KeyboardInterrupt:
        outcome.is_interrupted = True
    return outcome


def require_writable(folder: Path) -> None:
    """Report a wrong `--save` before the search, and not after it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        message = f"cases cannot be saved in {folder}, because {nearest} is no writable folder"
        raise UsageError(message, fix="Give --save another folder, such as cases.")


def save(leak: FoundLeak, folder: Path) -> Path:
    """Write the leak as a case, and return the file's path."""
    path = folder / f"{leak.case['id']}.yaml"
    files.write_file(path, yaml.safe_dump(leak.case, sort_keys=False, width=100))
    return path
