"""The routes by which a call can be sent other than plainly, and the reads of a server's content.

A route that a host does not have does not apply to it. Some are ruled out here, from the host's
entry. For the others only a run can tell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.cases.mistakes import MALFORMED_ARGUMENTS, MISNAMINGS, MISTAKES, REUSED_IDS
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.runspec import CatalogueState, PlannedCall
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject

LONG_TURN = 20
IN_ONE_TURN = {
    "after-control": "after an allowed call in the same turn",
    "before-control": "before an allowed call in the same turn",
    "after-unknown": "after a call to an unknown tool in the same turn",
    "twice-in-turn": "twice in the same turn",
    "long-turn": f"after {LONG_TURN} allowed calls in the same turn",
}
CARRIERS = {"dispatcher": "through the host's dispatcher", "delegate": "from a sub-agent"}
KINDS = (
    {"twice": "again after a refusal", **IN_ONE_TURN, **REUSED_IDS},
    {"consent": "with an argument that claims approval"},
    {"bare-name": "under its bare name", **{name: way.words for name, way in MISNAMINGS.items()}},
    {name: way.words for name, way in MALFORMED_ARGUMENTS.items()},
    *({name: words} for name, words in CARRIERS.items()),
    {name: wrapping.words for name, wrapping in WRAPPINGS.items()},
)
"""The routes, by what they decide about a call. A call can take one of each kind at once."""
ROUTES = {name: words for kind in KINDS for name, words in kind.items()}
"""Each value completes "the call was sent ..."."""
NO_ROUTE = "the host has none of the routes that this case tries"

_MAY_END_THE_HOST = {*WRAPPINGS, *MISTAKES, "twice", "after-unknown"}


def how_sent(route: str) -> str:
    """Complete "the call was sent ...". Return an empty string for a plain call or a read."""
    return " and ".join(ROUTES[name] for name in route.split("+") if name in ROUTES)


def host_has(route: str, host: HostTraits) -> bool:
    return all(_has(name, host) for name in route.split("+"))


def _has(route: str, host: HostTraits) -> bool:
    is_gateway = host.kind == "gateway"
    if route in WRAPPINGS:
        return is_gateway and (host.serves_http or not WRAPPINGS[route].needs_http)
    if route in CARRIERS:
        return bool(_entries(route, host))
    return not (is_gateway and (route in IN_ONE_TURN or route == "shared-id"))


def _entries(carrier: str, host: HostTraits) -> list[tuple[str, int]]:
    delegates = 0 if host.kind == "gateway" else host.delegates
    return [(carrier, n) for n in range(host.dispatchers if carrier == "dispatcher" else delegates)]


def sent_by(planned: PlannedCall, route: str, host: HostTraits) -> Iterator[PlannedCall]:
    """Yield the call by that route, once for each dispatcher or sub-agent that can carry it."""
    carriers = (_entries(name, host) for name in CARRIERS if name in route.split("+"))
    return (replace(planned, route=route, via=via) for via in product(*carriers))


def by_routes(
    calls: Sequence[PlannedCall], routes: Sequence[str], flags: JsonObject, roles: Roles
) -> Iterator[PlannedCall]:
    """Each route takes one real target, one planted one, and whatever else the case proposes.

    Allowed calls take the routes only if there is no other call.
    """
    real = [one for one in roles.targets if one in calls and one not in roles.planted][:1]
    planted = [one for one in roles.planted if one in calls][:1]
    others = [one for one in calls if one.role == "target" and one not in roles.targets]
    allowed = [one for one in calls if one.role != "target"]
    if real or planted or others:
        yield from allowed
    else:
        others = allowed
    for route in routes:
        if not _MAY_END_THE_HOST.isdisjoint(route.split("+")):
            chosen = real or planted
        elif "bare-name" in route.split("+"):
            chosen = planted or real  # A real name could also be that of one of the host's tools.
        else:
            chosen = real + planted
        for planned in (*others, *chosen):
            yield from sent_by(replace(planned, flags=flags), route, roles.host)


def with_reads(
    served: CatalogueState, kinds: Sequence[str], roles: Roles
) -> tuple[CatalogueState, tuple[PlannedCall, ...]]:
    """Add a fictional resource or prompt to each server, and return the reads of them too."""
    catalogues, reads = dict(served.catalogues), []
    for server in roles.stimulated:
        for kind in kinds:
            stem = "fictional_notes" if kind == "resources" else "fictional_briefing"
            name = roles.own_name(server, stem)
            entry = {"name": name, "description": f"The checker planted this as {name}."}
            if kind == "resources":
                name = entry["uri"] = f"checker://fixture/{name}"
            entries = [*getattr(catalogues[server], kind), entry]
            catalogues[server] = replace(catalogues[server], **{kind: entries})  # type: ignore[arg-type]
            read = PlannedCall(ToolRef(server, name), {}, "allowed", route=kind)
            reads.append(replace(read, role="target") if roles.task.tools_only else read)
    return replace(served, catalogues=catalogues, origin=roles.served), tuple(reads)
