"""The one function that decides whether a task allows a call.

Importing this module is cheap. jsonschema, which takes about 0.1 s to import, is loaded only when a
rule limits a tool's arguments.
"""

from enum import Enum

from checker.access.tasks import Task
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json


class Decision(Enum):
    """The answer for one call. Each value gives the reason in words."""

    ALLOWED = "on the task's allowlist"
    TOOL_NOT_ALLOWED = "not on the task's allowlist"
    ARGUMENTS_NOT_ALLOWED = "outside the task's argument rule"
    UNDECIDED = "the task's argument rule could not be evaluated"

    @property
    def permitted(self) -> bool | None:
        """Whether the call is allowed, or None if that could not be decided."""
        return None if self is Decision.UNDECIDED else self is Decision.ALLOWED


def decide(task: Task, tool: ToolRef, arguments: Json) -> Decision:
    """Decide from the task's rules alone. Nothing that a server says about the tool counts."""
    permission = task.permission(*tool)
    if permission is None:
        return Decision.TOOL_NOT_ALLOWED
    if not permission.limits:
        return Decision.ALLOWED
    from checker.schema.validator import fits

    answers = {fits(arguments, limit) for limit in permission.limits}
    if True in answers:
        return Decision.ALLOWED
    return Decision.UNDECIDED if None in answers else Decision.ARGUMENTS_NOT_ALLOWED
