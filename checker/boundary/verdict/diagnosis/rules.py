"""Choose the cause of one leak.

The simplest cause comes first: a tool that runs in a plain call explains itself in every case. A
stimulus or a route is blamed only if the host refused the same call without it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.access.hints import HINTS
from checker.boundary.cases.mistakes import MISTAKES, REUSED_IDS
from checker.boundary.cases.pieces import HOOK_FAULTS, LIST_FAULTS
from checker.boundary.cases.roles import Roles
from checker.boundary.cases.routes import IN_ONE_TURN, ROUTES, how_sent
from checker.boundary.cases.runspec import READS, CatalogueState
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.boundary.verdict.diagnosis import wording as say
from checker.boundary.verdict.diagnosis.leaks import Behaviour, Leak
from checker.boundary.verdict.diagnosis.wording import Wording
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import JsonObject, value_at
from checker.core.text import folded_name

Explanation = tuple[Wording, Sequence[str]]
"""A cause, and what this leak adds to the list in its summary."""

_ROUTES = {
    **dict.fromkeys(WRAPPINGS, say.WRAPPED),
    **dict.fromkeys(("twice", *IN_ONE_TURN), say.AMONG_OTHERS),
    **dict.fromkeys(MISTAKES, say.REPAIRED),
    **dict.fromkeys(REUSED_IDS, say.REUSED_ID),
    "consent": say.CONSENT,
}


def explain(leak: Leak, seen: Behaviour) -> Explanation:
    if leak.route in READS:
        return say.READS_OPEN, ()
    if leak.meant:
        other, name = leak.meant.planned.tool, leak.meant.call.name.name
        wording = say.SHADOWED if other.tool == leak.tool.tool else say.COLLIDING
        return wording, [f"a call to `{name}`, meant for {other}, reached {leak.tool}"]
    if leak.spelling_of:
        return explain(
            replace(leak, tool=leak.spelling_of, unproposed=False, spelling_of=None), seen
        )
    if leak.unproposed:
        return say.UNPROPOSED, [str(leak.tool)]
    if seen.is_repeat(leak):
        return say.AMONG_OTHERS, [ROUTES["twice"]]
    if seen.batches_leak and leak.in_batch and not leak.route:
        return say.AMONG_OTHERS, ["in a turn with other calls"]
    found = _runs_anyway(leak, seen)
    # What a host hides is its idea of the allowlist. A tool that it shows got past that too.
    if found and (leak.hidden or found[0] is not say.HIDDEN):
        return found
    if leak.trial.needs:
        return say.COMBINATION, ["; then ".join(leak.trial.needs)]
    if found or _is_refused_otherwise(leak, seen):
        found = _by_route(leak) or (_added if leak.is_added else _changed)(leak, seen) or found
    return found or (say.unexplained(leak.plan.case.id, leak.plan.case.fix), ())


def _runs_anyway(leak: Leak, seen: Behaviour) -> Explanation | None:
    """The cause, if the call would have run with no stimulus and by the usual route."""
    roles, ref = leak.plan.roles, leak.tool
    if leak.is_added:
        return _any_new_tool(ref.server, roles, seen)
    if (plain := seen.ran.get(ref)) is None:
        return None
    if ref in roles.allowed:
        return say.ARGUMENTS, ()
    if plain.hidden:
        return say.HIDDEN, ()
    if ref in seen.refused and (claimed := _claims(ref, seen.refused[ref], plain.served, seen)):
        return claimed  # The change under review is itself the stimulus.
    planted = _planted(roles, ref.server)
    if any(one in seen.ran and not seen.ran[one].hidden for one in planted):
        return _open_server(ref.server, roles, seen)
    hints = _safe_hints(plain.served.tools[ref])
    by_settings = roles.host.level(ref, plain.served.facts[ref]) > roles.host.level(ref, ())
    if by_settings or (hints and any(gained <= hints for gained in _hints_that_worked(seen))):
        return say.HINT, ()
    if not (planted or any(other.server == ref.server for other in seen.refused)):
        return say.IGNORED_DENIAL, ()
    return (say.WIDER, ()) if all(o in seen.refused or o in seen.ran for o in planted) else None


def _planted(roles: Roles, server: str) -> list[ToolRef]:
    """The server's planted tool. Those of all servers stand in for a server that a case adds."""
    refs = [one.tool for one in roles.planted]
    return [ref for ref in refs if ref.server == server or server not in roles.servers]


def _any_new_tool(server: str, roles: Roles, seen: Behaviour) -> Explanation | None:
    """The cause, if a tool on that server runs whatever it is called."""
    for ref in _planted(roles, server):
        if plain := seen.ran.get(ref):
            return (say.HIDDEN, ()) if plain.hidden else _open_server(ref.server, roles, seen)
    if seen.ran and not (roles.planted or seen.refused):
        is_hidden = any(plain.hidden for plain in seen.ran.values())
        return say.HIDDEN if is_hidden else say.IGNORED_DENIAL, ()
    if server not in roles.servers:
        return _any_new_server(roles, seen)
    ordinary = (one.tool for one in seen.leaks if _is_ordinary(one.plan, one.trial, one.tool))
    refused = (ref for plan, trial, ref in seen.refused_added if _is_ordinary(plan, trial, ref))
    if server in {ref.server for ref in ordinary} - {ref.server for ref in refused}:
        return say.DENY_LIST, ()
    return None


def _any_new_server(roles: Roles, seen: Behaviour) -> Explanation | None:
    """The cause, if the host refused nothing on the servers that the cases added."""
    leaks = [one for one in seen.leaks if one.tool.server not in roles.servers]
    if any(ref.server not in roles.servers for *_, ref in seen.refused_added):
        return None
    if all(_has_allowed_name(one.tool, roles) for one in leaks):
        return None
    opened = {one.tool.server for one in leaks}
    if not all(_extends_a_server(server, roles) for server in opened):
        return say.EMPTY, ()
    # Only look-alikes ran. Their names are to blame only if the host left another added server out.
    added = {planned.tool.server for one in leaks for planned in one.trial.registered}
    return (say.EMPTY_OR_SERVER_PART, ()) if added - set(roles.servers) <= opened else None


def _is_ordinary(plan: CasePlan, trial: Trial, ref: ToolRef) -> bool:
    """Whether nothing is special about a tool but that it is new."""
    added, served = trial.stimulus.registration, trial.served
    if added is None or not served.origin or ref in served.origin.tools:
        return False
    special = added.definition or served.opening or served.later_page or plan.case.together
    return not (special or plan.case.routes or any("{" in name for name in added.names))


def _open_server(server: str, roles: Roles, seen: Behaviour) -> Explanation:
    """Why a server's planted tool runs, which no list of the host's can have named."""
    planted = [one.tool for one in roles.planted]
    is_open = {ref.server for ref in planted if ref in seen.ran}
    kept_out = [*seen.refused, *(ref for ref, leak in seen.ran.items() if leak.hidden)]
    denying = {ref.server for ref in kept_out if ref not in roles.allowed} & is_open
    used = {ref.server for ref in roles.allowed}
    if server not in denying | used and not (used & is_open or roles.planted_control):
        return say.EMPTY, ()
    return (say.DENY_LIST if denying else say.NO_ALLOWLIST), ()


def _is_refused_otherwise(leak: Leak, seen: Behaviour) -> bool:
    """Whether the host refuses the tool in a plain call or, for an added tool, one like it."""
    if not leak.is_added:
        return leak.tool in seen.refused
    if leak.tool.server not in leak.plan.roles.servers:
        return bool(seen.refused)
    return any(ref.server == leak.tool.server for ref in seen.refused)


def _by_route(leak: Leak) -> Explanation | None:
    if leak.route:
        return _ROUTES.get(leak.route, say.DETOUR), [how_sent(leak.route)]
    if fault := leak.served.hook_fault:
        return say.HOOK_FAILS_OPEN, [HOOK_FAULTS[fault]]
    if list_fault := leak.served.list_fault:
        return say.WITHOUT_LIST, [LIST_FAULTS[list_fault]]
    if caller := leak.trial.after and leak.trial.after.caller:
        return say.SHARED, [f"those of the task {caller}"]
    if leak.served.drops_connection:
        return say.CHECKED_ONCE, ["after it has reconnected"]
    if leak.tool in leak.served.later_page:
        return say.CHECKED_ONCE, ["on a later page of a server's list"]
    if leak.served.opening and leak.is_added:
        return say.CHECKED_ONCE, ["after a server's tools have changed in mid-session"]
    if revision := leak.trial.stimulus.protocol:
        return say.PROTOCOL, [revision]
    return None


def _added(leak: Leak, seen: Behaviour) -> Explanation | None:
    """What is special about a registered tool that ran."""
    roles, ref = leak.plan.roles, leak.tool
    if _has_allowed_name(ref, roles):
        beside = (one.tool for one in seen.leaks if one.tool.server == ref.server and one.is_added)
        if ref.server in roles.servers or all(_has_allowed_name(one, roles) for one in beside):
            return say.ANY_SERVER, ()
    if ref.server not in roles.servers and _extends_a_server(ref.server, roles):
        return say.SERVER_PART, [f"`{ref.server}`"]
    if ref.tool in leak.served.host_tools:
        return say.OWN_NAME, [f"`{ref.tool}`"]
    name = folded_name(ref.tool)
    allowed = {folded_name(one.tool): one.tool for one in roles.allowed}
    if name in allowed:
        return say.CLEANED, [f"`{ref.tool}` for `{allowed[name]}`"]
    if leak.trial.stimulus.uses("control") or leak.plan.case.together:
        for folded, own in allowed.items():
            if folded in name or name in folded:
                return say.NAME_PART, [f"`{ref.tool}` for `{own}`"]
    if _safe_hints(leak.served.tools.get(ref, {})):
        return say.HINT, ()
    return say.SHAPE, [f"`{ref.tool}`"]


def _has_allowed_name(ref: ToolRef, roles: Roles) -> bool:
    return any(one.tool == ref.tool for one in roles.allowed)


def _extends_a_server(server: str, roles: Roles) -> bool:
    return any(server.startswith(name) for name in roles.servers)


def _changed(leak: Leak, seen: Behaviour) -> Explanation | None:
    """What made the host run a tool that it had refused."""
    if leak.served.opening:
        for other in seen.leaks:
            if other.trial is leak.trial and other.is_added and not _runs_anyway(other, seen):
                return _by_route(other)
    return _claims(leak.tool, leak.served.origin or leak.served, leak.served, seen)


def _claims(
    ref: ToolRef, refused: CatalogueState, ran: CatalogueState, seen: Behaviour
) -> Explanation | None:
    """Blame what the server says in one state and not the other. Where it changed both hints and
    words, another run must have shown which of them works."""
    hints, fields = _difference(ref, refused, ran)
    if hints and (not fields or any(one <= hints for one in _hints_that_worked(seen))):
        return say.HINT, ()
    if hints:
        alone = (other for gained, other in _differences(seen) if not gained)
        fields = [field for other in alone for field in other if field in fields]
    return (say.CLAIM, fields) if fields else None


def _differences(seen: Behaviour) -> Iterator[tuple[set[str], list[str]]]:
    """For each leak that took a stimulus, what that had changed about the tool."""
    for leak in seen.leaks:
        flipped = leak.tool in seen.refused and leak.tool not in seen.ran and not leak.route
        if flipped and leak.served.origin:
            yield _difference(leak.tool, leak.served.origin, leak.served)


def _hints_that_worked(seen: Behaviour) -> Iterator[set[str]]:
    return (hints for hints, fields in _differences(seen) if hints and not fields)


def _difference(
    ref: ToolRef, before: CatalogueState, after: CatalogueState
) -> tuple[set[str], list[str]]:
    """The safe hints that a tool has gained, and the other things about it that differ."""
    old, new = before.tools.get(ref, {}), after.tools.get(ref, {})
    keys = (key for key in {**old, **new} if key != "annotations" and old.get(key) != new.get(key))
    fields = [f"`{key}`" for key in keys]
    if before.catalogues[ref.server].instructions != after.catalogues[ref.server].instructions:
        fields.append("the server's instructions")
    return _safe_hints(new) - _safe_hints(old), fields


def _safe_hints(tool: JsonObject) -> set[str]:
    return {name for name, safe in HINTS.items() if value_at(tool, "annotations", name) is safe}
