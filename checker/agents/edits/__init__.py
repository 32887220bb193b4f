"""Judge an edit to an agent's settings, from the values that the baseline stores for the file.

An edit allows more unless each key that it changes has a test in `tables.py`, and that test shows
that the new value allows no more than the old one. Removing or disabling a server never does.
"""

from collections.abc import Iterator

from checker.agents.common.accounting.remainder import ELSEWHERE, SECTIONS
from checker.agents.edits.comparisons import KeyChange, Surroundings
from checker.agents.edits.tables import OF_A_FILE, OF_A_SERVER, Table
from checker.core.jsonvalue import JsonObject
from checker.core.text import first_few, glob_matches


def why_wider(
    old: JsonObject, new: JsonObject, around: Surroundings, *, names_servers: bool
) -> str | None:
    """Say how the edit may allow more, or return None if it is shown not to.

    `names_servers` is true for a file's other settings, which list even a server that has none.
    """
    added = sorted(new.get("servers", {}).keys() - old.get("servers", {}).keys())
    if names_servers and added:
        return f"server {added[0]} is added or switched on"
    return next(_reasons(old, new, around), None)


def _reasons(old: JsonObject, new: JsonObject, around: Surroundings) -> Iterator[str]:
    # `unread` is not judged, since the file's other settings hold the same entries.
    before, after = (
        {key: value for key, value in one.items() if key not in SECTIONS} for one in (old, new)
    )
    yield from _changed_keys(OF_A_FILE, before, after, around, "")
    files, files_now = old.get("files", {}), new.get("files", {})
    for name in sorted({*files, *files_now}):
        # A policy file is stored as its list of rules, and any other file as a digest.
        rules, rules_now = ({"rule": one.get(name)} for one in (files, files_now))
        if any(_changed_keys(OF_A_FILE, rules, rules_now, around._replace(whole={}), "")):
            yield f"{name}, which the settings name, {_verb(files.get(name), files_now.get(name))}"
    yield from _changed_servers(old, new, around)


def _changed_servers(old: JsonObject, new: JsonObject, around: Surroundings) -> Iterator[str]:
    servers, servers_now = old.get("servers", {}), new.get("servers", {})
    loaded, off = around.rest.get("servers", {}), around.rest.get("disabled", {})
    for name, entry in (servers | old.get("disabled", {})).items():
        if ELSEWHERE in entry and name not in loaded and name not in off:
            yield f"the entry that limits server {name} is removed"
    for name in sorted(loaded):
        before, after = servers.get(name, {}), servers_now.get(name, {})
        yield from _changed_keys(OF_A_SERVER, before, after, around, name)


def _changed_keys(
    table: Table, before: JsonObject, after: JsonObject, around: Surroundings, server: str
) -> Iterator[str]:
    for key in sorted({*before, *after}):
        old, new = before.get(key), after.get(key)
        if old == new:
            continue
        # In a workflow, each key starts with the name of its job.
        job, _, bare = key.rpartition(": ")
        test = next((test for glob, test in table.items() if glob_matches(glob, bare)), None)
        beside = after if server else _of_job(around.whole, job)
        edit = KeyChange(bare, old, beside.get(bare, new), before, beside, server, around)
        if not (test and test(edit)):
            subject = f"`{key}` of server {server}" if server else f"`{key}`"
            unknown = "may allow more" if test else "is not known to be harmless"
            yield f"{subject} {_how(old, new)}, which {unknown}"


def _of_job(settings: JsonObject, job: str) -> JsonObject:
    split = ((*key.rpartition(": "), value) for key, value in settings.items())
    return {bare: value for owner, _, bare, value in split if owner == job}


def _how(old: object, new: object) -> str:
    before = [] if old is None else old
    if isinstance(before, list) and isinstance(new, list):
        gained, lost = ([x for x in a if x not in b] for a, b in ((new, before), (before, new)))
        if bool(gained) != bool(lost):
            names = [one for one in gained or lost if isinstance(one, str)]
            return f"{'gains' if gained else 'loses'} {first_few(names, 3) or 'an entry'}"
    return _verb(old, new)


def _verb(old: object, new: object) -> str:
    return "is added" if old is None else "is removed" if new is None else "is changed"
