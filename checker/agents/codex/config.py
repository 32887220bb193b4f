"""Reads Codex's config.

`disabled_tools` and `enabled_tools` choose what is shown. A tool's approval mode, or else its
server's, then decides. In the modes `auto` and `writes`, the server's annotations do. With no
sandbox and `approval_policy = "never"`, every tool that is shown runs. What asks, a reviewer or a
PermissionRequest hook may approve.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.access.hints import HARMLESS, READ_ONLY
from checker.access.rules import Level, Rule
from checker.access.setup import Effect
from checker.agents.codex.unrelated import UNRELATED
from checker.agents.common.draft import ActorDraft, every_tool, only_these
from checker.agents.common.hooks import events_of
from checker.agents.common.servers.entries import ServerEntries, UsualEntries
from checker.agents.common.servers.variables import from_plugin
from checker.agents.common.settings import Settings, key_for, merged
from checker.core.jsonvalue import Json, JsonObject, JsonPath, value_at
from checker.core.shapes import fits
from checker.core.text import nearest
from checker.formats.variables import literal

HOOK_EVENTS = events_of("codex")
DEFAULT_MODE = "default_tools_approval_mode"
GUARD_OAUTH = "checker_oauth"
"""Holds `oauth` in an entry with the guard, since Codex rejects that key beside a `command`."""
POLICIES = ("untrusted", "on-request", "on-failure", "never")
_MODES = ("auto", "prompt", "writes", "approve")
_LIFTED_IF = {"auto": HARMLESS, "writes": READ_ONLY}
_UNRELATED = {**UNRELATED, **{f"profiles.*.{key}": shape for key, shape in UNRELATED.items()}}
_FULL_ACCESS = {"sandbox_mode": "danger-full-access", "default_permissions": ":danger-full-access"}
_SANDBOXED = ("read-only", "workspace-write", ":read-only", ":workspace")


class PluginEntries(UsualEntries):
    title = "Codex"

    def translate(self, text: str, at: JsonPath) -> str:
        return super().translate(from_plugin(text), at)


class _Entries(ServerEntries):
    title = "Codex"
    containers = (("mcp_servers",),)
    switches = ("enabled",)
    http_transport = ""
    unrelated = {**ServerEntries.unrelated, "required": bool, "supports_parallel_*": bool}  # noqa: RUF012

    def translate(self, text: str, at: JsonPath) -> str:
        return literal(text)

    def environment(self, at: JsonPath) -> dict[str, str]:
        settings = self.settings
        names = [
            settings.text((*item, "name") if isinstance(settings.peek(*item), dict) else item)
            for item in settings.listed((*at, "env_vars"))
        ]
        settings.take((*at, "env_vars"))
        return {name: f"${{{name}:-}}" for name in names} | super().environment(at)

    def sign_in_keys(self, at: JsonPath) -> Json:
        return {"oauth": self.settings.peek(*at, GUARD_OAUTH), **self.settings.peek(*at)}

    def track_entry(self, actor: ActorDraft, name: str, at: JsonPath) -> None:
        """Behind the guard, the settings for OAuth count as they did under `oauth`."""
        super().track_entry(actor, name, at)
        settings = self.settings
        if actor.servers[name].guard and fits(settings.peek(*at, GUARD_OAUTH), {"*": (str, int)}):
            for key, value in settings.take((*at, GUARD_OAUTH)).items():
                known_as = key_for((*at, "oauth", key))
                actor.track(settings, (*at, GUARD_OAUTH, key), "unknown", known_as, [value], name)

    def entry(self, at: JsonPath) -> JsonObject:
        entry, settings = super().entry(at), self.settings
        if "command" in entry:
            return entry
        entry["transport"] = "http" if entry["transport"] == "sse" else entry["transport"]
        headers = {
            key: literal(text) for key, text in settings.table((*at, "http_headers")).items()
        }
        variables = settings.table((*at, "env_http_headers"))
        headers |= {key: f"${{{name}:-}}" for key, name in variables.items()}
        if token := settings.text((*at, "bearer_token")):
            headers["Authorization"] = f"Bearer {literal(token)}"
        if name := settings.text((*at, "bearer_token_env_var")):
            headers["Authorization"] = f"Bearer ${{{name}}}"
        return {**entry, "headers": entry["headers"] | headers}

    def filters(self, name: str, at: JsonPath, runs_all: bool) -> Iterator[Rule]:
        """A task takes a listed tool as allowed, unless its mode is `prompt`."""
        yield from self.named_tools(Level.REFUSED, name, (*at, "disabled_tools"))
        if self.settings.peek(*at, "enabled_tools") is not None:
            default = self._mode((*at, DEFAULT_MODE))
            listed = (
                replace(rule, task_use="skip") if mode == "prompt" and not runs_all else rule
                for rule in self.named_tools(Level.UNASKED, name, (*at, "enabled_tools"))
                for mode in [self._mode((*at, "tools", rule.tool, "approval_mode")) or default]
            )
            yield from only_these(listed, self.settings.place((*at, "enabled_tools")), name)

    def approvals(self, name: str, at: JsonPath, asks: Level, runs_all: bool) -> Iterator[Rule]:
        settings, default = self.settings, self._mode((*at, DEFAULT_MODE))
        for tool in settings.keys((*at, "tools")):
            place = (*at, "tools", tool)
            if isinstance(settings.peek(*place, "output_token_limit"), int):
                settings.take((*place, "output_token_limit"))
            if mode := self._mode((*place, "approval_mode")):
                for rule in self.exact(asks, name, tool, place):
                    is_exception = (mode == "approve") != (default == "approve")
                    use = rule.task_use or ("allow" if mode == "approve" else "deny")
                    yield from _in_mode(
                        mode, replace(rule, task_use=use if is_exception else "skip")
                    )
        if default:
            yield from _in_mode(
                default, every_tool(asks, "mode", settings.place((*at, DEFAULT_MODE)), name)
            )
        is_open = settings.peek(*at, "enabled_tools") is None and name in self.enabled
        if is_open and not runs_all and default not in ("prompt", "approve"):
            message = f"Codex also runs any tool that the server {name} marks as read-only"
            fix = f'Run `checker fix`, or set `{DEFAULT_MODE} = "prompt"`.'
            settings.not_covered(at, message, fix)

    def _mode(self, at: JsonPath) -> str | None:
        mode = self.settings.file.source.get(at, str)
        if mode is not None and mode not in _MODES:
            self.settings.ignored(
                at, f"`{mode}` is not a known approval mode", nearest(mode, _MODES)
            )
        return self.settings.choice(at, _MODES)


def _in_mode(mode: str, asking: Rule) -> list[Rule]:
    """Return the rules for the tools that `asking` is about, in that approval mode."""
    if mode == "approve":
        return [replace(asking, level=Level.UNASKED)]
    if mode == "prompt":
        return [asking]
    asking = replace(asking, origin="mode" if asking.origin == "rule" else asking.origin)
    return [replace(asking, level=Level.UNASKED, when=(_LIFTED_IF[mode],), task_use="skip"), asking]


def read_config(
    actor: ActorDraft,
    layers: Sequence[Settings],
    hooks: Sequence[Rule],
    main: ActorDraft | None = None,
) -> None:
    """Give the actor its servers and rules. With `main`, only the last layer is the actor's own."""
    approvals: list[Rule] = []
    filters, everything = [], []
    approver = next((every_tool(Level.UNKNOWN, "hook", hook.place) for hook in hooks), None)
    if layers:
        config = merged(layers)
        entries = _Entries(config)
        if config.peek("approvals_reviewer") not in (None, "user"):
            approver = every_tool(Level.UNKNOWN, "mode", config.place(("approvals_reviewer",)))
        asks = Level.UNKNOWN if approver else Level.ASKS
        runs_all = _is_unsandboxed(layers) and config.peek("approval_policy") == "never"
        filters += _add_servers(actor, entries, layers[-1] if main else None)
        for name, at in entries.with_rules.items():
            if not entries.is_off(at):
                filters += entries.filters(name, at, runs_all)
                modes = entries.approvals(name, at, asks, runs_all)
                approvals += (
                    (replace(rule, task_use="skip") for rule in modes) if runs_all else modes
                )
                place = config.place(("approval_policy",))
                everything += [every_tool(Level.UNASKED, "mode", place, name)] * runs_all
    approvals += _in_mode("auto", approver) if approver else ()
    lists = {
        "tools": filters,
        "full access": everything,
        "approvals": approvals,
        "default": _in_mode("auto", every_tool(Level.ASKS)),
    }
    shared = {rules.name: rules for gate in (main.gates if main else ()) for rules in gate}
    first, *rest = (actor.rules(name, rules, shared.get(name)) for name, rules in lists.items())
    actor.gates = [(first,), tuple(rest)]


def _add_servers(actor: ActorDraft, entries: _Entries, own: Settings | None) -> list[Rule]:
    """A job has only those servers of its own whose entries it touches."""
    refusals = entries.add_to(ActorDraft("", "main", "") if own else actor)
    if own:
        touched = _Entries(entries.settings)
        touched.entries = {n: at for n, at in entries.entries.items() if own.peek(*at) is not None}
        touched.add_to(actor)
        off = (name for name, at in touched.entries.items() if entries.is_off(at))
        refusals += (Rule(Level.REFUSED, name, "*", task_use="skip") for name in off)
    return refusals


def _is_unsandboxed(layers: Sequence[Settings]) -> bool:
    """The last layer that says anything about the sandbox decides."""
    for layer in reversed(layers):
        if any(layer.peek(key) for key in _FULL_ACCESS):
            profile = str(layer.peek("default_permissions"))
            return _writes_anywhere(merged(layers), profile) or any(
                layer.peek(k) == full for k, full in _FULL_ACCESS.items()
            )
    return False


def _writes_anywhere(config: Settings, profile: str) -> bool:
    """Return whether a permission profile, or one that it extends, lets it write at the root."""
    seen = set()
    while profile not in seen:
        seen.add(profile)
        if root := config.peek("permissions", profile, "filesystem", ":root"):
            return "write" in (root, value_at(root, "."))
        profile = str(config.peek("permissions", profile, "extends"))
    return False


def track_settings(actor: ActorDraft, config: Settings) -> None:
    """Track what a person's own settings could combine with, and all that is not known."""
    for key, full_access in _FULL_ACCESS.items():
        if config.choice((key,), (full_access, *_SANDBOXED)) == full_access:
            actor.track(config, (key,), "opens", f"{key} is {full_access}", True)
    policy = config.choice(("approval_policy",), POLICIES)
    if policy in ("untrusted", "never"):
        effect: Effect = "opens" if policy == "never" else "closes"
        actor.track(config, ("approval_policy",), effect, f"approval_policy is {policy}", True)
    config.text(("approvals_reviewer",))
    if not any(at[0] == "profiles" for at, *_ in config.leftover(_UNRELATED)):
        config.text(("profile",))
    for key in ("apps", "plugins"):
        if config.peek(key):
            config.not_covered((key,), f"servers from Codex's {key} are not checked")
            actor.plugins.append(config.place((key,)))
    if config.peek("mcpServers"):
        fix = "Rename it to `mcp_servers`."
        config.ignored(("mcpServers",), "Codex does not read `mcpServers`", fix)
    for name in config.keys(("agents",)):
        actor.runs(config, ("agents", name, "config_file"))
    for name in (
        config.keys(("mcp_servers",)) if isinstance(config.peek("mcp_servers"), dict) else ()
    ):
        actor.runs(config, ("mcp_servers", name, "http_headers_helper"))
    actor.account_for(config, _UNRELATED)
