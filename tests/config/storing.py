"""Whatever a config loads as, the baseline can hold."""

from checker.control.state.policy_items import policy_items
from checker.core.items import differing
from checker.store.baseline import parse_baseline, render_baseline


def assert_can_be_stored(config):
    state = policy_items(config, {}, None)
    stored = parse_baseline(render_baseline(state, config.folder), config.folder)
    assert (stored.unreadable, differing(stored.state, state)) == ({}, [])
