"""The reader for the files in which Copilot and Cursor keep their hooks."""

from collections.abc import Iterator

from checker.agents.common.accounting.commands import Command
from checker.agents.common.accounting.hooks import HookEvents
from checker.agents.common.composite import CompositeFile
from checker.core.jsonvalue import JsonObject, dotted

_UNRELATED_EVENTS = (
    *("sessionStart", "sessionEnd", "stop", "agentStop", "subagentStart", "subagentStop"),
    *("userPromptSubmit", "userPromptSubmitted", "preCompact", "errorOccurred", "notification"),
    *("postToolUse", "postToolUseFailure", "afterMCPExecution", "afterShellExecution"),
    *("afterFileEdit", "afterTabFileEdit", "afterAgentResponse", "afterAgentThought"),
    *("beforeShellExecution", "beforeReadFile", "beforeTabFileRead", "beforeSubmitPrompt"),
)
# Copilot also takes an event's name with a capital first letter.
_EVENTS = HookEvents(
    unrelated=(*_UNRELATED_EVENTS, *(one[0].upper() + one[1:] for one in _UNRELATED_EVENTS))
)
_UNRELATED_KEYS = ("$schema", "version", "model", "theme", "banner", "companyAnnouncements")


class HooksFile(CompositeFile):
    """Every hook and setting counts, unless it is known to have no say in an MCP call."""

    def tracked(self) -> JsonObject:
        settings = {k: one for k, one in self.source.value.items() if k not in _UNRELATED_KEYS}
        hooks = _EVENTS.relevant(self.source.at(("hooks",)))
        return settings | {"hooks": {dotted(at): hook for at, hook in hooks}}

    def commands(self) -> Iterator[Command]:
        for at, hook in _EVENTS.relevant(self.source.at(("hooks",))):
            yield self.command(at, hook)
