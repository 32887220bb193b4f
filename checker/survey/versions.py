"""The version of each server at the base and now. It is shown, and never compared by a rule.

A version in the server's definition is the one that the team chose, so it comes first. Many servers
report their SDK's version as their own.
"""

import re
from collections.abc import Mapping

from checker.config.pins import fetched
from checker.control.diff import renames
from checker.control.state.comparison import Comparison
from checker.core.digest import canonical
from checker.core.jsonvalue import Json, value_at
from checker.core.report import ServerSummary
from checker.store.config_items import StoredServer
from checker.survey.gather import Survey

_VERSION = re.compile(r"[\w.+-]{1,64}", re.ASCII).fullmatch
_PIN = re.compile(r".+?(?:@sha256:(\w{12})\w*|(?:===?|[@:#])([\w.+-]{1,64}))").fullmatch
_THREE_NUMBERS = re.compile(r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}(?!\.?\d)")


def as_version(value: Json) -> str | None:
    return value if isinstance(value, str) and _VERSION(value) else None


def reported_version(server_info: Json) -> str | None:
    return as_version(value_at(server_info, "version"))


def reported_versions(survey: Survey) -> dict[str, str]:
    infos = {name: one.server_info for name, one in survey.catalogues.items()}
    return {name: version for name, info in infos.items() if (version := reported_version(info))}


def with_versions(
    servers: list[ServerSummary], comparison: Comparison, reported: Mapping[str, str]
) -> list[ServerSummary]:
    """`reported` has the version that each server gave in this run."""
    history = comparison.history
    recorded: dict[str, str] = {}
    for record in history.ledger.records:
        recorded |= {} if history.is_new(record) else record.versions
    old_name = {new: old for old, new in renames.among(comparison.since_base)}

    def completed(server: ServerSummary) -> ServerSummary:
        was = old_name.get(server.name, server.name)
        old = comparison.base_contents.config.servers.get(was)
        new = comparison.contents.config.servers.get(server.name)
        pairs = [
            (_pin(old), _pin(new)),
            (_only_in(old, new), _only_in(new, old)),
            (recorded.get(was) if old else None, reported.get(server.name)),
        ]
        known = [pair for pair in pairs if pair[1]] or [(None, None)]
        before, now = next((pair for pair in known if pair[0] not in (None, pair[1])), known[0])
        return server._replace(old_version=before, version=now)

    return list(map(completed, servers))


def _pin(server: StoredServer | None) -> str | None:
    words = server.command_line if server else []
    package = fetched(words[0], words[1:]) if words else None
    match = _PIN(package.package) if package and package.pinned else None
    return (match[1] or match[2]) if match else None


def _only_in(server: StoredServer | None, other: StoredServer | None) -> str | None:
    """Return the one version number that is in this server's definition and not in the other."""
    if server is None or other is None:
        return None
    ours, theirs = ({*_THREE_NUMBERS.findall(canonical(s.definition))} for s in (server, other))
    return str(*(ours - theirs)) if len(ours - theirs) == 1 else None
