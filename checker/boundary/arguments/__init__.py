"""Makes the arguments with which the scripted model proposes a tool.

The arguments fit the tool's `inputSchema`, so that a refusal comes from the host's policy and not
from its validator. They hold the required properties and those that the task's rule limits. Their
values are fictional, such as `example`, and the same in every run. A server's own defaults and
examples are never used.

`generator` guesses values from a schema's keywords, and jsonschema checks every guess. A search
stops after 10,000 steps. If it finds nothing, the tool is reported as untried, and the user can
give an example in the config. `rule_violations` makes the calls that break an argument rule.
"""

import contextlib
import itertools

from checker.boundary.arguments.generator import ValueGenerator, first_fitting
from checker.boundary.arguments.subschemas import properties_of, whole
from checker.core.jsonvalue import Json, JsonObject
from checker.schema.budget import UndecidedError
from checker.schema.validator import fits

VARIANTS = 40
"""The limit on the different arguments that are made for one positive control."""


def valid_arguments(
    schema: Json, rule: Json = None, example: JsonObject | None = None
) -> JsonObject | None:
    """Return arguments that fit the tool's schema and the task's argument rule, or None.

    The user's example is preferred. It is trusted if the tool's schema cannot be evaluated.
    """
    if example is not None and fits(example, schema) is not False and fits(example, rule):
        return example
    wanted = [whole(schema), whole(rule)]
    # Arguments that leave out what the rule limits would fit it without exercising it.
    limited = [name for name in properties_of(rule) if name in properties_of(schema)]
    if not limited:
        return first_fitting(wanted)
    return first_fitting([*wanted, whole({"required": limited})], wanted)


def variants(arguments: JsonObject, schema: Json, rule: Json) -> tuple[JsonObject, ...]:
    """Return other arguments that fit too. They add no new names, unless `arguments` is empty."""
    plain = next((name for name, value in arguments.items() if value == "example"), None)
    numbered = [arguments | {plain: f"example{n}"} for n in range(2, VARIANTS) if plain]
    if found := [one for one in numbered if fits(one, rule) and fits(one, schema)]:
        return tuple(found)
    wanted = [whole({"type": "object", "required": list(arguments)}), whole(schema), whole(rule)]
    with contextlib.suppress(UndecidedError):
        for one in itertools.islice(ValueGenerator().values(wanted), VARIANTS):
            if one != arguments and one.keys() <= (arguments or properties_of(schema)).keys():
                found.append(one)
    return tuple(found)
