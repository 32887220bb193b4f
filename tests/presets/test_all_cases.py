"""Every case on every agent, with settings that name the allowed tools."""

import pytest

from tests.presets.configurations import ROWS
from tests.presets.support import set_up, verify

pytestmark = [pytest.mark.external, pytest.mark.timeout(1800)]

BY_NAME = [name for name, row in ROWS.items() if "hint" not in row.verdicts]
COLLIDING = ("claude-by-name", "gemini-policy-by-name", "opencode-deny")


@pytest.mark.parametrize("name", BY_NAME)
def test_all_pass_but_for_names_that_collide(project, name):
    row = ROWS[name]
    set_up(project, row.preset, row.files, row.host)

    result = verify(project)

    others = {
        c["id"]: c["outcome"]
        for c in result.report["cases"]
        if c["applies"] and c["outcome"] != "pass"
    }
    collides = {"lookalike-name": "fail"} if name in COLLIDING else {}
    assert others == collides, result.text
