from datetime import UTC, datetime, timedelta

import pytest

from tests.control.helpers import allowing, waiver


@pytest.mark.slow
@pytest.mark.parametrize(
    ("days", "rules", "notices"),
    [
        (15, set(), set()),
        (14, set(), {"expiring-waiver"}),
        (0, set(), {"expiring-waiver"}),
        (-1, {"expired-waiver", "open-allowlist"}, set()),
    ],
)
def test_a_waiver_warns_before_it_ends(repo, days, rules, notices):
    until = (datetime.now(UTC).date() + timedelta(days)).isoformat()
    repo.set_up_records()
    repo.write("checker.yaml", allowing("lookup_*", waivers=[waiver(until, rule="open-allowlist")]))
    repo.adopt()
    result = repo.verify().expect(1 if rules else 0)
    assert (result.rules, result.notices) == (rules, notices)
    assert all(until in one["message"] for one in result.report["notices"])
