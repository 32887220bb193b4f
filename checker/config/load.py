"""Loads `checker.yaml` and the files that it names into one `Config`."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from checker.config.agent_files import AgentFiles
from checker.config.context import Context, repository_root
from checker.config.hosts import build_host
from checker.config.imports import Imports
from checker.config.leftovers import LeftoverFinder
from checker.config.model import Authorization, Config, Waiver
from checker.config.scan.listing import with_status
from checker.config.scan.scanner import Scanner
from checker.config.schema import WAIVABLE_RULES, AuthorizationEntry, ConfigFile, WaiverEntry
from checker.config.servers import build_servers
from checker.config.setups import read_setups
from checker.config.tasks import build_task
from checker.config.validate import validate
from checker.core.errors import NewerFormatError
from checker.core.jsonvalue import descendants, dotted
from checker.core.rules import RULES
from checker.core.text import UNUSABLE
from checker.formats.yamlfile import YamlDocument, read_yaml
from checker.store.location import CONFIG_NAME, find
from checker.system.files import place_of, require_inside

if TYPE_CHECKING:
    from checker.config.personal import PersonalFiles


def load(path: Path | None = None) -> Config:
    """Load `path`, or else the nearest `checker.yaml` in or above the working directory."""
    path = find(Path.cwd()) if path is None else Path(os.path.abspath(path))  # noqa: PTH100
    if root := repository_root(path.parent):
        require_inside(path, root)
    return from_document(path, read_yaml(path))


def stand_in() -> Config:
    """Return an empty config at the top of the repository, for one that has none."""
    path = (repository_root(Path.cwd()) or Path.cwd()) / CONFIG_NAME
    config = from_document(path, YamlDocument("version: 1\n", place_of(path).file))
    return config.model_copy(update={"is_stand_in": True})


def with_imported(config: Config, entries: Sequence[str]) -> Config:
    """Return the config as it would be with more entries under `import`."""
    document = read_yaml(config.path)
    document.value["import"] = [*config.imports, *entries]
    return from_document(config.path, document, scanner=config.scanner)


def from_document(
    path: Path,
    document: YamlDocument,
    edited: Mapping[Path, str] | None = None,
    scanner: Scanner | None = None,
    personal: "PersonalFiles | None" = None,
) -> Config:
    """Return the config that `document` would give if it were saved at `path`.

    `edited` holds texts to use in place of agents' files. A `scanner` of the same folder saves
    a second scan. With `personal`, the agents also have a person's own files.
    """
    context = Context(path, document, edited)
    written = _validated(context)
    scanner = scanner or Scanner(context.folder)
    context.repository = scanner.worktree.repository
    finder = LeftoverFinder(context, scanner, written)
    files = AgentFiles(context, scanner, written.exclude, finder.is_gone)
    imports = Imports(context, files)
    imported = imports.servers(written.imports)
    leftovers = finder.find(imported)
    if leftovers.paths:
        context.document = document = document.without(leftovers.paths)
        written = _validated(context)
    servers = build_servers(context, written.servers, imported)
    imports.review(servers, written.tasks)
    tasks = {
        name: build_task(context, name, entry, servers, imports)
        for name, entry in written.tasks.items()
    }
    hosts = {name: build_host(context, name, entry, tasks) for name, entry in written.hosts.items()}
    known = {"host": [*hosts] or ["reference"], "task": [*tasks], "server": [*servers]}
    waivers = [_waiver(context, number, one, known) for number, one in enumerate(written.waivers)]
    case_files = _case_files(context, written)
    in_use = {host.preset for host in hosts.values() if host.preset}
    companions = files.companions(path, in_use)
    of_agents = [*files.listed.values(), *companions]
    setups = read_setups(context, scanner, of_agents, in_use, imports, servers, personal)
    not_understood = (file._replace(status="read") for file in companions if not file.understood)
    policy = _policy_files(context, written)
    # Managed settings name servers, and define none. An agent's own file is never just a policy.
    found = (f for f in scanner.found if f.kind or f.servers or f.path not in policy.values())
    return Config.from_checked(
        dict(written),
        path=path,
        text=document.text,
        leftovers=leftovers,
        servers=servers,
        tasks=tasks,
        hosts=hosts,
        authorization=_authorization(context, written.authorization),
        waivers=tuple(waivers),
        policy=policy,
        case_files=case_files,
        agents=setups.by_id,
        actor_sources=setups.sources,
        files_read=tuple(files.listed),
        task_files=imports.task_files,
        task_agents=imports.task_agents,
        found=(
            *with_status(found, scanner, path, files.listed, written.exclude),
            *not_understood,
        ),
        scanner=scanner,
        edited=context.edited,
        sources=tuple(context.sources),
        places={key: document.place((key,)) for key in document.value},
        notices=tuple(context.notices),
        secrets=context.secrets,
    )


def _validated(context: Context) -> ConfigFile:
    value = context.document.value
    version = value.get("version") if isinstance(value, dict) else None
    if type(version) is int and version > 1:
        raise NewerFormatError(
            f"the file has `version: {version}`, and this release reads version 1",
            place=context.document.place(("version",)),
            fix="Upgrade the checker, or write `version: 1`.",
        )
    for at, child in descendants(value):
        if any(isinstance(text, str) and UNUSABLE.search(text) for text in (at[-1], child)):
            message = f"`{dotted(at)}` contains a NUL or an invalid Unicode escape"
            raise context.error(at, message, "Remove the escape, or use single quotes.")
    written = validate(context.document, ConfigFile)
    for section in ("tasks", "hosts"):
        for name in getattr(written, section):
            if not name.strip() or not name.isprintable():
                message = f"a name under `{section}` must be printable text"
                raise context.error((section, name), message, "Rename it.")
    return written


def _authorization(context: Context, entry: AuthorizationEntry | None) -> Authorization | None:
    if entry is None:
        return None
    place = context.document.place(("authorization",))
    return Authorization.from_checked(dict(entry), place=place, definition=entry.as_written())


def _waiver(
    context: Context, number: int, entry: WaiverEntry, known: Mapping[str, Collection[str]]
) -> Waiver:
    """`known` holds the valid names for the keys `host`, `task` and `server`."""
    at = ("waivers", number)
    if bool(entry.rule) == bool(entry.case or entry.cause):
        message = "a waiver needs either `rule`, or else `case` or `cause`"
        raise context.error(at, message, "Write one waiver for a rule, and another for a failure.")
    if rule := entry.rule:
        if rule in RULES and not RULES[rule].waivable:
            raise context.error((*at, "rule"), f"`{rule}` cannot be waived", RULES[rule].fix)
        context.require_known((*at, "rule"), "waivable rule", rule, WAIVABLE_RULES)
    for key, names in known.items():
        # A case may add a server of its own, which the config does not know.
        if (name := getattr(entry, key)) and (key != "server" or entry.rule):
            context.require_known((*at, key), key, name, names)
    if not entry.why.strip():
        raise context.error((*at, "why"), "`why` is empty", "Say why the failure is accepted.")
    return Waiver.from_checked(dict(entry), place=context.document.place(at))


def _policy_files(context: Context, written: ConfigFile) -> dict[str, Path]:
    """Return each policy's path. It may be outside the repository, but not by way of a link."""
    names = [written.policy] if isinstance(written.policy, str) else written.policy
    paths = {name: context.path(name) for name in names}
    top = context.root or context.folder
    return {
        name: context.source(path) if path.is_relative_to(top) else path
        for name, path in paths.items()
    }


def _case_files(context: Context, written: ConfigFile) -> tuple[Path, ...]:
    folder = context.path(written.cases)
    try:
        files = sorted(one for one in folder.iterdir() if one.suffix.lower() in (".yaml", ".yml"))
    except OSError as error:
        is_default = "cases" not in written.model_fields_set
        if is_default and isinstance(error, FileNotFoundError | NotADirectoryError):
            return ()
        message = f"cannot read the folder of cases, {context.relative(folder)}: {error.strerror}"
        raise context.error(("cases",), message, "Fix the path, or remove `cases`.") from None
    cases = tuple(path for path in files if path not in context.sources)
    for path in cases:
        context.source(path)
    return cases
