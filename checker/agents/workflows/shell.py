"""Splits a script into commands and words, and finds what it assigns to its variables.

No shell is imitated. A variable is filled in only where the file gives it one plain value.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*+\'"""
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\n]*)|(?P<word>(?:{_QUOTED}|\$\{{[^{{}}\n]*\}}|\\.|[<>]&|[^\s;|&`])++)"""
    r"|(?P<end>[;|&`\n])",
    re.DOTALL,
)
_HEREDOC = re.compile(r"""(?ms)(<<-?[ \t]*["']?(\w+)["']?[^\n]*\n)(.*?)^[ \t]*\2[ \t]*$""")
_ASSIGNMENT = re.compile(
    r"(?m)(?:^|[\s;])(?:\$(?:env:)?)?(?P<name>[A-Za-z_]\w*)[ \t]*(?P<sign>[+:?]?=)(?!=)[ \t]?"
    rf"(?P<value>\((?:{_QUOTED}|[^()])*+\)|(?:{_QUOTED}|[^\n;])*+)"
)
_REFERENCE = re.compile(r"\$\{input:([\w.-]+)|\$[{(]?(?:env:)?(\w+)|%(\w+)%")
_PLAIN_REFERENCE = re.compile(r"\$\{(\w+)\}|\$\((\w+)\)|\$(\w+)")
_MAY_HOLD_FLAGS = re.compile(r"""(?:^|[\s"'(=\[])--?[A-Za-z]|mcp|^\W*[\w-]+\W*$|\$""")


class Word(NamedTuple):
    written: str
    line: int

    @property
    def text(self) -> str:
        """The word without its quotes."""

        def unquoted(match: re.Match[str]) -> str:
            part = match[0]
            if part[0] == '"':
                return re.sub(r"""\\(["\\$`])""", r"\1", part[1:-1])
            return part[1:-1] if part[0] == "'" else part[1]

        return re.sub(rf"(?s){_QUOTED}|\\.", unquoted, self.written)


def commands(script: str, first_line: int = 1) -> Iterator[list[Word]]:
    """Yield the words of each command. The text of a here-document is no command."""
    script = _HEREDOC.sub(lambda match: match[1] + "\n" * match[3].count("\n"), script)
    script = re.sub(r"[\\`^]\r?\n", " \r", re.sub(r"(?m)^\t[@+-]+", "\t", script))
    words: list[Word] = []
    line, done = first_line, 0
    for token in _TOKEN.finditer(script):
        line += sum(script.count(end, done, token.start()) for end in "\r\n")
        done = token.start()
        if token["word"]:
            words.append(Word(token[0], line))
        elif token["end"] and words:
            yield words
            words = []
    if words:
        yield words


class Variables:
    """What one file gives to each variable, in its scripts or under a key of that name."""

    def __init__(self, scripts: Sequence[str], given: Mapping[str, list[str]]) -> None:
        self._values = {name: list(values) for name, values in given.items()}
        for script in scripts:
            for match in _ASSIGNMENT.finditer(re.sub(r"(?m)^[ \t]*#.*$", "", script)):
                values = self._values.setdefault(match["name"], [])
                values += [match["value"].strip()] + [""] * (match["sign"] in ("+=", "?="))

    def filled(self, script: str) -> str:
        """Put in the value of each variable that has just one, made of plain words."""

        def fill(match: re.Match[str]) -> str:
            values = set(self._values.get(match[1] or match[2] or match[3], ()))
            value = re.sub(r"""^(["'])(.*)\1$""", r"\2", values.pop()) if len(values) == 1 else ""
            return value if re.fullmatch(r"[\w@*/:=,. +-]+", value) else match[0]

        return _PLAIN_REFERENCE.sub(fill, script)

    def behind(self, text: str) -> list[str]:
        """Return the values that may hold flags, of the variables in `text` and in those values."""
        found: set[str] = set()
        texts = [text]
        while texts:
            names = map("".join, _REFERENCE.findall(texts.pop()))
            values = {
                value for name in names for value in self._values.get(name.rpartition(".")[2], ())
            }
            new = set(filter(_MAY_HOLD_FLAGS.search, values)) - found
            found |= new
            texts += new
        return sorted(found)
