"""Replaces the literal parts of a text by their digests, and leaves its references readable."""

import hashlib
import re
from collections.abc import Callable, Iterator

from checker.config.placeholders import PLACEHOLDER
from checker.config.secrets import HIDDEN, MASK, can_be_told_from_text, secrets_in
from checker.formats.variables import REFERENCE

_NOT_LITERAL = re.compile(
    f"{REFERENCE.pattern}|{HIDDEN.pattern}|{MASK}|(?={{[\\w@:./ -]+}}){PLACEHOLDER.pattern}",
    re.ASCII,
)
_JOINS_REFERENCES = re.compile(
    r"(?i)(?:authorization: ?)?(?:(?:bearer|basic|token) )?|[:/@=,; ]"
).fullmatch
_SEPARATORS = re.compile(r"""[\s/\\?&=;#:@,"'(){}\[\]]+""")
_KEY_LIKE = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z]).{8,}|.{20,}").fullmatch


def outline(text: str) -> str:
    """Return `text` with each character of a reference, placeholder or digest replaced by NUL."""
    return _rewritten(text, lambda literal: literal, lambda match: "\0" * len(match[0]))


def is_flagged(text: str, name: str) -> bool:
    """Return whether a readable part of `text` looks like a secret, alone or under `name`."""
    readable = HIDDEN.sub("${_}", text)
    return any(secrets_in(readable, under) for under in {"", name})


class Literals:
    """Hides texts, and remembers them so that they can be removed from messages too."""

    def __init__(self) -> None:
        self._hidden: dict[str, str] = {}

    def hide(self, text: str) -> str:
        """Return the digest that stands for all of `text`."""
        if not text or HIDDEN.fullmatch(text):
            return text
        self.note(text, shown := _digest(text))
        # A program may print only the password out of a connection string, or a key out of JSON.
        for part in filter(_KEY_LIKE, _SEPARATORS.split(_with_defaults(text))):
            self.note(part, _digest(part))
        return shown

    def hide_around_references(self, text: str) -> str:
        has_references = outline(text) != text

        def hide(literal: str) -> str:
            return literal if has_references and _JOINS_REFERENCES(literal) else self.hide(literal)

        return _rewritten(text, hide, self._reference)

    def hide_defaults(self, text: str) -> str:
        """Return a text that may be shown, but for the defaults of its references."""
        return _rewritten(text, lambda literal: literal, self._reference)

    def note(self, text: str, shown: str) -> None:
        if shown != text:
            self._hidden.setdefault(_with_defaults(text), shown)

    def stand_ins(self, shown: str) -> dict[str, str]:
        """Return what stands for each hidden text, unless the text is also a part of `shown`."""
        hidden = self._hidden.items()
        return {text: stand_in for text, stand_in in hidden if can_be_told_from_text(text, shown)}

    def _reference(self, match: re.Match[str]) -> str:
        name, default = match["name"], match["default"]
        if not default or default == f"${name}":
            return match[0]
        return f"${{{name}:-{self.hide(default)}}}"


def _digest(text: str) -> str:
    return f"<sha256:{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:32]}>"


def _with_defaults(text: str) -> str:
    """Return the text that a program gets where no variable is set."""
    return REFERENCE.sub(lambda ref: (ref["default"] or ref[0]) if ref["name"] else "${", text)


def _references(text: str) -> Iterator[re.Match[str]]:
    """Yield the references, placeholders and digests in `text`.

    `${NAME:-$NAME}` is the translation of `$NAME`, which may as well be a part of a password. It
    counts only if the name is in upper case and no literal comes before it.
    """
    for match in _NOT_LITERAL.finditer(text):
        name = match["name"]
        if name and match["default"] == f"${name}":
            if name.isupper() and _JOINS_REFERENCES(text, 0, match.start()):
                yield match
        elif match[0] != "$${":
            yield match


def _rewritten(
    text: str, literal: Callable[[str], str], reference: Callable[[re.Match[str]], str]
) -> str:
    pieces, done = [], 0
    for match in _references(text):
        pieces += [literal(text[done : match.start()]), reference(match)]
        done = match.end()
    return "".join(pieces) + literal(text[done:])
