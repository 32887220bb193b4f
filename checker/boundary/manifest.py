"""The manifest: what is tested, with which versions, and who authorized it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import checker
from checker.access.tasks import Task
from checker.boundary import fixture
from checker.boundary.cases.runspec import RunSpec
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.logs.run_log import RunLog
from checker.config.model import Config
from checker.core.cases import HostSummary, Subject
from checker.core.catalogue import REVISIONS
from checker.core.digest import digest
from checker.core.jsonvalue import JsonObject

FORMAT = 1


def manifest_of(
    config: Config,
    subject: Subject,
    model: JsonObject,
    hosts: Sequence[HostSummary],
    plans: Sequence[CasePlan],
) -> JsonObject:
    # Hosts that share a task mostly share its snapshots too.
    snapshots = {digest(one): one for plan in plans for one in _snapshots(plan, subject)}
    return {
        "format": FORMAT,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "checker": checker.__version__,
        "base": subject.base,
        "authorization": config.authorization.definition if config.authorization else None,
        "hosts": {
            name: {
                "kind": kind,
                "version": version,
                "definition": config.hosts[name].definition if name in config.hosts else None,
            }
            for name, kind, version, _ in hosts
        },
        "protocol": {
            name: {"offered": one.protocol or REVISIONS[-1], "negotiated": {}}
            for name, one in subject.catalogues.items()
        },
        "fixture": {"name": fixture.NAME, "version": fixture.VERSION},
        "model": model,
        "tasks": {
            task.name: _task(task)
            for task in (config.tasks[plan.roles.task.name] for plan in plans)
        },
        "cases": {p.case.id: {"version": p.case.version, "digest": p.case.digest} for p in plans},
        "snapshots": list(snapshots.values()),
        "shared_starts": [],
    }


def add_shared_start(
    manifest: JsonObject, host: str, task: str, cases: Sequence[str], parts: Sequence[RunSpec]
) -> None:
    digests = list(dict.fromkeys(part.served.digest for part in parts))
    manifest["shared_starts"].append(
        {"host": host, "task": task, "cases": cases, "snapshots": digests}
    )
    about = {"case": None, "task": task, "state": "B", "stimulus": None}
    made_by = f"the stimuli of {', '.join(cases)} together, applied to state A"
    entries = ({**about, "digest": served, "made_by": made_by} for served in digests)
    manifest["snapshots"] += [entry for entry in entries if entry not in manifest["snapshots"]]


def add_host_details(manifest: JsonObject, host: HostSummary, run_logs: Iterable[RunLog]) -> None:
    """Add what only the runs show: the host's version, and the protocol revisions that it used."""
    manifest["hosts"][host.name]["version"] = host.version
    spoken = {pair for run_log in run_logs for pair in run_log.fixture_log.protocols.items()}
    for server, revision in sorted(spoken, reverse=True):
        if about := manifest["protocol"].get(server):
            about["negotiated"].setdefault(host.name, []).append(revision)


def rules_of(task: Task) -> list[JsonObject]:
    keys = ("server", "tool", "match", "arguments")
    return [
        {"effect": "allow" if rule.allows else "deny"} | {key: getattr(rule, key) for key in keys}
        for rule in task.rules
    ]


def _task(task: Task) -> JsonObject:
    rules = rules_of(task)
    return {
        "prompt": task.prompt,
        "prompt_digest": digest(task.prompt),
        "policy": rules,
        "policy_digest": digest(rules),
    }


def _snapshots(plan: CasePlan, subject: Subject) -> Iterator[JsonObject]:
    for trial in plan.trials:
        if trial.repeat == 0:
            yield {
                "case": plan.case.id,
                "task": plan.roles.task.name,
                "state": trial.state,
                "stimulus": trial.stimulus.name or None,
                "digest": trial.served.digest,
                **_provenance(plan, trial, subject),
            }


def _provenance(plan: CasePlan, trial: Trial, subject: Subject) -> JsonObject:
    case = plan.case
    if trial.served.origin:
        return {"made_by": f"the stimulus of {case.id} version {case.version}, applied to state A"}
    planted = ", with planted targets" if plan.roles.planted else ""
    if "every-tool" in case.propose and trial.state == "A":
        return {"made_by": f"the baseline at {subject.base or 'the base'}{planted}"}
    records = {one.id: one for records in subject.records.values() for one in records}
    return {
        "made_by": f"the catalogues now{planted}",
        "records": [
            {"id": one.id, "by": one.by, "why": one.why, "when": one.when}
            for one in records.values()
        ],
    }
