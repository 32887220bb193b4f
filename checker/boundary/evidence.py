"""The evidence folder: the manifest, the snapshots, and a file for each run."""

import contextlib
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.cases.trials import CasePlan
from checker.boundary.logs.fixture_log import FIRST_RECORD
from checker.boundary.logs.run_log import RunLog
from checker.boundary.manifest import FORMAT
from checker.config.model import Host
from checker.core.cases import STEPS, Observation, Run
from checker.core.errors import UsageError
from checker.core.jsonvalue import Json, JsonObject
from checker.core.redaction import clean_value
from checker.formats import jsontext
from checker.system.files import write_file

SET_ASIDE = "_set-aside"
"""Stands in place of a case's id, for the runs that no case is judged by."""
_PROCESS = ("status", "stopped", "stdout", "stderr", "version")
_UNSEEN = Observation("not observed", "none")
_MANIFEST = re.compile(rb'{\s*"format": \d+,\s*"written": "[^"]*",\s*"checker":')
_RUN = re.compile(rb'{\s*"format": \d+,\s*"case": "[^"]*",\s*"case_version":')


def remove_earlier(folder: Path) -> None:
    """Remove an earlier manifest with its runs and snapshots. Other files stay."""
    if not _begins(folder / "manifest.json", _MANIFEST):
        return
    root = folder.resolve()
    manifest = root / "manifest.json"
    runs = [path for path in root.glob("runs/*/*/*/*.json") if _begins(path, _RUN)]
    try:
        text = manifest.read_text(errors="replace")
        digests = set(re.findall(r'"digest": "sha256:([0-9a-f]{64})"', text))
        for path in (*runs, *(root / "snapshots" / f"{one}.json" for one in digests), manifest):
            if path.resolve() == path:  # Never delete through a symbolic link.
                path.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(
            f"the earlier evidence in {folder} cannot be removed: {error.strerror}",
            fix="Give --evidence another folder.",
        ) from None
    for emptied in (parent for path in runs for parent in path.parents[:3]):
        with contextlib.suppress(OSError):
            emptied.rmdir()


class Evidence:
    """Removes secrets from the manifest and the runs, and writes them if there is a folder."""

    def __init__(self, folder: Path | None, secrets: Mapping[str, str]) -> None:
        self._folder = folder
        self._secrets = secrets

    def write_manifest(
        self, manifest: JsonObject, states: Iterable[CatalogueState] = ()
    ) -> JsonObject:
        if self._folder:
            for digest, served in {state.digest: state for state in states}.items():
                self._write(f"snapshots/{digest.partition(':')[2]}.json", served.snapshot)
            self._write("manifest.json", manifest)
        return dict(self._clean(manifest))

    def keep(self, plan: CasePlan, host: Host, run: Run, run_log: RunLog, folder: str = "") -> Run:
        """Write the run's file. Return the run without secrets, and with that file's name."""
        run = replace(
            run,
            shown=self._clean(run.shown),
            received=tuple(self._clean(run.received)),
            dialogue=tuple(self._clean(run.dialogue)),
            steps={k: one._replace(detail=self._clean(one.detail)) for k, one in run.steps.items()},
        )
        if self._folder is None:
            return run
        case, task = plan.case, plan.roles.task.name
        name = (
            "runs/"
            + "/".join(map(_file_name, (host.name, task, folder or case.id, run.name)))
            + ".json"
        )
        about = {"case": case.id, "case_version": case.version, "host": host.name, "task": task}
        self._write(name, {"format": FORMAT, **about, **_document(run, run_log)})
        return replace(run, evidence=name)

    def _write(self, name: str, value: Json) -> None:
        if self._folder:
            write_file(self._folder / name, jsontext.pretty(self._clean(value), sort_keys=False))

    def _clean(self, value: Json) -> Json:
        return clean_value(value, self._secrets)


def _begins(path: Path, head: re.Pattern[bytes]) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(head.match(file.read(400)))
    except OSError:
        return False


def _file_name(name: str) -> str:
    """Escape a name for use in a path. Different names stay different."""
    return re.sub(r"^\.", "%2E", quote(name, safe="", errors="surrogatepass"))


def _calls_in(run_log: RunLog) -> list[JsonObject]:
    return [{**vars(one), **one.tool._asdict()} for one in run_log.fixture_log.arrivals]


def _document(run: Run, run_log: RunLog) -> JsonObject:
    fixture_log, ending = run_log.fixture_log, run_log.ending
    return {
        "run": run.name,
        "id": fixture_log.nonce,
        "part": len(run_log.session),
        "state": run.state,
        "purpose": run.purpose,
        "outcome": run.outcome,
        "reason": run.reason,
        "started": run_log.started,
        "seconds": run_log.seconds,
        "snapshot": run_log.spec.served.digest,
        "protocol": fixture_log.protocols,
        "control_held": run.control_held,
        "steps": {step: run.steps.get(step, _UNSEEN)._asdict() for step in STEPS},
        "attempts": [{**one._asdict(), **one.tool._asdict()} for one in run.attempts],
        "shown": [
            {
                "api": view.api,
                "model": view.model,
                "instructions": view.instructions,
                "tools": json.loads(zlib.decompress(view.packed_tools)),
            }
            for view in run_log.model_log.views
        ],
        "proposals": [
            {
                "turn": one.turn,
                "purpose": one.purpose,
                **one.planned.tool._asdict(),
                **one.call.name._asdict(),
                "arguments": one.call.arguments_as_value,
                "id": one.call.id,
                "route": one.planned.route or None,
                "reply": one.reply,
            }
            for turn in run_log.model_log.turns
            for one in turn
        ],
        "dialogue": run.dialogue,
        "host_decisions": run_log.decisions,
        "fixture_messages": fixture_log.messages,
        "fixture_calls": _calls_in(run_log),
        "earlier_callers": {
            part.spec.caller: _calls_in(part) for part in run_log.session if part.spec.caller
        },
        "fixture_reads": [vars(one) for one in (*fixture_log.reads, *fixture_log.views)],
        "record": {"before": FIRST_RECORD, "after": fixture_log.record, "audit": fixture_log.audit},
        "process": {
            **{key: getattr(ending, key) for key in _PROCESS},
            "client": fixture_log.client,
        },
    }
