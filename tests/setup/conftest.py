import shutil

import pytest

from tests.servers import scripted
from tests.support import records_tools


@pytest.fixture
def bare(repo):
    """An empty repository, on a PATH that holds only git."""
    programs = repo.path.parent / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    repo.env["PATH"] = str(programs)
    return repo


@pytest.fixture
def team(bare):
    """One server, and Claude Code's settings that allow one of its tools."""
    bare.write("script.json", {"tools": records_tools(), "pids": "started"})
    bare.write(".mcp.json", {"mcpServers": {"records": scripted.entry("script.json")}})
    bare.write(".claude/settings.json", {"permissions": {"allow": ["mcp__records__lookup_record"]}})
    return bare
