"""Only an agent's own folder and the table may know the agent."""

import re
from pathlib import Path

import checker
from checker.agents import table

SOURCE = Path(checker.__file__).parent
# A model's API and its environment variables share a maker's name with an agent.
MODEL_APIS = (
    "boundary/model/apis/",
    "boundary/observe/translation.py",
    "boundary/hosts/environment.py",
    "boundary/verdict/reasons.py",
)
NOT_AGENTS = {"common", "plain", "unknown", "workflows", "__pycache__"}


def test_no_other_file_names_an_agent():
    folders = {path.name for path in (SOURCE / "agents").iterdir() if path.is_dir()} - NOT_AGENTS
    # `cursor` is also a word of the protocol.
    words = {name.partition("_")[0] for name in folders} - {"cursor"}
    assert {"claude", "opencode"} <= words
    naming = re.compile(rf"(?<![a-z])({'|'.join(words)})(?![a-z])|\.cursor/", re.IGNORECASE)
    own = (*(f"agents/{name}/" for name in (*folders, "plain")), *MODEL_APIS)
    found = [
        name
        for path in SOURCE.rglob("*.py")
        if path != Path(table.__file__)
        and not (name := path.relative_to(SOURCE).as_posix()).startswith(own)
        and naming.search(path.read_text())
    ]
    assert found == []
