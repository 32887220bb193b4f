"""Decides whether a request may go to the server, and words a refusal for a model and a person."""

from collections.abc import Iterable
from typing import NamedTuple

from checker.access.decision import Decision, decide
from checker.core.catalogue import LISTS, CatalogueList, ToolRef
from checker.core.items import Key
from checker.core.jsonvalue import Json, JsonObject
from checker.guard.drift import DriftFilter
from checker.guard.lists import LiveList
from checker.guard.messages import has_two_readings
from checker.guard.recorded import Recorded

_BY_KIND = {which.kind: which for which in LISTS}
USES = {
    "tools/call": _BY_KIND["tool"],
    "prompts/get": _BY_KIND["prompt"],
    "resources/read": _BY_KIND["resource"],
    "resources/subscribe": _BY_KIND["resource"],
    "skills/get": _BY_KIND["skill"],
}
"""The requests that use an entry of a list. Each names it by the list's identity key."""

_REVIEW = (
    "A person can review the change with `checker diff`, accept it with `checker record`, and then "
    "restart the server."
)
_GRANT = (
    "A person can change the task's allowlist, run `checker record --grant`, and then restart the "
    "server."
)


class Refusal(NamedTuple):
    reason: str
    fix: str


class RequestRules:
    def __init__(self, recorded: Recorded, drift: DriftFilter) -> None:
        self._recorded = recorded
        self._drift = drift
        self._task = task = recorded.task
        self._tools_only = task is not None and task.tools_only
        self.why_allowed = Decision.ALLOWED.value if task else "no task limits it"

    def bars(self, which: CatalogueList) -> bool:
        """Whether the task may use nothing of this kind."""
        return which.kind != "tool" and self._tools_only

    def shows(self, which: CatalogueList, name: str) -> bool:
        """Whether the task, if there is one, has any use for the entry."""
        if which.kind != "tool":
            return not self.bars(which)
        return self._task is None or bool(self._task.permission(self._recorded.server, name))

    def needs_list(self, which: CatalogueList) -> bool:
        """A template or a tool's result may name any resource, so no list decides on a read."""
        return which.kind != "resource" and not self._drift.passes_whole(which)

    def refusal(self, which: CatalogueList, name: str, params: JsonObject) -> Refusal | None:
        """Decide as far as is possible without asking the server for its list."""
        key = Key(which.kind, self._recorded.server, name)
        if self.bars(which):
            return Refusal("the task may use only tools", _GRANT)
        if self.needs_list(which) and not self._drift.may_show(key):
            return Refusal("it is not in the baseline", _REVIEW)
        return self._call_refusal(key, params) if which.kind == "tool" else None

    def refusal_by_list(self, name: str, live: LiveList) -> Refusal | None:
        if self._drift.only_logs or live.shows(name):
            return None
        if live.error is not None:
            reason = f"the server did not give its list of {live.which.field}"
            return Refusal(reason, "A person can find out why with `checker verify`.")
        return Refusal("the server does not list it as the baseline has it", _REVIEW)

    def _call_refusal(self, key: Key, params: JsonObject) -> Refusal | None:
        arguments = {} if params.get("arguments") is None else params["arguments"]
        if not isinstance(arguments, dict):
            return Refusal("its arguments are not an object", "Send them as a JSON object.")
        rule = None
        if task := self._task:
            decision = decide(task, ToolRef(key.server, key.name), arguments)
            if not decision.permitted:
                undecided = decision is Decision.UNDECIDED
                return Refusal(decision.value if undecided else f"it is {decision.value}", _GRANT)
            rule = (permission := task.permission(key.server, key.name)) and permission.arguments
        item = self._recorded.items.get(key)
        schemas = [one.get("inputSchema") for one in item.definitions] if item else None
        if has_two_readings(arguments, schemas, rule):
            return Refusal(
                "its arguments could be read in two ways, as a key differs from another in case",
                "Spell each key as the tool's schema does.",
            )
        if rule is not None and _breaks_schema(arguments, schemas or ()):
            return Refusal(
                "its arguments do not fit the tool's recorded schema",
                "Give each argument the type that the schema names.",
            )
        return None


def _breaks_schema(arguments: JsonObject, schemas: Iterable[Json]) -> bool:
    """A rule's `maximum` says nothing about "5000", which a lenient server reads as a number."""
    from checker.schema.validator import fits

    return any(fits(arguments, schema) is False for schema in schemas)
