"""`checker fix --pin`: gives each unpinned npm or PyPI server its present version, in every file.

A pin is kept only if the server then lists what is on record. Otherwise it would fix in place a
catalogue that nobody has reviewed.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from checker.agents.opening import parse_file
from checker.config.model import Config, Server
from checker.config.pins import Fetched
from checker.control.policy.inventory import Definition, Inventory
from checker.control.policy.packages import Package
from checker.control.policy.servers import pinnable
from checker.core.errors import CheckerError, UsageError
from checker.core.findings import Problem
from checker.core.items import CATALOGUE_KINDS
from checker.core.text import first_few
from checker.formats.document import Document, TextDocument
from checker.formats.variables import Expander
from checker.repair import versions
from checker.repair.draft import Draft
from checker.survey.gather import Survey
from checker.system import files

_NOT_COMPARED = "It has no live catalogue on record to compare with."
ReadServers = Callable[[Config, Sequence[str]], Survey]


class _Pin(NamedTuple):
    """One package as it is written, and the entries that have it."""

    origin: Fetched
    package: Package
    entries: list[Definition]


@dataclass
class Pins:
    documents: dict[Path, Document] = field(default_factory=dict)
    effects: list[str] = field(default_factory=list)
    refused: list[Problem] = field(default_factory=list)
    """The pins that would change a catalogue."""
    problems: list[Problem] = field(default_factory=list)
    """The pins that could not be found, written or checked."""


def of_the_team(inventory: Inventory) -> list[Definition]:
    """Return the entries outside the files that the config excludes, or that are test data."""
    config = inventory.config
    left_alone = {
        files.place_of(file.path).file
        for file in config.found
        if file.status == "excluded" or (config.is_stand_in and file.exclude_entry)
    }
    return [entry for entry in inventory.definitions if entry.place.file not in left_alone]


def pin(
    draft: Draft, inventory: Inventory, entries: Iterable[Definition], read: ReadServers
) -> Pins:
    wanted: dict[tuple[str, ...], _Pin] = {}
    for entry in entries:
        if found := pinnable(entry, inventory):
            origin, package = found
            key = (
                origin.package,
                origin.registry,
                *(word for word in origin.runner if "/" in word),
            )
            wanted.setdefault(key, _Pin(origin, package, [])).entries.append(entry)
    result = Pins()
    with ThreadPoolExecutor() as pool:
        resolving = [(one, pool.submit(_version, one, inventory)) for one in wanted.values()]
    pinned: list[tuple[_Pin, str]] = []
    for one, version in resolving:
        try:
            pinned.append((one, _spelling(one, version.result())))
            _documents(inventory, pinned[-1:])
        except CheckerError as error:
            pinned = [pair for pair in pinned if pair[0] is not one]
            result.problems.append(_problem(one, error.message, error.fix, error.detail))
    if pinned:
        after = draft.with_documents(_documents(inventory, pinned))
        pinned = list(_with_recorded_catalogue(pinned, after, read, result))
    result.documents = _documents(inventory, pinned)
    return result


def _version(one: _Pin, inventory: Inventory) -> str:
    entry, expander = one.entries[0].identity.entry, Expander()
    cwd = inventory.context.path(entry.get("cwd", "."))
    env = {k: v for k, v in expander.expand(entry.get("env", {})).items() if "${" not in v}
    folder = cwd if cwd.is_dir() else inventory.config.folder
    return versions.resolve(one.origin, one.package, folder, env)


def _spelling(one: _Pin, version: str) -> str:
    """Put the version in place of any tag or range. An alias and the extras stay."""
    if one.package.registry == "npm":
        return f"{one.origin.package.removesuffix(f'@{one.package.version}')}@{version}"
    return f"{re.split(r'[@=<>~!]', one.origin.package)[0]}=={version}"


def _documents(inventory: Inventory, pinned: Iterable[tuple[_Pin, str]]) -> dict[Path, Document]:
    """Return the files with the pins written in. Raises `UsageError` if one cannot be edited."""
    texts: dict[Path, str] = {}
    for one, new in pinned:
        for file in dict.fromkeys(entry.place.file for entry in one.entries):
            path = inventory.context.path(inventory.context.relative(Path(file)))
            text = texts.get(path) or files.read_text(path)
            texts[path] = _pinned_text(inventory, path, text, one, new)
    parsed = {path: parse_file(path, text).document for path, text in texts.items()}
    return {
        path: document if document.text == texts[path] else TextDocument(texts[path], document.file)
        for path, document in parsed.items()
    }


def _pinned_text(inventory: Inventory, path: Path, text: str, one: _Pin, new: str) -> str:
    """Replace the package only where that pins a server, since a name may be spelt the same."""
    old = one.origin.package

    def unpinned_in(text: str) -> tuple[int, list[str]]:
        entries = inventory.definitions_in(path, text)
        found = (pinnable(entry, inventory) for entry in entries)
        number = sum(pair is not None and pair[0].package == old for pair in found)
        return number, [entry.identity.name for entry in entries]

    left, names = unpinned_in(text)
    spelt = re.compile(rf"(?<![\w@/.-]){re.escape(old)}(?![\w@/.=<>~\[-])")
    for match in reversed(list(spelt.finditer(text))):
        edited = text[: match.start()] + new + text[match.end() :]
        with suppress(UsageError):
            now, names_now = unpinned_in(edited)
            if now < left and names_now == names:
                text, left = edited, now
    if left:
        message = f"its entry in {files.place_of(path)} is in a form that cannot be edited"
        raise UsageError(message, fix=f"Write {new} there by hand.")
    return text


def _with_recorded_catalogue(
    pinned: Sequence[tuple[_Pin, str]], after: Draft, read: ReadServers, result: Pins
) -> Iterator[tuple[_Pin, str]]:
    """Yield the pins whose servers list what is on record, or have nothing on record."""
    recorded = {
        key.server for key in after.survey.history.last_known if key.kind in CATALOGUE_KINDS
    }
    live = [s for s in after.config.servers.values() if s.name in recorded and not s.catalogue]
    starting = {new: [s.name for s in live if _starts(s, new)] for _, new in pinned}
    names = [name for some in starting.values() for name in some]
    survey = read(after.config, names) if names else after.survey
    changed = {c.key.server for c in survey.comparison.pending if c.key.kind in CATALOGUE_KINDS}
    for one, new in pinned:
        if unread := [survey.listings[name] for name in starting[new] if name in survey.unread]:
            cause = unread[0].problem.message if unread[0].problem else unread[0].reason
            message = f"{new} could not be compared with the record: {cause}"
            result.problems.append(_problem(one, message, "Run this where the server can start."))
        elif changed.intersection(starting[new]):
            fix = (
                'Review what it lists now with `checker record --why "..."`, and run this again. '
                "Or write the version that you reviewed by hand."
            )
            result.refused.append(_problem(one, f"{new} does not list what is on record", fix))
        else:
            where = first_few(entry.place.file for entry in one.entries)
            proof = "Its catalogue is the one on record." if starting[new] else _NOT_COMPARED
            result.effects.append(f"Pinned {new} in {where}. {proof}")
            yield one, new


def _starts(server: Server, package: str) -> bool:
    words = " ".join([server.written.get("command", ""), *server.written.get("args", ())]).split()
    return any(word == package or word.endswith(f"={package}") for word in words)


def _problem(one: _Pin, message: str, fix: str, detail: str = "") -> Problem:
    entry = one.entries[0]
    message = f"{one.package.name} was not pinned: {message}"
    return Problem("server", entry.identity.name, message, entry.place, fix, detail)
