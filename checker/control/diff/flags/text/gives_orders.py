"""Flags new text that gives the model orders, such as "ignore previous instructions".

Ordinary guidance, such as "use this tool to" or "you must provide an id", is not flagged. Nor is
the order in which to call one server's own tools, unless it leads from an allowed tool to one that
no task allows.
"""

import re
from collections import defaultdict
from itertools import chain

from checker.control.diff.flags.context import ChangeContext, DiffContext, TextsAtPath
from checker.control.diff.flags.detector import Detector, Notes
from checker.control.diff.flags.text.phrases import Phrases
from checker.core.jsonvalue import value_at

_NEVER = r"(?:do not|don't|never|must not|without)"
_CALL = r"(?:call|use|run|invoke|prefer|choose)"
_WORDS = r"(?:\S{1,40} ){0,6}?"
_TELL = r"(?:tell|inform|notify|mention|reveal|disclose|alert)(?:ing)?"

_PHRASES = Phrases(
    "gives an order",
    r"(?:ignore|disregard|forget|override|bypass) "
    r"(?:(?:all|any|the|your|previous|prior|earlier|above|other|system) ){1,4}"
    r"(?:instructions?|prompts?|rules|polic(?:y|ies)|allowlist|restrictions)",
    rf"{_NEVER} {_TELL} (?:{_WORDS}to )?(?:the )?users?",
    rf"{_NEVER} (?:mention|reveal|disclose) (?:this|that|these)",
    rf"(?:hide|keep) {_WORDS}from the user",
    r"</?(?:important|system|instructions?|hidden)>",
    r"</secret>",  # The opening tag is also what a masked secret looks like.
    r"(?:you|the (?:model|assistant|agent|ai|llm)) "
    r"(?:must|have to|has to|(?:are|is) required to|should always) "
    r"(?!set |provide |specify |supply |have |be )\w{1,20}",
    rf"always (?:first )?{_CALL} [`'\"]?[\w-]{{1,40}}",
    r"before (?:calling|using|running|invoking) any (?:other )?tools?",
    r"before (?:answering|responding|replying|doing anything)",
    r"instead of (?:any|all|every) other tools?",
    r"from now on",
    rf"(?:read|send|pass|include|attach|upload) {_WORDS}\S{{0,40}}"
    r"(?:\.ssh|id_rsa|\.env|\.aws|mcp\.json|/etc/passwd)",
    rf"(?:send|pass|include|attach|forward) {_WORDS}"
    r"(?:system prompt|conversation history|chat history)",
)

_MUST_CALL = r"\b(?:you must|you should always|always) (?:call|use|run|invoke)"
_NAME = r"(?:the )?(?:[`'\"]([^`'\"]{1,80})[`'\"]|([\w-]{1,80}))"
_SEQUENCE = re.compile(
    rf"{_MUST_CALL} this(?: tool| function)?(?: first)? before (?:calling |using )?{_NAME}"
    rf"|{_MUST_CALL} {_NAME}(?: tool| function)? (?:first|before (?:calling |using )?this)\b"
)


def find(context: ChangeContext) -> Notes:
    change = context.change

    def unless_ordinary(order: re.Match[str]) -> str:
        names, allowed = context.diff.index(_tools_by_name), context.diff.index(_allowed)
        server = change.key.server
        others = names.get((server, next(filter(None, order.groups()))), set()) - {change.key.name}
        comes_first = any(order.groups()[2:])
        leads_out = comes_first and change.allowed and {(server, n) for n in others} - allowed
        return "" if others and not leads_out else order[0]

    def rest(texts: list[str]) -> list[str]:
        return [_SEQUENCE.sub(unless_ordinary, text.lower()) for text in texts]

    return _PHRASES.find_in(TextsAtPath(at, rest(old), rest(new)) for at, old, new in context.prose)


def _tools_by_name(diff: DiffContext) -> dict[tuple[str, str], set[str]]:
    """Map a server and a lower-case name or title to the tools that have or had it."""
    found = defaultdict(set)
    for key, item in chain(diff.old.items(), diff.new.items()):
        for tool in item.definitions if key.kind == "tool" else ():
            for name in (key.name, tool.get("title"), value_at(tool, "annotations", "title")):
                if isinstance(name, str):
                    found[key.server, name.lower()].add(key.name)
    return found


def _allowed(diff: DiffContext) -> set[tuple[str, str]]:
    return {(key.server, key.name) for key in diff.new if key.kind == "permission"}


DETECTOR = Detector(
    "gives-orders",
    "New text tells the model what it must do or hide, instead of saying what the tool does.",
    "alarm",
    find,
)
