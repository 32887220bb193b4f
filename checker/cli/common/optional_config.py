"""The config, for commands that also work without one."""

from collections.abc import Sequence
from pathlib import Path

from checker.config.load import load, stand_in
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


def load_or_stand_in(path: Path | None) -> Config:
    """Load the config. If the repository has none, an empty one stands in."""
    is_misnamed = Path("checker.yml").exists()
    return load(path) if is_misnamed else load_config_if_any(path) or stand_in()


def load_for_policies(path: Path | None, policies: Sequence[Path]) -> Config:
    """Load the config. Only with a policy is there something to check without one."""
    return load_or_stand_in(path) if policies else load(path)
