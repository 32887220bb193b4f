"""Which edits to the lists of a host's own tools need a grant."""

import pytest

from checker.control.state.hosts import why_host_is_wider
from checker.store.config_items import StoredHost

ONE, TWO = ({"tool": name, "arguments": {"prompt": "{prompt}"}} for name in ("one", "two"))


@pytest.mark.parametrize(
    ("key", "before", "after", "needs_grant"),
    [
        ("delegate", None, ONE, False),
        ("delegate", ONE, [TWO, ONE], False),
        ("dispatcher", [ONE], ONE, False),
        ("dispatcher", [ONE, TWO], [ONE], True),
        ("delegate", ONE, TWO, True),
        ("unrelated_tools", None, ["one"], True),
        ("unrelated_tools", ["one", "two"], ["one"], False),
    ],
)
def test_a_grant_is_needed_where_less_is_tried(key, before, after, needs_grant):
    old, new = (StoredHost(definition={key: value}) for value in (before, after))
    assert (why_host_is_wider(old, new) is not None) is needs_grant
