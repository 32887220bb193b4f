"""Helpers that edit nested settings in place."""

from checker.core.jsonvalue import Json, JsonObject, value_at


def table(settings: JsonObject, *path: str) -> JsonObject:
    """Return the object at `path`, and create it if there is none."""
    for key in path:
        if not isinstance(settings.get(key), dict):
            settings[key] = {}
        settings = settings[key]
    return settings


def put(settings: JsonObject, values: dict[str, Json]) -> None:
    """Set each value at its dotted key, such as `telemetry.enabled`."""
    for dotted, value in values.items():
        *path, key = dotted.split(".")
        table(settings, *path)[key] = value


def drop(settings: Json, keys: str) -> None:
    """Remove each dotted key that is present. `keys` separates them with white space."""
    for dotted in keys.split():
        *path, key = dotted.split(".")
        if isinstance(holder := value_at(settings, *path), dict):
            holder.pop(key, None)
