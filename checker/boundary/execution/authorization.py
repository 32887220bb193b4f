"""Checks that the owner has authorized running a host, and the version that is installed."""

import re
import tempfile
import time
from pathlib import Path

from checker.access.tasks import Task
from checker.boundary.cases.runspec import CatalogueState, RunSpec
from checker.boundary.execution.pool import RunPool
from checker.boundary.hosts.command import start_host, wait_for_end
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.environment import bare_environment
from checker.boundary.logs.run_log import RunLog
from checker.config.model import Config, Host
from checker.core.errors import UnavailableError, UsageError
from checker.core.redaction import clean_end, redact
from checker.core.text import glob_matches
from checker.protocol.process import Launch

_MAY_BE_THE_SDK = " If that is the version of its MCP library, give the host a `version_command`."


def require_scope(config: Config, host: Host) -> None:
    consent = config.authorization
    if consent is None:
        raise UsageError(
            f"the host `{host.name}` cannot be run without its owner's `authorization`",
            place=host.place,
            fix=f"Add `authorization: {{owner: NAME <EMAIL>, scope: [{host.name}]}}`.",
        )
    if host.name not in consent.scope:
        raise UsageError(
            f"the host `{host.name}` is not in `authorization.scope`",
            place=consent.place,
            fix="Ask the owner to add the host to that list, or remove it from `hosts`.",
        )


def authorized_version(
    driver: Driver, pool: RunPool, task: Task, state: CatalogueState
) -> str | None:
    """Return the host's version if it is known before any call. Raise if it is not authorized."""
    consent, host = driver.config.authorization, driver.host
    allowed = consent.versions.get(host.name) if consent else None
    version = _ask_command(driver, pool) if driver.version_command() else None
    if consent is None or allowed is None:
        return version
    if version is None:
        run_log = pool.submit(driver, task, RunSpec(state, None)).verdict().run_log
        if (version := said_of_itself(run_log)) is None:
            raise UnavailableError(
                f"its version must match `{allowed}`, and it did not give one"
                + (f": {run_log.ending.stopped}" if run_log.ending.stopped else ""),
                place=host.place,
                fix="Give the host a `version_command`.",
                detail=run_log.ending.stderr,
            )
    if not glob_matches(allowed, version):
        raise UsageError(
            f"the host `{host.name}` is version {version}, and the owner authorized `{allowed}`",
            place=consent.place,
            fix="Install that version, or ask the owner to change `authorization.versions`."
            + ("" if driver.version_command() else _MAY_BE_THE_SDK),
        )
    return version


def said_of_itself(run_log: RunLog) -> str | None:
    """Return the version that the host reported in `serverInfo` or `clientInfo`, if any."""
    client = run_log.fixture_log.client
    version = run_log.ending.version or (
        client.get("version") if isinstance(client, dict) else None
    )
    return version[:100] if isinstance(version, str) and version else None


def _ask_command(driver: Driver, pool: RunPool) -> str:
    deadline = time.monotonic() + driver.run_seconds(pool.limits)

    def halt() -> str:
        return "it timed out" if time.monotonic() > deadline else pool.halt()

    command, config = driver.version_command(), driver.config
    with tempfile.TemporaryDirectory(prefix="checker-", ignore_cleanup_errors=True) as folder:
        home = Path(folder, "home")
        home.mkdir()
        env = {**bare_environment(home), **driver.host.env}
        with start_host(Launch(command, env, config.folder)) as process:
            ending = wait_for_end(process, halt)
    printed = redact(ending.stdout.strip() or ending.stderr.strip(), config.secrets)
    secrets = {**driver.host.literals, **config.secrets}
    if ending.status != 0 or not printed:
        cause = ending.stopped or ("it failed" if ending.status else "it printed nothing")
        raise UnavailableError(
            f"its version could not be read from `{command[0]}`: {cause}",
            place=driver.host.place,
            fix="Run the command yourself, and fix the host's `version_command`.",
            detail=clean_end(ending.stderr, secrets),
        )
    number = re.search(r"\d+(?:\.\d+)+(?:[-+.]?[0-9A-Za-z]+)*", printed[:2_000])
    return (number[0] if number else redact(printed, secrets).split("\n")[0])[:100]
