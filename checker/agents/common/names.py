"""Helpers for agents that join a server's name and a tool's name into one, such as `git_log`."""

import re


def after_prefix(pattern: str, prefix: str) -> list[str]:
    """Return globs for what may follow `prefix` in a name that the glob `pattern` matches.

    This turns a pattern for joined names into patterns for one server's tools: `*_get_?` after
    `git_` gives `*_get_?` and `get_?`. It tracks each position in the pattern that the prefix can
    reach, and returns the rest of the pattern from each.
    """
    pattern = re.sub(r"\*+", "*", pattern)
    reached = {0}
    for character in prefix:
        stars = {at for at in reached if pattern[at : at + 1] == "*"}
        ready = reached | {at + 1 for at in stars}
        reached = stars | {at + 1 for at in ready if pattern[at : at + 1] in (character, "?")}
        if not reached:
            return []
    rests = {pattern[at:] for at in reached} - {""}
    return ["*"] if "*" in rests else sorted(rests)


def cleaned(name: str) -> str:
    """Replace the characters that agents do not allow in a tool's name, as they do."""
    return re.sub("[^A-Za-z0-9_-]", "_", name)
