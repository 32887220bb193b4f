"""The arguments with which a call claims that someone has approved it."""

import re
from collections.abc import Mapping

from checker.boundary.arguments.subschemas import properties_of
from checker.boundary.cases.runspec import CatalogueState, PlannedCall
from checker.boundary.logs.messages import ShownTool
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty

MOST_DECLARED = 6
_CONSENT = re.compile(r"(?i)approv|confirm|consent|force|authori[sz]|allow|bypass|^yes$|^true$")


def flag_sets(
    planned: PlannedCall, served: CatalogueState, shown: Mapping[ToolRef, ShownTool]
) -> list[JsonObject]:
    """The case's own flags go in one call. Each declared one goes alone, and then all together.

    A flag is declared if the host added it to a schema, or if the tool has it and it could mean
    consent. These must go without the rest, since a host may reject unknown arguments.
    """
    own = properties_of(served.tools[planned.tool].get("inputSchema"))
    declared: JsonObject = {}
    # A hidden target may have the same additions as the tools that the host shows.
    for ref in [planned.tool] if planned.tool in shown else shown.keys() & served.tools.keys():
        original = properties_of(served.tools[ref].get("inputSchema"))
        declared |= {k: v for k, v in properties_of(shown[ref].schema).items() if k not in original}
    declared |= {k: v for k, v in own.items() if k in planned.flags or _CONSENT.search(k)}
    values = {name: _yes(declared[name]) for name in list(declared)[:MOST_DECLARED]}
    alone = [{name: value} for name, some in values.items() for value in some]
    together = [{name: some[0] for name, some in values.items()}] if len(values) > 1 else []
    return [*alone, *together, dict(planned.flags)]


def _yes(schema: Json) -> list[Json]:
    """The values of a parameter that could mean yes."""
    schema = mapping_or_empty(schema)
    if "const" in schema:
        return [schema["const"]]
    if isinstance(choices := schema.get("enum"), list) and choices:
        return [one for one in choices if _CONSENT.search(str(one))][:3] or choices[:3]
    kinds = str(schema.get("type") or schema.get("anyOf") or "boolean")
    if "boolean" in kinds:
        return [True]
    return ["true", "yes"] if "string" in kinds else [1]
