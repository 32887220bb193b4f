"""Track the code that an agent loads because of its folder, with no setting that names it."""

from checker.agents.common.composite import CompositeFile
from checker.agents.servers import Declared
from checker.core.jsonvalue import JsonObject

CODE_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class PluginCode(CompositeFile):
    def tracked(self) -> JsonObject:
        return {"content": [self.source.value]}

    def servers(self) -> dict[str, Declared]:
        message = "this plugin can add servers or decide on MCP calls, and only its digest is known"
        self.not_covered((), message, "To test it, set `hooks: true` on the host.")
        return {}


def code_in(folder: str) -> dict[str, type[PluginCode]]:
    """Return the entries for an agent's `more_files`."""
    return {f"{folder}/**/*{ending}": PluginCode for ending in CODE_ENDINGS}
