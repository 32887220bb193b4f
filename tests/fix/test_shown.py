"""The diff of `checker fix` shows what is added, and none of the file's literals."""

import pytest

from checker.config.secrets import HIDDEN
from checker.formats.jsonc import JsonDocument
from checker.formats.tomlfile import TomlDocument
from checker.formats.yamlfile import YamlDocument
from checker.repair.draft import FileEdit
from checker.repair.shown import before_and_after


@pytest.mark.parametrize(
    ("parse", "written", "added", "shown"),
    [
        (
            JsonDocument,
            '{"s": {"command": ["run", "-p", "s"%], "environment": {"PIN": 12}}} // "old"',
            ', "new"',
            '{"s": {"command": ["run", "-p", "#"%], "environment": {"PIN": "#"}}} // ...',
        ),
        (
            TomlDocument,
            "[s]\nurl = 'https://a.test/k'\n%[s.http_headers]\nX = '''a\nb'''  # old\n",
            'enabled_tools = ["k"]\n',
            '[s]\nurl = "https://a.test/#"\n%[s.http_headers]\nX = "#"  # ...\n',
        ),
        (
            YamlDocument,
            "h:\n  args:\n%  - word\n  env:\n    A: |\n      a\n      b\n  tasks: [word]\n",
            "  - --allow=new\n",
            'h:\n  args:\n%  - "#"\n  env:\n    A: "#"\n  tasks: [word]\n',
        ),
    ],
)
def test_values_and_comments_are_hidden_where_they_stand(parse, written, added, shown):
    edit = FileEdit(written.replace("%", "").encode(), parse(written.replace("%", added), "file"))
    texts = [HIDDEN.sub("#", text) for text in before_and_after(edit)]
    assert texts == [shown.replace("%", ""), shown.replace("%", added)]
