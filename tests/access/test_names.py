"""Only an agent's own folder and the table may know the agent."""

import ast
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


def own_words(agent):
    """Yield the keys, flags and events that the agent's line and its launcher name."""
    yield from (*agent.http_keys, *agent.server_keys)
    for words in (*agent.spellings.values(), *agent.job_words, *agent.hooks):
        yield from words
    if agent.preset:
        launcher = table.adapter_of(agent.name).launcher
        yield from (*launcher.plugin_keys, *launcher.mode_keys)


def test_no_shared_code_spells_out_an_agents_own_word():
    # A plain word such as `plugin` or `--format` may also mean something else.
    words = {
        word
        for agent in table.AGENTS
        for word in own_words(agent)
        if re.search("[a-z](?:[A-Z]|[-_][a-z])", word)
    }
    assert {"httpUrl", "defaultMode", "--skip-git-repo-check", "beforeMCPExecution"} <= words
    own = {agent.package for agent in table.AGENTS} - {"workflows"}
    found = [
        (path.name, word)
        for path in SOURCE.rglob("*.py")
        if path != Path(table.__file__) and path.parent.name not in own
        for text in literals(path)
        for word in words
        if word in text
    ]
    assert found == []


def literals(path):
    """Return the texts in a module's code, without its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
