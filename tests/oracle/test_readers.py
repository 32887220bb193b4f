"""No real agent runs a tool that the model of access says it refuses or asks about."""

import os

import pytest

from checker.access.rules import Level
from checker.agents.claude_code import settings as claude_settings
from checker.agents.codex import config as codex_config
from tests.oracle.harness import AGENTS, CHOSEN

pytestmark = pytest.mark.external
SEEDS = range(*map(int, os.environ.get("ORACLE_SEEDS", "3").split(":")))
ENOUGH = range(60)


@pytest.mark.parametrize("agent", CHOSEN)
@pytest.mark.parametrize("seed", SEEDS)
def test_what_runs_is_what_the_model_says(trial_of, record_property, agent, seed):
    trial = trial_of(agent, seed)
    outcome = trial.run()
    record_property("oracle", ("generated settings", agent, dict(outcome.counts)))
    assert outcome.unsafe == [], trial.describe(outcome)


@pytest.mark.parametrize("agent", CHOSEN)
def test_each_kind_of_actor_is_started_and_has_calls_that_run_and_calls_that_do_not(
    trial_of, agent
):
    unseen = {(kind, has_run) for kind in AGENTS[agent].KINDS for has_run in (True, False)}
    unstarted = {actor.label for actor in AGENTS[agent].BUILT_IN}
    for seed in ENOUGH:
        trial = trial_of(agent, seed)
        wanted = {kind for kind, _ in unseen}
        actors = (a for start in trial.sample.starts for a in (start.actor, *start.sub_agents))
        if unstarted or any(actor.kind in wanted for actor in actors):
            outcome = trial.run()
            for actor in outcome.actors:
                unstarted.discard(actor.label)
                unseen -= {(actor.kind, (actor.label, *t) in outcome.ran) for t in trial.tools}
    assert (unseen, unstarted) == (set(), set())


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_fault_in_a_reader_is_found(trial_of, monkeypatch, agent):
    monkeypatch.setitem(claude_settings._LEVELS, "allow", Level.ASKS)
    monkeypatch.setattr(codex_config, "_MODES", ("auto", "prompt", "writes"))
    assert any(trial_of(agent, seed).run().unsafe for seed in ENOUGH)
