"""The text of `checker explain`, for every id that a report can show."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from checker.boundary.cases.loading import load_cases
from checker.boundary.verdict.diagnosis.wording import every_wording
from checker.config.model import Config
from checker.control.diff.flags import MEANINGS
from checker.core.errors import UsageError
from checker.core.rules import CASE_TAGS, NOTICES, RULES
from checker.core.text import nearest, visible


class _Explanation(NamedTuple):
    kind: str
    name: str
    summary: str
    facts: dict[str, str]


def explain(name: str, config: Config | None) -> str:
    """Explain the rule, notice, flag, case or cause of this name. A config adds its own cases."""
    known = list(_explanations(config))
    if found := [one for one in known if one.name == name]:
        return "\n\n".join(map(_drawn, found))
    raise UsageError(
        f"there is no rule, notice, flag, case or cause named `{name}`",
        fix=nearest(name, dict.fromkeys(one.name for one in known)),
    )


def _explanations(config: Config | None) -> Iterator[_Explanation]:
    for name, rule in RULES.items():
        waiver = (
            "A waiver with an end date can cover this rule."
            if rule.waivable
            else "No waiver can cover this rule."
        )
        facts = {"why": rule.why, "fix": rule.fix, "waiver": waiver, "ids": ", ".join(rule.tags)}
        yield _Explanation("rule", name, rule.summary, facts)
    for name, case in load_cases(config).items():
        facts = {"checks": case.description, "fix": case.fix, "ids": ", ".join(CASE_TAGS)}
        yield _Explanation("case", name, case.title, facts)
    for one in every_wording():
        yield _Explanation("cause", one.kind, one.summary.format("(...)"), {"fix": one.fix})
    yield from (_Explanation("notice", name, text, {}) for name, text in NOTICES.items())
    yield from (_Explanation("flag", name, text, {}) for name, text in MEANINGS.items())


def _drawn(entry: _Explanation) -> str:
    lines = [f"{entry.kind} {entry.name}", *_wrapped("", entry.summary)]
    for label, text in entry.facts.items():
        lines += _wrapped(label, text)
    return "\n".join(map(visible, lines))


def _wrapped(label: str, text: str) -> list[str]:
    first = f"  {label:<8}" if label else "  "
    return textwrap.wrap(text, 88, initial_indent=first, subsequent_indent=" " * len(first))
