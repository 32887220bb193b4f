"""VS Code: its files in `.vscode/`, dev containers and workspaces.

None of them holds an allowlist. A tool asks, unless it says that it is read-only, its server is
sandboxed, or everything is approved.
"""

import re
from collections.abc import Iterator, Sequence

from checker.access.hints import READ_ONLY
from checker.access.rules import Level, Rule
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft, every_tool
from checker.agents.common.jobs import Job
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.settings import Settings
from checker.core.jsonvalue import JsonPath, map_text, mapping_or_empty

_OF_AGENTS = re.compile(r"(?i)mcp|^chat\b|^github\.copilot\.chat\.(agent|cli|claude)|^claudeCode\b")
_UNRELATED_CHAT = re.compile(
    r"chat\.(tools\.(terminal|edits|urls)|editor|editing|font|commandCenter|checkpoints|math|notify"
    r"|instructions|prompt|use\w*MdFiles?$|agent\.(maxRequests|thinking)|viewSessions|disableAI)"
)
_APPROVE_ALL = ("chat.tools.global.autoApprove", "chat.tools.autoApprove")


class _Entries(ServerEntries):
    title = "VS Code"
    containers = (("servers",), ("mcpServers",), ("mcp", "servers"), ("mcp.servers",))
    unrelated = {**ServerEntries.unrelated, "dev": dict}  # noqa: RUF012


class VsCode(Adapter):
    def read(self, draft: Draft, files: Sequence[Settings], jobs: Sequence[Job]) -> None:
        main = draft.main
        rules = [rule for file in files for part in _parts(file) for rule in _read(main, part)]
        default = [every_tool(Level.UNASKED, when=(READ_ONLY,)), every_tool(Level.ASKS)]
        main.gates = [(main.rules("approvals", rules), main.rules("default", default))]

    def recognises(self, file: Settings) -> bool:
        return _Entries.fit(file)


def _read(actor: ActorDraft, file: Settings) -> Iterator[Rule]:
    entries = _Entries(file)
    entries.add_to(actor)
    approvals: list[tuple[JsonPath, str]] = [((key,), "") for key in _APPROVE_ALL]
    approvals += (((*at, "sandboxEnabled"), name) for name, at in entries.enabled.items())
    for at, server in approvals:
        if isinstance(file.peek(*at), bool) and file.take(at):
            yield Rule(
                Level.UNASKED, server, "*", origin="mode", place=file.place(at), task_use="skip"
            )
    access = file.choice(("chat.mcp.access",), ("all", "registry", "none"))
    for limit in {"registry": ["limited"], "none": ["limited", "off"]}.get(access or "", []):
        actor.track(file, ("chat.mcp.access",), "closes", f"chat.mcp.access is {limit}", True)
    # `settings.json` serves every extension, so only its sections for agents can count.
    for key in file.keys():  # noqa: SIM118
        is_other = file.file.source.path.name != "mcp.json" and not _OF_AGENTS.search(key)
        if (is_other and key not in ("servers", "sandbox")) or _UNRELATED_CHAT.match(key):
            file.take((key,))
    actor.account_for(file, {"inputs": list, "mcp.inputs": list})


def _parts(file: Settings) -> Iterator[Settings]:
    """A dev container and a workspace wrap the settings and the servers."""
    if not file.file.kind.endswith(("devcontainer.json", "workspace")):
        yield file
        return
    for at in ((), ("customizations", "vscode")):
        yield file.part(mapping_or_empty(file.peek(*at, "settings")), (*at, "settings"))
        servers = map_text(mapping_or_empty(file.peek(*at, "mcp")), _from_container)
        yield file.part(servers, (*at, "mcp"))


def _from_container(text: str) -> str:
    text = re.sub(r"\$\{(?:local|container)Env:", "${env:", text)
    return re.sub(r"\$\{(?:local|container)WorkspaceFolder\}", "${workspaceFolder}", text)


ADAPTER = VsCode()
