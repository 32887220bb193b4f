"""Reads the agents' files together, into one setup for each agent and project."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from checker.access.setup import MAIN, AgentServer, AgentSetup
from checker.agents.common.draft import Draft
from checker.agents.common.servers.declared import Declared
from checker.agents.reading import read_files
from checker.agents.table import JOBS
from checker.config.concealment import with_paths_hidden
from checker.config.context import Context
from checker.config.imports import Imports
from checker.config.model import Server
from checker.config.named_files import RepositoryFiles
from checker.config.scan.found import FoundFile
from checker.config.scan.scanner import Scanner
from checker.core.jsonvalue import dotted

if TYPE_CHECKING:
    from checker.config.personal import PersonalFiles


class Setups(NamedTuple):
    by_id: dict[str, AgentSetup]
    sources: dict[tuple[str, str], list[Path]]
    """The files that each actor was read from, or that it names, by the setup's id and its own."""


def read_setups(
    context: Context,
    scanner: Scanner,
    files: Iterable[FoundFile],
    in_use: Collection[str],
    imports: Imports,
    servers: Mapping[str, Server],
    personal: "PersonalFiles | None",
) -> Setups:
    """Read the setups. With a person's own files merged in, they are to be shown, not stored."""
    server = partial(_server, context, imports, servers)
    if personal:
        drafts = personal.read_with([file.opened for file in files], context, scanner, in_use)
        return Setups({one.id: one for one in (draft.finish(server) for draft in drafts)}, {})
    by_name = {file.name: file for file in files}
    repository = RepositoryFiles(context, scanner)
    drafts = read_files(
        (file.opened for file in by_name.values()), context, in_use, repository.find
    )
    read = (settings.file for draft in drafts for settings in draft.files)
    # A script is only read in part, so it also counts by its digest if a hook runs it.
    judged = {file.name for file in read if file.agent != JOBS or file.kind}
    setups = Setups({}, {})
    for draft in drafts:
        _give_notices(context, draft, by_name)
        named = {
            name: repository.track(actor, judged)
            for name, actor in draft.actors.items()
            if actor.commands or actor.named_paths or actor.env_files
        }
        setup = draft.finish(server)
        setups.by_id[setup.id] = setup
        of_actors = {actor.file for actor in draft.actors.values()}
        shared = [s.file.source.path for s in draft.files if s.file.name not in of_actors]
        for name, actor in draft.actors.items():
            own = shared if name == MAIN else [context.path(actor.file)] * bool(actor.file)
            setups.sources[setup.id, name] = [*own, *named.get(name, ())]
    return setups


def _server(
    context: Context, imports: Imports, servers: Mapping[str, Server], name: str, declared: Declared
) -> AgentServer:
    """Where `checker.yaml` replaces a value, the agent still uses its own, so that is kept too."""
    in_config = imports.name_of(name, declared) or (name if name in servers else None)
    server = servers.get(in_config or "")
    is_same = server is not None and imports.is_started_as_imported(server, declared)
    definition = (
        None if is_same else context.concealed(declared.entry, f"server {name}", declared.place)
    )
    return AgentServer(
        in_config,
        with_paths_hidden(definition) if definition else None,
        declared.guard.task if declared.guard else None,
        declared.alias,
        declared.is_borrowed,
        declared.place,
    )


def _give_notices(context: Context, draft: Draft, files: Mapping[str, FoundFile]) -> None:
    for settings, at in draft.not_understood:
        cause = files[settings.file.name].error or "it is in an unknown form"
        what = f"`{dotted(at)}`" if at else "this file"
        message = f"{what} is not understood ({cause}), so it is only tracked by its digest"
        fix = "To check the servers and tools that it names, add them to checker.yaml."
        context.notice("not-understood", message, settings.place(at), fix)
    for settings in draft.files:
        found = files.get(settings.file.name)
        if found and settings.file.source.is_blank and not found.error:
            settings.not_covered((), "the file is empty", "Restore its content, or remove it.")
