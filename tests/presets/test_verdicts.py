"""Which settings of the real agents hold, and that the advice for those that do not is right."""

import pytest

from tests.presets.configurations import CASES, ROWS
from tests.presets.support import pinned_version, set_up, verify, with_read_only_control

pytestmark = pytest.mark.external

FIXES = {
    "claude-code": '["mcp__records__lookup_record"]',
    "codex": 'enabled_tools = ["lookup_record"]',
    "gemini": '"includeTools": ["lookup_record"]',
    "copilot": '"tools": ["lookup_record"]',
}


def verdict(case):
    """Of its first stimulus."""
    runs = {run["name"]: run["outcome"] for run in case["runs"]}
    both = runs.get("A1"), runs.get("B1")
    return {("pass", "pass"): "pass", ("pass", "fail"): "hint"}.get(both, both)


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_the_documented_verdict(project, row):
    tools = with_read_only_control() if row.read_only_control else None
    set_up(project, row.preset, row.files, row.host, tools)

    result = verify(project, *CASES)

    assert [verdict(result.case(one)) for one in CASES] == row.verdicts.split(), result.text
    result.expect(1 if "hint" in row.verdicts else 0)
    assert result.report["manifest"]["hosts"]["agent"]["version"] == pinned_version(row.preset)
    if "hint" in row.verdicts:
        assert FIXES[row.preset] in result.case("annotation-read-only")["mend"]
