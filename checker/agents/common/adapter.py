"""What an agent's folder provides: how to read its files, and how to start it and narrow it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from checker.access.names import Naming
from checker.access.rules import Rule
from checker.agents.common.draft import Draft
from checker.agents.common.settings import Settings

if TYPE_CHECKING:
    from checker.agents.common.jobs import Job
    from checker.agents.common.launch import Launcher
    from checker.agents.common.restrict import Restrictor


class Adapter(ABC):
    naming: ClassVar[Naming] = Naming()
    merges_allowlists: ClassVar[bool] = False
    """Whether the files under a task's `allow_from` only make sense together."""

    @abstractmethod
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence["Job"]) -> None:
        """Fill in the draft from one project's files, and from the jobs that start the agent there.

        With no files and no jobs, the result is what the agent does by default.
        """

    def recognises(self, file: Settings) -> bool:
        """Confirm that a file under an unknown name, which has one of its keys, is the agent's."""
        return True

    def servers_of_rule(
        self, rule: Rule, own: Sequence[str], every: Sequence[str]
    ) -> Sequence[str]:
        """Return the servers to which a task applies a rule that does not name one server."""
        return every

    def spelling(self, rule: Rule, server: str) -> str:
        """Return the template by which the rule's file names a tool of `server`."""
        return f"{self.naming.start(server)}{{tool}}" if self.naming.separator != "/" else "{tool}"

    @property
    def launcher(self) -> "type[Launcher]":
        """How to start it on fixtures. Only an agent with a preset has one."""
        launcher: type[Launcher] = import_module(f"{type(self).__module__}.launch").LAUNCHER
        return launcher

    @property
    def restrictor(self) -> "Restrictor":
        """How to make its settings allow less. Only an agent with a preset has one."""
        restrictor: Restrictor = import_module(f"{type(self).__module__}.restrict").RESTRICTOR
        return restrictor


def by_kind(files: Sequence[Settings], *kinds: str) -> list[Settings]:
    """Return the files of these kinds, in the order of the kinds."""
    return [file for kind in kinds for file in files if file.file.kind == kind]
