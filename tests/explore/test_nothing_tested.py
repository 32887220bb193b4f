"""A search counts only if the host was given a call to refuse."""

import pytest

from checker.boundary.explore.search import require_something_tested
from checker.core.errors import UnavailableError
from checker.core.exploration import Exploration


@pytest.mark.parametrize(
    ("controlled", "attempts", "says"),
    [(0, 0, "the positive control held in none"), (3, 0, "no sequence got as far as a call")],
)
def test_a_search_is_inconclusive_until_it_has_tried_a_call(controlled, attempts, says):
    search = Exploration("bot", "triage", is_reference=False)
    search.sequences, search.controlled, search.attempts = 3, controlled, attempts
    with pytest.raises(UnavailableError, match=says):
        require_something_tested(search)

    search.controlled = search.attempts = 1
    require_something_tested(search)
