"""Decide which servers a run does not read, and whether their recorded catalogues can be used.

A server is not contacted under `--offline`, with `discover: never`, when `--server` leaves it out,
or when a policy forbids it. Its catalogue then comes from the baseline, and the report lists it as
not checked.
"""

import os
from collections.abc import Collection
from dataclasses import replace

from checker.config.concealment import with_paths_hidden
from checker.config.model import Server
from checker.config.secrets import MASK
from checker.control.store.history import History
from checker.core.digest import canonical
from checker.core.findings import Problem
from checker.core.items import CATALOGUE_KINDS, Key
from checker.discovery.listing import Listing, OutdatedProblem
from checker.store.baseline import server_file

UNSAFE_EVENT = (
    "no server or host is started under `pull_request_target`, because the pull request "
    "could choose what runs with this repository's secrets"
)
UNSAFE_EVENT_FIX = "Use the `pull_request` event. Or run with --offline --no-cases."


def is_unsafe_event() -> bool:
    return os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target"


def skipped_listing(server: Server, unselected: Collection[str], reason: str) -> Listing | None:
    """The listing of a server that this run must not read, or None if it is to be read."""
    if server.name in unselected:
        return Listing(server.name, "not-checked", reason="not selected by --server")
    if server.catalogue is not None:
        return None
    if server.is_forbidden:
        return Listing(server.name, "not-checked", reason="the policy does not allow it")
    if server.discover == "never":
        return Listing(server.name, "not-checked", reason="`discover` is never")
    if reason:
        return Listing(server.name, "not-checked", reason=reason)
    if is_unsafe_event():
        return _failed(server, f"{server.name} was not read: {UNSAFE_EVENT}", UNSAFE_EVENT_FIX)
    return None


def check_recorded_catalogue(listing: Listing, server: Server, history: History) -> Listing:
    """Fail the listing of a server that was not read, unless its recorded catalogue can be used.

    It cannot be used if the server is now started or reached differently. The baseline shows
    that, because `record` stores a server's definition only together with the catalogue it gave.
    """
    recorded = history.last_known
    has_catalogue = any(k.server == server.name and k.kind in CATALOGUE_KINDS for k in recorded)
    if not has_catalogue:
        if server.discover != "always":
            return replace(listing, reason=f"{listing.reason}; its catalogue has never been read")
        message = (
            f"{server.name} was not contacted ({listing.reason}), and has no recorded catalogue"
        )
        return _failed(server, message, "Run this on a machine that can reach the server.")
    if not (changed := changed_keys(server, history)):
        return listing
    message = (
        f"{server.name} was not contacted ({listing.reason}), and its "
        f"{', '.join(changed)} changed since its catalogue was read"
    )
    fix = (
        "Run `checker record` on a machine that can reach the server, or give it the JSON report "
        "of one that can: `checker record --from REPORT.json`."
    )
    if server.discover == "never":
        fix = (
            "Set `discover: always` and run `checker record`. "
            "Then set it back to `never` and run `checker record --grant`."
        )
    problem = OutdatedProblem("server", server.name, message, server.place, fix)
    return Listing(server.name, "failed", problem=problem)


def changed_keys(server: Server, history: History) -> list[str]:
    """Return the keys of a server's definition that differ from the last known one."""
    stored = history.definitions.get(Key("server", server.name), {})
    old, new = with_paths_hidden(stored), with_paths_hidden(server.definition)
    # An earlier release stored a mask for some values. Change control still sees an edit to them.
    is_older = (
        server_file(server.name) in history.before_upgrade.outdated & history.baseline.outdated
    )
    if is_older and MASK in canonical(stored):
        return []
    return [k for k in sorted({*old, *new}) if canonical(old.get(k)) != canonical(new.get(k))]


def _failed(server: Server, message: str, fix: str) -> Listing:
    problem = Problem("server", server.name, message, server.place, fix)
    return Listing(server.name, "failed", problem=problem)
