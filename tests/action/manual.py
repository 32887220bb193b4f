"""The files that the docs give to paste."""

import re

from tests.support import ROOT


def pasted():
    """Each YAML file, by the path in its first line."""
    page = "".join((ROOT / "docs" / name).read_text() for name in ("ci.md", "policy.md"))
    files = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", page, re.DOTALL))
    assert len(files) == page.count("```yaml")
    return files
