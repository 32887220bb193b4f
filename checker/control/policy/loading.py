"""Reads the policy files. One that is missing or wrong stops the run."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from checker.config.model import Config
from checker.config.validate import validate
from checker.control.policy.addresses import AddressPattern
from checker.control.policy.managed import ALLOWED, DENIED, managed_policy
from checker.control.policy.model import AllowList, Denial, Exemption, NeverUnasked, Policy
from checker.control.policy.packages import PackagePattern
from checker.control.policy.schema import ExceptionEntry, PolicyFile, ServerPattern, ToolPattern
from checker.control.policy.selectors import ByAddress, ByCommand, ByPackage, Selector
from checker.core.errors import NewerFormatError, Place, UsageError
from checker.core.jsonvalue import JsonPath, dotted, mapping_or_empty
from checker.core.patterns import PathPatterns
from checker.formats.document import Document
from checker.formats.jsonc import JsonDocument
from checker.formats.source import Source
from checker.formats.yamlfile import YamlDocument
from checker.system.files import place_of, read_text

_SELECTORS: Mapping[str, Callable[[str], Selector]] = {
    "url": lambda text: ByAddress(AddressPattern.of(text)),
    "package": lambda text: ByPackage(PackagePattern.of(text)),
    "command": ByCommand.of,
}
_ONE_OF = "one of `url`, `package` and `command`"


def with_own(config: Config, given: Iterable[Policy]) -> list[Policy]:
    """Add the policies that the config names. A file that is named twice counts once."""
    own = (read_policy(Path(place_of(path).file)) for path in config.policy.values())
    policies: dict[Path, Policy] = {}
    for policy in (*given, *own):
        policies.setdefault(policy.path, policy)
    return list(policies.values())


def read_policy(path: Path) -> Policy:
    name = path.as_posix()
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a name too long)
        fix = "Check the path in --policy, in CHECKER_POLICY, or under `policy` in checker.yaml."
        raise UsageError("there is no such policy file", place=Place(name), fix=fix)
    text, real = read_text(path), path.resolve()
    is_json = path.suffix.lower() in (".json", ".jsonc")
    document = (JsonDocument if is_json else YamlDocument)(text, name)
    keys = mapping_or_empty(document.value)
    if keys.keys() & {ALLOWED, DENIED} and keys.keys() & PolicyFile.model_fields <= {"version"}:
        return managed_policy(real, Source(path, lambda *_: document, text))
    if type(version := keys.get("version")) is int and version > 1:
        message = f"the policy has `version: {version}`, and this release reads version 1"
        raise NewerFormatError(message, place=document.place(("version",)), fix="Upgrade it.")
    return _Reader(document).policy(real, validate(document, PolicyFile))


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._place = document.place

    def policy(self, path: Path, file: PolicyFile) -> Policy:
        allow, at = None, ("servers", "allow")
        if file.servers.allow is not None:
            selectors = [self._needed((*at, n), e) for n, e in enumerate(file.servers.allow)]
            allow = AllowList(self._place(at), selectors)
        denied = ((("servers", "deny", n), entry) for n, entry in enumerate(file.servers.deny))
        entries = file.as_written()
        del entries["version"]
        for exception in entries.get("exceptions", ()):
            del exception["why"]
        return Policy(
            path,
            self._document.file,
            entries.pop("servers", {}) | entries,
            allow,
            [Denial(self._place(at), self._needed(at, entry)) for at, entry in denied],
            [self._tools(("never_unasked", n), e) for n, e in enumerate(file.never_unasked)],
            {word: self._place(("require", n)) for n, word in enumerate(file.require)},
            [self._exemption(("exceptions", n), e) for n, e in enumerate(file.exceptions)],
        )

    def _tools(self, at: JsonPath, entry: ToolPattern) -> NeverUnasked:
        if not entry.model_fields_set:
            raise self._error(at, "is empty", 'To name every tool, write `{tool: "*"}`.')
        if re.match(r"mcp__\w+?__", entry.tool or ""):
            fix = "Give the tool's own name, and name its server by `url`, `package` or `command`."
            raise self._error((*at, "tool"), "is one agent's name for a tool", fix)
        selector = self._selector(at, entry)
        return NeverUnasked(self._place(at), selector, entry.tool or "*", bool(entry.destructive))

    def _exemption(self, at: JsonPath, entry: ExceptionEntry) -> Exemption:
        selector = self._selector(at, entry)
        if not (selector or entry.path):
            fix = f'Give it `path`, or {_ONE_OF}. For a whole repository, write `path: "**"`.'
            raise self._error(at, "does not say what it excuses", fix)
        path = PathPatterns([entry.path.replace("\\", "/").lstrip("/")]) if entry.path else None
        return Exemption(
            self._place(at), selector, path, entry.repository, entry.tool, entry.why, entry.until
        )

    def _needed(self, at: JsonPath, entry: ServerPattern) -> Selector:
        if selector := self._selector(at, entry):
            return selector
        raise self._error(at, "names no server", f"Give it {_ONE_OF}.")

    def _selector(self, at: JsonPath, entry: ServerPattern) -> Selector | None:
        keys = [key for key in _SELECTORS if getattr(entry, key)]
        if len(keys) > 1:
            fix = "Write an entry of its own for each."
            raise self._error(at, f"takes only {_ONE_OF}", fix)
        try:
            return _SELECTORS[keys[0]](getattr(entry, keys[0]).strip()) if keys else None
        except ValueError as error:
            raise self._error((*at, *keys), "is not a valid pattern", str(error)) from None

    def _error(self, at: JsonPath, what: str, fix: str) -> UsageError:
        return UsageError(f"`{dotted(at)}` {what}", place=self._place(at), fix=fix)
