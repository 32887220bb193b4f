"""An edited file's text as a diff may show it: without the literals of its servers and hosts."""

import json
import re
from collections.abc import Callable, Iterator

from checker.agents.common.servers.definitions import ALSO_WRITTEN_AS
from checker.agents.guarding import command_line, unwrap
from checker.config.concealment import CONCEALED_KEYS, concealed
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath, descendants, value_at
from checker.formats.document import Document
from checker.formats.jsonc import JsonDocument, without_comments
from checker.formats.tomlfile import TomlDocument
from checker.formats.yamlfile import YamlDocument
from checker.guard import DOLLAR
from checker.repair.draft import FileEdit
from checker.system.files import decode

_ENTRY_KEYS = {
    **{key: key for key in CONCEALED_KEYS},
    **{theirs: ours for ours, spellings in ALSO_WRITTEN_AS.items() for theirs in spellings},
    "oauth": "env",
}
"""For each key of an agent's file, the key of `checker.yaml` that is concealed in the same way."""
_PARSERS: dict[type[Document], Callable[[str, str], Document]] = {
    kind: kind for kind in (JsonDocument, TomlDocument, YamlDocument)
}
_TEXT_OR_COMMENT = re.compile(
    r""""(?:\\.|[^"\\\n])*+"|'[^'\n]*+'|(?<![^\s,{\[])(?P<comment>(?://|#).*|/\*[\s\S]*?\*/)"""
)


def before_and_after(edit: FileEdit) -> tuple[str, str]:
    """Return the file's text before and after the edit. A value that the edit adds is readable."""
    new = edit.document
    text = decode(edit.original, Place(new.file))
    if not without_comments(text).strip():
        return _without_comments(text), _without_comments(new.text)
    old = _PARSERS[type(new)](text, new.file)
    hidden = {written: shown for _, written, shown in _values(old.value) if shown != written}
    # An edited shell line or address, or a header that is moved, still holds its literals.
    lines = ((text, shown) for _, text, shown in _values(new.value) if re.search("[ $]|://", text))
    hidden |= {written: shown for written, shown in lines if shown != written}
    return _shown(old, hidden), _shown(new, hidden)


def _values(document: Json) -> Iterator[tuple[JsonPath, str, str]]:
    """Yield the path, the text and the concealed text of each value in anything like an entry."""
    for at, member in [((), document), *descendants(document)]:
        keys = [key for key in member if key in _ENTRY_KEYS] if isinstance(member, dict) else []
        line = {key: member[key] for key in keys if key in ("command", "args")}
        of_guard = _of_guard(line)
        for key in keys:
            name = _ENTRY_KEYS[key]
            written = _as_texts(line if key in line else {name: member[key]})
            shown = concealed(written, lambda _: False)[name]
            for path, text in [((), written[name]), *descendants(written[name])]:
                if isinstance(text, str):
                    is_argument = key in line and text in of_guard
                    as_shown = of_guard[text] if is_argument else value_at(shown, *path)
                    yield (*at, key, *path), text, as_shown or text


def _of_guard(line: JsonObject) -> dict[str, str]:
    """Conceal a guard's address and headers as those of a remote entry."""
    guard = unwrap(command_line(line))[0]
    if not (guard and guard.url):
        return {}

    def shown(text: str, name: str) -> str:
        plain = {"headers": {name: text.replace(DOLLAR, "$")}}
        hidden: str = concealed(plain, lambda _: False)["headers"][name]
        return hidden.replace("$", DOLLAR) if DOLLAR in text else hidden

    words = {guard.url: shown(guard.url, "")}
    for header in guard.headers:
        name, _, text = header.partition(":")
        words[header] = f"{name}: {shown(text.strip(), name)}"
    return words


def _as_texts(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _as_texts(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_texts(child) for child in value]
    return str(value)


def _shown(document: Document, hidden: dict[str, str]) -> str:
    """Replace each value where it is written, since the same word may be a name elsewhere."""
    by_span = {
        (span.start, span.end): hidden[written]
        for at, written, _ in _values(document.value)
        if written in hidden and (span := document.span(at))
    }
    text = document.text
    for (start, end), shown in sorted(by_span.items(), reverse=True):
        last_break = "\n" if text[start:end].endswith("\n") else ""
        text = text[:start] + json.dumps(shown, ensure_ascii=False) + last_break + text[end:]
    return _without_comments(text)


def _without_comments(text: str) -> str:
    """Leave out the words of each comment, which may be an old entry with its key."""

    def shorten(match: re.Match[str]) -> str:
        comment = match["comment"]
        if comment is None:
            return match[0]
        if comment.startswith("/*"):
            return "/* ..." + "\n" * comment.count("\n") + " */"
        return "# ..." if comment.startswith("#") else "// ..."

    return _TEXT_OR_COMMENT.sub(shorten, text)
