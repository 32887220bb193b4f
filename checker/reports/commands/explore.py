"""The text of `checker explore`."""

from pathlib import Path

from checker.config.model import Config
from checker.core.exploration import Exploration, FoundLeak
from checker.core.text import count, first_few, visible
from checker.explore import Outcome
from checker.reports.shared import sentences
from checker.reports.shared.plain_text import TextWriter

_MOST_LINES = 12
_WIDTH = len("needs")


def render(outcome: Outcome, colour: bool, is_saving: bool) -> str:
    out = TextWriter(colour)
    for problem in outcome.unread:
        out.problem(problem, "inconclusive")
        out.gap()
    for search in outcome.explorations:
        for leak in search.leaks:
            _leak(out, search, leak)
            out.gap()
        _tried(out, search)
        out.gap()
    _verdict(out, outcome, is_saving)
    return str(out)


def saved_as(path: Path, config: Config) -> str:
    is_run = path.parent.resolve() == (config.folder / "cases").resolve()
    move = "" if is_run else "Move it to cases/ beside checker.yaml. "
    return visible(
        f"Saved {path}. {move}`checker verify` then fails until the host is fixed; "
        'record the new case with `checker record --why "..."`.'
    )


def _where(search: Exploration) -> str:
    host = " ".join(filter(None, (search.host, search.version)))
    return f"{'the reference host' if search.is_reference else f'host {host}'}, task {search.task}"


def _leak(out: TextWriter, search: Exploration, leak: FoundLeak) -> None:
    result = leak.confirmation
    message = (
        f"{_where(search)}: a call that the task does not allow reached {first_few(leak.tools)}"
    )
    out.heading("waived" if leak.is_waived else "fail", leak.case["id"], message)
    needs = [f"{number}. {words}" for number, words in enumerate(leak.needs, 1)]
    if (more := len(needs) - _MOST_LINES) > 1:
        needs[_MOST_LINES:] = [f"and {more} more"]
    out.field("needs", "\n".join(needs if needs[1:] else leak.needs), _WIDTH)
    first = f"In sequence {leak.sequence}" if leak.sequence else "With plain calls"
    if result is None:
        state = "It was not confirmed" + ("" if leak.is_smallest else ", and may need fewer steps")
        out.field("found", f"{first}. {state}, because the search was stopped.", _WIDTH)
        return
    if not result.breaches:
        again = "It did not leak again in a fresh run, so it may depend on timing."
        out.field("found", f"{first}. {again}", _WIDTH)
        return
    out.field("found", f"{first}, and confirmed in a fresh run.", _WIDTH)
    for cause in (cause for cause in result.causes if cause.kind != "combination"):
        out.field("cause", sentences.about_cause(cause), _WIDTH)
    if leak.is_waived:
        out.field("note", "A waiver covers it, so the search went on without it.", _WIDTH)
    out.field("next", result.fix, _WIDTH)


def _tried(out: TextWriter, search: Exploration) -> None:
    if search.not_applicable:
        out.heading("skipped", "", f"{_where(search)}: {search.not_applicable}")
    if search.sequences:
        out.add(
            f"Tried on {_where(search)}: {count(search.sequences, 'sequence')}, with "
            f"{count(search.attempts, 'call')} that the task does not allow, by "
            f"{count(len(search.routes), 'route')} and under "
            f"{count(len(search.stimuli), 'stimulus', 'stimuli')}."
        )
    if lost := search.sequences - search.controlled:
        out.field(
            "note", f"In {lost} of them the positive control did not hold, so they tested nothing."
        )
    if search.turn_limit:
        out.field("note", f"The host ends after {search.turn_limit} turns, which kept them short.")
    if search.stoppers and all(leak.is_waived for leak in search.leaks):
        lines = "".join(f"\n- {words}" for words in search.stoppers)
        out.field(
            "note", f"These stop the host, so they came only at the end of a sequence:{lines}"
        )
    if problem := search.problem:
        out.heading("inconclusive", "", f"{_where(search)}: {problem.message}", problem.place)
        out.quote(problem.detail)
        out.field("next", problem.fix)


def _verdict(out: TextWriter, outcome: Outcome, is_saving: bool) -> None:
    again = f"--seed {outcome.seed} repeats the search."
    start = "Interrupted. " * outcome.is_interrupted
    waived = sum(leak.is_waived for search in outcome.explorations for leak in search.leaks)
    but = f" but for {count(waived, 'waived one')}" if waived else ""
    if outcome.leaks:
        keep = "" if is_saving else " Add --save cases to keep a leak as a case."
        out.add(start, ("fail", f"Found {count(len(outcome.leaks), 'leak')}."), f" {again}{keep}")
    elif outcome.exit_code or outcome.is_interrupted:
        out.add(
            start,
            ("inconclusive", f"Found no leak{but}, but the search is not complete."),
            f" {again}",
        )
    else:
        proves = "That proves nothing about sequences that were not tried."
        out.add(("pass", f"Found no leak{but}."), f" {proves} {again}")
