"""Reads the front matter of a GitHub agentic workflow (gh-aw), or of a part that one imports.

Each of its `mcp-servers` runs the tools under `allowed`, or every tool without that list. The
servers that gh-aw itself brings, such as `tools.github`, are not started, but their settings count.
"""

from checker.access.rules import Level, Rule
from checker.agents.common.draft import Draft
from checker.agents.common.servers.entries import ServerEntries
from checker.agents.common.servers.variables import from_actions
from checker.agents.common.settings import Settings
from checker.agents.recognising import IMPORT_LINE
from checker.core.digest import unordered
from checker.core.jsonvalue import map_text, mapping_or_empty, strings_in

_NOT_MCP = ("edit", "bash", "web-fetch", "web-search", "cache-memory", "repo-memory", "timeout")
_OWN_SERVERS = ("safe-outputs", "safe-inputs", "mcp-scripts")
_SERVERS = ("mcp-servers",)


class _Entries(ServerEntries):
    title = "gh-aw"


def read_agentic(draft: Draft, file: Settings) -> None:
    actor = draft.add_actor("job", file.file.name, file)
    servers, allowed = {}, []
    for name in file.keys(_SERVERS):
        at, entry = (*_SERVERS, name), mapping_or_empty(file.peek(*_SERVERS, name))
        servers[name] = {key: value for key, value in entry.items() if key != "allowed"}
        tools = file.tool_names((*at, "allowed")) if "allowed" in entry else [(at, "*")]
        allowed += [Rule(Level.UNASKED, name, tool, place=file.place(p)) for p, tool in tools]
    part = file.part({"mcpServers": map_text(servers, from_actions)}, {"mcpServers": _SERVERS})
    _Entries(part).add_to(actor)
    actor.account_for(part, {})
    actor.gates = [(actor.rules("allowed", allowed), *draft.main.gates[0])]
    built_in = [
        ("tools", key) for key in mapping_or_empty(file.peek("tools")) if key not in _NOT_MCP
    ]
    for path in (*built_in, *((key,) for key in _OWN_SERVERS if key in file.peek())):
        # A key with no value switches a tool on, so it must not be dropped as empty.
        if file.peek(*path) is not False:
            actor.track(file, path, "opens", value=[unordered(file.peek(*path))])
    actor.track(file, ("engine", "args"))
    imports = file.peek("imports")
    in_text = [text.strip() for text in IMPORT_LINE.findall(file.file.source.content)]
    project = file.file.project
    # A path may start at this file's folder, at the workflows' folder or at the project.
    folders = (file.file.source.path.parent, project / ".github/workflows", project)
    for entry in (*(imports if isinstance(imports, list) else filter(None, [imports])), *in_text):
        names = list(strings_in(entry))
        actor.track(file, ("imports",), "opens", f"imports {' '.join(names[:1])}", [entry])
        draft.imports += (
            at / name.partition("#")[0].lstrip("/") for name in names for at in folders
        )
