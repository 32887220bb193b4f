"""Says which changes to a catalogue can break those who call the server.

They are a removed item, an input that accepts less, and an output that may hold more. A schema
change that cannot be shown to be safe counts too. Words, hints and defaults never do.
"""

from collections.abc import Iterator

from checker.core.changes import Change
from checker.core.items import LIST_KINDS
from checker.core.jsonvalue import Json, JsonObject, value_at
from checker.schema.inclusion import Misfit, misfits

_UNPROVEN = "{subject} changed its `{keyword}`, which cannot be shown to be safe"
_OF_AN_INPUT = {
    "removed": "{subject} was removed",
    "required": "{subject} is now required",
    "limit": "{subject} accepts less (`{keyword}`)",
    "unproven": _UNPROVEN,
}
_OF_AN_OUTPUT = {
    "removed": "{subject} was removed",
    "required": "{subject} may now be missing",
    "limit": "{subject} may hold what it could not before (`{keyword}`)",
    "unproven": _UNPROVEN,
}
_ANY_OBJECT = {"type": "object"}


def reasons(change: Change) -> list[str]:
    """Return why the change can break a caller. The list is empty if it cannot."""
    before, after = change.before, change.after
    if change.key.kind not in LIST_KINDS or before is None:
        return []
    if after is None:
        return ["removed"]
    if change.old_value_is_lost:
        return ["its recorded definition is lost, so the change cannot be shown to be safe"]
    compare = {"tool": _of_tool, "prompt": _of_prompt}.get(change.key.kind)
    # If a name has several definitions, a caller may have had any of them, and may get any.
    pairs = [(old, new) for old in before.definitions for new in after.definitions]
    return list(dict.fromkeys(why for pair in pairs if compare for why in compare(*pair)))


def _of_tool(old: JsonObject, new: JsonObject) -> Iterator[str]:
    for misfit in misfits(_schema(old, "inputSchema"), _schema(new, "inputSchema"), "input"):
        yield _worded(misfit, _OF_AN_INPUT, "the input", "parameter")
    if old.get("outputSchema") is not None and new.get("outputSchema") is None:
        yield "the output schema was removed"
    elif old.get("outputSchema") is not None:
        returned, promised = _schema(new, "outputSchema"), _schema(old, "outputSchema")
        for misfit in misfits(returned, promised, "output"):
            yield _worded(misfit, _OF_AN_OUTPUT, "the output", "output field")
    if _task_support(new) not in (_task_support(old), "optional"):
        yield "it can no longer be called in the same way (`execution.taskSupport`)"


def _schema(tool: JsonObject, field: str) -> Json:
    """Arguments are always an object, whether or not the schema says so."""
    schema = {} if tool.get(field) is None else tool[field]
    return _ANY_OBJECT | schema if field == "inputSchema" and isinstance(schema, dict) else schema


def _task_support(tool: JsonObject) -> Json:
    return value_at(tool, "execution", "taskSupport") or "forbidden"


def _worded(misfit: Misfit, sentences: dict[str, str], whole: str, part: str) -> str:
    name = ".".join(misfit.path).replace(".[]", "[]")
    subject = f"{part} {name}" if misfit.path else whole
    return sentences[misfit.kind].format(subject=subject, keyword=misfit.keyword)


def _of_prompt(old: JsonObject, new: JsonObject) -> Iterator[str]:
    before, after = _arguments(old), _arguments(new)
    yield from (f"argument {name} was removed" for name in before if name not in after)
    yield from (f"argument {n} is now required" for n in after if after[n] and not before.get(n))


def _arguments(prompt: JsonObject) -> dict[str, bool]:
    """Map each argument to whether it is required."""
    arguments = prompt.get("arguments")
    listed = arguments if isinstance(arguments, list) else []
    return {str(one.get("name")): bool(one.get("required")) for one in listed if type(one) is dict}
