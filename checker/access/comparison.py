"""Finds what one agent can do now that it could not do before.

An actor is compared with itself, also if it was moved or renamed. One that is new is compared with
the main agent as it was. One that is gone allows nothing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from checker.access.hints import Facts
from checker.access.names import TooComplexError
from checker.access.reach import Project, Route
from checker.access.rules import Level, Match
from checker.access.setup import MAIN, Actor, AgentServer, AgentSetup, Setting
from checker.access.widening import Widening, widenings
from checker.core.items import Key, Kind

_MOST_PAIRS = 2_500
"""With more pairs of a removed and an added actor, only equal ones are taken for moved."""

_CAN_NOW = {
    Level.ASKS: "can now run {} if a person approves",
    Level.UNKNOWN: "now leaves {} to a hook or a model, which may approve it",
    Level.UNASKED: "can now run {} with nobody asked",
}
_OTHER_RISES = {
    "lost-refusal": "has lost a limit on {}, so a person's own settings can now allow it",
    "explicit-allow": "now allows {} by a rule, which overrides a person's own settings",
    "arguments": "can now call {} with other arguments",
}


class Rise(NamedTuple):
    reason: str
    causes: tuple[Key, ...]
    """The items that may have caused it. Those of them that changed need a grant."""
    otherwise: Key | None = None
    """The item that needs it if none of those changed."""


class _Pair(NamedTuple):
    """An actor now, and the one that it is compared with."""

    old_id: str
    old: Actor
    new_id: str
    new: Actor


@dataclass(frozen=True)
class SetupComparison:
    before: Project
    after: Project
    old: AgentSetup
    new: AgentSetup
    remains: Callable[[str, Actor], bool]
    """Whether an actor that `new` does not list is still there, and so is like the main agent."""
    restarted: Callable[[AgentServer, AgentServer], str | None]
    """Says why it needs a grant that the agent starts the second server in place of the first."""

    def rises(self) -> Iterator[Rise]:
        for pair in self._pairs():
            yield from self._of_actor(pair)
            yield from self._new_tools(pair)

    def _of_actor(self, pair: _Pair) -> Iterator[Rise]:
        yield from self._rules(pair)
        yield from self._servers(pair)
        yield from self._residue(pair)
        yield from self._starters(pair)

    def _pairs(self) -> Iterator[_Pair]:
        """Pair actors of equal content first, since one may have moved to another's name."""
        old, new = dict(self.old.actors), dict(self.new.actors)
        for name in [name for name in new if name == MAIN or new[name] == old.get(name)]:
            yield _Pair(name, old.pop(name), name, new.pop(name))
        by_content = defaultdict(list)
        for name, actor in old.items():
            is_gone = name not in new and not self.remains(name, actor)
            by_content[_content(name, actor), None if is_gone else _unnumbered(name)].append(name)
        for name, actor in list(new.items()):
            content = _content(name, actor)
            moved = by_content.get((content, None)) if name not in self.old.actors else None
            if alike := by_content.get((content, _unnumbered(name))) or moved:
                old_name = alike.pop()
                yield _Pair(old_name, old.pop(old_name), name, new.pop(name))
        for name, actor in list(old.items()):
            if name in new:
                yield _Pair(name, old.pop(name), name, new.pop(name))
            elif self.remains(name, actor):
                like_main = Actor(actor.kind, actor.name, self.new.main.rules)
                yield _Pair(name, old.pop(name), name, like_main)
        yield from self._added(old if len(old) * len(new) <= _MOST_PAIRS else {}, new)

    def _added(self, removed: dict[str, Actor], added: dict[str, Actor]) -> Iterator[_Pair]:
        """An added actor that allows no more than a removed one is that one, moved and edited."""
        like_main = Actor("main", "", self.old.main.rules)
        for name, actor in added.items():
            pairs = (_Pair(*other, name, actor) for other in removed.items())
            moved = (p for p in pairs if p.old.kind == actor.kind and not any(self._of_actor(p)))
            pair = next(moved, _Pair(MAIN, like_main, name, actor))
            removed.pop(pair.old_id, None)
            yield pair

    def _rules(self, pair: _Pair) -> Iterator[Rise]:
        who, actor_key = self.new.describe(pair.new), self._key("actor", pair.new_id)
        had, has = self.old.servers_of(pair.old), self.new.servers_of(pair.new)
        recorded = partial(self._recorded_facts, pair.old)
        try:
            found = list(widenings(pair.old.rules, pair.new.rules, {*had, *has}, recorded))
        except TooComplexError:
            yield Rise(f"the rules of {who} overlap in too many ways to be compared", ())
            return
        for widening in found:
            server = widening.server
            is_removed = (
                server in self.before.server_names and server not in self.after.server_names
            )
            is_gone = (server in had or is_removed) and server not in has
            if not (is_gone and _went_with_its_server(widening)) and not self._only_asks(widening):
                yield Rise(f"{who} {_what_rose(widening)}", self._causes(widening), actor_key)

    def _only_asks(self, widening: Widening) -> bool:
        """Whether a tool that the main agent ran unasked now asks, also where a default refused it.

        That is the effect of a stricter rule for all actors, and lets nothing run unasked.
        """
        return (
            widening.after.level == Level.ASKS
            and widening.before.cause.rule.origin == "default"
            and self.old.main.rules.level(widening.server, widening.tool) == Level.UNASKED
        )

    def _causes(self, widening: Widening) -> tuple[Key, ...]:
        """Return the rules that have come to decide, and those that held the tool back."""
        before, after = widening.before, widening.after
        matches = [*(m for m in after.deciding if m not in before.deciding), *_limiting(widening)]
        if widening.how == "arguments":
            matches += (
                m for gate in (*before.gates, *after.gates) for m in gate if m.rule.arguments
            )
        return tuple(self._key("rule", rule.label, name) for name, rule in matches)

    def _recorded_facts(self, actor: Actor, name: str, tool: str) -> Facts | None:
        server = self.old.servers_of(actor).get(name)
        tools = self.before.tools.get(server.in_config or "", {}) if server else {}
        return tools[tool][0] if len(tools.get(tool, ())) == 1 else None

    def _new_tools(self, pair: _Pair) -> Iterator[Rise]:
        """Find the tools that run because they are new, or because a hint lifts them."""
        had = self.old.servers_of(pair.old)
        for route in self.after.routes(self.new, pair.new):
            earlier = had.get(route.name)
            was = Route(route.name, (earlier and earlier.in_config) or route.server, earlier)
            old_tools = self.before.tools.get(was.server, {})
            tools = self.after.tools.get(route.server, {})
            for tool in tools if tools != old_tools else ():
                if tools[tool] != old_tools.get(tool) and (
                    why := self._lifted(pair, was, route, tool)
                ):
                    owner = pair.new_id if route.name in pair.new.servers else MAIN
                    server_key = self._key("agent_server", route.name, owner)
                    yield Rise(why, (Key("tool", route.server, tool),), server_key)

    def _lifted(self, pair: _Pair, was: Route, route: Route, tool: str) -> str | None:
        now = self.after.access(pair.new, route, tool)
        if now is None or now.level < Level.UNKNOWN:
            return None
        what = f"{self.new.describe(pair.new)} " + _CAN_NOW[now.level].format(
            f"{route.server} / {tool}"
        )
        if tool in self.before.tools.get(was.server, {}):
            # With the old hints, neither the old rules nor the new ones may have run it.
            earlier = (self.before.access(actor, was, tool) for actor in (pair.old, pair.new))
            if any(access and access.level >= now.level for access in earlier):
                return None
        if now.ruling.is_by_hint:
            return f"{what}, because the server says that it is harmless"
        rule = now.ruling.cause.rule
        by = f"the rule for {rule.subject}" if rule.origin == "rule" else f"its {rule.origin}"
        return f"{what}, because {by} covers the new tool"

    def _servers(self, pair: _Pair) -> Iterator[Rise]:
        had, has = self.old.servers_of(pair.old), self.new.servers_of(pair.new)
        # An actor that drops its own server gets the main agent's of the same name.
        for name in sorted({*pair.new.servers, *pair.old.servers} & has.keys()):
            server = has[name]
            causes = (
                self._key("agent_server", name, pair.new_id),
                self._key("agent_server", name, pair.old_id),
                Key("server", server.in_config or ""),
            )
            if name in had:
                if why := self.restarted(had[name], server):
                    yield Rise(why, causes)
            elif not server.is_borrowed:
                yield Rise(f"{self.new.describe(pair.new)} gets the server {name}", causes[:1])

    def _residue(self, pair: _Pair) -> Iterator[Rise]:
        old, new, has = pair.old.residue, pair.new.residue, self.new.servers_of(pair.new)
        for name in sorted({*old, *new}):
            before, after = old.get(name), new.get(name)
            if before and not after and before.server and before.server not in has:
                continue
            if why := _why_setting_rises(before, after):
                key = self._key("residue", name, pair.new_id if after else pair.old_id)
                yield Rise(f"`{name}` {why}", (key,))

    def _starters(self, pair: _Pair) -> Iterator[Rise]:
        old, new = pair.old, pair.new
        starters = sorted({*old.started_by, *new.started_by}) if pair.old_id != MAIN else ()
        freer = [name for name in starters if new.start_level(name) > old.start_level(name)]
        if freer and self._exceeds_main(new):
            starter = "another actor" if freer[0] == "*" else freer[0]
            reason = (
                f"{self.new.describe(new)} can do more than the main agent, "
                f"and {starter} can now start it more freely"
            )
            yield Rise(reason, (self._key("actor", pair.new_id),))

    def _exceeds_main(self, actor: Actor) -> bool:
        try:
            wider = any(widenings(self.new.main.rules, actor.rules, self.new.servers_of(actor)))
        except TooComplexError:
            return True
        return wider or bool(actor.servers or actor.residue)

    def _key(self, kind: Kind, name: str, part: str = "") -> Key:
        return Key(kind, name=name, agent=self.new.id, part=part)


def _unnumbered(name: str) -> str:
    """The jobs of one script have numbers, which change when another is added before them."""
    return re.sub(r" #\d+$", "", name)


def _content(name: str, actor: Actor) -> Hashable:
    """Return what an actor has of its own, without its name."""
    lists = (rule_list for gate in actor.rules.gates for rule_list in gate)
    own = tuple(rule_list.rules for rule_list in lists if rule_list.name.startswith(f"{name}:"))
    return actor.kind, own, frozenset(actor.servers.items()), frozenset(actor.residue.items())


def _went_with_its_server(widening: Widening) -> bool:
    """Whether the tool was held back only by rules in its server's own entry."""
    return all(rule.server for _, rule in _limiting(widening))


def _limiting(widening: Widening) -> list[Match]:
    """Return the old rules that held the tool back, and that no longer decide."""
    now = [rule for _, rule in widening.after.deciding]
    return [m for m in widening.before.deciding if not m.rule.allows and m.rule not in now]


def _what_rose(widening: Widening) -> str:
    """Name the narrowest rule that is involved, since an example's name may be made up."""
    involved = [widening.after.cause, *_limiting(widening)]
    rule = min((rule for _, rule in involved), key=lambda r: (r.is_pattern, -len(r.subject)))
    subject = rule.subject if rule.is_pattern else f"{widening.server} / {widening.tool}"
    if rule.subject == "* / *":
        subject = "any tool"
    if widening.how != "level":
        return _OTHER_RISES[widening.how].format(subject)
    hinted = ", if the server says that it is harmless" * widening.after.is_by_hint
    return _CAN_NOW[widening.after.level].format(subject) + hinted


def _why_setting_rises(before: Setting | None, after: Setting | None) -> str | None:
    if before == after:
        return None
    adds_nothing = (
        after is None or (after.effect == "none") or (after.effect == "closes" and not before)
    )
    takes_nothing = before is None or before.effect in ("opens", "none")
    if adds_nothing and takes_nothing:
        return None
    verb = "is added" if before is None else "is removed" if after is None else "is changed"
    is_known = any(setting and setting.effect != "unknown" for setting in (before, after))
    return f"{verb}, which {'may allow more' if is_known else 'is not known to be harmless'}"
