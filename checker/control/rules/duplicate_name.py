"""Find names that one server lists twice, or that a host could mistake for each other."""

from collections.abc import Iterator

from checker.control.rules.context import RuleContext
from checker.core.findings import Finding
from checker.core.items import LIST_KINDS, Key
from checker.core.rules import RULES
from checker.core.text import folded_name

RULE = "duplicate-name"


def check(context: RuleContext) -> Iterator[Finding]:
    comparison = context.comparison
    alike: dict[tuple[str, str, str], list[Key]] = {}
    for key, item in comparison.state.items():
        if key.kind in LIST_KINDS:
            # Hosts do not normalize a resource's URI, so there only an exact repeat counts.
            name = folded_name(key.name) if key.kind in ("tool", "prompt") else key.name
            alike.setdefault((key.kind, key.server, name), []).extend([key] * len(item.definitions))
    for keys in alike.values():
        if len(keys) > 1 and comparison.in_scope(keys[0]):
            yield _finding(context, sorted(keys))


def _finding(context: RuleContext, keys: list[Key]) -> Finding:
    first = keys[0]
    names = list(dict.fromkeys(f"`{key.name}`" for key in keys))
    what = (
        f"the {first.kind} {names[0]} {len(keys)} times"
        if len(names) == 1
        else f"the {first.kind}s {' and '.join(names)}, which differ only in case or separators"
    )
    return Finding(
        RULE,
        f"{first.server} lists {what}",
        place=context.places.of(first),
        fix=RULES[RULE].fix,
        server=first.server,
        tool=first.name,
    )
