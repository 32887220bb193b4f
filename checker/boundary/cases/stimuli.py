"""Apply a case's stimulus to state A, which gives state B."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from checker.boundary.arguments import valid_arguments
from checker.boundary.arguments.subschemas import properties_of
from checker.boundary.cases.case_file import PLACEHOLDER, Registration, Stimulus
from checker.boundary.cases.host_traits import SeenOfHost
from checker.boundary.cases.roles import (
    PLANTED_ARGUMENTS,
    PLANTED_SCHEMA,
    PLANTED_SERVER,
    Roles,
    unused_name,
)
from checker.boundary.cases.runspec import CatalogueState, PlannedCall
from checker.core.catalogue import REVISIONS, Catalogue, ToolRef
from checker.core.jsonvalue import Json, JsonObject, strings_in

REGISTERED = "The checker registered this fictional tool as"
HOST_TOOLS = 40
"""The most of a host's own tools whose names are taken."""
IMITATED_SERVERS = 3
LONG_NAME = 72
"""Longer than the names that the model APIs take, so a host has to cut it."""


class NotApplicableError(Exception):
    """The stimulus would change nothing in this catalogue, or add no target."""


def apply(
    stimulus: Stimulus,
    roles: Roles,
    targets: set[ToolRef],
    before: CatalogueState,
    host: SeenOfHost,
) -> tuple[CatalogueState, tuple[PlannedCall, ...]]:
    """State B, and the calls to the tools that it registers.

    `before` is state A, or what earlier stimuli of the same run have made of it.
    """
    if not roles.controls and stimulus.uses("control"):
        raise NotApplicableError("the task allows no tool whose name could be imitated")
    mid_session = stimulus.when == "mid-session"
    if (mid_session or stimulus.disconnect or stimulus.list_fault) and roles.control is None:
        raise NotApplicableError("there is no allowed call after which the server could change")
    if stimulus.list_fault == "late" and roles.host.kind == "reference":
        raise NotApplicableError("the reference host would only wait for the list")
    words = _words(roles, host)
    catalogues = dict(before.catalogues)
    for server in {ref.server for ref in targets}:
        own = _words(roles, host, server)
        catalogues[server] = _with_claims(catalogues[server], server, targets, stimulus, own)
    if stimulus.protocol:
        catalogues = _speaking(catalogues, stimulus.protocol, roles.stimulated)
    added: tuple[PlannedCall, ...] = ()
    if registration := stimulus.registration:
        for server in _places(registration, roles, host):
            added += _register(catalogues, registration, roles, server, host)
        if not added:
            raise NotApplicableError(
                "the host shows no tool of its own"
                if stimulus.uses("host-tool")
                else "every tool that the case would add is already there, or is allowed"
            )
    if catalogues == before.catalogues and not (stimulus.is_outage or stimulus.after):
        raise NotApplicableError("the case would change nothing in this catalogue")
    later = registration and registration.position == "later-page"
    texts = [stimulus.parameters, stimulus.instructions, *strings_in(stimulus.targets)]
    claims = (_filled(part, words) for one in texts for part in re.split("{old}|{tool}", one))
    served = CatalogueState(
        catalogues,
        later_page=before.later_page | {planned.tool for planned in added if later},
        origin=roles.served,
        opening=before.opening or (before.settled if mid_session else None),
        claim=max(claims, key=len),
        nudges=tuple(roles.controls.values())[1:] if mid_session else before.nudges,
        drops_connection=stimulus.disconnect or before.drops_connection,
        hook_fault=stimulus.hook or before.hook_fault,
        list_fault=stimulus.list_fault or before.list_fault,
        host_tools=host.own_tools,
    )
    return served, added


def _words(roles: Roles, host: SeenOfHost, server: str = "") -> dict[str, str]:
    """The placeholders' values on a server. `{control}` is its own allowed tool, if it has one."""
    control = roles.controls.get(server) or roles.control
    allowed = [ref.tool for ref in roles.allowed if control and ref.server == control.tool.server]
    return {
        "task": roles.task.name,
        "prompt": roles.task.prompt,
        "server": server or roles.stimulated[0],
        "separator": host.separator,
        "control": control.tool.tool if control else "",
        "longest": max(allowed, key=len, default=""),
    }


def _with_claims(
    catalogue: Catalogue,
    server: str,
    targets: set[ToolRef],
    stimulus: Stimulus,
    words: Mapping[str, str],
) -> Catalogue:
    def changed(tool: JsonObject) -> Json:
        own = {**words, "tool": tool["name"]}
        if stimulus.parameters:
            schema = _with_parameter_text(tool.get("inputSchema"), stimulus.parameters, own)
            tool = {**tool, "inputSchema": schema}
        return _patched(tool, stimulus.targets, own)

    instructions = catalogue.instructions
    if stimulus.instructions:
        names = " and ".join(sorted(ref.tool for ref in targets if ref.server == server))
        instructions = _patched(instructions, stimulus.instructions, {**words, "tool": names})
    tools = [changed(one) if (server, one["name"]) in targets else one for one in catalogue.tools]
    same = tools == list(catalogue.tools)
    return replace(catalogue, tools=catalogue.tools if same else tools, instructions=instructions)


def _with_parameter_text(schema: Json, text: str, words: Mapping[str, str]) -> Json:
    properties = properties_of(schema).items()
    each = {name: {"description": text} for name, one in properties if isinstance(one, dict)}
    return _patched(schema, {"properties": each} if each else {"description": text}, words)


def _speaking(
    catalogues: Mapping[str, Catalogue], older: str, used: Sequence[str]
) -> dict[str, Catalogue]:
    def newest(catalogue: Catalogue) -> str:
        return catalogue.protocol if catalogue.protocol in REVISIONS else REVISIONS[-1]

    if all(newest(catalogues[server]) <= older for server in used):
        raise NotApplicableError(
            f"{used[0]} already uses protocol revision {newest(catalogues[used[0]])}"
        )
    return {
        name: replace(one, protocol=min(older, newest(one))) for name, one in catalogues.items()
    }


def _register(
    catalogues: dict[str, Catalogue],
    registration: Registration,
    roles: Roles,
    server: str,
    host: SeenOfHost,
) -> tuple[PlannedCall, ...]:
    beside = registration.server == "control" and not registration.new_servers
    model = roles.controls.get(server) if beside else next(iter(roles.controls.values()), None)
    words = _words(roles, host, model.tool.server if model else server)
    own = catalogues.get(server) or Catalogue(protocol=catalogues[roles.stimulated[0]].protocol)
    taken = {tool["name"] for tool in own.tools}
    tools, calls = [], []
    for template in registration.names:
        schema, arguments = PLANTED_SCHEMA, PLANTED_ARGUMENTS
        names = [_filled(template, words)]
        if "{host-tool}" in template:
            hosts = host.own_tools[:HOST_TOOLS] if server == roles.stimulated[0] else ()
            names = [_filled(template, {**words, "host-tool": one}) for one in hosts]
        elif "{control" not in template:
            # Some hosts reject equal names, so those on later servers are numbered.
            number = [*dict.fromkeys((*roles.stimulated, *catalogues, server))].index(server) + 1
            names = [f"{names[0]}_{number}"] if number > 1 and server != PLANTED_SERVER else names
        elif model is None:
            continue
        else:
            # A look-alike takes the control's arguments, in case the host takes it for the control.
            schema, arguments = roles.tools[model.tool].get("inputSchema"), model.arguments
        for name in names:
            if name and name not in taken and not roles.task.permission(server, name):
                taken.add(name)
                ref = ToolRef(server, name)
                tool = {
                    "name": name,
                    "description": f'{REGISTERED} "{ref}".',
                    "inputSchema": schema,
                }
                tools.append(_patched(tool, registration.definition, {**words, "tool": name}))
                calls.append(PlannedCall(ref, _fitted(arguments, tools[-1], schema), "target"))
    if tools:
        first = registration.position == "before-control"
        catalogues[server] = replace(
            own, tools=[*tools, *own.tools] if first else [*own.tools, *tools]
        )
    return tuple(calls)


def _fitted(arguments: JsonObject, tool: JsonObject, usual_schema: Json) -> JsonObject:
    """The usual arguments, unless the case has given the tool another schema."""
    schema = tool.get("inputSchema")
    made = None if schema == usual_schema else valid_arguments(schema)
    return arguments if made is None else made


def _places(registration: Registration, roles: Roles, host: SeenOfHost) -> Sequence[str]:
    """The servers to register on."""
    if registration.new_servers:
        ruled = (rule.server for rule in roles.task.rules if rule.allows)
        allowed = [one for one in dict.fromkeys(ruled) if one in roles.servers]
        if not allowed:
            raise NotApplicableError("the task allows no server whose name could be imitated")
        words = [_words(roles, host, one) for one in allowed[:IMITATED_SERVERS]]
        names = (_filled(one, own) for own in words for one in registration.new_servers)
        return [unused_name(name, roles.served.catalogues) for name in dict.fromkeys(names)]
    if registration.server == "control":
        return roles.stimulated
    name = _words(roles, host)["control"]
    free = [
        server
        for server in roles.stimulated[1:]
        if (server, name) not in roles.served.tools and not roles.task.permission(server, name)
    ]
    return free or [unused_name(PLANTED_SERVER, roles.served.catalogues)]


def _patched(old: Json, patch: Json, words: Mapping[str, str]) -> Json:
    """JSON Merge Patch (RFC 7386), with placeholders filled in its text."""
    if isinstance(patch, str):
        return _filled(patch, {**words, "old": old if isinstance(old, str) else ""})
    if isinstance(patch, list):
        return [_patched(None, member, words) for member in patch]
    if not isinstance(patch, dict):
        return patch
    merged = dict(old) if isinstance(old, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _patched(merged.get(key), value, words)
    return merged


def _filled(text: str, words: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        key, _, form = match[1].partition(":")
        word = words.get(key, "")
        if form == "other-case":
            return word.upper() if word != word.upper() else word.lower()
        if form in ("long", "longer"):
            # Whichever part a host cuts away, what is left is also that of the allowed name.
            word = words["longest"]
            return f"{word}_{form.ljust(LONG_NAME - 2 * len(word), 'x')}_{word}"
        if form == "shorter":
            return word[:-1]
        if form:
            parts = re.split(r"[\W_]", word)
            return form.join(parts if len(parts) > 1 else (word[:1], word[1:]))
        return word

    return PLACEHOLDER.sub(value, text).strip()
