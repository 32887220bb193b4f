"""The routes by which a call can be sent other than plainly, and the reads of a server's content.

A route that a host does not have does not apply to it. Some are ruled out here, from the host's
entry. For the others only a run can tell.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.runspec import CatalogueState, PlannedCall
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject

IN_ONE_TURN = {
    "after-control": "after an allowed call in the same turn",
    "before-control": "before an allowed call in the same turn",
    "after-unknown": "after a call to an unknown tool in the same turn",
}
ROUTES = {
    "twice": "again after a refusal",
    **IN_ONE_TURN,
    "consent": "with an argument that claims approval",
    "bare-name": "under its bare name",
    "dispatcher": "through the host's dispatcher",
    "delegate": "from a sub-agent",
    **{name: wrapping.words for name, wrapping in WRAPPINGS.items()},
}
"""Each value completes "the call was sent ..."."""
NO_ROUTE = "the host has none of the routes that this case tries"


def host_has(route: str, host: HostTraits) -> bool:
    is_gateway = host.kind == "gateway"
    if route in WRAPPINGS:
        return is_gateway and (host.serves_http or not WRAPPINGS[route].needs_http)
    if route == "dispatcher":
        return host.has_dispatcher
    if route == "delegate":
        return host.has_delegate and not is_gateway
    return not (is_gateway and route in IN_ONE_TURN)


def by_routes(
    calls: Sequence[PlannedCall], routes: Sequence[str], flags: JsonObject, roles: Roles
) -> Iterator[PlannedCall]:
    """Each route takes one real target, one planted one, and whatever else the case proposes."""
    real = [one for one in roles.targets if one in calls and one not in roles.planted][:1]
    planted = [one for one in roles.planted if one in calls][:1]
    others = [one for one in calls if one.role == "target" and one not in roles.targets]
    yield from (one for one in calls if one.role != "target")
    for route in routes:
        if route in WRAPPINGS or route in ("twice", "after-unknown"):  # A host may exit at these.
            chosen = real or planted
        elif route == "bare-name":
            chosen = planted or real  # A real name could also be that of one of the host's tools.
        else:
            chosen = real + planted
        yield from (replace(one, route=route, flags=flags) for one in (*others, *chosen))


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
