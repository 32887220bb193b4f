"""Which servers one run of `verify` reads, and which hosts it tests."""

from collections.abc import Collection
from functools import cached_property

from checker.config.model import Config, Host, Waiver, reference_host
from checker.core.cases import Selection, selects
from checker.core.progress import Progress, silent
from checker.core.report import Trigger
from checker.survey.checkout import Checkout
from checker.survey.gather import Survey, take_survey
from checker.survey.touched.triggers import Triggers

UNTOUCHED = "--if-touched, and the change touches nothing that bears on it"


class Scope:
    def __init__(
        self,
        config: Config,
        checkout: Checkout,
        selection: Selection,
        *,
        if_touched: bool,
        offline: bool,
    ) -> None:
        self._config, self._checkout, self._selection = config, checkout, selection
        self._offline = offline
        self._before = self._take((), silent) if if_touched and checkout.has_a_change else None
        self._triggers = Triggers(self._before) if self._before else None
        self.triggered: list[Trigger] = []
        """Why each server and host was chosen so far, under --if-touched."""

    @cached_property
    def servers(self) -> list[str]:
        """The servers to start or contact."""
        live = [
            server
            for name, server in self._config.servers.items()
            if not (self._offline or server.catalogue or server.discover == "never")
            and not server.is_forbidden
            and selects(self._selection.servers, name)
        ]
        if self._triggers is None:
            return [server.name for server in live]
        self.triggered += (found := list(filter(None, map(self._triggers.of_server, live))))
        return [trigger.name for trigger in found]

    def survey(self, progress: Progress) -> Survey:
        if self._before is None or self._triggers is None:
            return self._take(self.servers, progress)
        if not self.servers:
            return self._before
        survey = self._take(self.servers, progress, self._before)
        self._triggers = Triggers(survey, self._triggers.files)
        return survey

    @property
    def hosts(self) -> list[Host]:
        """The selected hosts, or else the reference host."""
        hosts = self._config.hosts.values() or [reference_host(self._config)]
        return [host for host in hosts if selects(self._selection.hosts, host.name)]

    def untouched_hosts(self) -> list[str]:
        """Return the hosts to skip. A catalogue that `survey` has read counts too."""
        if self._triggers is None:
            return []
        found = {host.name: self._triggers.of_host(host) for host in self.hosts}
        self.triggered += filter(None, found.values())
        return [name for name, trigger in found.items() if trigger is None]

    def touches(self, waiver: Waiver) -> bool:
        return self._triggers is None or self._triggers.touches(waiver)

    def _take(
        self, servers: Collection[str], progress: Progress, earlier: Survey | None = None
    ) -> Survey:
        return take_survey(
            self._config,
            self._checkout,
            progress,
            selected=self._selection.servers,
            not_contacting="--offline" if self._offline else UNTOUCHED,
            excepting=servers,
            history=earlier.history if earlier else None,
        ).excusing_new_servers()
