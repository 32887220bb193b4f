"""What `init` does about a policy: it starts nothing that is forbidden, and excuses nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from checker import verify
from checker.config.model import Config
from checker.config.named_files import project_files
from checker.core.findings import Finding
from checker.core.rules import POLICY_RULE
from checker.core.text import first_few
from checker.setup.draft import ConfigDraft
from checker.survey.policy import policy_check, read_policies
from checker.system.paths import relative_path


def apply(draft: ConfigDraft, policies: Sequence[Path]) -> Iterator[str]:
    """Name the repository's own policies in the draft, and mark the forbidden servers as unread."""
    config = draft.config()
    if (check := policy_check(config, read_policies(policies))) is None:
        return
    own = set(project_files(config.folder, config.scanner.worktree.repository))
    names = {path.as_posix(): relative_path(path, config.folder) for path in policies}
    draft.policy = [name for name in names.values() if name in own]
    if outside := [given for given, name in names.items() if name not in own]:
        yield (
            f"{first_few(outside)} is not in this repository, so checker.yaml will not name it. "
            "Give it to each run with --policy, CHECKER_POLICY or the Action's input `policy`."
        )
    servers = check.config_with_forbidden_marked().servers
    if forbidden := [name for name, server in servers.items() if server.is_forbidden]:
        draft.discover |= dict.fromkeys(forbidden, "never")
        yield f"The policy does not allow {first_few(forbidden)}, which will not be started."


def violations(config: Config, policies: Sequence[Path], base: str | None) -> list[Finding]:
    options = verify.Options(base, offline=True, no_cases=True, policies=tuple(policies))
    found = verify.verify(config, options).of_level("error")
    return [finding for finding in found if finding.rule == POLICY_RULE]
