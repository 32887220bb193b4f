"""What a tool's annotations claim, as the conditions on which a rule can depend.

A condition is a text. It is a hint with a value, such as `readOnlyHint=true`, or `harmless`. Any
other text stands for something that only shows at run time, such as a call's arguments.
"""

from collections.abc import Mapping
from functools import cache
from itertools import chain, combinations, product
from typing import TypeAlias

Facts: TypeAlias = frozenset[str]
"""The conditions that hold for one tool."""

HINTS = {
    "readOnlyHint": True,
    "destructiveHint": False,
    "idempotentHint": True,
    "openWorldHint": False,
}
"""Each hint, with the value by which a tool claims to be safe."""
READ_ONLY, DESTRUCTIVE = "readOnlyHint=true", "destructiveHint=true"
HARMLESS = "harmless"
"""Read-only, or else neither destructive nor open to the world, by the server's word."""


def condition(hint: str, value: bool) -> str:
    return f"{hint}={str(value).lower()}"


def facts_of(definition: Mapping[str, object]) -> Facts:
    """Return the conditions that hold for a tool with this definition.

    Hosts differ on a value such as "true" or 1, so that is taken as the claim to be safe.
    """
    annotations = definition.get("annotations")
    hints = annotations if isinstance(annotations, dict) else {}
    return _facts_from(
        tuple(
            (name, value if isinstance(value, bool) else HINTS[name])
            for name, value in hints.items()
            if name in HINTS and value is not None
        )
    )


@cache
def _facts_from(claims: tuple[tuple[str, bool], ...]) -> Facts:
    facts = {condition(*claim) for claim in claims}
    is_confined = {"destructiveHint=false", "openWorldHint=false"} <= facts
    if READ_ONLY in facts or is_confined:
        facts.add(HARMLESS)
    return frozenset(facts)


def is_hint(name: str) -> bool:
    """Return whether a tool's annotations decide the condition."""
    return name == HARMLESS or name.partition("=")[0] in HINTS


@cache
def possible_facts(conditions: frozenset[str]) -> tuple[Facts, ...]:
    """Return each combination of these conditions that can hold, the smallest first."""
    claims = product((None, True, False), repeat=len(HINTS))
    tools = ({"annotations": dict(zip(HINTS, values, strict=True))} for values in claims)
    hinted = {facts_of(tool) & conditions for tool in tools}
    others = [name for name in conditions if not is_hint(name)]
    chosen = chain.from_iterable(combinations(others, size) for size in range(len(others) + 1))
    every = (facts.union(more) for more in chosen for facts in hinted)
    return tuple(sorted(every, key=lambda facts: (len(facts), sorted(facts))))
