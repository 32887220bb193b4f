"""Finds the servers whose catalogue changed although nothing in the branch can have changed it.

Where that cannot be known, nothing is claimed: a server that runs the project's code can be changed
by any file, unless `triggers` says which.
"""

import os
import re
from collections.abc import Iterable

from checker import store
from checker.config.external import are_external
from checker.config.model import Server
from checker.config.named_files import project_files
from checker.control.state.paths import server_paths
from checker.core.items import CATALOGUE_KINDS
from checker.core.patterns import PathPatterns
from checker.store.baseline import server_file
from checker.survey.gather import Survey
from checker.system.git.repository import Repository

_OUR_CHOICES = ("server", "setting", "client_capabilities")
"""The kinds of a server's items that come from the config."""
_FOR_PEOPLE = re.compile(
    r"(?i)(?:.*/)?(?:readme|changelog|licen[cs]e)(?:\.md|\.rst|\.txt)?"
).fullmatch


def changed_by_themselves(survey: Survey) -> set[str]:
    repository, commit = survey.checkout.repository, survey.checkout.commit
    keys = [change.key for change in survey.comparison.since_base]
    names = {key.server for key in keys if key.kind in CATALOGUE_KINDS} - survey.unread
    names -= {key.server for key in keys if key.kind in _OUR_CHOICES}
    live = [
        one for one in survey.config.servers.values() if one.name in names and not one.catalogue
    ]
    if not (live and repository and commit):
        return set()
    return {one.name for one in live if not _may_be_ours(one, survey, repository, commit)}


def _may_be_ours(server: Server, survey: Survey, repository: Repository, commit: str) -> bool:
    config, folder = survey.config, survey.config.folder.resolve()
    if commit == repository.commit("HEAD"):
        # With no base of its own, the branch may have committed the cause already.
        baseline = repository.name_of(folder / store.BASELINE / server_file(server.name))
        commit = _last_commit_of(repository, baseline) or commit
    changed = {
        os.path.relpath(repository.root / n, folder) for n in repository.changed_since(commit)
    }

    def reach(entries: Iterable[str], names: Iterable[str]) -> bool:
        patterns = PathPatterns(entries)
        return any(
            patterns.may_enter(n) if (folder / n).is_dir() else patterns.match(n) for n in names
        )

    named = [os.path.relpath(os.path.realpath(path), folder) for path in server_paths(server)]
    if reach(named, changed):
        return True
    if are_external([server], config.folder, project_files(config.folder, repository)):
        return False
    # What the config's own files say about the server is in its definition, which is the same.
    others = changed - {config.path.name, *config.files_read}
    code = (
        name for name in others if store.FOLDER not in name.split("/") and not _FOR_PEOPLE(name)
    )
    return reach(["**"] if config.triggers is None else config.triggers, code)


def _last_commit_of(repository: Repository, name: str) -> str:
    done = repository.run("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", name)
    return done.stdout.decode().strip()
