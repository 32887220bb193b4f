"""The files that docs/ci.md gives to paste."""

import re

from tests.support import ROOT


def pasted():
    """Each YAML file, by the path in its first line."""
    page = (ROOT / "docs/ci.md").read_text()
    files = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", page, re.DOTALL))
    assert len(files) == page.count("```yaml")
    return files
