"""Find a baseline that is missing, damaged, or wrong about an item that is on record."""

from collections.abc import Iterator

from checker import store
from checker.control.rules.context import RuleContext
from checker.core.findings import Finding
from checker.core.items import Key
from checker.core.text import count
from checker.store.baseline import file_of
from checker.system import files

RULE = "stale-baseline"


def check(context: RuleContext) -> Iterator[Finding]:
    baseline = context.comparison.history.baseline
    fix = context.record_command
    if not baseline.exists:
        place = files.place_of(context.config.path, 1)
        yield Finding(RULE, f"there is no baseline in {store.BASELINE}/", place=place, fix=fix)
        return
    for error in baseline.unreadable.values():
        yield Finding(RULE, f"the baseline is damaged: {error}", place=error.place, fix=fix)
    for name in sorted(context.comparison.history.downgraded):
        place = files.place_of(context.config.folder / store.BASELINE / name, 1)
        message = f"{name} has a lower `reading` number than it has at the base commit"
        yield Finding(RULE, message, place=place, fix=fix)

    by_file: dict[str, list[Key]] = {}
    for key in context.comparison.stale:
        if file_of(key) not in baseline.unreadable:
            by_file.setdefault(file_of(key), []).append(key)
    for name, keys in by_file.items():
        more = f" and {count(len(keys) - 1, 'more item')}" if len(keys) > 1 else ""
        yield Finding(
            RULE,
            f"the baseline is out of date for {keys[0]}{more}"
            if name in baseline.parts
            else f"the baseline file {name} is missing",
            place=files.place_of(context.config.folder / store.BASELINE / name, 1),
            fix=fix,
            server=keys[0].server if keys[0].server and keys[0].kind != "permission" else None,
        )
