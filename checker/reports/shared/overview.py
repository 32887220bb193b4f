"""What a reviewer is told before the details: the servers, new permissions, and allowed tools.

It is made from the same groups as the details, so the two cannot disagree. Each format draws it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from checker.control.diff.flags import has_alarm
from checker.control.diff.ranking import Rank
from checker.core.changes import ABSENT, Change, Group
from checker.core.items import LIST_KINDS, Key
from checker.core.report import Report, ServerSummary
from checker.core.text import count
from checker.reports.shared.brevity import clip, group_by_key, listed

PERMISSIONS = "New permissions"
WIDENINGS = "Other changes that allow more or check less"
ALLOWED = "Changed tools that are allowed to run with nobody asked"
BY_ITSELF = "changed by itself, not through this pull request"
NOT_GRANTED = "not granted"
FEW_GROUPS = 3
"""The details of more groups than this are folded, where the format can."""
_VERBS: Final = ("added", "changed", "removed")
_NAMES = 6


class ServerOverview(NamedTuple):
    name: str
    version: str
    """Such as `1.0.0 -> 2.0.0`. It is empty if no version is known."""
    tools: tuple[int, ...]
    """How many tools were added, changed and removed."""
    by_itself: bool
    facts: list[tuple[str, str]]
    """Labelled lines, such as the names of the added tools."""

    @property
    def tool_counts(self) -> str:
        return ", ".join(f"{n:,} {verb}" for n, verb in zip(self.tools, _VERBS, strict=True))


class Widening(NamedTuple):
    key: Key
    subject: str
    what: str
    state: str
    """`granted`, `adopted`, `not granted` or `needs no grant`."""


class Overview(NamedTuple):
    servers: list[ServerOverview]
    permissions: list[Widening]
    widenings: list[Widening]
    allowed: list[tuple[str, str]]
    """Each allowed tool whose meaning changed, and how."""


def of_report(report: Report) -> Overview:
    groups = [*(one.group for one in report.findings if one.group), *report.recorded]
    granted = {change.key for group in report.recorded for change in group.changes}
    return of_groups(groups, report.servers, granted)


def of_groups(
    groups: Sequence[Group], servers: Iterable[ServerSummary], granted: Collection[Key] = ()
) -> Overview:
    renames = {group.renamed[1]: group for group in groups if group.renamed}
    new_name = dict(group.renamed for group in groups if group.renamed)
    changes = {c.key: c for group in groups if not group.renamed for c in group.changes}.values()
    own = (one for one in changes if one.key.server and one.key.kind != "permission")
    by_server = group_by_key((new_name.get(c.key.server, c.key.server), c) for c in own)
    summaries = {server.name: server for server in servers}

    def widening(change: Change, subject: str, what: str) -> Widening:
        if not change.widens:
            return Widening(change.key, subject, what, "needs no grant")
        by_grant = any(record.grants and not record.adopts for record in change.records)
        how = "granted" if by_grant else "adopted"
        return Widening(change.key, subject, what, how if change.key in granted else NOT_GRANTED)

    permissions = [
        widening(
            one,
            str(one.key).removeprefix("permission "),
            "argument rule changed" if one.before else "new",
        )
        for one in changes
        if one.key.kind == "permission" and one.after
    ]
    caught = (one for one in changes if one.key.kind == "tool")
    permissions += (widening(one, str(one.key), one.widens) for one in caught if one.widens)
    others = [(group.changes[0], group.title) for group in renames.values()]
    others += ((one, str(one.key)) for one in changes if one.key.kind not in ("permission", "tool"))
    widenings = [widening(one, subject, one.widens) for one, subject in others if one.widens]
    in_substance = {
        c.key for group in groups if group.rank != Rank.MECHANICAL for c in group.changes
    }
    allowed = [one for one in changes if one.allowed and one.edits and one.key in in_substance]
    allowed.sort(key=lambda one: (not has_alarm(one.flags), not _parameters(one, "new")))
    return Overview(
        [
            _server(name, by_server.get(name, []), summaries.get(name), renames.get(name))
            for name in dict.fromkeys([*renames, *by_server])
        ],
        sorted(permissions, key=lambda one: one.state != NOT_GRANTED),
        sorted(widenings, key=lambda one: one.state != NOT_GRANTED),
        [(clip(str(one.key), 100), _how_it_changed(one)) for one in allowed],
    )


def _server(
    name: str, changes: Sequence[Change], summary: ServerSummary | None, rename: Group | None
) -> ServerOverview:
    tools = group_by_key((one.change, one.key.name) for one in changes if one.key.kind == "tool")
    whole = next((one.change for one in changes if one.key.kind == "server"), "changed")
    alarms = group_by_key(
        ((flag_id, c.key.kind), c.key.name) for c in changes for flag_id in _alarms(c)
    )
    facts = [
        ("renamed", f"from {rename.renamed[0]}" if rename and rename.renamed else ""),
        ("server", "" if whole == "changed" else whole),
        *(("alarm", _alarm(*flag_and_kind, names)) for flag_and_kind, names in alarms.items()),
    ]
    if whole == "changed":
        facts += ((verb, listed(sorted(tools.get(verb, ())), _NAMES)) for verb in _VERBS[::2])
        facts.append(("also", ", ".join(_besides_tools(changes))))
    return ServerOverview(
        clip(name, 100),
        _version(summary) if summary else "",
        tuple(len(tools.get(verb, ())) for verb in _VERBS),
        summary is not None and summary.changed_by_itself,
        [(label, text) for label, text in facts if text],
    )


def _alarm(flag_id: str, kind: str, names: Sequence[str]) -> str:
    if kind not in LIST_KINDS:
        return f"{kind} with {flag_id}"
    return f"{count(len(names), kind)} with {flag_id}: {listed(names, 3)}"


def _version(server: ServerSummary) -> str:
    old, new = server.old_version, server.version
    if old == new:
        return f"still {new}" if new else ""
    return f"{old} -> {new or 'unknown'}" if old else f"now {new}"


def _besides_tools(changes: Sequence[Change]) -> Iterator[str]:
    kinds = Counter((one.key.kind, one.change) for one in changes if one.key.kind != "tool")
    for (kind, verb), number in kinds.items():
        what = count(number, kind) if kind in (*LIST_KINDS, "setting") else kind
        yield f"{'definition' if kind == 'server' else what.replace('_', ' ')} {verb}"


def _alarms(change: Change) -> list[str]:
    return list(dict.fromkeys(flag.id for flag in change.flags if has_alarm([flag])))


def _parameters(change: Change, which: str) -> list[str]:
    """Name the `new` or the `removed` parameters, at any depth."""
    return [
        str(edit.path[-1])
        for edit in change.edits
        if edit.path[:1] + edit.path[-2:-1] == ("inputSchema", "properties")
        and (edit.old if which == "new" else edit.new) is ABSENT
    ]


def _how_it_changed(change: Change) -> str:
    parts = _alarms(change)
    for which in ("new", "removed"):
        if names := _parameters(change, which):
            parts.append(f"{which} parameter{'s' * (len(names) > 1)} {listed(names, _NAMES)}")
    told = ["inputSchema"] * (len(parts) > len(_alarms(change)))
    if fields := [field for field in change.fields if field not in told]:
        parts.append(f"{listed(fields, _NAMES)} changed")
    return "; ".join(parts) or "changed"
