"""The config, for commands that also work without one."""

from pathlib import Path

from checker.config.load import load
from checker.config.model import Config
from checker.core.errors import UsageError
from checker.store.location import find


def load_config_if_any(path: Path | None) -> Config | None:
    """Load the config, or return None if there is none. It may add the user's own cases."""
    try:
        path = path or find(Path.cwd())
    except UsageError:
        return None
    return load(path)
