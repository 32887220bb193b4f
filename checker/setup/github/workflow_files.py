"""Where the workflows of a config are. Each config of a repository has its own."""

import re
from pathlib import Path
from typing import NamedTuple

from checker.system.paths import relative_path


class WorkflowFiles(NamedTuple):
    check: Path
    nightly: Path
    record: Path


def workflow_files(root: Path, config_path: Path) -> WorkflowFiles:
    parts = Path(relative_path(config_path, root)).with_suffix("").parts
    words = ["checker", *(part for part in parts if part != "checker")]
    name, folder = re.sub(r"[^A-Za-z0-9_]+", "-", "-".join(words)), root / ".github" / "workflows"
    return WorkflowFiles(*(folder / f"{name}{end}.yml" for end in ("", "-nightly", "-record")))
