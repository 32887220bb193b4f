"""Writes the files of `init --github`: three workflows, and lines in CODEOWNERS."""

import os
import re
from collections.abc import Callable

from checker.config.context import repository_root
from checker.config.model import Config
from checker.setup.github import code_owners
from checker.setup.github.action_name import PLACEHOLDER, parse_action
from checker.setup.github.workflow_files import workflow_files
from checker.setup.github.workflows import Workflows
from checker.system import files


def write_files(
    config: Config,
    approver: code_owners.Approver,
    say: Callable[[str], None],
    action: str | None = None,
) -> None:
    """Write what is missing. An existing workflow or CODEOWNERS line is never changed.

    `action` is the text of --action. Check it with `parse_action` before anything is started.
    """
    used = parse_action(action)
    root = repository_root(config.folder) or config.folder
    paths = workflow_files(root, config.path)
    for path in (*paths, code_owners.path_in(root)):
        files.require_inside(path, root)
    workflows = Workflows(config, config.path.relative_to(root).as_posix(), used)
    texts = {
        paths.check: workflows.check(paths.check.stem),
        paths.nightly: workflows.nightly(paths.nightly.stem),
        paths.record: workflows.record(),
    }
    for path in filter(os.path.lexists, paths):
        say(f"Kept the existing {files.place_of(path)}.")
        del texts[path]
    if texts:
        files.write_files(texts)
        say(f"Wrote {', '.join(str(files.place_of(path)) for path in texts)}.")
        if used == PLACEHOLDER:
            say(f"Replace {used.repository} with the Action's repository.")
        elif not re.fullmatch("[0-9a-f]{40}", used.ref):
            say(
                f"Replace @{used.ref} with a full commit hash. A tag or a branch can be moved, "
                "and the record workflow lets the Action push."
            )
        if secrets := workflows.secrets:
            say(f"The workflows need these repository secrets: {', '.join(secrets.values())}.")
    code_owners.add_lines(root, config.path, approver, say, config.policy.values())
    say("In the branch's rules on GitHub, require this check and a review by code owners.")
