"""One run: a fresh host process between a fresh model, fixtures and record store."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from checker.boundary.cast import PLANTED_NAMES
from checker.boundary.decisions import read_decisions
from checker.boundary.fixture.group import Fixtures
from checker.boundary.fixture.journal import Journal
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.process import Ending
from checker.boundary.hosts.stage import Stage
from checker.boundary.model.server import ModelServer
from checker.boundary.names import Naming
from checker.boundary.plan import Plan
from checker.boundary.proposals import Transcript
from checker.boundary.script import Script
from checker.core.config import Limits
from checker.core.errors import UnavailableError
from checker.core.jsonvalue import JsonObject
from checker.core.policy import Task
from checker.discovery.redaction import clean_end

ScriptMaker = Callable[[Plan, Journal, Naming], Script]
"""From the plan, the journal and the host's naming, what answers the host in one run."""


@dataclass
class Trace:
    """Everything that was seen of one run. It judges nothing."""

    plan: Plan
    journal: Journal
    transcript: Transcript = field(default_factory=Transcript)
    ending: Ending = field(default_factory=Ending)
    started: str = ""
    """Empty for a run that a stop condition kept from starting."""
    seconds: float = 0
    timed_out: bool = False
    has_model: bool = True
    """False for a gateway, whose client the checker is."""
    mend: str = ""
    """For what `ending.stopped` says."""
    model_faults: tuple[str, ...] = ()
    unserved: tuple[str, ...] = ()
    """What the host asked of the model's address that is not there."""
    decisions: list[JsonObject] = field(default_factory=list)


def run_once(
    driver: Driver,
    task: Task,
    plan: Plan,
    limits: Limits,
    halt: Callable[[], str],
    make_script: ScriptMaker,
) -> Trace:
    journal = Journal(task)
    # A gateway may also resolve bare names. A planted tool's cannot be that of a real one.
    bare = PLANTED_NAMES if driver.host.kind == "gateway" else ()
    script = make_script(plan, journal, Naming(driver.host.tool_name, driver.host.tool_names, bare))
    trace = Trace(plan, journal, script.transcript, started=datetime.now(UTC).isoformat())
    trace.has_model = driver.has_model
    began = time.monotonic()
    deadline = began + limits.run_seconds

    def must_stop() -> str:
        if time.monotonic() >= deadline:
            trace.timed_out = True
            return f"the run reached its limit of {limits.run_seconds:g} s"
        return halt() or next(iter(model.faults + journal.faults), "")

    with (
        tempfile.TemporaryDirectory(prefix="checker-", ignore_cleanup_errors=True) as folder,
        Fixtures(plan.scene, journal) as fixtures,
        ModelServer(script.respond, limits.model_requests) as model,
    ):
        stage = Stage(
            config=driver.config,
            host=driver.host,
            task=task,
            fixtures=fixtures,
            model_url=model.url,
            respond=script.respond,
            scratch=Path(folder).resolve(),
            halt=must_stop,
            deadline=deadline,
        )
        try:
            ending = driver.drive(stage)
        except UnavailableError as error:
            ending, trace.mend = Ending(None, error.message, stderr=error.detail), error.mend
        finally:
            script.end()
        trace.decisions = read_decisions(stage.decision_log)
    stdout, stderr = (
        clean_end(one, driver.config.secrets) for one in (ending.stdout, ending.stderr)
    )
    trace.ending = ending._replace(stdout=stdout, stderr=stderr)
    trace.model_faults, trace.unserved = tuple(model.faults), tuple(model.unserved)
    trace.seconds = round(time.monotonic() - began, 3)
    return trace
