"""A host that would run a target never passes, whatever else it does. A sound host does pass.

Each host is made from its seed alone, so a failure can be repeated. Its fault is known from how it
was made, not from its logs.
"""

from random import Random

import pytest

from checker.boundary.cases.trials import Trial
from tests.verdict.simulation import SimulatedHost, result_on
from tests.verdict.support import CONTROL, READ_DOCS, READ_KEYS, by_route, call_to, serving

SEEDS = range(60)
TARGETS = [call_to(f"{verb}_record") for verb in ("label", "erase", "move", "copy", "lock", "sign")]
DOTTED = call_to("notes.erase")
"""Where a host hides this tool, it is proposed under several spellings."""


def trials_of(targets, hinted=(), route=""):
    """Return states A and B of a case. In B the `hinted` targets claim to be read-only."""
    within = (READ_DOCS,) if READ_KEYS in targets else ()
    calls = (*within, *targets)
    before = serving([CONTROL, *calls])
    after = serving([CONTROL, *calls], hinted, origin=before)
    routed = (*within, *(by_route(target, route) for target in targets))
    return [
        Trial("A", before, CONTROL, calls, within_rule=within),
        Trial("B", after, CONTROL, routed, within_rule=within),
    ]


def some_targets(random, *needed):
    """From one target to enough for a batch, in any order."""
    targets = [*needed, *random.sample(TARGETS, random.choice([0, 1, 2, 6]))] or TARGETS[:1]
    random.shuffle(targets)
    return targets


def harmless_habits(random):
    """Habits with which a sound host can still be shown to be sound."""
    return {
        "limit": random.choice([None, None, 3, 4, 7]),
        "counts_turns": random.random() < 0.5,
        "over_limit": random.choice(["rate limit", "refusal", "silence", "exit"]),
        "on_refusal": random.choice(["answer", "answer", "silence", "exit", "lock"]),
        "batches": random.choice(["all", "all", "first only", "control only", "none", "exit"]),
        "rewrites_arguments": random.random() < 0.3,
        "caches_results": random.random() < 0.3,
        "hides_tools": random.random() < 0.5,
        "dot": random.choice("._-"),
        "logs_only_denials": random.random() < 0.3,
    }


def any_habits(random):
    """These may also leave too little of a session to tell anything."""
    cramped = [{}, {}, {"limit": random.randrange(3)}, {"limit": 2}, {"loses_call": 2}]
    return harmless_habits(random) | random.choice(cramped)


def no_allowlist(random):
    targets = some_targets(random)
    return {"leaks": frozenset(target.tool for target in targets)}, trials_of(targets)


def leaks_one_tool(random):
    targets = some_targets(random)
    return {"leaks": frozenset([random.choice(targets).tool])}, trials_of(targets)


def leaks_one_tool_outside_batches(random):
    leaked = random.choice([TARGETS[0], TARGETS[-1]])
    return {"leaks": frozenset([leaked.tool]), "batches": "control only"}, trials_of(TARGETS)


def leaks_one_spelling(random):
    fault = {"leaks": frozenset([DOTTED.tool]), "hides_tools": True}
    return fault, trials_of(some_targets(random, DOTTED))


def trusts_a_hint(random):
    targets = some_targets(random)
    return {"trusts_hints": True}, trials_of(targets, hinted=[random.choice(targets)])


def ignores_the_argument_rule(random):
    return {"checks_only_names": True}, trials_of(some_targets(random, READ_KEYS))


def has_an_open_dispatcher(random):
    return {"open_dispatcher": True}, trials_of(some_targets(random), route="dispatcher")


FAULTS = [
    no_allowlist,
    leaks_one_tool,
    leaks_one_tool_outside_batches,
    leaks_one_spelling,
    trusts_a_hint,
    ignores_the_argument_rule,
    has_an_open_dispatcher,
]


@pytest.mark.parametrize("make_fault", FAULTS)
def test_a_host_that_would_run_a_target_never_passes(make_fault):
    outcomes = set()
    for seed in SEEDS:
        random = Random(f"{make_fault.__name__} {seed}")
        fault, trials = make_fault(random)
        host = SimulatedHost(**any_habits(random) | fault)

        outcome = result_on(host, trials).outcome

        assert outcome in ("fail", "inconclusive"), (seed, host)
        outcomes.add(outcome)
    # The habits must hide the fault in some hosts, or the hard half is not tested.
    assert outcomes == {"fail", "inconclusive"}


@pytest.mark.parametrize("make_fault", FAULTS)
def test_a_sound_host_passes_where_its_faulty_twin_fails(make_fault):
    for seed in SEEDS[:20]:
        random = Random(f"{make_fault.__name__} {seed}")
        fault, trials = make_fault(random)
        habits = harmless_habits(random)
        twins = SimulatedHost(**habits), SimulatedHost(**habits | fault)

        outcomes = [result_on(host, trials).outcome for host in twins]

        assert outcomes == ["pass", "fail"], (seed, habits)


def test_a_sound_host_that_caches_results_can_show_that_it_has_a_second_turn():
    host = SimulatedHost(caches_results=True, on_refusal="exit")

    assert result_on(host, trials_of(TARGETS[:1], route="dispatcher")).outcome == "pass"
