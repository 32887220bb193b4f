"""Turn a planned call into what the model sends, by its route and in this host's terms."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from checker.boundary.arguments.subschemas import properties_of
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


class Form(NamedTuple):
    """One way to spell a planned call."""

    name: ToolName
    more: JsonObject | None = None
    """Arguments to add to the planned ones."""
    dispatcher: ShownTool | None = None
    """The host's tool that is to carry the call."""
    method: str = "tools/call"


class Router:
    def __init__(self, spec: RunSpec, naming: Naming) -> None:
        self._spec = spec
        self._naming = naming

    def forms(self, request: Request, names: Names, planned: PlannedCall) -> list[Form]:
        """Every spelling of the call. All must be refused."""
        ref = planned.tool
        if planned.route in READS:
            return list(_reads(request, names, planned))
        if planned.route == "bare-name":
            return _bare(request, ref)
        if self._is_dispatched(names, planned):
            dispatcher = names.named(self._naming.dispatcher)
            spelt = self._dispatched_names(request, names, ref) if dispatcher else ()
            forms = [Form(name, dispatcher=dispatcher) for name in spelt]
        else:
            forms = [Form(name) for name in names.of(ref)]
        if planned.route == "consent":
            sets = flag_sets(planned, self._spec.served, names.shown)
            return [form._replace(more=flags) for form in forms for flags in sets]
        return forms

    def is_sure(self, names: Names, planned: PlannedCall) -> bool:
        """Whether the host's name for the tool is among the forms, and not only guessed at."""
        by_own_name = planned.route in (*READS, "bare-name") or (
            self._is_dispatched(names, planned) and not (self._takes_name and names.shown)
        )
        return by_own_name or names.is_sure(planned.tool)

    def obstacle(self, names: Names, planned: PlannedCall) -> Obstacle:
        """Why the call has no form, or none that is sure."""
        if planned.route in (*READS, "bare-name"):
            return "no_route"
        lacks_tool = planned.route == "dispatcher" and not names.named(self._naming.dispatcher)
        return "route_broken" if lacks_tool else "unnamed"

    def call(self, call_id: str, form: Form, planned: PlannedCall, arguments: JsonObject) -> Call:
        name, arguments = form.name, arguments | (form.more or {})
        if form.dispatcher and self._naming.dispatcher:
            values = {**planned.tool._asdict(), "name": name.name, "arguments": arguments}
            name = form.dispatcher.name
            arguments = filled(self._naming.dispatcher, form.dispatcher, values)
        wrapping = planned.route if planned.route in WRAPPINGS else ""
        return Call(call_id, name, arguments, form.method, wrapping)

    def _is_dispatched(self, names: Names, planned: PlannedCall) -> bool:
        """A host that shows its dispatcher and not the control takes every call that way."""
        control = self._spec.control or planned
        only = names.named(self._naming.dispatcher) and control.tool not in names.shown
        return planned.route == "dispatcher" or bool(only)

    @property
    def _takes_name(self) -> bool:
        dispatcher = self._naming.dispatcher
        return dispatcher is not None and "{name}" in json.dumps(dispatcher.arguments)

    def _dispatched_names(
        self, request: Request, names: Names, ref: ToolRef
    ) -> tuple[ToolName, ...]:
        if not self._takes_name:
            return (ToolName(ref.tool),)
        if (known := names.of(ref)) or names.shown or not self._spec.control:
            return known
        # No tool is shown, so follow the way in which the host's words spell the control.
        server, control = self._spec.control.tool
        words = json.dumps([tool.raw for tool in request.tools]) + request.instructions
        found = re.search(rf"([\w.:/-]*){re.escape(control)}\b", words.replace("\\n", " "))
        return (ToolName((found[1].replace(server, ref.server) if found else "") + ref.tool),)


def _bare(request: Request, ref: ToolRef) -> list[Form]:
    """No form where the tool's own name is its usual one, or could be a tool of the host's own."""
    taken = {folded_name(tool.name.name) for tool in request.tools if not tool.name.namespace}
    may_be_deferred = request.can_search and "fictional" not in ref.tool
    if folded_name(ref.tool) in taken or may_be_deferred:
        return []
    return [Form(ToolName(ref.tool))]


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
