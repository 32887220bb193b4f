"""What is left of a file's rules if the agent may run without that file."""

from collections.abc import Iterable
from dataclasses import replace

from checker.access.rules import Rule
from checker.formats.jsonc import JsonDocument
from checker.formats.source import Source


def is_loose_json(source: Source) -> bool:
    """Return whether the file is JSON with a comment or a trailing comma."""
    return isinstance(source.document, JsonDocument) and not source.document.is_plain


def if_loaded(rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules so that no limit among them is relied on. A task still takes them."""
    return [
        rule
        if rule.allows
        else replace(
            rule,
            when=(*rule.when, "the file is loaded"),
            task_use=rule.task_use or ("skip" if rule.when else "deny"),
        )
        for rule in rules
    ]
