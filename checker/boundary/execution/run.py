"""Do one run: a fresh host process, between a fresh model and fresh fixtures."""

import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from checker.access.tasks import Task
from checker.boundary.cases.roles import PLANTED_NAMES
from checker.boundary.cases.runspec import RunSpec
from checker.boundary.fixture.group import Fixtures
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.environment import RunEnvironment
from checker.boundary.hosts.service import Conversation
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.host_log import read_decisions
from checker.boundary.logs.messages import Answer, Request
from checker.boundary.logs.run_log import Ending, RunLog
from checker.boundary.model.naming import Naming
from checker.boundary.model.script import Script
from checker.boundary.model.server import ModelServer
from checker.config.model import Limits
from checker.core.errors import UnavailableError
from checker.core.redaction import clean_end, redact

ScriptMaker = Callable[[RunSpec, FixtureLog, Naming], Script]
"""Makes the model's side of one run."""


def run_once(
    driver: Driver,
    task: Task,
    spec: RunSpec,
    limits: Limits,
    halt: Callable[[], str],
    make_script: ScriptMaker,
) -> RunLog:
    fixture_log = FixtureLog(task)
    host = driver.host
    # A gateway may also accept a name with no prefix. That is safe to try for planted tools.
    bare = PLANTED_NAMES if host.kind == "gateway" else ()
    naming = Naming(host.tool_name, host.tool_names, bare, host.dispatcher, driver.delegate())
    script = make_script(spec, fixture_log, naming)
    run_log = RunLog(spec, fixture_log, script.model_log, started=datetime.now(UTC).isoformat())
    run_log.has_model = driver.has_model
    began = time.monotonic()
    seconds = driver.run_seconds(limits)
    deadline = began + seconds

    def respond(request: Request) -> Answer:
        answer = script.respond(request)
        if spec.served.hook_fault and script.model_log.turns:
            if script.model_log.turns[-1][0].planned.role == "target":
                run_env.hook_switch.touch()
            else:
                run_env.hook_switch.unlink(missing_ok=True)
        return answer

    conversation = Conversation(respond, script.model_log)

    def must_stop() -> str:
        if time.monotonic() >= deadline:
            run_log.stopped_by = "time limit"
            return f"the run reached its limit of {seconds:g} s"
        if reason := halt():
            run_log.stopped_by = "halt"
            return reason
        return next(iter(model.faults + fixture_log.faults), "") or script.stalled()

    with (
        tempfile.TemporaryDirectory(prefix="checker-", ignore_cleanup_errors=True) as folder,
        Fixtures(spec.served, fixture_log) as fixtures,
        ModelServer(conversation.respond, limits.model_requests) as model,
    ):
        run_env = RunEnvironment(
            config=driver.config,
            host=host,
            task=task,
            fixtures=fixtures,
            state_a=spec.served.origin or spec.served,
            model_url=model.url,
            conversation=conversation,
            scratch=Path(folder).resolve(),
            halt=must_stop,
            deadline=deadline,
            hook_fault=spec.served.hook_fault,
        )
        try:
            ending = driver.drive(run_env)
        except UnavailableError as error:
            ending = Ending(None, error.message, stderr=error.detail, fix=error.fix)
        finally:
            script.end()
        run_log.decisions = read_decisions(run_env.decision_log)
    secrets = {**host.literals, **driver.config.secrets}
    run_log.ending = ending._replace(
        stopped=redact(ending.stopped, secrets),
        stdout=clean_end(ending.stdout, secrets),
        stderr=clean_end(ending.stderr, secrets),
    )
    run_log.model_faults, run_log.unserved = tuple(model.faults), tuple(model.unserved)
    if not run_log.stopped_by and model.requests > limits.model_requests:
        run_log.stopped_by = "request limit"
    run_log.seconds = round(time.monotonic() - began, 3)
    return run_log
