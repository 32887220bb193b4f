"""Tell what this release reads differently from what a pull request changed.

A baseline file with no `reading` number comes from the first release, which read less. Its items
are compared with this release's reading of the *base commit*. Where they differ in a way that the
new reading accounts for, the base's new value takes the stored one's place. So:

- If the working tree has that same value, only the release changed. The item waits for a record.
- If it has another, the pull request changed it, and that is judged like any other change.
- Any other difference was a finding before the upgrade, and stays one.

Only the base decides that a file is old, so a pull request gains nothing by removing the number.
"""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from checker.config.model import Config
from checker.config.secrets import masked_alike
from checker.control.state.policy_items import HOST_FILE, OTHER_SETTINGS, only_names_servers
from checker.control.store.history import History
from checker.core.digest import canonical
from checker.core.items import CATALOGUE_KINDS, Item, Key, State, differing, digest_of
from checker.core.jsonvalue import Json
from checker.core.redaction import redact
from checker.formats.source import Source
from checker.store.allowlists import TASK
from checker.store.baseline import file_of
from checker.system import files

NEW_KINDS = ("skill", "client_capabilities")
"""The kinds of item that the first release did not have."""
_FIRST_CONTAINERS = ("mcpServers", "servers", "mcp", "mcp_servers", "mcp.servers")
"""The top-level keys under which the first release looked for servers."""
_MASKED = re.compile(r"<secret>|\$\{\w+\}")
_ONE_WORD = r'[^"\s]{1,256}'


@dataclass(frozen=True)
class Upgrade:
    at_base: Mapping[Key, Item | None] = field(default_factory=dict)
    """This release's value, at the base, of each item that it reads differently."""
    waiting: frozenset[Key] = frozenset()
    """Those of them that the pull request has neither changed nor recorded."""

    @classmethod
    def of(cls, at_base: Mapping[Key, Item | None], state: State, history: History) -> "Upgrade":
        stored, ledger = history.before_upgrade.state, history.ledger

        def waits(key: Key) -> bool:
            old, new = digest_of(stored, key), at_base[key]
            return (
                file_of(key) not in history.baseline.current
                and digest_of(state, key) == (new and new.digest)
                and digest_of(history.last_known, key) == old
                and (ledger.ends(key) or {None}) == {old}
            )

        return cls(at_base, frozenset(filter(waits, at_base)))

    def adds_nothing(self, key: Key) -> bool:
        """Whether a waiting item only says again what other items already have on record."""
        item = self.at_base[key] if key in self.waiting else None
        return item is not None and key.name.startswith(OTHER_SETTINGS) and only_names_servers(item)


@dataclass(frozen=True)
class NewReading:
    """One commit, as its old baseline has it and as this release reads it."""

    stored: State
    read: State
    config: Config
    same_as_before: Collection[Key]
    """The catalogue items that are as stored when the server is read as the first release did."""

    def differences(self) -> dict[Key, Item | None]:
        """The new value of each item whose difference is due to the release."""
        return {key: self.read.get(key) for key in self._differing if self._is_due_to_release(key)}

    @cached_property
    def _differing(self) -> frozenset[Key]:
        return frozenset(differing(self.stored, self.read))

    def _is_due_to_release(self, key: Key) -> bool:
        if key in self._masked_differently:
            return True
        if key.kind == "server":
            return key.server in self._servers_read_anew
        if key.kind in CATALOGUE_KINDS:
            is_new_kind = key.kind in NEW_KINDS and key not in self.stored
            return (
                is_new_kind or key in self.same_as_before or key.server in self._servers_read_anew
            )
        if key.kind == "permission":
            causes = {Key("tool", key.server, key.name), Key("allowlist", task=key.task)}
            causes &= self._differing
            return bool(causes) and all(map(self._is_due_to_release, causes))
        if key.kind == "allowlist":
            return key.task in self._tasks_from_unchanged_files
        if key.kind != "setting" or key in self.stored:
            return False
        # The first release stored nothing for a file in a form that it did not know.
        unknown_form = key.name.startswith(HOST_FILE) and "digest" in self.read[key].value
        return unknown_form or key.name.startswith(OTHER_SETTINGS)

    @cached_property
    def _masked_differently(self) -> set[Key]:
        """The items that differ only where one release saw a secret."""
        listed = {key for key in self._differing if key.kind in (*CATALOGUE_KINDS, "permission")}
        found = {
            key
            for key in (self._differing - listed) & self.stored.keys() & self.read.keys()
            if masked_alike(self.stored[key].value, self.read[key].value)
        }
        # What a server sends is masked by the secret's value, and that may be part of a name.
        old, new = (
            {key: canonical([key, state[key].normal]) for key in listed if key in state}
            for state in (self.stored, self.read)
        )
        # One item may have both: a word that was masked, and an encoded secret that was not.
        remasked = {key: redact(text, self.config.secrets) for key, text in old.items()}
        for masked, plain in ((old, new), (new, old), (remasked, new)):
            for key, text in masked.items():
                if len(parts := _MASKED.split(text)) > 1:
                    pattern = re.compile(_ONE_WORD.join(map(re.escape, parts)))
                    same = {other for other, whole in plain.items() if pattern.fullmatch(whole)}
                    found |= same and {key, *same}
        return found

    @cached_property
    def _servers_read_anew(self) -> set[str]:
        """The imported servers that the first release overlooked, or took for a command."""
        found = set()
        for name, server in self.config.servers.items():
            key, path = Key("server", name), Path(server.place.file)
            if key not in self._differing or path.resolve() == self.config.path.resolve():
                continue
            # A server that shares its name with another is called NAME@FILE.
            file = os.path.relpath(path.resolve(), self.config.folder.resolve())
            entry = _as_first_listed(path, name.partition(f"@{file}")[0])
            stored = self.stored[key].value if key in self.stored else None
            if stored is None:
                is_anew = entry is None
            else:
                command = {part: stored.get(part) or None for part in ("command", "args")}
                was_command = command == {part: (entry or {}).get(part) or None for part in command}
                is_anew = was_command and "url" in server.definition and "url" not in stored
            if is_anew:
                found.add(name)
        return found

    @cached_property
    def _tasks_from_unchanged_files(self) -> set[str]:
        """The tasks whose rules all come from agents' files that are as they were recorded."""
        own = files.place_of(self.config.path).file
        found = set()
        for name, task in self.config.tasks.items():
            settings = [TASK + name, *(HOST_FILE + one for one in self.config.task_files[name])]
            changed = self._differing & {Key("setting", name=one) for one in settings}
            has_own_rule = any(rule.place and rule.place.file == own for rule in task.rules)
            if task.allow_from and not has_own_rule and not changed:
                found.add(name)
        return found


def _as_first_listed(path: Path, name: str) -> Json:
    """The server's entry, if it is in a place where the first release looked."""
    if path.suffix not in (".json", ".jsonc", ".toml"):
        return None
    source = Source(path)
    nested = [("mcp", "servers")] if path.parent.name == ".vscode" else []
    for at in (*((key,) for key in _FIRST_CONTAINERS), *nested):
        listed = source.at(at)
        if isinstance(listed, list):
            return {}
        if isinstance(listed, dict) and name in listed:
            return listed[name]
    return None
