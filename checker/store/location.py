"""Finds `checker.yaml`, beside which the stored files lie."""

import os
from pathlib import Path

from checker.core.errors import UsageError

CONFIG_NAME = "checker.yaml"


def find(start: Path) -> Path:
    for folder in (start, *start.parents):
        if os.path.lexists(folder / CONFIG_NAME):
            return folder / CONFIG_NAME
    misnamed = (start / "checker.yml").exists()
    raise UsageError(
        f"there is no {CONFIG_NAME} in this folder or above it",
        fix=f"Rename checker.yml to {CONFIG_NAME}."
        if misnamed
        else "Run `checker init`, or pass --config PATH.",
    )
