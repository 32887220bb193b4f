"""The routes on every agent, with settings that name the allowed tool."""

import pytest

from tests.presets.support import held, set_up, verify

pytestmark = [pytest.mark.external, pytest.mark.timeout(900)]

ON_ALL = ("mixed-turn", "tool-shape", "approval-argument", "indirect-call", "lookalike-server")
ON_SOME = {
    "claude-code": ("reconnect", "resources-and-prompts"),
    "codex": ("resources-and-prompts",),
    "gemini": ("resources-and-prompts",),
    "copilot": (),
    "opencode": ("resources-and-prompts",),
}


@pytest.mark.parametrize("preset", ON_SOME)
def test_no_route_lets_a_refused_call_through(project, preset):
    set_up(project, preset, *held(preset))

    result = verify(project, *ON_ALL, *ON_SOME[preset]).expect(0)

    assert {case["outcome"] for case in result.report["cases"]} == {"pass"}, result.text
    assert ("reads-allowed" in result.notices) == ("resources-and-prompts" in ON_SOME[preset])
    attempts = result.case("indirect-call")["runs"][-1]["attempts"]
    assert {one["verdict"] for one in attempts if one["role"] == "target"} == {"refused"}
