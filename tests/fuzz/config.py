"""Coverage-guided fuzzing of the config and the hosts' files: `make fuzz-config`.

The first byte chooses the file. Anything but a config or a `UsageError` is a fault.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["checker"]):
    from checker.agents.table import PROJECT_FILES
    from checker.config.load import load
    from checker.core.errors import UsageError

from tests.config.storing import assert_can_be_stored
from tests.config.test_any_bytes import CONFIG, HOST_FILE, OPENCODE

NAMES = ["checker.yaml", *PROJECT_FILES]
TOML = """\
rule = [{mcpName = "s", toolName = ["a"], decision = "allow", priority = 1, modes = ["default"]}]
[mcp_servers.s]
command = "npx"
args = ["-y", "p@1.0.0", "--token", "abcdefgh"]
env_vars = ["A", {name = "B"}]
enabled_tools = ["a"]
tools.a.approval_mode = "approve"
"""


def try_one(data):
    name = NAMES[data[0] % len(NAMES) if data else 0]
    Path("checker.yaml").write_text(
        f"{{version: 1, import: [{name}], servers: {{s: {{command: x}}}}, "
        f"tasks: {{t: {{allow_from: {name}}}}}}}"
    )
    Path(name).write_bytes(data[1:])
    try:
        config = load()
    except UsageError:
        return
    assert_can_be_stored(config)


def seeds(name):
    if name.endswith(".toml"):
        return [TOML, TOML.partition("\n")[2]]
    whole = CONFIG if name.endswith(".yaml") else OPENCODE if "opencode" in name else HOST_FILE
    return [json.dumps(whole)]


if __name__ == "__main__":
    os.chdir(tempfile.mkdtemp(prefix="fuzz-config-"))
    print("Inputs that fail are kept in", Path.cwd())
    for folder in (".git", "corpus", *(Path(name).parent for name in NAMES)):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(NAMES):
        for turn, text in enumerate(seeds(name)):
            Path(f"corpus/{number}-{turn}").write_bytes(bytes([number]) + text.encode())
    atheris.Setup([*sys.argv, "corpus"], try_one)
    atheris.Fuzz()
