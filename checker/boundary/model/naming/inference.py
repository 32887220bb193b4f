"""Infer each server's patterns from the names that a host shows, and from its entry."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property

from checker.boundary.logs.messages import ShownTool, ToolName
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.patterns import (
    LONGEST_PLAIN,
    Pattern,
    patterns_between,
    template_patterns,
)
from checker.core.catalogue import ToolRef

WITNESSES = 64
"""The most shown names of one server that a pattern is worked out from."""


class ServerPatterns:
    """A shown name is a *witness* for each pattern that gives it."""

    def __init__(
        self, shown: Mapping[ToolRef, ShownTool], naming: Naming, has_namespaces: bool
    ) -> None:
        self.misfit = ""
        """How the template differs from a shown name, once that has left a server no pattern."""
        self._shown = shown
        self._naming = naming
        self._template = naming.template
        self._has_namespaces = has_namespaces
        self._doubted: set[str] = set()
        """The servers whose shown names may all have lost their beginning."""
        self._long: dict[Pattern, bool] = {}
        self._patterns: dict[str, list[Pattern]] = {}

    def are_sure(self, ref: ToolRef) -> bool:
        """Whether the patterns give the hidden tool's name, and not only guesses at it."""
        patterns = self.of(ref.server)
        # Past the limit a host may end a name with a hash, unless a shown name says otherwise.
        doubted = ref.server in self._doubted if ref.server in self._witnessed else self._doubted
        return not doubted and all(
            len(one.whole(ref.tool)) <= LONGEST_PLAIN or self._holds_when_long(one)
            for one in patterns
        )

    def _holds_when_long(self, pattern: Pattern) -> bool:
        if pattern not in self._long:
            self._long[pattern] = any(
                len(pattern.whole(ref.tool)) > LONGEST_PLAIN and pattern.name(ref.tool) == tool.name
                for ref, tool in self._shown.items()
            )
        return self._long[pattern]

    def of(self, server: str) -> list[Pattern]:
        """Every pattern that the server's names could follow. Empty if none can be worked out."""
        if server not in self._patterns:
            self._patterns[server] = self._patterns_for(server) or self._of_given(server)
        return self._patterns[server]

    def _of_given(self, server: str) -> list[Pattern]:
        """The patterns that fit both a server's `tool_names` (at least two) and its shown names."""
        given = [(own, ToolName(name)) for own, name in self._naming.exact.get(server, {}).items()]
        if len(given) < 2 or self._has_namespaces:
            return []
        given += [
            (ref.tool, tool.name) for ref, tool in self._shown.items() if ref.server == server
        ]
        guesses = (one for one in patterns_between(server, *given[0]) if one.is_usual)
        return [one for one in guesses if all(one.name(own) == name for own, name in given)]

    @cached_property
    def _witnessed(self) -> dict[str, list[Pattern]]:
        """For each server with a shown tool, the patterns that its shown names support."""
        witnesses: defaultdict[str, list[tuple[str, ToolName]]] = defaultdict(list)
        owners = Counter(tool.name for tool in self._shown.values())
        patterned = [pair for pair in self._shown.items() if not self._naming.given(pair[0])]
        for ref, tool in patterned:
            if owners[tool.name] == 1:
                witnesses[ref.server].append((ref.tool, tool.name))
        for ref, tool in patterned:
            if owners[tool.name] > 1 and ref.server not in witnesses:
                witnesses[ref.server].append((ref.tool, tool.name))
        return {
            server: self._supported_patterns(server, seen) for server, seen in witnesses.items()
        }

    def _supported_patterns(self, server: str, seen: list[tuple[str, ToolName]]) -> list[Pattern]:
        # Long and unusual names say the most about how the host cleans and shortens.
        seen = sorted(seen, key=lambda pair: (pair[0].isidentifier(), -len(pair[0])))
        seen = seen if len(seen) <= WITNESSES else seen[: WITNESSES // 2] + seen[-WITNESSES // 2 :]
        if self._template:
            plain = [self._filled(server, own) for own, _ in seen]
            cut_to = {
                len(n.name)
                for (_, n), one in zip(seen, plain, strict=True)
                if len(n.name) < len(one)
            }
            guesses = template_patterns(self._template, server, seen[-1][1].namespace, *cut_to)
        else:
            guesses = [
                one for own, name in seen[-4:] for one in patterns_between(server, own, name)
            ]
        support = {
            guess: sum(guess.name(own) == name for own, name in seen)
            for guess in dict.fromkeys(guesses)
        }
        best = max(support.values(), default=0)
        if best * 2 <= len(seen) and best < 2:
            if self._template:
                odd = ((own, name.name, self._filled(server, own)) for own, name in seen)
                _, name, plain_name = max(odd, key=lambda one: one[1] != one[2])
                self.misfit = f"`tool_name` gives `{plain_name}` where the host shows `{name}`"
            return []
        fitting = [guess for guess, number in support.items() if number == best]
        if best == 1 and not self._template:
            fitting = [guess for guess in fitting if not guess.may_vary(server)]
        fitting = [guess for guess in fitting if guess.is_usual] or fitting
        return fitting if self._template else fitting + self._uncut(server, seen, fitting)

    def _uncut(
        self, server: str, seen: list[tuple[str, ToolName]], fitting: list[Pattern]
    ) -> list[Pattern]:
        """Shown names of one length may have been cut to it, the server's name first."""
        restored: list[Pattern] = []
        for guess in fitting:
            lengths = {len(name.name) for own, name in seen if guess.name(own) == name}
            if len(lengths) == 1:
                (length,) = lengths
                restored += guess.uncut(server, length)
                if guess.may_lack_its_start(server, length):
                    self._doubted.add(server)
        return restored

    def _filled(self, server: str, tool: str) -> str:
        return (self._template or "").replace("{server}", server).replace("{tool}", tool)

    def _patterns_for(self, server: str) -> list[Pattern]:
        if server in self._witnessed:
            return self._witnessed[server]
        known = {name: patterns for name, patterns in self._witnessed.items() if patterns}
        if self._template and not any(one.namespace for all_ in known.values() for one in all_):
            usable = known or not self._witnessed
            guesses = template_patterns(self._template, server, None) if usable else []
            return [guess for guess in guesses if guess.is_usual]
        shared = Counter(one for patterns in known.values() for one in patterns)
        return [
            moved
            for name, patterns in known.items()
            for one in patterns
            for moved in ([one] if shared[one] > 1 else one.moved(name, server))
        ]
