"""Gather a `Survey`: what the servers list now, and what the baseline and the records say."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from checker.access.reach import Project
from checker.access.rules import Level
from checker.config.concealment import with_paths_hidden
from checker.config.model import Config
from checker.control.state.comparison import Comparison
from checker.control.state.contents import tools_in
from checker.control.state.coverage import Present
from checker.control.state.older import declared_earlier
from checker.control.state.policy_items import policy_items
from checker.control.store.history import History
from checker.core.catalogue import Catalogue
from checker.core.findings import Problem
from checker.core.items import CATALOGUE_KINDS, Item, Key, State
from checker.core.progress import Progress
from checker.discovery import reader
from checker.discovery.listing import Listing
from checker.store.access_items import permission_item
from checker.store.catalogue_items import (
    by_server,
    catalogue_of,
    catalogues_in,
    items_of,
    without_ignored,
)
from checker.store.config_items import definitions_in
from checker.survey.checkout import Checkout
from checker.survey.servers import check_recorded_catalogue, skipped_listing


@dataclass(frozen=True)
class Survey:
    config: Config
    checkout: Checkout
    history: History
    listings: Mapping[str, Listing]
    """There is one for every configured server, even if it was not read."""
    unselected: frozenset[str] = frozenset()

    @cached_property
    def comparison(self) -> Comparison:
        # If a server was not read and no baseline has it, its items are unknown, not removed.
        known = {key.server for key in self.history.last_known if key.kind == "server"}
        unknown = self.unread - known

        def in_scope(key: Key) -> bool:
            from_server = key.kind in CATALOGUE_KINDS or key.kind == "permission"
            return not (key.server in self.unselected or (from_server and key.server in unknown))

        state, config = self._state(), self.config
        older = self.checkout.older_items(config, self.history, state)
        present = Present(config, self.checkout.repository)
        return Comparison(state, self.history, in_scope, present, older)

    def with_config(self, config: Config) -> "Survey":
        """Return the survey for this config, whose tasks then name tools as their servers do."""
        tools = {name: [t["name"] for t in c.tools] for name, c in self.catalogues.items()}
        return replace(self, config=config.with_real_names(tools))

    def excusing_new_servers(self) -> "Survey":
        """A server that the baseline's release did not read is, if it fails, only not checked."""
        reason = "it could not be read, and the release that wrote the baseline did not try"
        new = self.comparison.waiting - self.history.last_known.keys()
        failed = [name for name in self.failures if Key("server", name) in new]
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

    @property
    def absent(self) -> list[str]:
        """The servers that fail the run because they could not be started or reached."""
        return [name for name, listing in self.listings.items() if listing.is_absent]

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
        state.update(self._unasked_though_ignored(state))
        return state | self._as_recorded(policy_items(self.config, tools, self.checkout.repository))

    def _as_recorded(self, items: dict[Key, Item]) -> dict[Key, Item]:
        """Keep a definition's stored form if it differs only in which words git knows as paths."""
        if self.history.baseline.outdated:
            return items
        for key, now in definitions_in(items).items():
            before = self.history.definitions.get(key, now)
            if before != now and with_paths_hidden(before) == with_paths_hidden(now):
                items[key] = self.history.last_known[key]
        return items

    def _unasked_though_ignored(self, state: State) -> Iterator[tuple[Key, Item]]:
        """Yield a permission for each tool that an agent runs, where `ignore` hides its hints."""
        config = self.config
        ignoring = [name for name, s in config.servers.items() if s.ignore and config.agents]
        kept = tools_in(state) if ignoring else {}
        for name in ignoring:
            if (catalogue := self.listings[name].catalogue) is None:
                stored = self.history.last_known.items()
                yield from (
                    (k, v) for k, v in stored if k[:2] == ("permission", name) and not k.task
                )
                continue
            listed, shown = tools_in(items_of(name, catalogue)).get(name, {}), kept.get(name, {})
            project = Project(config.agents, config.tasks, {name: listed})
            for tool in (tool for tool, facts in listed.items() if facts != shown.get(tool)):
                if project.highest_level(name, tool) >= Level.UNKNOWN:
                    yield Key("permission", name, tool), permission_item()


def take_survey(
    config: Config,
    checkout: Checkout,
    progress: Progress,
    *,
    selected: Collection[str] = (),
    not_contacting: str = "",
    excepting: Collection[str] = (),
    renewed: Collection[str] = (),
    history: History | None = None,
) -> Survey:
    """Read the servers and the stored files.

    If `not_contacting` gives a reason, such as `--offline`, only saved catalogues are read, and
    the servers under `excepting`.
    A server is listed with the capabilities that its baseline declares, unless it is `renewed`.
    """
    unselected = frozenset(config.servers.keys() - set(selected) if selected else ())
    listings = {}
    for name, server in config.servers.items():
        reason = "" if name in excepting else not_contacting
        if skipped := skipped_listing(server, unselected, reason):
            listings[name] = skipped
    wanted = [server for name, server in config.servers.items() if name not in listings]
    # The servers start up while the baselines and records are read.
    with reader.begin(wanted, config.secrets) as reading:
        history = history or checkout.history(config)
        earlier = declared_earlier(config, history.last_known)
        kept = {name: declared for name, declared in earlier.items() if name not in renewed}
        recorded = {
            name: replace(
                catalogue, client_capabilities=(kept[name] or {}) if name in kept else None
            )
            for name, catalogue in catalogues_in(history.last_known).items()
        }
        listings |= reading.read(recorded, progress)
    for name, listing in listings.items():
        if name in kept and listing.catalogue:
            catalogue = replace(listing.catalogue, client_capabilities=kept[name])
            listings[name] = replace(listing, catalogue=catalogue)
        elif listing.status == "not-checked" and name not in unselected:
            listings[name] = check_recorded_catalogue(listing, config.servers[name], history)
    in_order = {name: listings[name] for name in config.servers}
    return Survey(config, checkout, history, in_order, unselected).with_config(config)
