"""Gather a `Survey`: what the servers list now, and what the baseline and the records say."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from checker.config.model import Config
from checker.config.secrets import masked_alike
from checker.control.state.comparison import Comparison
from checker.control.state.coverage import Present
from checker.control.state.policy_items import policy_items
from checker.control.store.history import History
from checker.core.catalogue import Catalogue
from checker.core.findings import Problem
from checker.core.items import CATALOGUE_KINDS, Item, Key, State
from checker.core.progress import Progress
from checker.discovery import reader
from checker.discovery.listing import Listing
from checker.store.catalogue_items import (
    by_server,
    catalogue_of,
    catalogues_in,
    items_of,
    without_ignored,
)
from checker.survey.checkout import Checkout
from checker.survey.servers import check_recorded_catalogue, skipped_listing
from checker.survey.upgrade import same_as_before, upgrade_of


@dataclass(frozen=True)
class Survey:
    config: Config
    checkout: Checkout
    history: History
    listings: Mapping[str, Listing]
    """There is one for every configured server, even if it was not read."""
    unselected: frozenset[str] = frozenset()
    same_as_before: frozenset[Key] = frozenset()
    """The items that differ from an old baseline only because of how this release asks for them."""

    @cached_property
    def comparison(self) -> Comparison:
        # If a server was not read and no baseline has it, its items are unknown, not removed.
        known = {key.server for key in self.history.last_known if key.kind == "server"}
        unknown = self.unread - known

        def in_scope(key: Key) -> bool:
            from_server = key.kind in CATALOGUE_KINDS or key.kind == "permission"
            return not (key.server in self.unselected or (from_server and key.server in unknown))

        state, config = self._state(), self.config
        upgrade = upgrade_of(config, self.checkout, self.history, state, self.same_as_before)
        present = Present(config, self.checkout.repository)
        return Comparison(state, self.history, in_scope, present, upgrade)

    def excusing_new_servers(self) -> "Survey":
        """A server that the baseline's release did not read is, if it fails, only not checked."""
        reason = "it could not be read, and the release that wrote the baseline did not try"
        failed = [name for name in self.failures if self._is_read_anew(name)]
        excused = {name: Listing(name, "not-checked", reason=reason) for name in failed}
        return replace(self, listings={**self.listings, **excused}) if excused else self

    @cached_property
    def catalogues(self) -> dict[str, Catalogue]:
        """Each server's whole catalogue as it was read, or else the one in the baseline."""
        return {
            name: listing.catalogue or catalogue_of(self._recorded.get(name, {}))
            for name, listing in self.listings.items()
        }

    @property
    def unread(self) -> frozenset[str]:
        return frozenset(name for name, one in self.listings.items() if one.status != "read")

    @property
    def failures(self) -> dict[str, Problem]:
        return {name: one.problem for name, one in self.listings.items() if one.problem}

    def _is_read_anew(self, server: str) -> bool:
        key, definition = Key("server", server), self.config.servers[server].definition
        stored = self.history.last_known.get(key)
        is_same = stored is not None and masked_alike(stored.value, definition)
        return key in self.comparison.waiting and not is_same

    @cached_property
    def _recorded(self) -> dict[str, dict[Key, Item]]:
        return by_server(self.history.last_known) if self.unread else {}

    def _state(self) -> State:
        state: dict[Key, Item] = {}
        tools: dict[str, set[str]] = {}
        unread = self.unread
        for name, listing in self.listings.items():
            read = listing.catalogue
            items = self._recorded.get(name, {}) if read is None else items_of(name, read)
            tools[name] = {key.name for key in items if key.kind == "tool"}
            state.update(without_ignored(items, self.config.servers[name].ignore))
        # The baseline leaves out a tool under `ignore`, but the tool's permission still counts.
        for key in self.history.last_known if unread else ():
            if key.kind == "permission" and key.server in unread:
                tools[key.server].add(key.name)
        return state | policy_items(self.config, tools, self.checkout.repository)


def take_survey(
    config: Config,
    checkout: Checkout,
    progress: Progress,
    *,
    selected: Collection[str] = (),
    not_contacting: str = "",
) -> Survey:
    """Read the servers and the stored files.

    If `not_contacting` gives a reason, such as `--offline`, only saved catalogues are read.
    """
    unselected = frozenset(config.servers.keys() - set(selected) if selected else ())
    listings = {}
    for server in config.servers.values():
        if skipped := skipped_listing(server, unselected, not_contacting):
            listings[server.name] = skipped
    wanted = [server for name, server in config.servers.items() if name not in listings]

    # The servers start up while the baselines and records are read.
    with reader.begin(wanted, config.secrets) as reading:
        history = checkout.history(config)
        listings |= reading.read(catalogues_in(history.last_known), progress)

    for name, listing in listings.items():
        if listing.status == "not-checked" and name not in unselected:
            listings[name] = check_recorded_catalogue(
                listing, config.servers[name], history.last_known
            )
    in_order = {name: listings[name] for name in config.servers}
    same = same_as_before(config, history, in_order, progress)
    return Survey(config, checkout, history, in_order, unselected, same)
