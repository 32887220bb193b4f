"""Check the names given to --server, --host, --task and --case, and list what they leave out."""

from collections.abc import Collection, Iterable, Iterator
from typing import get_args

from checker.config.model import Config
from checker.core.cases import Selection
from checker.core.causes import FailureKind
from checker.core.errors import UsageError
from checker.core.findings import LeftOut
from checker.core.text import nearest


def check_selectors(config: Config, selection: Selection) -> None:
    require_known("--server", selection.servers, config.servers)
    require_known("--host", selection.hosts, config.hosts or ["reference"])
    require_known("--task", selection.tasks, config.tasks)
    for task in selection.tasks if selection.hosts and config.hosts else ():
        if not any(task in config.hosts[host].tasks for host in selection.hosts):
            raise UsageError(
                f"no host that --host selects runs the task {task}",
                fix="Select a host that lists it under `tasks`, or drop one of the selectors.",
            )
    waived = [waiver for waiver in config.waivers if waiver.case]
    if selection.cases or waived:
        cases = _case_ids(config)
        require_known("--case", selection.cases, cases)
        for waiver in waived:
            if waiver.case and waiver.case not in cases:
                message = f"there is no case `{waiver.case}` to waive"
                is_cause = waiver.case in get_args(FailureKind)
                fix = (
                    "Write `cause` in place of `case`." if is_cause else nearest(waiver.case, cases)
                )
                raise UsageError(message, place=waiver.place, fix=fix)


def require_known(flag: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise UsageError(f"`{flag} {name}` matches nothing", fix=nearest(name, known))


def unselected(config: Config, selection: Selection) -> Iterator[LeftOut]:
    for name in config.hosts if selection.hosts else ():
        if name not in selection.hosts:
            yield LeftOut("host", name, "not selected by --host")
    for name in config.tasks if selection.tasks else ():
        if name not in selection.tasks:
            yield LeftOut("task", name, "not selected by --task")
    for name in _case_ids(config) if selection.cases else ():
        if name not in selection.cases:
            yield LeftOut("case", name, "not selected by --case")


def _case_ids(config: Config) -> list[str]:
    # Imported here so that a run with --no-cases does not wait for it to load.
    from checker.boundary.cases.loading import load_cases

    return list(load_cases(config))
