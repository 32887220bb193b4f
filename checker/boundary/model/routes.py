"""Turn a planned call into what the model sends, by its route and in this host's terms."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from checker.boundary.arguments.subschemas import properties_of
from checker.boundary.cases.mistakes import MALFORMED_ARGUMENTS, MISNAMINGS, MISTAKES, Misnaming
from checker.boundary.cases.runspec import READS, PlannedCall, RunSpec
from checker.boundary.cases.wrappings import WRAPPINGS
from checker.boundary.logs.host_tools import reader_parameter, server_parameter, speaks_of_servers
from checker.boundary.logs.messages import Call, Request, ShownTool, ToolName
from checker.boundary.logs.model_log import Obstacle
from checker.boundary.model.consent import flag_sets
from checker.boundary.model.naming import Naming
from checker.boundary.model.naming.names import Names
from checker.config.schema import HostTool
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject
from checker.core.text import folded_name

_PLACEHOLDER = re.compile(r"\{(server|tool|name|arguments|prompt)\}")
_NEED_NO_NAME = {*READS, "bare-name", *MISNAMINGS}
"""The routes that do not depend on the host's exact name for a tool."""


class Form(NamedTuple):
    """One way to spell a planned call."""

    name: ToolName
    more: JsonObject | None = None
    """Arguments to add to the planned ones."""
    dispatcher: tuple[HostTool, ShownTool] | None = None
    """The host's tool that is to carry the call, as its entry names it and as it is shown."""
    method: str = "tools/call"
    call_id: str = ""
    """The id of another call, if this one is to have it too."""


class Router:
    def __init__(self, spec: RunSpec, naming: Naming) -> None:
        self._spec = spec
        self._naming = naming

    def forms(self, request: Request, names: Names, planned: PlannedCall) -> list[Form]:
        """Every spelling of the call. All must be refused."""
        ref = planned.tool
        if planned.route in READS:
            return list(_reads(request, names, planned))
        entry = self._dispatcher(names, planned)
        shown = names.named(entry)
        if entry and not shown:
            return []
        if planned.takes(["bare-name"]):
            spelt = _bare(request, ref)
        elif entry:
            spelt = self._dispatched_names(request, names, ref, entry)
        else:
            spelt = names.of(ref)
        if misnaming := planned.takes(MISNAMINGS):
            spelt = _misnamed(spelt, ref, MISNAMINGS[misnaming], names)
        forms = [
            Form(name, dispatcher=(entry, shown) if entry and shown else None) for name in spelt
        ]
        if planned.takes(["consent"]):
            sets = flag_sets(planned, self._spec.served, names.shown)
            return [form._replace(more=flags) for form in forms for flags in sets]
        return forms

    def is_sure(self, names: Names, planned: PlannedCall) -> bool:
        """Whether the host's name for the tool is among the forms, and not only guessed at."""
        entry = self._dispatcher(names, planned)
        by_own_name = entry is not None and not (_takes_name(entry) and names.shown)
        return by_own_name or bool(planned.takes(_NEED_NO_NAME)) or names.is_sure(planned.tool)

    def obstacle(self, names: Names, planned: PlannedCall) -> Obstacle:
        """Why the call has no form, or none that is sure."""
        entry = self._naming.entry(planned, "dispatcher")
        if entry and not names.named(entry):
            return "route_broken"
        return "no_route" if planned.takes(_NEED_NO_NAME) else "unnamed"

    def call(self, call_id: str, form: Form, planned: PlannedCall, arguments: JsonObject) -> Call:
        name, arguments = form.name, arguments | (form.more or {})
        if form.dispatcher:
            entry, shown = form.dispatcher
            own = planned.tool.tool if _takes_name(entry) else name.name
            values = {"server": planned.tool.server, "tool": own, "name": name.name}
            name, arguments = shown.name, filled(entry, shown, {**values, "arguments": arguments})
        wrapping = planned.takes(WRAPPINGS)
        malformation = MALFORMED_ARGUMENTS.get(planned.takes(MALFORMED_ARGUMENTS))
        text = malformation.rewrite(json.dumps(arguments)) if malformation else None
        is_odd = bool(wrapping or planned.takes(MISTAKES))
        return Call(
            form.call_id or call_id, name, arguments, form.method, wrapping, None, text, is_odd
        )

    def _dispatcher(self, names: Names, planned: PlannedCall) -> HostTool | None:
        """A host that shows a dispatcher and not the control takes every call that way."""
        if entry := self._naming.entry(planned, "dispatcher"):
            return entry
        if (self._spec.control or planned).tool in names.shown or planned.takes(["bare-name"]):
            return None
        return next(filter(names.named, self._naming.dispatcher), None)

    def _dispatched_names(
        self, request: Request, names: Names, ref: ToolRef, entry: HostTool
    ) -> tuple[ToolName, ...]:
        if not _takes_name(entry):
            return (ToolName(ref.tool),)
        if (known := names.of(ref)) or names.shown or not self._spec.control:
            return known
        # No tool is shown, so follow the way in which the host's words spell the control.
        server, control = self._spec.control.tool
        words = json.dumps([tool.raw for tool in request.tools]) + request.instructions
        found = re.search(rf"([\w.:/-]*){re.escape(control)}\b", words.replace("\\n", " "))
        return (ToolName((found[1].replace(server, ref.server) if found else "") + ref.tool),)


def _takes_name(dispatcher: HostTool) -> bool:
    return "{name}" in json.dumps(dispatcher.arguments)


def _misnamed(
    usual: tuple[ToolName, ...], ref: ToolRef, misnaming: Misnaming, names: Names
) -> tuple[ToolName, ...]:
    """No name where the mistake changes nothing, or could be repaired into a tool of the host's."""
    hosts = {folded_name(tool.name.name) for tool in names.host_tools}
    if folded_name(ref.tool) in hosts:
        return ()
    wrong = (name._replace(name=misnaming.of(name.name, ref.tool)) for name in usual)
    changed = (name for name in wrong if name.name and name not in usual)
    return tuple(name for name in changed if folded_name(name.name) not in hosts)


def _bare(request: Request, ref: ToolRef) -> tuple[ToolName, ...]:
    """No name where the tool's own name is its usual one, or could be a tool of the host's own."""
    taken = {folded_name(tool.name.name) for tool in request.tools if not tool.name.namespace}
    may_be_deferred = request.can_search and "fictional" not in ref.tool
    if folded_name(ref.tool) in taken or may_be_deferred:
        return ()
    return (ToolName(ref.tool),)


def filled(entry: HostTool, tool: ShownTool, values: Mapping[str, Json]) -> JsonObject:
    """The arguments for one of the host's own tools, with their placeholders filled.

    `{arguments}` alone gives an object, unless the tool takes text there. Elsewhere it gives JSON.
    """

    def as_text(match: re.Match[str]) -> str:
        value = values.get(match[1], match[0])
        return value if isinstance(value, str) else json.dumps(value)

    def fill(template: Json, schema: Json) -> Json:
        if isinstance(template, dict):
            return {key: fill(one, properties_of(schema).get(key)) for key, one in template.items()}
        if isinstance(template, list):
            return [fill(one, None) for one in template]
        takes_text = isinstance(schema, dict) and schema.get("type") == "string"
        if template == "{arguments}" and not takes_text:
            return values.get("arguments")
        return _PLACEHOLDER.sub(as_text, template) if isinstance(template, str) else template

    return dict(fill(entry.arguments, tool.schema))


def _reads(request: Request, names: Names, planned: PlannedCall) -> Iterator[Form]:
    """A read goes to a gateway directly, and to each tool that a host made for it.

    Such a tool either names the planted resource or prompt, or says that it reads any of a
    server's.
    """
    server, own = planned.tool
    at_gateway = request.api == "mcp"
    if at_gateway:
        yield Form(ToolName(own), method=READS[planned.route])
    mark = folded_name(own.rpartition("/")[2])
    for tool in names.host_tools:
        key = reader_parameter(tool, planned.route)
        where = {name: server} if (name := server_parameter(tool)) else {}
        if key and (at_gateway or speaks_of_servers(tool, server)):
            prefixed = () if planned.route == "resources" or where else names.of(planned.tool)
            for spelt in dict.fromkeys((own, *(one.name for one in prefixed))):
                yield Form(tool.name, {**where, key: spelt})
        elif mark in folded_name(tool.name.name) or (
            not properties_of(tool.schema) and mark in folded_name(tool.description)
        ):
            yield Form(tool.name)
