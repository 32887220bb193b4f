"""Reads the servers of Gemini CLI's `settings.json`, and all in it that is no rule."""

from pathlib import Path

from checker.access.names import Naming
from checker.agents.common.draft import ActorDraft
from checker.agents.common.hooks import HookEvents
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.servers.variables import from_shell
from checker.agents.common.servers.written import WrittenServer
from checker.agents.common.settings import Settings
from checker.agents.gemini.unrelated import UNRELATED
from checker.core.jsonvalue import JsonPath

NAMING = Naming("mcp_", "_")
_UNREAD_KEYS = ("permissions", "tools.allowed", "tools.exclude", "mcp.allowed", "mcp.excluded")
POLICY_PATHS = ("policyPaths", "adminPolicyPaths")
HOOK_EVENTS = HookEvents(
    before_a_tool=("BeforeTool",),
    unrelated=(
        *("AfterTool", "BeforeAgent", "AfterAgent", "Notification"),
        *("SessionStart", "SessionEnd", "PreCompress"),
    ),
    # Even a plain name is unanchored here, so `write_file` matches `mcp_files_write_file`.
    exact="run_shell_command",
)


class Entries(ServerEntries):
    title = "Gemini CLI"

    def address_key(self, at: JsonPath) -> str | None:
        """An address wins over a `command` beside it."""
        key = self.first_address(at)
        return key if key in ("httpUrl", "url") else super().address_key(at)

    def translate(self, text: str, at: JsonPath) -> str:
        if "${process.env." in text or "${env:" in text or "${input:" in text:
            message = "Gemini CLI does not expand a variable in this form"
            self.settings.ignored(at, message, "Write the variable as `${NAME}`.")
        return from_shell(text, at[-1])


def policy_paths(file: Settings, key: str) -> list[Path]:
    """A policy path may also be a folder, which stands for the TOML files in it."""
    texts = [text for _, text in file.file.source.texts((key,))]
    return [
        file.file.project / (text if text.endswith(".toml") else f"{text}/*.toml") for text in texts
    ]


def read_settings(actor: ActorDraft, file: Settings) -> None:
    Entries(file).add_to(actor)
    for key in _UNREAD_KEYS:
        if key in file.peek():
            fix = 'Use nested objects, as in {"tools": {"allowed": [...]}}.'
            file.ignored((key,), f"Gemini CLI does not read the key `{key}`", fix)
    if line := file.peek("mcp", "serverCommand"):
        entry = file.part({"command": "sh", "args": ["-c", line]}, ("mcp", "serverCommand"))
        actor.written_servers.append(WrittenServer("mcp", entry, ()))
        fix = "Move it to `mcpServers`."
        file.not_covered(("mcp", "serverCommand"), "this server is not checked", fix)
    for at in (("mcp", "serverCommand"), ("tools", "discoveryCommand"), ("tools", "callCommand")):
        actor.runs(file, at)
    for key in ("disableYoloMode", "disableAlwaysAllow"):
        actor.track_switch(file, ("security", key), "closes")
    actor.track_switch(file, ("mcp", "autoAllowInHeadless"), "opens")
    if file.peek("general", "plan", "enabled") is False:
        file.take(("general", "plan", "enabled"))
        actor.track(file, ("general", "plan", "enabled"), "closes", "plan mode is off", True)
    actor.named_paths += (path for key in POLICY_PATHS for path in policy_paths(file, key))
    HOOK_EVENTS.read(actor, file, NAMING)
    actor.account_for(file, UNRELATED)
