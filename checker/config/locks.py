"""Tells whether `npx PACKAGE` starts a version that the project's lock file holds."""

import re
from contextlib import suppress

from checker.config.context import Context
from checker.config.pins import program_name
from checker.core.errors import UsageError
from checker.core.jsonvalue import JsonObject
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
    start, top = context.path(entry.get("cwd", ".")), context.root or context.folder
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]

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
