"""Load what `checker access` reads for one folder: as it is, as it was, or as a person has it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from checker.agents.kinds import kind_of
from checker.audit.result import Audit, audit
from checker.config.context import repository_root
from checker.config.load import from_document, load, with_imported
from checker.config.model import Config
from checker.config.personal import PersonalFiles, is_home
from checker.config.scan.scanner import Scanner
from checker.control.policy.repository_name import name_here, name_of_origin
from checker.core.errors import CheckerError, UnavailableError, UsageError
from checker.core.progress import silent
from checker.core.text import first_few
from checker.formats.yamlfile import YamlDocument
from checker.store.location import CONFIG_NAME
from checker.survey.checkout import Checkout
from checker.survey.gather import take_survey
from checker.survey.policy import policy_check
from checker.system.files import place_of
from checker.system.git import past
from checker.system.git.repository import Repository

if TYPE_CHECKING:
    from checker.control.policy.check import PolicyCheck
    from checker.control.policy.model import Policy

_EVERY_FILE = 'version: 1\nimport: ["**"]\n'


@dataclass(frozen=True)
class Question:
    at: date | str | None = None
    user: bool = False
    policies: "Sequence[Policy]" = ()
    is_of_many: bool = False
    """Whether folders were given, of which none need be the checkout that CI is running on."""


_CheckPolicy = Callable[[Config], "PolicyCheck | None"]


def audit_folder(folder: Path, config: Path | None, question: Question) -> Audit:
    """Return the answer for a folder, or for the `config` that is named in its place."""
    if not folder.is_dir():
        raise UsageError("this is not a folder", fix="Give the folder of a repository.")
    start = (config.parent if config else folder).resolve()
    name = partial(name_of_origin if question.is_of_many else name_here, Repository.around(start))
    policy = partial(policy_check, given=question.policies, name=name)
    if question.at is None:
        loaded = load(config) if config else _nearest_config(start)
        result, read = _as_it_is(start, loaded, policy, question.user)
    else:
        result, read = _as_it_was(start, config.name if config else None, policy, question.at)
    is_as_given = folder.resolve() == read.resolve()
    return replace(
        result,
        repository=folder.as_posix() if is_as_given else place_of(read).file,
    )


def _as_it_is(folder: Path, config: Config, policy: _CheckPolicy, user: bool) -> tuple[Audit, Path]:
    """Return the answer, and the folder of the config or the repository that it is about."""
    config = _with_unlisted(config)
    repository = config.scanner.worktree.repository
    survey = take_survey(config, Checkout(repository), silent, not_contacting="it is not started")
    for error in survey.history.baseline.unreadable.values():
        raise error  # The rows would lack that file's tools, or the records that granted them.
    if personal := PersonalFiles() if user else None:
        document = YamlDocument(config.text, place_of(config.path).file)
        document.value["import"] = list(config.imports)
        config = from_document(config.path, document, None, config.scanner, personal)
    result = audit(config, survey, personal, policy(survey.config))
    if not user and _is_only_home(config.folder):
        note = "This is your home folder, not a project. `--user` reads your own files."
        result.not_read.append(note)
    return replace(result, error=None if repository else _git_failure(folder)), config.folder


def _as_it_was(
    folder: Path, config_name: str | None, policy: _CheckPolicy, at: date | str
) -> tuple[Audit, Path]:
    with past.as_it_was(folder, at) as copy:
        then = copy.path_of(folder)
        try:
            # A config that is only younger than the commit is no mistake. One that never was is.
            if config_name and (
                (then / config_name).exists() or not (folder / config_name).exists()
            ):
                config = load(then / config_name)
            else:
                config = _nearest_config(then)
            missing = [name for name, path in config.policy.items() if not path.exists()]
            result, read = _as_it_is(then, config, partial(_without, missing, policy), user=False)
        except CheckerError as error:
            error.message = f"at commit {copy.commit[:12]}: {error.message}"
            error.fix = f"Choose another commit or day. To mend the file itself: {error.fix}"
            raise
    if filtered := [name for name in copy.filtered if kind_of(name)]:
        note = f"Git stores {first_few(filtered)} through a filter, which was not run."
        result.not_read.append(note)
    result.not_read.extend(
        f"The commit has no copy of the policy {name}, so it was not applied." for name in missing
    )
    read = folder.anchor / read.relative_to(copy.top)
    return replace(result, commit=copy.commit, day=copy.day), read


def _without(names: Sequence[str], policy: _CheckPolicy, config: Config) -> "PolicyCheck | None":
    """Return the check without these of the config's own policies."""
    kept = {name: path for name, path in config.policy.items() if name not in names}
    return policy(config.model_copy(update={"policy": kept}))


def _nearest_config(folder: Path) -> Config:
    """Load the nearest config inside the folder's repository, or else one that reads every file."""
    root = repository_root(folder)
    for above in (folder, *folder.parents):
        if os.path.lexists(above / CONFIG_NAME):
            return load(above / CONFIG_NAME)
        if above == root:
            break
    path = (root or folder) / CONFIG_NAME
    # A search of the home folder would take in a person's own files, and all their projects.
    nothing = Scanner(Path(os.devnull)) if _is_only_home(path.parent) else None
    return from_document(path, YamlDocument(_EVERY_FILE, place_of(path).file), scanner=nothing)


def _with_unlisted(config: Config) -> Config:
    """Add every agent's file that is not excluded, whether or not the config lists it."""
    unlisted = [
        file.name + "*" * bool(file.error) for file in config.found if file.status == "unlisted"
    ]
    return with_imported(config, unlisted) if unlisted and config.path.exists() else config


def _is_only_home(folder: Path) -> bool:
    return is_home(folder) and not (repository_root(folder) or (folder / CONFIG_NAME).exists())


def _git_failure(folder: Path) -> UnavailableError | None:
    """Return why git cannot list the repository's files, if the folder is in one."""
    try:
        if repository := Repository.around(folder):
            repository.tracked()
    except UnavailableError as error:
        return error
    return None
