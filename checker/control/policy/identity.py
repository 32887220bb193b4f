"""Says what a server is, from its command line and its address. Its name does not count.

There are two answers, since each kind of rule must err to the safe side. `Identity.parts` is what
the server certainly is, for `allow` and for exceptions. `may_run` and `may_reach` are all that it
may be, for `deny` and `never_unasked`.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from checker.config import pins
from checker.config.command_lines import Role, roles_of
from checker.config.concealment import concealed
from checker.config.secrets import HIDDEN
from checker.control.policy.addresses import Address, certain_address, likely_addresses
from checker.control.policy.packages import REGISTRIES, Package, package_of
from checker.core.jsonvalue import JsonObject
from checker.formats.variables import with_defaults

_PLAIN_SHELL_LINE = re.compile(r"(?:ba|z)?sh -l?c (?:exec )?([\w@./=:,+ -]+)").fullmatch
_INSTALLED = re.compile(r"(?i)(?:/(?:usr|opt|bin)/|[a-z]:\\program files)(?!.*\.\.).*|[\w.-]+")
"""A program that is not one of the repository's own files."""
_KEEPS_THE_SOURCE = re.compile(
    r"(?:(?:-p|--package|--from|--spec)[ =]\S+ |(?:-p|--python)[ =][\d.]+ "
    r"|--(?:loglevel|exclude-newer|refresh-package)[ =]\S+ |--(?:from|spec|package)=\S+ )*"
).fullmatch
"""The flags with a value that leave a runner taking the one package from its usual registry."""
_CHANGES_THE_SOURCE = re.compile(
    r"(?i)(?:npm_config_(?!loglevel|yes|cache|update)|pip_|yarn_|bun_|ld_|dyld_|docker_)\w*"
    r"|uv_\w*(?:index|links|config|override|constraint|tool|project|working)\w*"
    r"|node_(?:options|path)|python(?:path|home)|path|bash_env"
).fullmatch
_HARMLESS_VALUE = re.compile(r"(?:--(?:max-[\w-]+=\d+|no-[\w-]+|use-\w+-ca) ?)*").fullmatch
_BRIDGE = re.compile(r"(?i)remote|proxy|gateway|bridge").search
"""A program that stands in for the server at the address that it is given."""
_URL = re.compile(r"(?i)(?:https?|wss?)://[^\s\"']+")
_WORD = re.compile(r"&&|[;|]|[^\s\"'`;|&()\[\],]+(?:\[[\w,-]+\])?")
_BEFORE_A_PROGRAM = ("", "&&", ";", "|", "--", "-m", "-c", "-lc", "/c", "run", "exec")


class Part(NamedTuple):
    """One thing that a server runs or reaches."""

    line: tuple[str, ...]
    """The command line that holds it. It is empty for the entry's own address."""
    url: str = ""
    address: Address | None = None
    package: Package | None = None
    doubt: str = ""
    """Why it has neither an address nor a package, where it seems to have one."""

    def __str__(self) -> str:
        if known := self.address or self.package:
            return str(known)
        if self.url or not self.line:
            return "an address that cannot be identified"
        shown = concealed({"command": self.line[0], "args": list(self.line[1:])}, lambda _: False)
        return f"`{HIDDEN.sub('...', ' '.join([shown['command'], *shown['args']][:6]))}`"


@dataclass(frozen=True, eq=False)
class Identity:
    name: str
    """What the repository calls it. Only managed settings ask for that."""
    entry: JsonObject
    """In the format of `checker.yaml`."""
    guard: Sequence[str] = ()
    """The command that starts `checker guard` in front of it."""
    dependency: Callable[[str], str] = lambda package: ""
    """Gives what the project's package.json installs under a package's name."""
    guard_variables: Sequence[str] = ()
    """The variables that may change what a guard with an address runs, or where it connects."""

    @cached_property
    def line(self) -> tuple[str, ...]:
        entry = self.entry
        return (entry["command"], *entry.get("args", ())) if "command" in entry else ()

    @property
    def has_real_guard(self) -> bool:
        """Whether it has a guard that is not one of the repository's own programs."""
        return self._guard_is_installed and not self.guard_variables

    @property
    def _guard_is_installed(self) -> bool:
        return bool(self.guard and _INSTALLED.fullmatch(self.guard[0]))

    @cached_property
    def parts(self) -> list[Part]:
        """All that must be allowed. A server with no command and no address has one empty part."""
        url = self.entry.get("url")
        parts = [*(self._parts_in(self.line) if self.line else ())]
        parts += [_address_part((), url)] if url else []
        if self.guard and (pins.registry_of(self.guard) or not self._guard_is_installed):
            parts += (part._replace(line=tuple(self.guard)) for part in self._parts_in(self.guard))
        for name in self.guard_variables[:1]:
            doubt = f"its variable {name} can change what its guard runs or reaches"
            parts.append(Part((*self.guard, "guard"), doubt=doubt))
        return parts or [Part((), doubt="nothing says how it is started or reached")]

    @cached_property
    def may_reach(self) -> list[Address]:
        texts = [self.entry.get("url", ""), *_URL.findall(" ".join(self.line))]
        texts += (url for text in self.entry.get("env", {}).values() for url in _URL.findall(text))
        return [address for text in texts for address in likely_addresses(text)]

    @cached_property
    def may_run(self) -> list[Package]:
        """The certain packages, and each word that stands where a package or its program could."""
        found = [part.package for part in self.parts if part.package]
        words = _WORD.findall(with_defaults(" ".join(self.line)))
        is_known = all(part.package or part.url for part in self.parts)
        after_a_runner = False
        for before, word in pairwise(["", *words]):
            is_program = before in _BEFORE_A_PROGRAM and not (is_known and not before)
            names = re.findall(r"node_modules[/\\](?:\.bin[/\\])?((?:@[\w.-]+/)?[\w.-]+)", word)
            names += [word] * word.startswith("npm:")
            names += [word, pins.program_name(word), word.partition(".")[0]] * is_program
            names += [word, word.partition("=")[2], _archive_name(word)] * after_a_runner
            found += filter(None, (package_of(n, r) for n in names for r in REGISTRIES))
            after_a_runner |= not is_known and pins.program_name(word) in pins.RUNNER_PROGRAMS
        return found

    def _parts_in(self, words: Sequence[str]) -> Iterator[Part]:
        """Yield what the command starts, and what that starts or reaches in turn."""
        if shell := _PLAIN_SHELL_LINE(" ".join(words)):
            words = shell[1].split()
        words = pins.as_runners_see(words)
        # `env` only sets variables, and those are judged with the entry's own.
        while words[0] == "env" and words[1:] and re.match(r"\w+=", words[1]):
            words = ["env", *words[2:]]
        words = words[1:] if words[0] == "env" and pins.registry_of(words[1:]) else words
        starts = [at for at in range(1, len(words)) if pins.registry_of(words[at:])]
        for start, end in pairwise([0, *starts, len(words)]):
            part = self._started_by(words[start:end])
            yield part
            if _BRIDGE(part.package.name if part.package else words[start]):
                rest = [word for word in words[start + 1 : end] if not word.startswith("--header")]
                yield from (_address_part(self.line, url) for url in _bridged(rest))

    def _started_by(self, words: Sequence[str]) -> Part:
        if not (registry := pins.registry_of(words)):
            return Part(self.line)
        roles = roles_of(words, Role.PROGRAM)
        places = [at for at, role in enumerate(roles) if role in (Role.PACKAGE, Role.IMAGE)]
        text = re.sub(r"^--[\w-]+=", "", words[places[0]]) if len(places) == 1 else ""
        package = package_of(text, registry)
        if package and registry == "npm" and (source := self.dependency(package.name)):
            package = package_of(f"{package.name}@{source}", registry)
        doubt = (
            "its package has no form that the checker knows"
            if package is None
            else self._doubt(words, roles, places[0], package)
        )
        return Part(self.line, package=None if doubt else package, doubt=doubt)

    def _doubt(self, words: Sequence[str], roles: list[Role], at: int, package: Package) -> str:
        """Say why the runner may start other code than the package, if it may."""
        if not _INSTALLED.fullmatch(words[0]):
            return f"its {pins.program_name(words[0])} may be any program"
        if "$" in package.version:
            return "its version is a variable, which may name another package"
        assigned = re.findall(r"(?:^| |--env=)(\w+)=(\S*)", " ".join(self.line))
        for name, value in (*self.entry.get("env", {}).items(), *assigned):
            if _CHANGES_THE_SOURCE(name) and not _HARMLESS_VALUE(value):
                return f"its variable {name} can change what runs"
        if package.registry == "docker":
            has_own_start = any(word.startswith("--entrypoint") for word in words[:at])
            return "its --entrypoint can change what runs" * has_own_start
        end = next((n for n in range(at, len(words)) if roles[n] is Role.PROGRAM), None)
        is_named_by_flag = words[at].startswith("-") or words[at - 1] in pins.PACKAGE_FLAGS
        if is_named_by_flag and not (end and _is_program_of(package, words[end])):
            return "it runs a program that may not be the package's"
        head = zip(words[1 : end or at], roles[1:], strict=False)
        flags = "".join(f"{word} " for word, role in head if role is not Role.KEYWORD)
        # Unlike npx, npm takes flags from behind the package too.
        has_late_flag = words[1] == "exec" and "--" not in words and " -" in " ".join(words[at:])
        is_plain = _KEEPS_THE_SOURCE(flags) and not has_late_flag
        return "" if is_plain else "its flags can change where the code comes from"


def _address_part(line: tuple[str, ...], url: str) -> Part:
    address = certain_address(url)
    doubt = "" if address else "its host is not written out plainly"
    return Part(line, url, address, doubt=doubt)


def _bridged(words: Sequence[str]) -> list[str]:
    """Return the addresses among a bridge's arguments. If it has none, a variable may be one."""
    addresses = [url for word in words for url in _URL.findall(word)]
    return addresses or [word for word in words if word.startswith("$")][:1]


def _is_program_of(package: Package, program: str) -> bool:
    """Whether the program's name has a word of the package's, as `serena` has of `serena-agent`."""
    own, given = ({*re.split(r"[^a-z0-9]+", name.lower())} for name in (package.name, program))
    is_general = re.fullmatch(r"python[\d.]*|node|deno|(?:ba|z)?sh|env|.*[/\\].*", program)
    return bool(own & given - {""}) and not is_general


def _archive_name(word: str) -> str:
    """Return the package in the name of an archive or at the end of an address."""
    return re.split(r"-\d|\.git\b|\.tgz|[#@]", posixpath.basename(word))[0]
