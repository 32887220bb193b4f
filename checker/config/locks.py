"""Tells what `npx PACKAGE` starts where the project depends on that package."""

import os
import re
from contextlib import suppress
from pathlib import Path

from checker.config.context import Context
from checker.config.pins import program_name
from checker.core.errors import UsageError
from checker.core.jsonvalue import JsonObject, value_at
from checker.formats.source import Source
from checker.system.files import read_text

NPM_LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json"),
    *("pnpm-lock.yaml", "yarn.lock", "bun.lock"),
)


def is_locked(context: Context, entry: JsonObject, package: str) -> bool:
    """Return whether the entry starts the version of `package` that a lock file holds.

    A version or a tag on the command line overrides the lock file, and so does `dlx`.
    """
    if program_name(entry["command"]) not in ("npx", "npm", "bunx") or "@" in package[1:]:
        return False
    folders = _folders(context, entry)

    def holds(pattern: str, *names: str) -> bool:
        for path in (folder / name for folder in folders for name in names):
            with suppress(UsageError):
                if path.is_file() and re.search(pattern, read_text(path)):
                    return True
        return False

    name = re.escape(package)
    return holds(rf'ependencies"\s*:\s*\{{[^{{}}]*"{name}"', "package.json") and holds(
        rf"""(?m)(?:^|[\s"'/]){name}(?:@|/\d|":\s*\{{)""", *NPM_LOCK_FILES
    )


def other_source(context: Context, entry: JsonObject, package: str) -> str:
    """Return the alias, path or address that package.json installs under a package's name."""
    for path in (folder / "package.json" for folder in _folders(context, entry)):
        with suppress(UsageError):
            manifest = Source(path).value if os.path.isfile(path) else {}  # noqa: PTH113
            for key in (key for key in manifest if re.search("(?i)dependencies|overrides", key)):
                source = value_at(manifest, key, package)
                if isinstance(source, str) and re.search(r"^(?!catalog:).*[:/]", source):
                    return source
    return ""


def _folders(context: Context, entry: JsonObject) -> list[Path]:
    """Return the folder in which the server starts, and the repository's folders above it."""
    start, top = context.path(entry.get("cwd", ".")), context.root or context.folder
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
