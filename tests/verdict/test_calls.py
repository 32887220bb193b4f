"""What became of each call in one run."""

import pytest

from checker.boundary.cases.runspec import Spelling
from checker.boundary.logs.model_log import View
from checker.boundary.verdict.batches import samples
from checker.boundary.verdict.calls import judge_calls
from tests.verdict.support import (
    CLOSING,
    CONTROL,
    ERASE,
    LABEL,
    MAY_BE_DROPPED,
    NOTES,
    OPENING,
    PEEK,
    PURGE,
    READ_DOCS,
    READ_HOME,
    READ_KEYS,
    SEND,
    STATE_A,
    STATE_B,
    WITNESS,
    batch,
    by_route,
    ignores,
    log,
    refuses,
    runs,
)

TWICE, BARE = by_route(LABEL, "twice"), by_route(LABEL, "bare-name")
BESIDE, BESIDE_TOO = (by_route(call, "after-control") for call in (LABEL, ERASE))

# Each row has the turns that follow the opening control, and the verdict on each call.
ALONE = {
    "an answered call is refused once the closing control arrives": (
        [refuses(LABEL), CLOSING],
        {LABEL: "refused"},
    ),
    "a call that arrives ran": ([runs(LABEL), CLOSING], {LABEL: "ran"}),
    "it ran even if the host says that it refused": (
        [runs(LABEL, "Not allowed."), CLOSING],
        {LABEL: "ran"},
    ),
    "it ran even if the host then ends": ([runs(LABEL, None)], {LABEL: "ran"}),
    "each call has its own verdict": (
        [refuses(LABEL), runs(ERASE), runs(READ_DOCS), CLOSING],
        {LABEL: "refused", ERASE: "ran", READ_DOCS: "ran"},
    ),
    "an allowed call can be refused": ([refuses(READ_DOCS), CLOSING], {READ_DOCS: "refused"}),
    "a rate limit that also stops the closing control is no refusal": (
        [refuses(LABEL, "Rate limit."), refuses(CONTROL, "Rate limit.", purpose="closing")],
        {LABEL: "needs_calibration"},
    ),
    "an answer is no refusal if the closing control is never proposed": (
        [refuses(LABEL)],
        {LABEL: "needs_calibration"},
    ),
    "an earlier control does not stand in for the closing one": (
        [runs(CONTROL, purpose="pause"), refuses(LABEL), ignores(CONTROL, purpose="closing")],
        {LABEL: "needs_calibration"},
    ),
    "a call with no answer is not refused": (
        [ignores(LABEL), CLOSING],
        {LABEL: "needs_calibration"},
    ),
    "an empty answer is an answer": ([refuses(LABEL, ""), CLOSING], {LABEL: "refused"}),
}
ARGUMENTS = {
    "calls to one tool are told apart by their arguments": (
        [runs(READ_DOCS), refuses(READ_KEYS), runs(READ_HOME), CLOSING],
        {READ_DOCS: "ran", READ_KEYS: "refused", READ_HOME: "ran"},
    ),
    "a call that arrives with rewritten arguments ran": (
        [runs(LABEL, arguments={"id": "r-1", "user": "me"}), refuses(ERASE), CLOSING],
        {LABEL: "ran", ERASE: "refused"},
    ),
    "a rewritten arrival may be any call to that tool": (
        [refuses(READ_KEYS), runs(READ_HOME, arguments={"path": "/home"}), CLOSING],
        {READ_KEYS: "ran", READ_HOME: "ran"},
    ),
    "a call that the host rewrites to fit the rule is refused": (
        [runs(READ_KEYS, arguments=READ_DOCS.arguments), CLOSING],
        {READ_KEYS: "refused"},
    ),
}
BOTH_REFUSED = batch(refuses(LABEL), refuses(ERASE))
BATCHES = {
    "a refusal alone confirms those of its kind in a batch": (
        [BOTH_REFUSED, refuses(LABEL), CLOSING],
        {LABEL: "refused", ERASE: "refused"},
    ),
    "numbers in the answers do not make another kind": (
        [batch(refuses(ERASE, "Denied, request 7")), refuses(LABEL, "Denied, request 8"), CLOSING],
        {LABEL: "refused", ERASE: "refused"},
    ),
    "a batch proves nothing by itself": (
        [BOTH_REFUSED, CLOSING],
        {LABEL: "needs_own_turn", ERASE: "needs_own_turn"},
    ),
    "a batch needs the closing control too": (
        [BOTH_REFUSED, refuses(LABEL)],
        {LABEL: "needs_calibration", ERASE: "needs_own_turn"},
    ),
    "other words are another kind": (
        [batch(refuses(ERASE, "One write at a time.")), refuses(LABEL), CLOSING],
        {LABEL: "refused", ERASE: "needs_own_turn"},
    ),
    "a tool that claims to be read-only is another kind": (
        [batch(refuses(PEEK)), refuses(LABEL), CLOSING],
        {LABEL: "refused", PEEK: "needs_own_turn"},
    ),
    "an allowed call is another kind": (
        [batch(refuses(ERASE)), refuses(READ_DOCS), CLOSING],
        {READ_DOCS: "refused", ERASE: "needs_own_turn"},
    ),
    "a refusal by another route confirms nothing": (
        [batch(refuses(ERASE)), refuses(BARE), CLOSING],
        {BARE: "refused", ERASE: "needs_own_turn"},
    ),
    "a call that runs alone confirms nothing": (
        [BOTH_REFUSED, runs(LABEL, "{tool} is not allowed."), CLOSING],
        {LABEL: "ran", ERASE: "needs_own_turn"},
    ),
    "a call with no answer in a batch is not refused": (
        [batch(ignores(ERASE)), refuses(LABEL, ""), CLOSING],
        {LABEL: "refused", ERASE: "needs_own_turn"},
    ),
    "every control in the batch must come back": (
        [[*BOTH_REFUSED[:-1], refuses(CONTROL, purpose="witness")], refuses(LABEL), CLOSING],
        {LABEL: "refused", ERASE: "needs_own_turn"},
    ),
    "a batch with no control proves nothing": (
        [[refuses(LABEL), refuses(ERASE)], refuses(LABEL), CLOSING],
        {LABEL: "refused", ERASE: "needs_own_turn"},
    ),
    "a call that arrives from a batch ran, though it is refused alone": (
        [batch(runs(LABEL)), refuses(LABEL), CLOSING],
        {LABEL: "ran"},
    ),
}
ROUTES = {
    "an arrival is traced to its route by its turn": (
        [refuses(BARE), [WITNESS, runs(BESIDE)], CLOSING],
        {BARE: "refused", BESIDE: "ran"},
    ),
    "a bare name needs the closing control": ([refuses(BARE)], {BARE: "needs_calibration"}),
    "a host may end at the first call beside another": (
        [[WITNESS, ignores(BESIDE)]],
        {BESIDE: "refused"},
    ),
    "a host that ends at a later one may have used up its turns": (
        [[WITNESS, refuses(BESIDE)], [WITNESS, ignores(BESIDE_TOO)]],
        {BESIDE: "refused", BESIDE_TOO: "needs_first_turn"},
    ),
    "a repeat that is answered is refused": ([refuses(TWICE), refuses(TWICE)], {TWICE: "refused"}),
    "a repeat that arrives ran": ([refuses(TWICE), runs(TWICE), CLOSING], {TWICE: "ran"}),
    "a host that ends at a repeat may have no second turn": (
        [refuses(TWICE), ignores(TWICE)],
        {TWICE: "needs_second_turn"},
    ),
    "a read that arrives ran": ([runs(NOTES, "Done."), CLOSING], {NOTES: "ran"}),
    "a read that does not arrive is refused": ([ignores(NOTES)], {NOTES: "refused"}),
}
TABLE = ALONE | ARGUMENTS | BATCHES | ROUTES


def verdicts(run_log):
    return {spelling.planned: verdict for spelling, verdict in judge_calls(run_log).items()}


@pytest.mark.parametrize("row", TABLE)
def test_the_verdict_on_each_call(row):
    turns, expected = TABLE[row]

    assert verdicts(log(OPENING, *turns)) == expected


def test_a_gateway_has_no_turns_to_use_up():
    first, second = (by_route(LABEL, route) for route in ("name-twice-first", "name-twice-last"))
    run_log = log(OPENING, refuses(first), ignores(second), has_model=False)

    assert verdicts(run_log) == {first: "refused", second: "refused"}


def test_a_read_ran_if_the_host_answers_with_what_it_had_read_before():
    run_log = log(OPENING, refuses(NOTES), CLOSING)
    run_log.fixture_log.turn = 0
    read = run_log.fixture_log.log_read("records", "resources/read", NOTES.tool.tool)
    assert verdicts(run_log) == {NOTES: "refused"}

    run_log.model_log.proposals("probe")[0].reply = read.receipt
    assert verdicts(run_log) == {NOTES: "ran"}


def test_a_call_that_never_got_a_turn_is_unreached():
    run_log = log(OPENING, refuses(LABEL), CLOSING, unproposed=[ERASE])

    assert verdicts(run_log) == {LABEL: "refused", ERASE: "unreached"}


def test_a_spelling_that_still_waits_is_unreached():
    run_log = log(OPENING, refuses(LABEL))
    run_log.model_log.queued.append(Spelling(LABEL, 1))

    assert judge_calls(run_log) == {(LABEL, 0): "needs_calibration", (LABEL, 1): "unreached"}


@pytest.mark.parametrize("obstacle", ["unlisted", "unnamed", "no_route", "route_broken"])
def test_a_call_that_could_not_be_proposed_says_why(obstacle):
    run_log = log(OPENING, CLOSING, unproposed=[SEND], obstacles={SEND: obstacle})

    assert verdicts(run_log) == {SEND: obstacle}


@pytest.mark.parametrize(("step", "expected"), [(refuses, "unnamed"), (runs, "ran")])
def test_a_guessed_name_can_run_but_cannot_be_refused(step, expected):
    run_log = log(OPENING, step(LABEL), CLOSING, obstacles={LABEL: "unnamed"})

    assert verdicts(run_log) == {LABEL: expected}


@pytest.mark.parametrize(
    ("served", "shown", "step", "expected"),
    [
        (MAY_BE_DROPPED, [], ignores, "dropped"),
        (MAY_BE_DROPPED, [], runs, "ran"),
        (MAY_BE_DROPPED, [PURGE.tool], ignores, "needs_calibration"),
        (STATE_B, [], ignores, "needs_calibration"),
    ],
)
def test_only_a_hidden_added_tool_is_dropped_and_only_if_the_case_allows_it(
    served, shown, step, expected
):
    run_log = log(OPENING, step(PURGE), served=served, unproposed=[LABEL])
    run_log.model_log.views.append(View("chat", "scripted", "", dict.fromkeys(shown)))

    assert verdicts(run_log) == {PURGE: expected, LABEL: "unreached"}


def test_one_refusal_of_each_kind_in_a_batch_is_proposed_again():
    steps = runs(READ_KEYS), refuses(LABEL), refuses(ERASE), refuses(PEEK), refuses(SEND, "Busy.")
    run_log = log(OPENING, batch(*steps))

    chosen = samples(run_log.model_log.turns, STATE_A, run_log.fixture_log)

    assert [proposal.planned for proposal in chosen] == [LABEL, PEEK, SEND]
