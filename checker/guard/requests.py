"""Decides whether a request may go to the server, and words a refusal for a model and a person."""

import json
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from checker.access.decision import Decision, decide
from checker.core.catalogue import LISTS, TOOLS, CatalogueList, ToolRef
from checker.core.items import Key
from checker.core.jsonvalue import Json, JsonObject
from checker.guard.drift import DriftFilter
from checker.guard.lists import LiveList
from checker.guard.messages import UNREAD, Message
from checker.guard.recorded import Recorded
from checker.guard.spelling import Spelling
from checker.protocol.envelope import members_of

_BY_KIND = {which.kind: which for which in LISTS}
USES = {
    "tools/call": _BY_KIND["tool"],
    "prompts/get": _BY_KIND["prompt"],
    "resources/read": _BY_KIND["resource"],
    "resources/subscribe": _BY_KIND["resource"],
    "resources/directory/read": _BY_KIND["resource"],
    "skills/get": _BY_KIND["skill"],
}
"""The requests that use an entry of a list. Each names it by the list's identity key."""

REVIEW = (
    "A person can review the change with `checker diff`, accept it with "
    '`checker record --why "..."`, and then restart the server.'
)
_GRANT = (
    "A person can change the task's allowlist, run "
    '`checker record --why "..." --grant`, and then restart the server.'
)


class Refusal(NamedTuple):
    reason: str
    fix: str


class _Tool(NamedTuple):
    """What the baseline and the task say about every call of one tool."""

    ref: ToolRef
    refusal: Refusal | None
    is_limited: bool
    """Whether the task has an argument rule for it."""
    schemas: list[Json]
    spelling: Spelling


class RequestRules:
    def __init__(self, recorded: Recorded, drift: DriftFilter) -> None:
        self._recorded = recorded
        self._drift = drift
        self._task = task = recorded.task
        self._tools_only = task is not None and task.tools_only
        self.why_allowed = Decision.ALLOWED.value if task else "no task limits it"
        self._tool = lru_cache(maxsize=256)(self._look_up_tool)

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
        return which is TOOLS or not (which.kind == "resource" or self._drift.passes_whole(which))

    def refusal(self, which: CatalogueList, name: str, request: Message) -> Refusal | None:
        """Decide as far as is possible without asking the server for its list."""
        if which is TOOLS:
            tool = self._tool(name)
            return tool.refusal or self._by_arguments(tool, request)
        if self.bars(which):
            return Refusal("the task may use only tools", _GRANT)
        return self._unless_recorded(which, name) if self.needs_list(which) else None

    def refusal_by_list(self, name: str, live: LiveList) -> Refusal | None:
        if self._drift.only_logs or live.shows(name):
            return None
        reason = f"the server did not give its list of {live.pages.which.field}"
        if live.fault:
            return Refusal(reason, f"It {live.fault.message}. {live.fault.fix}".rstrip())
        if live.error is not None:
            return Refusal(reason, "A person can find out why with `checker verify`.")
        return Refusal("the server does not list it as the baseline has it", REVIEW)

    def _unless_recorded(self, which: CatalogueList, name: str) -> Refusal | None:
        is_known = self._drift.may_show(Key(which.kind, self._recorded.server, name))
        return None if is_known else Refusal("it is not in the baseline", REVIEW)

    def _look_up_tool(self, name: str) -> _Tool:
        ref = ToolRef(self._recorded.server, name)
        refusal = self._unless_recorded(TOOLS, name)
        permission = self._task.permission(*ref) if self._task else None
        if self._task and not permission:
            refusal = refusal or _refusal_for(Decision.TOOL_NOT_ALLOWED)
        limits = permission.limits if permission else ()
        item = self._recorded.items.get(Key("tool", *ref))
        schemas = [definition.get("inputSchema") for definition in item.definitions] if item else []
        return _Tool(ref, refusal, bool(limits), schemas, Spelling.of(schemas, limits))

    def _by_arguments(self, tool: _Tool, request: Message) -> Refusal | None:
        arguments = request.params.get("arguments")
        arguments = {} if arguments is None else arguments
        if arguments is UNREAD:
            return _refusal_for(Decision.UNDECIDED) if tool.is_limited else None
        if not isinstance(arguments, dict):
            return Refusal("its arguments are not an object", "Send them as a JSON object.")
        if self._task and tool.is_limited:
            for reading in _readings(arguments, request):
                decision = decide(self._task, tool.ref, reading)
                if not decision.permitted:
                    return _refusal_for(decision)
        if tool.spelling.has_two_readings(arguments):
            return Refusal(
                "its arguments could be read in two ways, as a key differs from another in case",
                "Spell each key as the tool's schema does.",
            )
        if tool.is_limited and _breaks_schema(arguments, tool.schemas):
            return Refusal(
                "its arguments do not fit the tool's recorded schema",
                "Give each argument the type that the schema names.",
            )
        return None


def _refusal_for(decision: Decision) -> Refusal:
    is_undecided = decision is Decision.UNDECIDED
    return Refusal(decision.value if is_undecided else f"it is {decision.value}", _GRANT)


def _readings(arguments: JsonObject, request: Message) -> list[JsonObject]:
    """Return the arguments with their numbers rounded, and if that matters, also unrounded.

    To a server that keeps every digit, 1.000000000000000001 is over a `maximum` of 1.
    """
    text = request.params_text
    written = dict(members_of(text)).get("arguments")
    exact = _UNROUNDED.decode(text[written]) if written and arguments else arguments
    return [arguments] if exact == arguments else [arguments, exact]


def _past_rounding(digits: str) -> float:
    """Return the double next to the rounded one, on the side where the written number lies."""
    import decimal

    rounded = float(digits)
    try:
        side = decimal.Decimal(digits).compare(decimal.Decimal(repr(rounded)))
    except decimal.InvalidOperation:  # The exponent is out of range, so it was rounded to zero.
        side = decimal.Decimal(math.copysign(1, rounded))
    return math.nextafter(rounded, math.copysign(math.inf, side)) if side else rounded


_UNROUNDED = json.JSONDecoder(parse_float=_past_rounding)


def _breaks_schema(arguments: JsonObject, schemas: Iterable[Json]) -> bool:
    """A rule's `maximum` says nothing about "5000", which a lenient server reads as a number."""
    from checker.schema.validator import fits

    return any(fits(arguments, schema) is False for schema in schemas)
