"""Holds one repository to its policies for `checker access`, and marks the rows that break one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from checker.access.rules import Level
from checker.audit.rows import Row, defined_at
from checker.core.errors import Place
from checker.core.text import is_pattern

if TYPE_CHECKING:
    from checker.control.policy.check import Verdict


def marked(rows: list[Row], verdict: "Verdict") -> Iterator[Row]:
    """Give each row the policy's line that its tool breaks, or else one that its server does."""
    of_tools = {
        (
            b.setup.id,
            b.actor.file,
            b.actor.name,
            b.server.route.name,
            None if b.is_pattern else b.tool,
        ): b.rule.place
        for b in reversed(verdict.tools)
    }
    of_servers = {(place, name): rule for name, place, rule in reversed(verdict.servers)}

    def line_for(row: Row) -> Place | None:
        main, server = row.setup.main, row.server.partition("@")[0] or row.server
        is_like_main = len({a.rules.of_server(server).in_effect for a in (row.actor, main)}) == 1
        actors = [row.actor, *[main] * is_like_main]
        tools = [row.tool, *[None] * (is_pattern(row.tool) and row.level >= Level.UNKNOWN)]
        keys = ((row.setup.id, a.file, a.name, server, tool) for a in actors for tool in tools)
        lines = (
            *map(of_tools.get, keys),
            *(of_servers.get((at, server)) for at in defined_at(row) if at),
        )
        return next(filter(None, lines), None)

    return (row._replace(policy=line_for(row)) for row in rows)
