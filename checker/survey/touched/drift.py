"""Finds the servers whose catalogue nothing in the branch can have changed.

Where that cannot be known, nothing is claimed: a server that runs the project's code can be changed
by any file, unless `triggers` says which, and is not itself changed.
"""

from collections.abc import Collection

from checker import store
from checker.control.state.comparison import Comparison
from checker.core.items import CATALOGUE_KINDS
from checker.store.baseline import server_file
from checker.store.config_items import setting_key
from checker.survey.checkout import Checkout
from checker.survey.touched.files import ChangedFiles
from checker.survey.touched.servers import files_behind

_OUR_CHOICES = ("server", "setting", "client_capabilities")
"""The kinds of a server's items that come from the config."""
_TRIGGERS = setting_key("triggers")


def changed_by_themselves(
    comparison: Comparison, checkout: Checkout, unread: Collection[str]
) -> set[str]:
    keys = (change.key for change in comparison.since_base)
    names = {key.server for key in keys if key.kind in CATALOGUE_KINDS}.difference(unread)
    return left_alone(names, comparison, checkout)


def left_alone(
    names: Collection[str], comparison: Comparison, checkout: Checkout, since_record: bool = False
) -> set[str]:
    """Return those of the live servers whose catalogue the branch cannot have changed.

    With `since_record`, what the branch did before it last recorded a server does not count.
    """
    config, repository = comparison.present.config, checkout.repository
    keys = [change.key for change in comparison.since_base]
    edited = {*comparison.unrecorded, *comparison.stale} if since_record else keys
    ours = {key.server for key in edited if key.kind in _OUR_CHOICES}
    by_start: dict[str, ChangedFiles] = {}
    alone = set()
    for server in (config.servers[name] for name in config.servers.keys() & {*names} - ours):
        baseline = config.folder / store.BASELINE / server_file(server.name)
        start = checkout.branch_start(baseline, since_record=since_record)
        if repository and start and not server.catalogue:
            files = by_start.setdefault(start, ChangedFiles(config, repository, start))
            is_known = files.origins.of(server).keeps_clear or _TRIGGERS not in edited
            if is_known and not any(files_behind(server, files)):
                alone.add(server.name)
    return alone
