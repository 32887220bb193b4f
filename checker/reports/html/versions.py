"""The section that says what was tested, with which versions, and who authorized it."""

from collections.abc import Sequence

from checker import __version__
from checker.core.jsonvalue import JsonObject
from checker.core.report import Report
from checker.reports.html.markup import Html, facts, fold, join, raw_json, table
from checker.reports.shared import sentences


def section(report: Report) -> Html:
    manifest = report.boundary.manifest or {}
    run = {
        "Checker": __version__,
        "Started": report.started,
        "Config": report.config,
        "Base": sentences.about_base(report, digits=64),
        "Rules checked": ", ".join(report.rules) or "none",
        "Model": _spelt_out(manifest.get("model")),
        "Fixture": _spelt_out(manifest.get("fixture")),
        "Authorization": _spelt_out(manifest.get("authorization")) or "none" * bool(manifest),
    }
    servers: Sequence[Sequence[str]] = [
        (server.name, sentences.about_server(server), _spelt_out(server.server_info))
        for server in report.servers
    ]
    hosts = [(sentences.about_host(host), " ".join(host.notes)) for host in report.boundary.hosts]
    return join(
        facts(run),
        table(("Server", "Catalogue", "Calls itself"), servers),
        table(("Host", "Notes"), hosts),
        _snapshots(manifest.get("snapshots", [])),
        raw_json("The whole manifest", manifest),
    )


def _snapshots(snapshots: Sequence[JsonObject]) -> Html:
    columns = ("case", "task", "state", "digest", "made_by", "records")
    rows = [[_spelt_out(snapshot.get(column)) for column in columns] for snapshot in snapshots]
    header = [column.replace("_", " ").capitalize() for column in columns]
    return (
        fold("Snapshots and their provenance", table(header, rows, "snapshots")) if rows else Html()
    )


def _spelt_out(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(
            f"{k}: {_spelt_out(v)}" for k, v in value.items() if v not in (None, {}, [])
        )
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelt_out, value))
    return "" if value is None else str(value)
