"""Make the scratch project in which a program runs, so that it does not write to the real one.

It holds links to the project's files. The program's own settings are left out, because the driver
writes rewritten copies in their place.
"""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from checker.boundary.hosts.presets.hooks import DecidingHook
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.core.errors import UnavailableError
from checker.system.files import read_text

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---", re.DOTALL)
_STARTS_SERVERS = re.compile(
    r"""^["']?mcp-?[sS]ervers["']? *:.*\n(?:[ \t#].*\n|- .*\n|\n)*""", re.M
)


def make_workspace(settings: TeamSettings, workspace: Path, hooks: Sequence[DecidingHook]) -> None:
    """A folder that one of these hooks names is kept, since the hook's program may be in it."""
    project, launcher, wanted = settings.project, settings.launcher, settings.launcher.options.hooks
    unnamed = [f for f in launcher.optional_folders if not any(f in h.command for h in hooks)]
    withheld = (
        *(".git", *launcher.files, *launcher.local_files, *settings.hook_sources),
        *(*launcher.withheld, *launcher.agent_folders),
        *(launcher.plugin_folders if wanted is False else ()),
        *(() if wanted else unnamed),
    )
    try:
        _link(project, workspace, [Path(name.lower()).parts for name in withheld], copies=False)
        # In a repository of its own, no agent looks for settings in the folders above.
        for folder in ("objects", "refs"):
            (workspace / ".git" / folder).mkdir(parents=True)
        (workspace / ".git/HEAD").write_text("ref: refs/heads/main\n")
        for folder in launcher.agent_folders:
            _copy_agents(project / folder, workspace / folder)
    except OSError as error:
        raise UnavailableError(
            f"the scratch project could not be created: {error}",
            fix="Check that file's permissions, and the free space for temporary files.",
        ) from None


def _link(source: Path, target: Path, withheld: list[tuple[str, ...]], copies: bool) -> None:
    """Link what is not withheld. Files in settings folders are copied, as agents write there."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        below = [parts[1:] for parts in withheld if parts[0] == entry.name.lower()]
        if () in below or (below and not entry.is_dir()):
            continue
        if below:
            _link(entry, target / entry.name, below, copies=True)
        elif copies and entry.is_file():
            shutil.copy(entry, target / entry.name)
        else:
            (target / entry.name).symlink_to(entry)


def _copy_agents(source: Path, target: Path) -> None:
    """Copy custom agents with their lists of tools, but without the servers that they define."""
    for file in sorted(source.rglob("*.md")):
        text = _FRONT_MATTER.sub(lambda head: _STARTS_SERVERS.sub("", head[0]), read_text(file))
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(text.encode())
