"""opencode."""

from checker.agents.common.agent import Agent, Preset
from checker.agents.common.plugin_code import code_in
from checker.agents.opencode.files import FILES, OpencodeFile
from checker.agents.opencode.launch import OpencodeAdvice, OpencodeLauncher
from checker.agents.opencode.merging import OpencodeAgent
from checker.agents.opencode.remedies import OPENCODE_REMEDIES

OPENCODE = Agent(
    name="opencode",
    files=dict.fromkeys(FILES, OpencodeFile),
    more_files={
        **dict.fromkeys((".opencode/agent*/**/*.md", ".opencode/mode*/*.md"), OpencodeAgent),
        **code_in(".opencode/plugin*"),
    },
    folder=".opencode",
    preset=Preset(
        program="opencode",
        package="opencode-ai@1.19.5",
        servers=FILES,
        permissions=FILES,
        launcher=OpencodeLauncher,
        advice=OpencodeAdvice(),
        remedies=OPENCODE_REMEDIES,
    ),
)
