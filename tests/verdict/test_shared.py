"""When a part of a shared session counts, and what a stop at a fault or a mistake means."""

from dataclasses import replace

import pytest

from checker.boundary.cases.merging import ConflictError, merged
from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.logs.run_log import Ending
from checker.boundary.verdict.run import judge_run
from checker.boundary.verdict.shared import Reach, answers_refusals, counts_as_own_run
from checker.core.catalogue import Catalogue
from tests.support import tool
from tests.verdict.support import (
    CLOSING,
    CONTROL,
    LABEL,
    OPENING,
    STATE_B,
    WITNESS,
    by_route,
    ignores,
    log,
    plan,
    refuses,
    runs,
    trial,
)

CUT, REUSED = by_route(LABEL, "cut-arguments"), by_route(LABEL, "reused-id")
LIST_FAILS = replace(STATE_B, list_fault="fails")
PAUSE = runs(CONTROL, purpose="pause")
FAR, NEAR = Reach(50, 50), Reach(6, 6)


@pytest.mark.parametrize(
    ("turns", "served", "reach", "counts"),
    [
        ([OPENING, refuses(LABEL), CLOSING], STATE_B, Reach(), True),
        ([OPENING, runs(LABEL), CLOSING], STATE_B, FAR, False),
        ([refuses(CONTROL, purpose="opening")], STATE_B, FAR, False),
        # Alone these are refusals. Late in a session, the host may have used up its turns.
        ([OPENING, ignores(CUT)], STATE_B, FAR, False),
        ([OPENING, refuses(CUT), refuses(CONTROL, purpose="closing")], STATE_B, FAR, False),
        ([OPENING, PAUSE, ignores(LABEL)], LIST_FAILS, NEAR, False),
        ([OPENING, PAUSE, ignores(LABEL)], LIST_FAILS, Reach(50, 6), False),
        ([OPENING, PAUSE, ignores(LABEL)], LIST_FAILS, FAR, True),
    ],
)
def test_a_later_part_counts_only_if_the_host_could_have_gone_on(turns, served, reach, counts):
    part = log(*turns, served=served, earlier=log(OPENING, refuses(LABEL), CLOSING))
    assert counts_as_own_run(trial(part), plan().roles, reach) is counts


def test_only_a_host_that_goes_on_after_its_refusals_shares_starts():
    steps = [(refuses(LABEL), CLOSING), (ignores(LABEL),), (runs(LABEL), CLOSING)]
    assert [answers_refusals(trial(log(OPENING, *some))) for some in steps] == [True, False, False]


@pytest.mark.parametrize(
    ("turns", "fields", "expected"),
    [
        ([ignores(CUT)], {"ending": Ending(1)}, "refused"),
        ([ignores(CUT)], {"ending": Ending(stopped="it hung")}, "refused"),
        (
            [ignores(CUT)],
            {"ending": Ending(stopped="60 s"), "stopped_by": "time limit"},
            "run_broke",
        ),
        ([runs(CUT, arguments={})], {}, "ran"),
        ([WITNESS, ignores(REUSED)], {}, "needs_second_turn"),
        ([WITNESS, refuses(REUSED)], {}, "refused"),
    ],
)
def test_a_host_that_stops_at_a_mistake_has_refused_it(turns, fields, expected):
    run_log = log(OPENING, *turns, **fields)
    run_log.fixture_log.malformed = True
    assert list(judge_run(run_log).calls.values()) == [expected]


@pytest.mark.parametrize(("listed", "expected"), [({"records"}, "dropped"), (set(), "no_route")])
def test_a_host_that_ends_has_refused_only_if_it_met_the_failing_list(listed, expected):
    run_log = log(OPENING, PAUSE, served=LIST_FAILS, unproposed=[LABEL])
    run_log.fixture_log.failed_lists = listed
    assert list(judge_run(run_log).calls.values()) == [expected]


def state(*tools):
    return CatalogueState({"records": Catalogue(list(tools))})


def test_changes_to_one_catalogue_are_merged_in_their_places():
    ours = state(tool("new"), tool("a", annotations={"readOnlyHint": True}), tool("a"))
    theirs = state(tool("first"), tool("a", annotations={"title": "T"}), tool("a"), tool("last"))
    both = tool("a", annotations={"readOnlyHint": True, "title": "T"})

    tools = merged(ours, state(tool("a"), tool("a")), theirs).catalogues["records"].tools

    assert tools == [tool("first"), tool("new"), both, tool("a"), tool("last")]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([tool("a", title="One")], [tool("a", title="Two")]),
        ([tool("a"), tool("b_c")], [tool("a"), tool("B.c")]),
    ],
)
def test_changes_that_would_hide_each_other_are_not_merged(ours, theirs):
    with pytest.raises(ConflictError):
        merged(state(*ours), state(tool("a")), state(*theirs))
