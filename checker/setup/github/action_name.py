"""The name by which a workflow uses the Action, as `init --action` gives it."""

import re
from typing import NamedTuple

from checker import __version__
from checker.core.errors import UsageError

_PART = r"(?!\.\.?[/@])[\w.-]+"
_NAME = re.compile(rf"([\w-]+/{_PART})(?:/on-runner)?@(\w(?:[\w./+-]*\w)?)", re.ASCII)


class ActionName(NamedTuple):
    repository: str
    ref: str

    @property
    def on_runner(self) -> str:
        return f"{self.repository}/on-runner@{self.ref}"

    @property
    def record(self) -> str:
        return f"{self.repository}/on-runner/record@{self.ref}"


PLACEHOLDER = ActionName("OWNER/checker", f"v{__version__}")


def parse_action(text: str | None) -> ActionName:
    """Read `OWNER/REPO@REF` or `OWNER/REPO/on-runner@REF`. With no text, return the placeholder."""
    if text is None:
        return PLACEHOLDER
    if ".." not in text and (match := _NAME.fullmatch(text)):
        return ActionName(*match.groups())
    raise UsageError(
        f"--action must be OWNER/REPO@REF, and `{text}` is not",
        fix="Give the Action's repository and a commit or a tag, as in "
        f"`--action acme/checker@{PLACEHOLDER.ref}`.",
    )
