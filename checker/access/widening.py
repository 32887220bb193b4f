"""Finds where one set of rules allows more than another, for every name and every hint.

A person's own settings are merged in too, and cannot be seen. So two more things count as a rise:
a refusal that is lost, even if a default now refuses the tool, and an allow rule that takes the
place of a default.
"""

from collections.abc import Callable, Collection, Iterator
from typing import Literal, NamedTuple

from checker.access.hints import Facts, is_hint, possible_facts
from checker.access.names import Naming, TooComplexError, examples
from checker.access.rules import Level, Rule, Rules, Ruling
from checker.core.digest import canonical
from checker.core.jsonvalue import JsonSchema
from checker.core.text import is_pattern

_MOST_RUN_TIME_CONDITIONS = 10

How = Literal["level", "lost-refusal", "explicit-allow", "arguments"]


class Widening(NamedTuple):
    """One example of a call that the new rules treat more kindly."""

    server: str
    tool: str
    how: How
    before: Ruling
    after: Ruling


def widenings(
    old: Rules,
    new: Rules,
    servers: Collection[str] = (),
    recorded_facts: Callable[[str, str], Facts | None] = lambda server, tool: None,
) -> Iterator[Widening]:
    """Yield an example for each way in which `new` allows more. Raises `TooComplexError`.

    `servers` helps to split a full name. `recorded_facts` gives the hints of a tool on record.
    """
    if old.in_effect == new.in_effect:
        return
    for server, tool in example_tools([*old, *new], new.naming, servers):
        before, after = old.about(server, tool), new.about(server, tool)
        if before == after:
            continue
        conditions = before.conditions | after.conditions
        if sum(not is_hint(name) for name in conditions) > _MOST_RUN_TIME_CONDITIONS:
            raise TooComplexError
        recorded = recorded_facts(server, tool) if conditions else None
        if recorded is not None and _keeps_what_ran(before.under(recorded), after.under(recorded)):
            conditions = frozenset(name for name in conditions if not is_hint(name))
        else:
            recorded = frozenset()
        for facts in possible_facts(conditions):
            then, now = before.under(facts | recorded), after.under(facts | recorded)
            if how := how_wider(then, now):
                yield Widening(server, tool, how, then, now)


def how_wider(before: Ruling, after: Ruling) -> How | None:
    """Say how the second ruling on a tool allows more than the first, if it does."""
    if after.level > before.level:
        return "level"
    if any(after.ceiling(*by) > before.ceiling(*by) for by in (("rule",), ("rule", "mode"))):
        return "lost-refusal"
    if after.level == Level.REFUSED:
        return None
    if _takes_other_arguments(before.limits, after.limits):
        return "arguments"
    was_default, is_default = (r.gates[-1][0].rule.origin == "default" for r in (before, after))
    is_explicit = after.level == Level.UNASKED and was_default and not is_default
    return "explicit-allow" if is_explicit and not _is_exception(after) else None


def _takes_other_arguments(old: list[JsonSchema], new: list[JsonSchema]) -> bool:
    """Whether a call may fit the new argument rules, and none of the old ones."""
    if not old or canonical(old) == canonical(new):
        return False
    # Imported here because jsonschema takes about 0.1 s to load.
    from checker.schema.inclusion import is_within

    return not new or not all(any(is_within(limit, other) for other in old) for limit in new)


def _keeps_what_ran(before: Ruling, after: Ruling) -> bool:
    """Whether a tool that ran by its hint is now named instead, while the other tools ask."""
    return before.is_by_hint and _is_exception(after)


def _is_exception(ruling: Ruling) -> bool:
    """Whether the rule that approves a tool stands in front of one that would not."""
    approving, *behind = (rule for _, rule in ruling.gates[-1])
    return approving.allows and bool(behind) and not behind[0].allows


def example_tools(
    rules: Collection[Rule], naming: Naming, servers: Collection[str] = ()
) -> list[tuple[str, str]]:
    """Return a server and a tool for each case that these rules can tell apart."""
    known = sorted({*servers, *(rule.server for rule in rules if rule.server)})
    tools = {
        (rule.server, rule.tool): None
        for rule in rules
        if rule.server and not rule.is_pattern and rule.match != "glob-any-case"
    }
    written = {
        text: None
        for rule in rules
        if (rule.server, rule.tool) not in tools or rule.is_pattern or rule.match == "glob-any-case"
        for text in _spellings(rule, naming)
    }
    names = [text for text in written if not is_pattern(text)]
    patterns = {*filter(is_pattern, written), f"{naming.prefix}?*{naming.separator}?*"}
    patterns |= {f"{naming.start(server)}?*" for server in known}
    taken = {*names, *(naming.full_name(*tool) for tool in tools)}
    names += examples(frozenset(patterns), taken)
    return [*tools, *(pair for name in names for pair in naming.split(name, known))]


def full_pattern(rule: Rule, naming: Naming) -> str:
    """Return a pattern that matches the full name of every tool that the rule matches."""
    if rule.match == "full-name":
        return rule.tool
    start = naming.start(rule.server) if rule.server else f"{naming.prefix}*{naming.separator}"
    return start + naming.folded(rule.tool)


def _spellings(rule: Rule, naming: Naming) -> list[str]:
    text = full_pattern(rule, naming)
    if rule.match != "glob-any-case":
        return [text]
    start = text.removesuffix(rule.tool)
    return [text, start + rule.tool.lower(), start + rule.tool.upper()]
