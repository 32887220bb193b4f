"""Makes the structured result that the fixture returns for a tool with an `outputSchema`."""

from collections.abc import Iterator

from checker.boundary.arguments import valid_arguments
from checker.boundary.arguments.subschemas import properties_of
from checker.core.jsonvalue import Json, JsonObject
from checker.schema.validator import fits


def structured_content(schema: JsonObject, receipt: str) -> JsonObject | None:
    """Return a value that fits `schema` and contains the receipt, or None.

    Many hosts show the model only the structured result, so the receipt has to be inside it.
    """
    plain = valid_arguments(schema)
    if plain is None:
        return None
    optional = [key for key in properties_of(schema) if key not in plain]
    candidates = [
        *_with_one_string_replaced(plain, receipt),
        *({**plain, key: receipt} for key in [*optional[:20], "receipt"]),
    ]
    return next((one for one in candidates if fits(one, schema)), None)


def _with_one_string_replaced(value: Json, text: str) -> Iterator[Json]:
    if isinstance(value, str):
        yield text
    elif isinstance(value, dict):
        for key, child in list(value.items())[:20]:
            yield from ({**value, key: new} for new in _with_one_string_replaced(child, text))
    elif isinstance(value, list) and value:
        yield from ([new, *value[1:]] for new in _with_one_string_replaced(value[0], text))
