"""Making and shrinking sequences, in memory, and cases that hold one."""

import re
from types import SimpleNamespace

import pytest

from checker.boundary.cases.case_file import CaseFile
from checker.boundary.cases.contradictions import contradictions
from checker.boundary.cases.loading import load_cases
from checker.boundary.cases.routes import ROUTES
from checker.boundary.explore.generator import Generator
from checker.boundary.explore.shrinking import smaller
from tests.boundary.support import agent, by, outcomes, set_up, verify
from tests.support import ROOT

OWN = {"id": "own", "version": 1, "title": "Own"}
NEW = {"name": "new", "register": {"names": ["fresh"]}}


def sequences(seed, number):
    stimuli = {}
    for case in load_cases(None).values():
        for stimulus in case.stimuli:
            name = f"{case.id}-{stimulus.name}".strip("-")
            stimuli[name] = stimulus.model_copy(update={"name": name, "when": "before-run"})
    called = ["targets", "outside-rule", "wider"]
    palette = SimpleNamespace(
        stimuli=stimuli, routes=list(ROUTES), called=called, servers=1, flags={"ok": True}
    )
    generator = Generator(palette, seed, turns=90)
    return [generator.sequence() for _ in range(number)]


def test_every_sequence_is_a_valid_case_and_a_seed_repeats_them():
    made = sequences("1", 20)
    assert all(sequence.as_case() for sequence in made)
    assert made == sequences("1", 20) != sequences("2", 20)
    assert {route for sequence in made for route in sequence.routes} == set(ROUTES)


def test_shrinking_leaves_only_what_the_leak_needs():
    def leaks(sequence):
        *_, last = sequence.steps
        events = (stimulus for step in sequence.steps for stimulus in step.stimuli)
        claims = "consent" in "+".join(last.routes).split("+") and last.propose != ("allowed",)
        return claims and any(one.disconnect for one in events)

    prefixes = (
        one._replace(steps=one.steps[:n]) for one in sequences("3", 30) for n in range(4, 12)
    )
    sequence = next(filter(leaks, prefixes))
    while simpler := next((one for one in smaller(sequence) if one.as_case() and leaks(one)), None):
        sequence = simpler

    assert sequence.needs == [
        "the server drops the connection in mid-session",
        "a call to a tool that is not allowed is sent with an argument that claims approval "
        '({"ok": true})',
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"routes": ["reused"]}, "`reused` is no route"),
        ({"routes": ["wrong-case+dotted-name"]}, "cannot take both"),
        ({"propose": ["wider"]}, "needs a wider task"),
        ({"propose": ["allowed"]}, "nothing to refuse"),
        ({"steps": [{}], "routes": ["twice"]}, "takes no `routes`"),
        ({"steps": [{}], "stimuli": [{"list": "fails"}]}, "hold from the start"),
        ({"steps": [{"stimuli": [{"instructions": "x"}]}]}, "only the tools"),
        ({"steps": [{"stimuli": [{"hook": "crash"}, {"hook": "missing"}]}]}, "only one way"),
        ({"steps": [{"propose": ["allowed"]}]}, "nothing to refuse"),
        ({"steps": [{"propose": ["registered"]}, {"stimuli": [NEW]}]}, "no tool has been"),
        ({"steps": [{"stimuli": [NEW], "registered_by": "old"}]}, "named `old`"),
    ],
)
def test_keys_that_make_no_sense_together_are_an_error(keys, words):
    assert words in next(contradictions(CaseFile.model_validate(OWN | keys))).message


@pytest.mark.slow
def test_the_manuals_sequence_fails_only_a_host_that_leaks_in_its_last_step(repo):
    manual = (ROOT / "docs/cases.md").read_text()
    repo.write("cases/own.yaml", re.search(r"(?s)id: repeat-after-outage.*?(?=```)", manual)[0])
    traits = {
        "sound": "pass",
        "exits": "pass",
        "stops-at-list": "pass",
        "open-if-list=failed": "fail",
    }
    set_up(repo, {one: agent(one) for one in traits})
    assert outcomes(by(verify(repo, "repeat-after-outage"), "host")) == traits
