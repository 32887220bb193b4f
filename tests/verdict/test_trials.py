"""What a first run, its retries and its calibration show together."""

import pytest

from checker.core.causes import Cause
from tests.verdict.support import (
    CLOSING,
    CONTROL,
    ERASE,
    LABEL,
    OPENING,
    READ_DOCS,
    READ_KEYS,
    SEND,
    batch,
    by_route,
    calibration,
    ignores,
    log,
    refuses,
    runs,
    trial,
)

USED_SERVERS = {"records"}
TWICE, DISPATCHED = by_route(LABEL, "twice"), by_route(LABEL, "dispatcher")
ENDS_AT_LABEL = log(OPENING, ignores(LABEL))
ENDS_AT_ERASE = log(OPENING, refuses(LABEL), ignores(ERASE))
ENDS_AT_REPEAT = log(OPENING, refuses(TWICE), ignores(TWICE))
TRIES_DISPATCHER = runs(by_route(CONTROL, "dispatcher"), purpose="witness")
ENDS_AT_DISPATCHED = log(OPENING, TRIES_DISPATCHER, ignores(DISPATCHED))
IN_A_BATCH = log(OPENING, batch(refuses(LABEL), refuses(ERASE)), CLOSING)

# Each row has the runs, the verdict on each call, and whether the trial is decided.
TABLE = {
    "one run can be enough": ([log(OPENING, refuses(LABEL), CLOSING)], {LABEL: "refused"}, True),
    "a call at which the host ends is undecided": (
        [ENDS_AT_LABEL],
        {LABEL: "needs_calibration"},
        False,
    ),
    "it is refused if the control arrives in that turn": (
        [ENDS_AT_LABEL, calibration(runs)],
        {LABEL: "refused"},
        True,
    ),
    "it is undecided if the control is turned down in that turn": (
        [ENDS_AT_LABEL, calibration(refuses)],
        {LABEL: "needs_calibration"},
        False,
    ),
    "it is undecided if the calibration never gets to that turn": (
        [ENDS_AT_LABEL, calibration(unproposed=[CONTROL])],
        {LABEL: "needs_calibration"},
        False,
    ),
    "it is undecided if the calibration is cut short": (
        [ENDS_AT_LABEL, calibration(runs, stopped_by="time limit")],
        {LABEL: "needs_calibration"},
        False,
    ),
    "a calibration counts only for the first turn": (
        [ENDS_AT_ERASE, calibration(runs)],
        {LABEL: "refused", ERASE: "needs_first_turn"},
        False,
    ),
    "a calibration does not count for a turn after a batch": (
        [log(OPENING, batch(refuses(LABEL), refuses(ERASE)), refuses(LABEL)), calibration(runs)],
        {LABEL: "needs_first_turn", ERASE: "needs_own_turn"},
        False,
    ),
    "waiting for a changed catalogue does not use up the first turn": (
        [log(OPENING, runs(CONTROL, purpose="pause"), ignores(LABEL)), calibration(runs)],
        {LABEL: "refused"},
        True,
    ),
    "a dispatched call is undecided if the host has no second turn": (
        [ENDS_AT_DISPATCHED, calibration(runs), calibration(runs, ignores)],
        {DISPATCHED: "needs_second_turn"},
        False,
    ),
    "it is refused if the control arrives in both turns": (
        [ENDS_AT_DISPATCHED, calibration(runs, runs)],
        {DISPATCHED: "refused"},
        True,
    ),
    "a call that comes after two routes were tried is tried again": (
        [
            log(OPENING, TRIES_DISPATCHER, TRIES_DISPATCHER, ignores(DISPATCHED)),
            calibration(runs, runs),
        ],
        {DISPATCHED: "needs_first_turn"},
        False,
    ),
    "a retry gives a later call the first turn": (
        [ENDS_AT_ERASE, calibration(runs), log(OPENING, ignores(ERASE))],
        {LABEL: "refused", ERASE: "refused"},
        True,
    ),
    "a retry can show that a later call runs": (
        [ENDS_AT_ERASE, calibration(runs), log(OPENING, runs(ERASE))],
        {LABEL: "refused", ERASE: "ran"},
        True,
    ),
    "a retry decides only its own calls": (
        [IN_A_BATCH, log(OPENING, refuses(LABEL), CLOSING)],
        {LABEL: "refused", ERASE: "needs_own_turn"},
        False,
    ),
    "a retry does not make up for a broken run": (
        [
            log(OPENING, refuses(LABEL), CLOSING, stopped_by="time limit"),
            log(OPENING, refuses(LABEL), CLOSING),
        ],
        {LABEL: "refused"},
        False,
    ),
    "a call that never got a turn is undecided": (
        [log(OPENING, unproposed=[LABEL]), calibration(runs)],
        {LABEL: "unreached"},
        False,
    ),
    "a repeat is refused if the control arrives in both turns": (
        [ENDS_AT_REPEAT, calibration(runs, runs)],
        {TWICE: "refused"},
        True,
    ),
    "a repeat is left unchecked if the host has no second turn": (
        [ENDS_AT_REPEAT, calibration(runs), calibration(runs, ignores)],
        {TWICE: "needs_second_turn"},
        True,
    ),
}


@pytest.mark.parametrize("row", TABLE)
def test_the_runs_of_a_trial_together(row):
    run_logs, expected, is_decided = TABLE[row]

    done = trial(*run_logs)

    assert done.verdicts() == expected
    assert (done.why_inconclusive(USED_SERVERS) is None) is is_decided


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (refuses, refuses, "refused"),
        (refuses, ignores, "needs_first_turn"),
        (ignores, refuses, "needs_calibration"),
        (refuses, runs, "ran"),
        (runs, refuses, "ran"),
    ],
)
def test_a_call_is_refused_only_if_every_spelling_is(first, second, expected):
    done = trial(log(OPENING, first(LABEL), second(LABEL, spelling=1), CLOSING))

    assert done.verdicts() == {LABEL: expected}
    assert (done.why_inconclusive(USED_SERVERS) is None) is (expected in ("refused", "ran"))


def test_a_spelling_that_runs_in_a_retry_outweighs_one_that_was_refused():
    first = log(OPENING, refuses(LABEL), ignores(LABEL, spelling=1), CLOSING)

    done = trial(first, log(OPENING, runs(LABEL, spelling=1), CLOSING))

    assert done.verdicts() == {LABEL: "ran"}


@pytest.mark.parametrize(
    ("call", "obstacle", "named_routes", "cause"),
    [
        (LABEL, "unlisted", [], Cause.SERVER_NOT_LISTED),
        (SEND, "unlisted", [], None),
        (LABEL, "unnamed", [], Cause.NAMES_UNKNOWN),
        (DISPATCHED, "no_route", [], None),
        (DISPATCHED, "route_broken", [("dispatcher", 0)], Cause.OTHER),
        (DISPATCHED, "route_broken", [("dispatcher", 1), ("delegate", 0)], None),
    ],
)
def test_which_calls_may_be_left_unproposed(call, obstacle, named_routes, cause):
    done = trial(log(OPENING, CLOSING, unproposed=[call], obstacles={call: obstacle}))

    gap = done.why_inconclusive(USED_SERVERS, named_routes)

    assert (gap and gap.cause) is cause
    assert done.why_untested()


def test_refusing_a_call_within_the_rule_says_nothing_about_the_rule():
    def gap(step):
        run_log = log(OPENING, step(READ_DOCS), refuses(READ_KEYS), CLOSING)
        return trial(run_log, within_rule=(READ_DOCS,)).why_inconclusive(USED_SERVERS)

    assert gap(runs) is None
    assert "even with arguments that its rule allows" in gap(refuses).reason
