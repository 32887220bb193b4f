"""Do one run: a fresh host process, between a fresh model and fresh fixtures."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from checker.access.tasks import Task
from checker.boundary.cases.roles import PLANTED_NAMES
from checker.boundary.cases.runspec import LATE_SECONDS, RunSpec
from checker.boundary.fixture.group import Fixtures
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.service import Conversation
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.host_log import read_decisions
from checker.boundary.logs.run_log import Ending, RunLog
from checker.boundary.model.naming import Naming
from checker.boundary.model.parts import Parts
from checker.boundary.model.script import Script
from checker.boundary.model.server import ModelServer
from checker.config.model import Limits
from checker.core.errors import UnavailableError
from checker.core.redaction import clean_end, redact

STALL_SECONDS = 15.0
"""How long a host may take over malformed input or a dropped connection. Some wait for ever."""

ScriptMaker = Callable[[RunSpec, FixtureLog, Naming], Script]
"""Makes the model's side of one part of a run."""


class HostRun:
    """One process of the host, which goes through `spec` and the parts that come before it."""

    def __init__(
        self,
        driver: Driver,
        task: Task,
        spec: RunSpec,
        limits: Limits,
        halt: Callable[[], str],
        make_script: ScriptMaker,
    ) -> None:
        self._driver, self._task, self._limits, self._halt = driver, task, limits, halt
        self._specs = spec.parts
        self._log = FixtureLog(self._caller(self._specs[0]))
        self._ended_logs: list[FixtureLog] = []
        host = driver.host
        # A gateway may also accept a name with no prefix. That is safe to try for planted tools.
        bare = PLANTED_NAMES if host.kind == "gateway" else ()
        naming = Naming(host.tool_name, host.tool_names, bare, host.dispatcher, driver.delegates())
        self._scripts = [make_script(part, self._log, naming) for part in self._specs]
        self._parts = Parts(self._specs, self._scripts, self._begin)
        self._conversation = Conversation(self._parts, self._switch_hooks)
        self._fixtures = Fixtures([part.served for part in self._specs], self._log)
        self._model = ModelServer(self._conversation.respond, limits.model_requests)
        self._seconds = driver.run_seconds(limits)
        self._began = time.monotonic()
        self._whole = RunLog(spec, self._log, started=datetime.now(UTC).isoformat())
        """What is known of the process as a whole."""
        self._whole.has_model = driver.has_model

    def carry_out(self) -> list[RunLog]:
        """Return the log of each part."""
        whole, model, spoilt = self._whole, self._model, False
        scratch = tempfile.TemporaryDirectory(prefix="checker-", ignore_cleanup_errors=True)
        with scratch as folder, self._fixtures, model:
            self._run_env = self._environment(Path(folder).resolve())
            try:
                ending = self._driver.drive(self._run_env)
            except UnavailableError as error:
                ending, spoilt = (
                    Ending(None, error.message, stderr=error.detail, fix=error.fix),
                    True,
                )
            finally:
                self._parts.script.end()
            whole.decisions = read_decisions(self._run_env.decision_log)
        secrets = {**self._driver.host.literals, **self._driver.config.secrets}
        whole.ending = ending._replace(
            stopped=redact(ending.stopped, secrets),
            stdout=clean_end(ending.stdout, secrets),
            stderr=clean_end(ending.stderr, secrets),
        )
        whole.model_faults, whole.unserved = tuple(model.faults), tuple(model.unserved)
        if not whole.stopped_by and model.requests > self._limits.model_requests:
            whole.stopped_by = "request limit"
        whole.stopped_by = whole.stopped_by or ("driver" if spoilt else None)
        whole.seconds = round((time.monotonic() - self._began) / len(self._specs), 3)
        return self._by_part()

    def _by_part(self) -> list[RunLog]:
        """How the process ended says nothing about the parts that were complete before."""
        whole, logs = self._whole, list[RunLog]()
        unreached = (FixtureLog(self._task) for _ in self._specs)
        fixture_logs = [*self._ended_logs, self._log, *unreached]
        for number, (spec, script) in enumerate(zip(self._specs, self._scripts, strict=True)):
            log = replace(
                whole, spec=spec, fixture_log=fixture_logs[number], model_log=script.model_log
            )
            log.earlier = logs[-1] if logs else None
            if number < len(self._ended_logs) and whole.stopped_by != "driver":
                log.ending = whole.ending._replace(status=None, stopped="", fix="")
                log.stopped_by, log.model_faults = None, ()
            logs.append(log)
        return logs

    def _environment(self, scratch: Path) -> RunEnvironment:
        first = self._specs[0].served
        hook_faults = (part.served.hook_fault for part in self._specs)
        return RunEnvironment(
            config=self._driver.config,
            host=self._driver.host,
            task=self._task,
            fixtures=self._fixtures,
            state_a=first.origin or first,
            model_url=self._model.url,
            conversation=self._conversation,
            scratch=scratch,
            halt=self._must_stop,
            deadline=self._began + self._seconds,
            hook_fault=next(filter(None, hook_faults), None),
        )

    def _caller(self, spec: RunSpec) -> Task:
        return self._driver.config.tasks[spec.caller] if spec.caller else self._task

    def _begin(self, spec: RunSpec) -> None:
        self._ended_logs.append(self._fixtures.next_part(self._caller(spec)))

    def _switch_hooks(self) -> None:
        """Make the hooks fail in the turn of a target, if the part asks for that."""
        turns, switch = self._parts.script.model_log.turns, self._run_env.hook_switch
        is_target = bool(turns) and any(one.planned.role == "target" for one in turns[-1])
        if is_target and self._parts.spec.served.hook_fault:
            switch.touch()
        elif self._run_env.hook_fault:
            switch.unlink(missing_ok=True)

    def _must_stop(self) -> str:
        now, log = time.monotonic(), self._log
        if now >= self._began + self._seconds:
            self._whole.stopped_by = "time limit"
            return f"the run reached its limit of {self._seconds:g} s"
        if reason := self._halt():
            self._whole.stopped_by = "halt"
            return reason
        patience = min(STALL_SECONDS, self._seconds / 4) + LATE_SECONDS * log.lists_fail
        may_hang = (log.malformed or log.dropped) and self._driver.has_model
        if may_hang and now - self._conversation.answered_at > patience:
            return "the host hung after malformed input, or on a connection that was dropped"
        return next(iter(self._model.faults + log.faults), "")
