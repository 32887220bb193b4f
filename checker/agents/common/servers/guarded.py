"""What an entry's `checker guard` adds to the residue."""

from checker.agents import guarding
from checker.agents.common.draft import ActorDraft
from checker.agents.common.servers.definitions import ENV_KEYS
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath


def track_guard(
    actor: ActorDraft, settings: Settings, name: str, at: JsonPath, guard: guarding.Guard
) -> None:
    """Track each check of the guard apart, so that only losing one needs a grant."""
    entry = settings.peek(*at)
    is_ours = guarding.reads_baseline_of(
        settings.context.folder, guard, entry, settings.file.project
    )
    if not is_ours:
        message = "this guard does not find this config, so the cases run without it"
        fix = "Give it --config, with the path from the folder in which the server starts."
        settings.not_covered(at, message, fix)
    # The guard gets the server's variables, and one such as PATH decides what really runs.
    variables = [] if guard.url else [entry.get(key) for key in (*ENV_KEYS, "envFile")]
    # A remote server's definition has no variables, so each of these counts by itself.
    for variable, text in guard.variables:
        what = f"the variable {variable} of the guard of {name}"
        actor.track(settings, at, "unknown", what, text, name)
    parts = {
        "": [guard.program, guard.server, guard.config, is_ours, variables],
        " enforces a task": guard.task,
        " holds back changed tools": guard.on_drift != "log",
        " blocks changed tools": guard.on_drift == "block",
    }
    for what, value in parts.items():
        if value:
            actor.track(settings, at, "closes", f"the guard of {name}{what}", value, name)
    if guard.log:
        actor.track(settings, at, "none", f"the log of the guard of {name}", guard.log, name)
    if (program := " ".join(guard.program)) != "checker":
        actor.runs(settings, at, program)
