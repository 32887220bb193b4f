"""Gives a server's or a host's entry the form in which it may be stored and shown.

Only what is known to be safe stays readable: the program, the package and its version, the names
of flags and variables, paths in the repository, and the origin of an address. Every other literal
is replaced by its digest, so a change to it is still noticed.

Baselines store this form. A change to what is readable needs a migration.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from checker.config.command_lines import Role, is_flag, is_line, roles_of
from checker.config.literals import Literals, is_flagged, outline
from checker.config.packages import parts_of
from checker.core.digest import canonical, digest
from checker.core.jsonvalue import Json, JsonObject

_COMMAND_LINES = ("command", "gateway", "setup", "version_command", "headersHelper")
CONCEALED_KEYS = (*_COMMAND_LINES, "args", "env", "headers", "url")
_NOT_THE_START = ("protocol", "client_capabilities", "catalogue", "transport")

# These patterns are matched against an `outline`, in which \0 stands for a reference or a digest.
_PROGRAM = re.compile(r"(?:[A-Za-z]:)?[\w\0@+~./\\ ()-]+").fullmatch
_PATH = re.compile(r"(?:\0+[/\\])?[\w.][\w@./\\-]{0,300}").fullmatch
_ADDRESS = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+]{1,20}://)(?:(?P<user>[^/?#\\\s]*)@)?"
    r"(?P<host>(?:[\w\0.-]+|\[[0-9a-fA-F:.]+\])(?::(?:\d{1,5}|\0+))?)(?P<rest>[/?#].*)?",
    re.DOTALL,
).fullmatch
_SHELL_PIECE = re.compile(
    r"(?P<blank>(?:[ \t]|\\\n)++)|(?P<operator>(?:&&|\|\||[;|&])(?=\s|$)|[\r\n]++)"
    r"|(?P<word>(?!#)(?:\"(?:\\.|[^\"\\`])*+\"|'[^']*+'|\$\([^()]*+\)|[\\^][^\n]"
    r"|(?!<<|(?:&&|\|\||[;|&])(?:\s|$))[^\s\"'`()\\^])++)",
    re.DOTALL,
)
_PATH_BY_FORM = re.compile(
    r"(?:\.\.?|\$\{workspaceFolder\})(?:[/\\].*)?"
    r"|.+\.(?:[cm]?[jt]s|[jt]sx|py|rb|php|go|rs|sh|ps1|jar|dll|csproj|wasm|jsonc?|ya?ml|toml|ini"
    r"|cfg|conf|xml|md|txt|csv|sql|db|sqlite3?)"
).fullmatch
"""A built or ignored file is not in git, so these count as paths without a look at the index."""


def concealed(entry: JsonObject, is_repo_path: Callable[[str], bool]) -> JsonObject:
    """Return an entry in the format of `checker.yaml` as it may be stored and shown.

    Its variables must not be expanded yet. `is_repo_path` gets paths from the config's folder.
    An entry that is concealed already stays as it is.
    """
    return _Concealer(_path_test(entry, is_repo_path)).entry(entry)


def hidden_literals(entry: JsonObject, is_repo_path: Callable[[str], bool]) -> dict[str, str]:
    """Return the texts that `concealed` hides, each with what a message shows in its place."""
    concealer = _Concealer(_path_test(entry, is_repo_path))
    return concealer.literals.stand_ins(canonical(concealer.entry(entry)))


def with_paths_hidden(definition: JsonObject) -> JsonObject:
    """Return a concealed definition in a form that does not depend on which files git tracks."""
    return _Concealer(lambda _: False).entry(definition)


def how_started(definition: JsonObject) -> str:
    """Return a digest of how a concealed definition starts its server, whatever the version."""
    start = {key: value for key, value in definition.items() if key not in _NOT_THE_START}
    return digest(_Concealer(lambda _: False, keeps_versions=False).entry(start))


def _path_test(entry: JsonObject, is_repo_path: Callable[[str], bool]) -> Callable[[str], bool]:
    def is_path(text: str) -> bool:
        path = posixpath.join(str(entry.get("cwd", "")), text.replace("\\", "/"))
        return bool(_PATH_BY_FORM(text)) or ("$" not in path and is_repo_path(path))

    return is_path


def _text(value: Json) -> str:
    return value if isinstance(value, str) else canonical(value)


class _Concealer:
    def __init__(self, is_path: Callable[[str], bool], keeps_versions: bool = True) -> None:
        self._is_path = is_path
        self._keeps_versions = keeps_versions
        self.literals = Literals()

    def entry(self, entry: JsonObject) -> JsonObject:
        shown = dict(entry)
        command, args = entry.get("command"), entry.get("args")
        together: tuple[str, ...] = ()
        if isinstance(command, str) and isinstance(args, list):
            shown["command"], *shown["args"] = self._words([command, *args], Role.LINE)
            together = ("command", "args")
        for key in CONCEALED_KEYS:
            if key in entry and key not in together:
                role = Role.LINE if key in _COMMAND_LINES else Role.ARGUMENT
                shown[key] = self._member(entry[key], role)
        return shown

    def _member(self, value: Json, role: Role) -> Json:
        if isinstance(value, dict):
            texts = {name: _text(child) for name, child in value.items()}
            return {name: self._checked(t, self._value(t, name), name) for name, t in texts.items()}
        return (
            self._words(value, role) if isinstance(value, list) else self._words([value], role)[0]
        )

    def _words(self, values: Sequence[Json], first: Role) -> list[str]:
        words = [_text(value) for value in values]
        flags = [before if before.startswith("-") else "" for before in ["", *words][:-1]]
        return [
            self._checked(word, self._word(word, role, flag), flag)
            for word, role, flag in zip(words, roles_of(words, first), flags, strict=True)
        ]

    def _checked(self, text: str, shown: str, name: str) -> str:
        """Return `shown`, or the digest of `text` if what is readable still looks like a secret."""
        if is_flagged(shown, name):
            return self.literals.hide(text)
        self.literals.note(text, shown)
        return shown

    def _word(self, word: str, role: Role, flag: str) -> str:
        if role is Role.KEYWORD or is_flag(word):
            return word
        name, equals, value = word.partition("=")
        if equals and is_flag(name):
            return f"{name}={self._in_role(value, role, name)}"
        return self._in_role(word, role, flag)

    def _in_role(self, text: str, role: Role, flag: str) -> str:
        if role is Role.LINE:
            return self._line(text)
        if role is Role.PROGRAM and _PROGRAM(outline(text)) and not is_line(text):
            return self.literals.hide_defaults(text)
        if role is Role.VARIABLE and re.fullmatch(r"(?as)[A-Za-z_]\w*=.*|[A-Z_][A-Z\d_]*", text):
            name, equals, value = text.partition("=")
            return name + equals + self._value(value, name)
        if role in (Role.PACKAGE, Role.IMAGE) and (parts := parts_of(text, role is Role.IMAGE)):
            show, version = self.literals.hide_defaults, parts.version * self._keeps_versions
            user = self.literals.hide_around_references(parts.user)
            return show(parts.before) + user + show(parts.name) + version + parts.after
        return self._value(text, flag)

    def _value(self, text: str, name: str) -> str:
        """Conceal the value of the flag or variable `name`."""
        shape = outline(text)
        if address := _ADDRESS(shape):
            return self._address(text, address)
        if _PATH(shape) and not is_flagged(text, name) and self._is_path(text):
            return self.literals.hide_defaults(text)
        return self.literals.hide_around_references(text)

    def _address(self, text: str, address: re.Match[str]) -> str:
        hide = self.literals.hide_around_references
        user, host, rest = (text[slice(*address.span(part))] for part in ("user", "host", "rest"))
        # If a password holds a slash, its start reads as the host and the real host comes later.
        if "@" in rest and (user or not re.fullmatch(r"[\w-]+(?:\.[\w-]+)+", host)):
            return address["scheme"] + hide(text[address.end("scheme") :])
        hide(user.partition(":")[2])  # A message may hold the password without the user's name.
        start = address["scheme"] + ("" if address["user"] is None else f"{hide(user)}@")
        return start + self.literals.hide_defaults(host) + rest[:1] + hide(rest[1:])

    def _line(self, line: str) -> str:
        """Conceal a shell's line word by word, or as a whole if it is more than simple commands."""
        shape, pieces, at = outline(line), [], 0
        while at < len(line):
            if not (match := _SHELL_PIECE.match(shape, at)):
                return self.literals.hide(line)
            pieces.append((match.lastgroup, line[at : match.end()]))
            at = match.end()
        commands: list[list[str]] = [[]]
        for kind, text in pieces:
            if kind == "operator":
                commands.append([])
            elif kind == "word":
                commands[-1].append(text)
        shown = (word for command in commands for word in self._quoted_words(command))
        return "".join(next(shown) if kind == "word" else text for kind, text in pieces)

    def _quoted_words(self, words: Sequence[str]) -> Iterator[str]:
        quotes = [w[0] if re.fullmatch(r"\"[^\"]*\"|'[^']*'", w) else "" for w in words]
        bare = [word[1:-1] if quote else word for word, quote in zip(words, quotes, strict=True)]
        # In PowerShell, a quoted text at the start of a command is data.
        is_data = any(quotes[:1]) and "/" not in bare[0]
        shown = self._words(bare, Role.ARGUMENT if is_data else Role.PROGRAM)
        return (quote + word + quote for quote, word in zip(quotes, shown, strict=True))
