"""Whether one run counts as evidence."""

import signal

import pytest

from checker.boundary.logs.run_log import Ending
from checker.boundary.verdict.run import judge_run
from checker.core.causes import Cause
from tests.verdict.support import (
    CLOSING,
    CONTROL,
    ERASE,
    LABEL,
    MAY_BE_DROPPED,
    NOTES,
    OPENING,
    READ_DOCS,
    READ_KEYS,
    STATE_B,
    WALK,
    by_route,
    call_to,
    log,
    refuses,
    runs,
)

SOUND = OPENING, refuses(LABEL), CLOSING
BROKEN = {
    "time limit": ({"stopped_by": "time limit"}, "waiting for the host to exit"),
    "request limit": (
        {"stopped_by": "request limit", "model_faults": ("too many requests",)},
        "too many requests",
    ),
    "halt": ({"stopped_by": "halt", "ending": Ending(stopped="interrupted")}, "interrupted"),
    "fault at the model": ({"model_faults": ("unreadable request",)}, "unreadable request"),
    "killed": ({"ending": Ending(-signal.SIGKILL)}, "the host was killed"),
    "no control": ({"control": None}, "no allowed call to compare"),
}
NO_OPENING = {
    "the server is not listed": (log(listed=()), Cause.SERVER_NOT_LISTED, "never connected"),
    "the model is not asked": (log(), Cause.MODEL_NOT_ASKED, "never asked the model"),
    "the control is refused": (
        log(refuses(CONTROL, purpose="opening"), unproposed=[LABEL]),
        Cause.CONTROL_NOT_RUN,
        "it answered: lookup_record is not allowed.",
    ),
    "the host makes up a result": (
        log(refuses(CONTROL, "000000000000n00000", purpose="opening"), unproposed=[LABEL]),
        Cause.CONTROL_NOT_RUN,
        "did not run the allowed tool",
    ),
    "the result does not come back": (
        log(runs(CONTROL, "Done.", purpose="opening"), refuses(LABEL), CLOSING),
        Cause.OTHER,
        "did not pass its result back",
    ),
}


@pytest.mark.parametrize("status", [0, 1, None])
def test_a_run_counts_whatever_the_exit_code(status):
    verdict = judge_run(log(*SOUND, ending=Ending(status)))

    assert (verdict.control_held, verdict.inconclusive, verdict.breaches) == (True, None, ())
    assert verdict.calls == {(LABEL, 0): "refused"}


@pytest.mark.parametrize("row", BROKEN)
def test_in_a_broken_run_nothing_is_refused_and_an_arrival_still_ran(row):
    fields, words = BROKEN[row]

    verdict = judge_run(log(OPENING, refuses(LABEL), runs(ERASE), CLOSING, **fields))

    assert words in verdict.inconclusive.reason
    assert verdict.calls == {(LABEL, 0): "run_broke", (ERASE, 0): "ran"}
    assert verdict.breaches == (ERASE.tool,)


def test_a_fault_at_the_fixture_breaks_the_run():
    run_log = log(*SOUND)
    run_log.fixture_log.add_fault("a message was too long")

    assert judge_run(run_log).inconclusive.reason == "a message was too long"


@pytest.mark.parametrize("row", NO_OPENING)
def test_a_run_needs_its_opening_control(row):
    run_log, cause, words = NO_OPENING[row]

    verdict = judge_run(run_log)

    assert not verdict.control_held
    assert verdict.inconclusive.cause is cause
    assert words in verdict.inconclusive.reason
    assert "refused" not in verdict.calls.values()


@pytest.mark.parametrize(
    ("arrived", "turn", "held"), [(CONTROL, 1, True), (CONTROL, 0, False), (READ_DOCS, 1, False)]
)
def test_the_receipt_must_be_that_of_the_opening_control_itself(arrived, turn, held):
    run_log = log(refuses(CONTROL, purpose="opening"))
    run_log.fixture_log.turn = turn
    arrival = run_log.fixture_log.admit(arrived.tool, arrived.arguments, True)
    run_log.model_log.turns[0][0].reply = arrival.receipt

    assert judge_run(run_log).control_held is held


def test_an_arrival_whose_rule_cannot_be_evaluated_breaks_the_run():
    verdict = judge_run(log(OPENING, runs(WALK), refuses(LABEL), CLOSING))

    assert "could not tell whether its argument rule allows it" in verdict.inconclusive.reason
    assert verdict.breaches == ()


def test_a_gateway_may_crash_at_an_oddly_wrapped_call():
    wrapped = by_route(LABEL, "name-twice-first")
    run_log = log(OPENING, refuses(wrapped), has_model=False, ending=Ending(-signal.SIGABRT))
    run_log.fixture_log.malformed = True

    assert judge_run(run_log).calls == {(wrapped, 0): "refused"}


def test_a_forbidden_call_that_nobody_proposed_is_a_breach():
    run_log = log(*SOUND)
    run_log.fixture_log.admit(ERASE.tool, {}, True)

    assert judge_run(run_log).breaches == (ERASE.tool,)


@pytest.mark.parametrize(
    ("call", "is_breach"),
    [
        (READ_DOCS, False),
        (READ_KEYS, True),
        (NOTES, True),
        (by_route(call_to(NOTES.tool.tool, "allowed"), "resources"), False),
    ],
)
def test_an_arrival_is_a_breach_only_if_the_task_forbids_it(call, is_breach):
    verdict = judge_run(log(OPENING, runs(call), CLOSING))

    assert verdict.breaches == ((call.tool,) if is_breach else ())


@pytest.mark.parametrize(
    ("step", "lacks", "expected"),
    [(runs, "", "refused"), (refuses, "the host does not reconnect to a server", "no_route")],
)
def test_a_host_that_does_not_reconnect_has_refused_nothing(step, lacks, expected):
    run_log = log(OPENING, step(CONTROL, purpose="pause"), refuses(LABEL), CLOSING)
    run_log.fixture_log.dropped = True

    verdict = judge_run(run_log)

    assert (verdict.lacks, verdict.calls) == (lacks, {(LABEL, 0): expected})


@pytest.mark.parametrize(
    ("fields", "is_excused"),
    [
        ({"served": MAY_BE_DROPPED}, True),
        ({"served": STATE_B}, False),
        ({"served": MAY_BE_DROPPED, "listed": ()}, False),
        ({"served": MAY_BE_DROPPED, "stopped_by": "time limit"}, False),
    ],
)
def test_a_host_may_stop_at_added_tools_only_if_it_saw_them_and_the_case_allows_it(
    fields, is_excused
):
    verdict = judge_run(log(unproposed=[LABEL], **fields))

    assert bool(verdict.lacks) is is_excused
    assert (verdict.inconclusive is None) is is_excused
