"""Adds the lines to CODEOWNERS that make someone review the records, the config and the workflows.

In that file the last matching rule wins, so a line at the end would take paths from their owners.
The new lines go before every rule that names a path, where those rules still override them. Only
a rule for everything, such as `* @team`, has to stay above them.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from checker import store
from checker.setup.github.workflow_files import workflow_files
from checker.system import files

_BYTE_ORDER_MARK = "\ufeff"
_EVERYTHING = frozenset({"*", "**", "/**", "**/*", "/**/*"})


class Approver(NamedTuple):
    name: str
    was_named: bool
    """Whether --code-owner gave the name. Otherwise it is only the address of who ran `init`."""


class _Rule(NamedTuple):
    line: int
    pattern: str
    owners: list[str]


def path_in(root: Path) -> Path:
    """Return the CODEOWNERS file that GitHub reads: the first that exists of three places."""
    places = [root / folder / "CODEOWNERS" for folder in (".github", "", "docs")]
    return next((path for path in places if path.exists()), places[0])


def add_lines(
    root: Path,
    config_path: Path,
    approver: Approver,
    say: Callable[[str], None],
    policies: Iterable[Path] = (),
) -> None:
    def pattern(path: Path) -> str:
        return "/" + path.relative_to(root).as_posix().replace(" ", "\\ ")

    path = path_in(root)
    # Bytes that are not UTF-8, the byte-order mark and the line ends are all written back.
    text = files.read_bytes(path).decode(errors="surrogateescape") if path.exists() else ""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    end = "\r\n" if "\r\n" in text else "\n"
    lines = re.findall(r".*\n|.+", text.removeprefix(mark))
    rules = _rules(lines)
    default = next((one for one in reversed(rules) if one.pattern in _EVERYTHING), None)
    at, owners = (default.line + 1, default.owners) if default else (0, [])

    wanted = []
    if not owners or (approver.was_named and approver.name not in owners):
        wanted += [pattern(config_path.parent / store.FOLDER) + "/", pattern(config_path)]
        wanted += (pattern(policy) for policy in policies if policy.is_relative_to(root))
    if not owners:
        wanted += map(pattern, (*workflow_files(root, config_path), path))
    present = {rule.pattern.strip("/") for rule in rules if rule.line >= at}
    added = [one for one in wanted if one.strip("/") not in present]
    if not added:
        say(f"Kept {files.place_of(path)}, which already has rules for the checker's files.")
        return
    names = " ".join([*owners, approver.name])
    above = [line if line.endswith("\n") else line + end for line in lines[:at]]
    text = "".join([mark, *above, *(f"{one} {names}{end}" for one in added), *lines[at:]])
    files.write_file(path.resolve(), text.encode(errors="surrogateescape"))
    kept = " Paths that had an owner keep that owner." if rules else ""
    say(f"Added {approver.name} to {files.place_of(path)} for {', '.join(added)}.{kept}")


def _rules(lines: Sequence[str]) -> list[_Rule]:
    words = (re.findall(r"(?:\\.|\S)+", re.sub(r"(?:^|\s)#.*", "", line)) for line in lines)
    return [_Rule(number, one[0], one[1:]) for number, one in enumerate(words) if one]
