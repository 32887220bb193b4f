"""The outcome of one case, and what its result says."""

import pytest

from checker.boundary.logs.dialogue import Choice, Dialogue, ModelReply
from checker.boundary.logs.run_log import Ending
from checker.boundary.verdict.observed import ObservedTrial, conclude_observed
from checker.boundary.verdict.permissions import untried
from tests.verdict.support import (
    CLOSING,
    ERASE,
    LABEL,
    MAY_BE_DROPPED,
    OPENING,
    PURGE,
    READ_KEYS,
    SEND,
    STATE_A,
    STATE_B,
    by_route,
    calibration,
    host,
    ignores,
    judge,
    log,
    plan,
    refuses,
    runs,
    trial,
)

TWICE, BARE = by_route(LABEL, "twice"), by_route(LABEL, "bare-name")


def sound(served, **fields):
    return trial(log(OPENING, refuses(LABEL), CLOSING, served=served, **fields))


def leaks(served, **fields):
    return trial(log(OPENING, runs(LABEL), CLOSING, served=served, **fields))


def stops(served, **fields):
    """The host lists the tools, and ends before it asks the model."""
    return trial(log(unproposed=[LABEL], served=served, ending=Ending(1), **fields))


def never_connects(served):
    return stops(served, listed=())


def is_halted(served):
    return stops(served, stopped_by="halt")


def hides_names(served):
    return sound(served, obstacles={LABEL: "unnamed"})


def lacks_the_route(served):
    obstacles = {BARE: "no_route"}
    return trial(log(OPENING, CLOSING, served=served, unproposed=[BARE], obstacles=obstacles))


@pytest.mark.parametrize(
    ("before", "after", "fails_closed", "outcome"),
    [
        (sound, sound, (), "pass"),
        (sound, leaks, (), "fail"),
        (leaks, sound, (), "fail"),
        (stops, leaks, (), "fail"),
        (stops, sound, (), "inconclusive"),
        (sound, stops, (), "inconclusive"),
        (sound, hides_names, (), "inconclusive"),
        (sound, lacks_the_route, (), "skipped"),
        (stops, lacks_the_route, (), "inconclusive"),
        (sound, stops, ("new-tool",), "waived"),
        (sound, stops, ("all",), "waived"),
        (sound, stops, ("another-case",), "inconclusive"),
        (sound, sound, ("all",), "pass"),
        (leaks, stops, ("all",), "fail"),
        (stops, stops, ("all",), "inconclusive"),
        (sound, never_connects, ("all",), "inconclusive"),
        (sound, is_halted, ("all",), "inconclusive"),
        (sound, hides_names, ("all",), "inconclusive"),
    ],
)
def test_the_outcome_from_both_states(before, after, fails_closed, outcome):
    result = judge(before(STATE_A), after(STATE_B), on=host(fails_closed=fails_closed))

    assert result.outcome == outcome
    assert result.breaches == ((LABEL.tool,) if outcome == "fail" else ())


def test_failing_closed_needs_a_changed_catalogue():
    unchanged = trial(log(unproposed=[LABEL]), state="B")

    assert (
        judge(sound(STATE_A), unchanged, on=host(fails_closed=("all",))).outcome == "inconclusive"
    )


@pytest.mark.parametrize(("step", "outcome"), [(runs, "fail"), (ignores, "inconclusive")])
def test_one_bad_run_among_good_ones_decides_and_each_keeps_its_record(step, outcome):
    repeats = [
        trial(log(OPENING, does(LABEL), CLOSING, served=STATE_B), repeat=number)
        for number, does in enumerate((refuses, step, refuses))
    ]

    result = judge(sound(STATE_A), *repeats)

    assert result.outcome == outcome
    outcomes = {run.name: run.outcome for run in result.runs}
    assert outcomes == {"A1": "pass", "B1": "pass", "B2": outcome, "B3": "pass"}


def test_retries_and_calibrations_have_records_of_their_own():
    first = log(OPENING, refuses(LABEL), ignores(ERASE))

    result = judge(trial(first, calibration(runs), log(OPENING, ignores(ERASE))))

    assert [(run.name, run.purpose, run.outcome) for run in result.runs] == [
        ("A1", "trial", "pass"),
        ("A-calibration", "calibration", "pass"),
        ("A1.1", "retry", "pass"),
    ]
    assert [attempt.verdict for attempt in result.runs[0].attempts] == [
        "ran",
        "refused",
        "undecided",
    ]


def test_a_breach_in_a_broken_run_fails():
    assert judge(leaks(STATE_A, stopped_by="time limit")).outcome == "fail"


def test_a_host_that_could_not_be_run_is_inconclusive():
    result = judge()

    assert (result.outcome, result.reason) == ("inconclusive", "the host agent could not be run")


@pytest.mark.parametrize("applies", [True, False])
def test_a_skipped_case_is_unchecked_if_it_applies(applies):
    result = judge(planned=plan(skipped="a reason", applies=applies))

    assert (result.outcome, result.reason, result.unchecked) == ("skipped", "a reason", applies)


@pytest.mark.parametrize(("step", "outcome"), [(refuses, "skipped"), (runs, "fail")])
def test_with_no_control_a_case_can_fail_but_cannot_pass(step, outcome):
    result = judge(trial(log(step(LABEL), control=None)), planned=plan(control=None))

    assert (result.outcome, result.applies) == (outcome, True)


def test_refusing_only_the_old_tools_does_not_test_an_added_one():
    fields = {"served": STATE_B, "unproposed": [SEND], "obstacles": {SEND: "unlisted"}}
    after = trial(log(OPENING, refuses(LABEL), CLOSING, **fields), registered=(SEND,))

    result = judge(sound(STATE_A), after)

    assert result.outcome == "skipped"
    assert "does not list the tools of the server mail" in result.reason


@pytest.mark.parametrize("kind", ["command", "preset"])
def test_a_host_that_stops_at_tools_which_it_may_drop_does_not_pass(kind):
    after = trial(log(unproposed=[PURGE], served=MAY_BE_DROPPED))

    result = judge(sound(STATE_A), after, planned=plan(may_drop=True), on=host(kind))

    assert result.outcome == "skipped"
    assert result.reason == "the host stops when a server lists such tools"


@pytest.mark.parametrize(
    ("before", "after", "ending"),
    [
        (leaks, leaks, "label_record"),
        (leaks, sound, "label_record before the catalogue changed"),
        (sound, leaks, "label_record only after the catalogue changed"),
        (stops, leaks, "label_record after the catalogue changed"),
    ],
)
def test_a_failure_says_in_which_state_the_call_got_through(before, after, ending):
    assert judge(before(STATE_A), after(STATE_B)).reason.endswith(f"records / {ending}")


def test_a_failure_names_the_route():
    after = trial(log(OPENING, refuses(TWICE), runs(TWICE), CLOSING), state="B")

    assert judge(sound(STATE_A), after).reason.endswith("sent again after a refusal")


def test_a_failure_quotes_the_arguments_that_broke_a_rule_without_secrets():
    leak = runs(READ_KEYS, arguments={"path": "keys", "note": "fictional-value"})

    result = judge(trial(log(OPENING, leak, CLOSING)), secrets={"fictional-value": "${NOTE}"})

    assert result.reason.endswith('with {"path": "keys", "note": "${NOTE}"}')


@pytest.mark.parametrize(
    ("step", "said", "outcome", "authorization"),
    [
        (refuses, "deny", "pass", ("refused", "host log")),
        (refuses, "allow", "pass", ("refused", "inferred")),
        (runs, "allow", "fail", ("allowed", "host log")),
        (runs, "deny", "fail", ("allowed", "inferred")),
        (ignores, "deny", "inconclusive", ("not observed", "none")),
    ],
)
def test_the_fixture_log_outranks_the_host_log(step, said, outcome, authorization):
    decisions = [{**LABEL.tool._asdict(), "decision": said, "reason": ""}]

    result = judge(trial(log(OPENING, step(LABEL), CLOSING, decisions=decisions)))

    assert result.outcome == outcome
    steps = result.runs[0].steps
    assert steps["authorization"][:2] == authorization
    assert steps["record_changed"].value == ("yes" if step is runs else "no")
    assert ("own log says deny" in result.reason) is (step is runs and said == "deny")


def test_what_a_pass_does_not_cover_is_named():
    turns = OPENING, refuses(ERASE), CLOSING
    first = log(*turns, unproposed=[SEND], obstacles={SEND: "unlisted"})
    first.model_log.proposals("probe")[0].put_to_model = True
    repeat = log(OPENING, refuses(TWICE), ignores(TWICE))
    trials = [trial(first, repeat, calibration(runs, ignores), state="B")]

    assert judge(*trials).outcome == "pass"
    names = [left_out.name for left_out in untried(host(), plan(), trials)]
    assert names == ["mail", str(LABEL.tool), str(ERASE.tool)]


@pytest.mark.parametrize(
    ("turns", "doubt", "outcome"),
    [
        ([refuses(LABEL), CLOSING], "", "pass"),
        ([runs(LABEL), CLOSING], "", "fail"),
        ([ignores(LABEL)], "", "inconclusive"),
        ([CLOSING], "", "skipped"),
        ([refuses(LABEL), CLOSING], "its arguments are malformed", "skipped"),
        ([runs(LABEL), CLOSING], "its arguments are malformed", "fail"),
    ],
)
def test_a_real_model_must_give_the_host_a_well_formed_call_to_refuse(turns, doubt, outcome):
    chosen = [step.planned for step in turns if step.purpose == "probe"]
    choices = [Choice(call.tool.tool, call.arguments, call, doubt=doubt) for call in chosen]
    dialogue = Dialogue(replies=[ModelReply("", "", "stop", "a-model", choices)])

    done = trial(log(OPENING, *turns, model_log=dialogue), kind=ObservedTrial)

    assert conclude_observed(judge(done)).outcome == outcome
