"""The edits that `checker record` makes to `checker.yaml`, and the state that follows from them.

It imports the agents' files that the branch added or changed, and drops the entries for what is
gone.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.agents.table import PRESETS
from checker.config.load import from_document
from checker.config.model import Config
from checker.config.scan.found import FoundFile
from checker.config.scan.listing import listed_in
from checker.config.scan.scanner import Scanner, digest_of
from checker.control.state.comparison import Comparison
from checker.control.state.coverage import Present
from checker.control.state.policy_items import policy_items
from checker.control.store.records import parse_record
from checker.core.errors import Place, UsageError
from checker.core.items import differing
from checker.core.jsonvalue import JsonObject
from checker.core.patterns import PathPatterns
from checker.formats.editing import NotEditableError, with_value
from checker.formats.editing.saving import saved_like
from checker.formats.yamlfile import YamlDocument
from checker.system import files
from checker.system.paths import relative_path


class Amendment(NamedTuple):
    config: Config
    """The config with the edits."""
    original: str
    """The file's text without them."""
    edits: tuple[str, ...] = ()
    """Each edit in words, such as `drop old.json in import, since that file is gone`."""

    def edited(self, edit: Callable[[JsonObject], Iterator[str]]) -> "Amendment":
        """Apply a function that changes the file's value in place, and says what it did."""
        value = deepcopy(self._document().value)
        edits = tuple(edit(value))
        return self._with(value, edits) if edits else self

    def without_leftovers(self) -> "Amendment":
        paths, edits = self.config.leftovers
        return self._with(self._document().without(paths).value, edits) if edits else self

    def write(self) -> None:
        path = Path(os.path.realpath(self.config.path))
        if files.read_text(path) != self.original:
            raise UsageError(
                "the file changed while `record` was running, so nothing was written",
                place=files.place_of(self.config.path),
                fix="Run the same command again.",
            )
        content = saved_like(files.read_bytes(path), self.config.text)
        files.write_files({path: content}, in_place=True)

    def _document(self) -> YamlDocument:
        return YamlDocument(self.config.text, files.place_of(self.config.path).file)

    def _with(self, value: JsonObject, edits: tuple[str, ...]) -> "Amendment":
        try:
            text = with_value(self._document(), value).text
        except NotEditableError as error:
            error.fix = f"Make these edits by hand, and run this again: {'; '.join(edits)}."
            raise
        document = YamlDocument(text, files.place_of(self.config.path).file)
        config = from_document(self.config.path, document, scanner=self.config.scanner)
        return Amendment(config, self.original, self.edits + edits)


def amendment_of(config: Config, commit: str | None) -> Amendment:
    """Return the config with the branch's new files listed, and without its leftover entries.

    `commit` is where the branch starts. With none, no file is imported.
    """
    listing = partial(_listing, new_files(config, commit) if commit else [], config)
    # A server that has moved to a new file is not gone, so the files come first.
    return Amendment(config, config.text).edited(listing).without_leftovers()


def new_files(config: Config, commit: str) -> list[FoundFile]:
    """Return the files that nothing checks, and whose MCP content differs from that commit's.

    A file that is left to another config is checked only if that config already listed it then, or
    has gained a record that grants. Otherwise a new config that nobody runs would clear it.
    """
    found = [file for file in config.found if file.status in ("unlisted", "elsewhere")]
    earlier = config.scanner.digests_at(commit, [file.name for file in found])
    return [
        file
        for file in found
        if earlier.get(file.name) != digest_of(file)
        and (file.status == "unlisted" or _lacks_a_grant(config, file, commit))
    ]


def restated(comparison: Comparison, config: Config) -> Comparison:
    """Return the comparison for an amended config, with the catalogues that it has."""
    present, state = comparison.present, dict(comparison.state)
    if config is present.config:
        return comparison
    tools: dict[str, set[str]] = {}
    for key in state:
        if key.kind in ("tool", "permission"):
            tools.setdefault(key.server, set()).add(key.name)
    earlier, config = (one.with_real_names(tools) for one in (present.config, config))
    old, new = (policy_items(one, tools, present.repository) for one in (earlier, config))
    for key in differing(old, new):
        state.pop(key, None)
        state |= {key: new[key]} if key in new else {}
    return replace(comparison, state=state, present=Present(config, present.repository))


def _listing(found: Sequence[FoundFile], config: Config, value: JsonObject) -> Iterator[str]:
    """List each file as `checker init` would."""
    for file in found:
        sample = None if file.name.startswith("../") else file.exclude_entry
        if sample and any(map(PathPatterns([sample]).match, config.files_read)):
            sample = file.name  # The team checks other files in that folder.
        key, entry = ("exclude", sample) if sample else ("import", file.import_entry)
        if entry not in (value.get(key) or ()):
            value[key] = [*(value.get(key) or ()), entry]
            yield f"add {entry} to `{key}`" + ", since it looks like test data" * bool(sample)
        for name in () if sample or file.error else _tasks_that_follow(file, config):
            task = value["tasks"][name] = value["tasks"][name] or {}
            listed = task.get("allow_from") or []
            task["allow_from"] = (
                [listed, file.name] if isinstance(listed, str) else [*listed, file.name]
            )
            yield f"add {file.name} to `tasks.{name}.allow_from`"


def _tasks_that_follow(file: FoundFile, config: Config) -> Iterator[str]:
    """Yield each task with no list of its own whose hosts take their rules from the file."""
    for name, task in config.tasks.items():
        presets = {host.preset for host in config.hosts.values() if name in host.tasks}
        if not presets and name in PRESETS:  # `init` may have written its host as a comment.
            presets = {name}
        known = filter(None, map(config.scanner.relevant.get, config.task_files[name]))
        projects = {other.project for other in known} or {"."}
        if (
            presets
            and all(preset and file.kind in PRESETS[preset].permissions for preset in presets)
            and projects == {file.project}
            and not any(rule.origin == "rule" for rule in task.rules)
        ):
            yield name


def _lacks_a_grant(config: Config, file: FoundFile, commit: str) -> bool:
    scanner = config.scanner
    for other in file.other_configs:
        name = relative_path(other, config.folder)
        was_listed = listed_in(other, scanner.read_at(commit, [name]).get(name)).match(file.path)
        if was_listed or _has_new_grant(scanner, Path(name).parent / store.CHANGES, commit):
            return False
    return True


def _has_new_grant(scanner: Scanner, changes: Path, commit: str) -> bool:
    prefix = f"{scanner.git_name(changes.as_posix())}/"
    names = {scanner.name_of(one) for one in scanner.worktree.names if one.startswith(prefix)}
    for name in names - scanner.read_at(commit, names).keys():
        try:
            if parse_record(name, scanner.read(name) or b"", Place(name)).grants:
                return True
        except UsageError:
            continue
    return False
