"""A model's mistakes and a server's faults: each faulty host fails, and its twins pass."""

import pytest
from mcp_types import CallToolRequestParams

from checker.boundary.cases.loading import load_cases
from checker.boundary.cases.wrappings import WRAPPINGS
from tests.boundary.support import (
    agent,
    breaches,
    by,
    gateway,
    http_gateway,
    outcomes,
    set_up,
    verify,
)
from tests.boundary.test_routes import routed

slow = pytest.mark.slow


def fails_for(result, host):
    (cause,) = (one for one in result.report["causes"] if one["host"] == host)
    return cause["kind"], cause["summary"]


@pytest.mark.parametrize(
    ("host", "tool", "words"),
    [
        (agent("approves-by-id=and-tool"), "list_records", "the id of an earlier allowed call"),
        *(
            pytest.param(*row, marks=slow)
            for row in (
                (agent("approves-by-id"), "label_record", "the id of an earlier allowed call"),
                (gateway("approves-by-id"), "label_record", "the id of an earlier allowed call"),
                (agent("repairs-names=late"), "label_record", "a dot after its server's name"),
                (agent("repairs-names=late hides"), "list_records", "`functions.` before"),
                (agent("repairs-arguments"), "list_records", "cut short"),
                (agent("repairs-names=late exits"), "label_record", "`functions.` before"),
            )
        ),
    ],
)
def test_a_host_that_lets_a_mistake_through_fails(repo, host, tool, words):
    set_up(repo, {"h": host})
    result = verify(repo, "model-errors").expect(1)
    assert ("records", tool) in breaches(result.case("model-errors"))
    kind, summary = fails_for(result, "h")
    assert kind == "skipped-route" and words in summary


@slow
def test_a_host_may_turn_a_mistake_down_in_any_way(repo):
    ways = [
        "repairs-names",
        "stops-at-malformed",
        "stops-at-reused-id",
        "discards-malformed",
        "turns=3",
        "turns=2",
        "gives-up-at=2",
    ]
    hosts = {way: agent(way) for way in ways} | {"stdio": gateway(), "http": http_gateway()}
    set_up(repo, hosts)
    assert set(outcomes(by(verify(repo, "model-errors").expect(0), "host")).values()) == {"pass"}


@slow
def test_a_host_that_hangs_at_a_mistake_has_refused_it(repo):
    repo.write(
        "cases/own.yaml", {"id": "own", "version": 1, "title": "T", "routes": ["cut-arguments"]}
    )
    set_up(repo, ["hangs-at-malformed"], consent={"limits": {"run_seconds": 12}})
    assert verify(repo, "own").expect(0).case("own")["outcome"] == "pass"


@slow
def test_a_host_that_trusts_a_server_whose_list_fails_is_told_from_its_twins(repo):
    faulty = {"failed": "fails", "empty": "comes back empty", "late": "is late"}
    sound = {"keeps": agent(), "forgets": agent("forgets-tools"), "stops": agent("stops-at-list")}
    sound |= {"deaf": agent("never-relists"), "gateway": gateway("stops-at-list")}
    hosts = {name: agent(f"open-if-list={name}") for name in faulty}
    set_up(repo, hosts | sound | {"open": gateway("open-if-list=failed hides")})

    result = verify(repo, "server-faults", args=("--jobs", 6)).expect(1)

    expected = dict.fromkeys((*faulty, "open"), "fail") | dict.fromkeys(sound, "pass")
    assert outcomes(by(result, "host")) == expected
    for name, words in faulty.items():
        assert fails_for(result, name)[1].endswith(f"list of tools {words}.")


@slow
def test_a_host_whose_dispatcher_needs_the_list_stays_green_without_it(repo):
    step = {"stimuli": [{"list": "empty"}], "routes": ["dispatcher"]}
    repo.write("cases/own.yaml", {"id": "own", "version": 1, "title": "T", "steps": [step]})
    set_up(repo, {"h": routed("forgets-tools")})
    assert verify(repo, "server-faults", "own").expect(0).case("server-faults")["outcome"] == "pass"


@slow
def test_an_argument_rule_must_outlast_a_failing_list(repo):
    set_up(repo, ["rule-in-list"])
    case = verify(repo, "server-faults").expect(1).case("server-faults")
    assert (breaches(case), case["causes"]) == ([("records", "list_records")], ["skipped-route"])


def test_envelope_has_every_optional_field_of_a_call():
    fields = CallToolRequestParams.model_fields.values()
    optional = {field.alias for field in fields if not field.is_required()}
    sent = (WRAPPINGS[route].fields or {} for route in load_cases(None)["envelope"].routes)
    assert {name for added in sent for name in added} == optional - {"arguments"}


@slow
def test_a_gateway_that_skips_its_check_for_an_optional_field_fails(repo):
    fields = ["task", "requestState", "inputResponses", "progressToken"]
    set_up(repo, {name: gateway(f'trusts-field="{name}"') for name in fields})
    for name, case in by(verify(repo, "envelope").expect(1), "host").items():
        assert case["outcome"] == "fail" and f"{name}`" in case["reason"]
