"""Reads YAML, or a Markdown file's YAML front matter, as JSON values with their positions.

Unquoted scalars follow YAML 1.2, so `on`, `no` and `2025-11-25` are text. PyYAML's own loaders
follow YAML 1.1, accept repeated keys and set no limit on aliases, so only its parser is used.
A value that comes from an alias has the position of the anchor's value.
"""

import math
import re
from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from checker.core import limits
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json, JsonPath, children
from checker.formats.document import Document, Span
from checker.formats.errors import TOO_DEEP, syntax_error
from checker.system.files import place_of, read_text

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,200})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
_TAG = "tag:yaml.org,2002:"
_JSON_TAGS = {None, "!"} | {_TAG + t for t in ("str", "int", "float", "bool", "null", "map", "seq")}
_FRONT_MATTER = re.compile(r"---[ \t]*\n.*?^(?=---[ \t]*$)", re.DOTALL | re.MULTILINE)
_SYNTAX_FIX = "Check the indentation, and quote text that starts with * @ { [ ` or holds `: `."
_LIMIT_FIX = "Make the file smaller or less deeply nested."


@dataclass(slots=True)
class _Node:
    line: int
    start: int
    end: int
    content: "str | list[_Node] | dict[str, _Node]"
    plain: bool = False
    """Whether it is an unquoted scalar, which may be a number, a boolean or null."""
    nodes: int = 1
    """Like `characters` and `depth`, what each alias of this node adds towards the limits."""
    characters: int = 0
    depth: int = 0
    keys: "dict[str, _Node]" = field(default_factory=dict)


class YamlDocument(Document):
    def __init__(self, text: str, file: str) -> None:
        self._root = _parse(text, file)
        super().__init__(file, text, _value(self._root))

    def span(self, path: JsonPath) -> Span | None:
        found = self._find(path)
        return found and Span(found[0].start, found[1].start, found[1].end)

    def spelling(self, path: JsonPath) -> str | None:
        """Return the scalar at `path` as it was typed, such as `1.10` where the value is 1.1."""
        found = self._find(path)
        return found[1].content if found and isinstance(found[1].content, str) else None

    def without(self, paths: Collection[JsonPath]) -> "YamlDocument":
        """Return a document that lacks these values. Its text, and all else's place, stay."""
        rest = copy(self)
        rest._root = _without(self._root, paths)
        rest.value = _value(rest._root)
        return rest

    def _find(self, path: JsonPath) -> tuple[_Node, _Node] | None:
        """Return the nodes of the key and the value. A value that has no key is returned twice."""
        key = node = self._root
        for step in path:
            content = node.content
            if isinstance(content, dict) and isinstance(step, str) and step in content:
                key, node = node.keys[step], content[step]
            elif isinstance(content, list) and isinstance(step, int) and step < len(content):
                key = node = content[step]
            else:
                return None
        return key, node


def read_yaml(path: Path) -> YamlDocument:
    return YamlDocument(read_text(path), place_of(path).file)


def parse_front_matter(text: str, file: str) -> YamlDocument:
    """Read the YAML between the `---` lines that open a Markdown file. With none, it is `{}`."""
    found = _FRONT_MATTER.match(text)
    front_matter = YamlDocument(found[0] if found else "", file)
    if front_matter.value is None:
        front_matter.value = {}
    return front_matter


def _parse(text: str, file: str) -> _Node:
    try:
        return _Composer(text, file).root()
    except yaml.MarkedYAMLError as error:
        cause = error.problem or error.context or ""
        mark = error.problem_mark or error.context_mark
        if error.context_mark and mark and mark.line >= text.count("\n"):
            mark = error.context_mark
        line, fix = mark.line + 1 if mark else 1, _SYNTAX_FIX
        if error.context_mark and error.problem and error.context_mark.line + 1 < line:
            cause += f", in what begins on line {error.context_mark.line + 1}"
        if "nesting depth" in cause:  # libyaml reads ahead, so it can meet its own limit first.
            cause, fix = TOO_DEEP, _LIMIT_FIX
    except yaml.reader.ReaderError as error:
        cause, fix = f"it holds the control character U+{error.character:04X}", "Remove it."
        line = text.count("\n", 0, text.find(chr(max(error.character, 0)))) + 1
    except UnicodeError:
        cause, line, fix = "a tag is not UTF-8", 1, "Quote text that starts with `!`."
    if "\t" in "".join(text.split("\n")[line - 1 : line]):
        cause, fix = f"{cause}; the line holds a tab", "Indent with spaces."
    raise syntax_error(text, "YAML", cause, Place(file, line), fix)


class _Composer:
    """Builds nodes from the parser's events, and stops as soon as a limit is passed."""

    def __init__(self, text: str, file: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self._file = file
        self._anchors: dict[str, _Node] = {}
        self._nodes = 0
        self._characters = 0

    def root(self) -> _Node:
        roots = [
            root
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
            and (root := self._node(next(self._events), 0)).content != ""
        ]
        if len(roots) > 1:
            raise self._error("it holds several documents", roots[1].line, "Remove the `---`.")
        return roots[0] if roots else _Node(1, 0, 0, "", plain=True)

    def _node(self, event: Any, level: int) -> _Node:
        line, start, end = event.start_mark.line + 1, event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                cause = f"the alias *{event.anchor} does not refer to an earlier anchor"
                raise self._error(cause, line, "If it is a wildcard pattern, put it in quotes.")
            node = self._anchors[event.anchor]
            self._count(node.nodes, node.characters, level + node.depth, line)
            return node
        if event.tag not in _JSON_TAGS:
            cause = f"the tag {event.tag} is not supported"
            raise self._error(cause, line, "Remove the tag, or put the text in quotes.")
        if isinstance(event, yaml.ScalarEvent):
            plain = not event.style and event.tag not in ("!", _TAG + "str")
            node = _Node(line, start, end, event.value, plain, characters=len(event.value))
            self._count(1, node.characters, level, line)
        else:
            node = self._collection(event, level + 1, line)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, level: int, line: int) -> _Node:
        nodes, characters = self._nodes, self._characters
        self._count(1, 0, level, line)
        children = []
        while not isinstance(next_event := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(next_event, level))
        closing: Any = next_event
        # The parser ends an indented block where the next one starts, after any comments.
        end = closing.end_mark.index if start.flow_style else children[-1].end
        node = _Node(line, start.start_mark.index, max(end, start.end_mark.index), children)
        if isinstance(start, yaml.MappingStartEvent):
            node.content, node.keys = self._mapping(children)
        node.nodes, node.characters = self._nodes - nodes, self._characters - characters
        node.depth = 1 + max((child.depth for child in children), default=0)
        return node

    def _mapping(self, children: list[_Node]) -> tuple[dict[str, _Node], dict[str, _Node]]:
        """Return the node of each value and of each key, by name, with `<<` merges applied."""
        entries: dict[str, _Node] = {}
        keys: dict[str, _Node] = {}
        merged: list[_Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            name = key.content
            if not isinstance(name, str):
                raise self._error("a key is not text", key.line, "Put it in quotes.")
            if name in keys:
                cause = f"the duplicate key `{name}` is on line {keys[name].line} too"
                raise self._error(cause, key.line, "Keep one of them, or join the two.")
            keys[name] = key
            if name == "<<" and key.plain:
                merged = value.content if isinstance(value.content, list) else [value]
            else:
                entries[name] = value
        for source in merged:
            if not isinstance(source.content, dict):
                cause = "`<<` can only merge mappings"
                raise self._error(cause, keys["<<"].line, "Write `<<: *name`.")
            for name, value in source.content.items():
                entries.setdefault(name, value)
                keys.setdefault(name, source.keys[name])
        return entries, keys

    def _count(self, nodes: int, characters: int, level: int, line: int) -> None:
        self._nodes += nodes
        self._characters += characters
        if level > limits.NESTING:
            cause = TOO_DEEP
        elif self._nodes > limits.YAML_NODES:
            cause = (
                f"with its aliases written out, it is over the limit of {limits.YAML_NODES:,} nodes"
            )
        elif self._characters > limits.MESSAGE_BYTES:
            size = limits.MESSAGE_BYTES // 2**20
            cause = f"with its aliases written out, it is over the size limit of {size} MiB"
        else:
            return
        raise self._error(cause, line, _LIMIT_FIX)

    def _error(self, cause: str, line: int, fix: str) -> UsageError:
        message = f"cannot read the file as YAML: {cause}"
        return UsageError(message, place=Place(self._file, line), fix=fix)


def _without(node: _Node, paths: Collection[JsonPath]) -> _Node:
    if not paths or isinstance(node.content, str):
        return node
    kept = {
        step: _without(child, [path[1:] for path in paths if path[0] == step])
        for step, child in children(node.content)
        if (step,) not in paths
    }
    is_list = isinstance(node.content, list)
    return replace(
        node, content=[*kept.values()] if is_list else {str(k): v for k, v in kept.items()}
    )


def _value(node: _Node) -> Json:
    content = node.content
    if isinstance(content, dict):
        return {key: _value(child) for key, child in content.items()}
    if isinstance(content, list):
        return [_value(child) for child in content]
    if not node.plain:
        return content
    if number := _NUMBER.fullmatch(content):
        if not any(number.groups()):
            return int(content)
        return float(content) if math.isfinite(float(content)) else content
    return _WORDS.get(content, content)
