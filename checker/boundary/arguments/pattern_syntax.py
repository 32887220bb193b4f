"""Parses a regular expression into a tree, from which text that matches it can be built.

It reads the ECMAScript syntax that JSON Schema uses, and Python's named groups. It leaves out what
adds no text: anchors, flags and positive look-arounds. It does not validate the pattern, because
all text that is built from the tree is matched against the real pattern afterwards.
"""

import re
import sys
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias


class CharacterClass(NamedTuple):
    """One character out of a set, such as `[a-z_]`, `\\d` or `.`."""

    ranges: tuple[tuple[str, str], ...] = ()
    """The first and the last character of each range. They are equal for a single character."""
    categories: tuple[str, ...] = ()
    """Escapes such as `\\d`."""
    negated: bool = False

    def contains(self, character: str) -> bool:
        in_range = any(first <= character <= last for first, last in self.ranges)
        return (in_range or any(re.match(e, character) for e in self.categories)) != self.negated


@dataclass
class Parentheses:
    """A group with its alternatives. The whole pattern is one too."""

    alternatives: list[list["PatternNode"]] = field(default_factory=lambda: [[]])
    names: tuple[str, ...] = ()
    """The number and the name by which a back-reference can refer to it."""
    look_around: str = ""
    """`=` for a positive look-around, `!` for a negative one, and otherwise empty."""


class Repetition(NamedTuple):
    node: "PatternNode"
    least: int
    most: int


class BackReference(NamedTuple):
    name: str


PatternNode: TypeAlias = str | CharacterClass | Parentheses | Repetition | BackReference
"""A string stands for itself."""

_ESCAPE = r"\\(?:[pP]\{[\w=]{1,60}\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_TOKEN = re.compile(
    rf"""
      (?P<reference> \\[1-9]\d? | \\k<\w+> | \(\?P=\w+\) )
    | (?P<ignored> [$^] | \\[AbBzZ] | \(\?[a-zA-Z-]+\) )
    | (?P<open> \( (?: \?P?<(?P<name>\w+)> | \?<?(?P<look>[=!]) | (?P<plain>\?>|\?[a-zA-Z-]*:) )? )
    | (?P<repeat> [*+?] | \{{ (?:\d{{1,10}},?|\d{{0,10}},\d{{1,10}}) \}} ) [?+]?
    | \[ (?P<negated>\^)? (?P<members> \]? (?:\\.|[^\]\\])*+ ) \]?
    | {_ESCAPE} | .
    """,
    re.VERBOSE | re.DOTALL,
)
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_CONTROLS = {"0": "\0", "a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_COUNTS = {"*": "{0,}", "+": "{1,}", "?": "{0,1}"}


def parse_pattern(pattern: str) -> Parentheses:
    open_groups, captures = [Parentheses()], 0
    for token in _TOKEN.finditer(pattern):
        nodes = open_groups[-1].alternatives[-1]
        if token["open"]:
            group = Parentheses(look_around=token["look"] or "")
            if not (token["look"] or token["plain"]):
                captures += 1
                group.names = (str(captures), token["name"] or "")
            nodes.append(group)
            open_groups.append(group)
        elif token[0] == ")" and len(open_groups) > 1:
            open_groups.pop()
        elif token[0] == "|":
            open_groups[-1].alternatives.append([])
        elif token["repeat"] and nodes:
            nodes.append(_repetition(nodes.pop(), token["repeat"]))
        elif not token["ignored"]:
            nodes.append(_atom(token))
    return open_groups[0]


def _repetition(node: PatternNode, quantifier: str) -> Repetition:
    counts = _COUNTS.get(quantifier, quantifier).strip("{}").split(",")
    return Repetition(node, int(counts[0] or 0), int(counts[-1] or sys.maxsize))


def _atom(token: re.Match[str]) -> PatternNode:
    if token["reference"]:
        return BackReference(re.findall(r"\w+", token[0])[-1])
    if token["members"] is not None:
        return _character_class(token["members"], negated=bool(token["negated"]))
    if token[0] == ".":
        return CharacterClass(negated=True)
    category = _category(token[0])
    return CharacterClass(categories=(category,)) if category else _character(token[0])


def _character_class(members: str, negated: bool) -> CharacterClass:
    ranges: list[tuple[str, str]] = []
    categories: list[str] = []
    for first, last in _MEMBER.findall(members):
        if last and not (_category(first) or _category(last)):
            ranges.append((_character(first), _character(last)))
            continue
        # Beside a category, as in `[\w-.]`, a hyphen stands for itself.
        for member in (first, "-", last) if last else (first,):
            if category := _category(member):
                categories.append(category)
            else:
                ranges.append((_character(member), _character(member)))
    return CharacterClass(tuple(ranges), tuple(categories), negated)


def _category(token: str) -> str | None:
    """Return the escape for a kind of character. A Unicode property is only approximated."""
    if token[:3] in ("\\p{", "\\P{"):
        escape = r"\d" if token[3] == "N" else r"\w"
        return escape if token[1] == "p" else escape.upper()
    return token if token.lower() in (r"\d", r"\s", r"\w") else None


def _character(token: str) -> str:
    """Return the character that a literal or an escape such as `\\x41` stands for."""
    if len(token) > 2:
        return chr(min(int(token[2:], 16), sys.maxunicode))
    return _CONTROLS.get(token[1], token[1]) if len(token) == 2 else token
