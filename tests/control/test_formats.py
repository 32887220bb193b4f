"""The stored formats, against what the docs publish and what earlier releases wrote."""

import hashlib
import json
import re
from typing import get_args

from checker.boundary.verdict.diagnosis.wording import every_wording
from checker.core.causes import FailureKind
from checker.core.rules import NOTICES, RULES
from tests.control.helpers import record_paths
from tests.support import ROOT


def test_the_published_digest_vectors(repo):
    page = (ROOT / "docs/formats.md").read_text()
    vectors = re.findall(r"^\| `(\w+)` \| `(.+)` \| `(.+)` \| `([0-9a-f]{64})` \|$", page, re.M)
    assert len(vectors) == 5
    servers = {}
    for number, (kind, value, text, digest) in enumerate(vectors):
        assert hashlib.sha256(text.encode()).hexdigest() == digest
        if kind in ("tool", "prompt"):
            field, value = f"{kind}s", value if value.startswith("[") else f"[{value}]"
        else:
            field = kind
        tools = "" if kind == "tool" else '"tools": [], '
        repo.write(f"{number}.json", f'{{{tools}"{field}": {value}}}')
        servers[f"s{number}"] = {"catalogue": f"{number}.json"}
    repo.write("checker.yaml", {"version": 1, "servers": servers})
    repo.record().expect(0)
    changes = json.loads(record_paths(repo)[0].read_text())["changes"]
    written = {(change.get("server"), change["kind"]): change["after"] for change in changes}
    for number, (kind, _, _, digest) in enumerate(vectors):
        assert written[f"s{number}", kind] == f"sha256:{digest}"


def test_every_rule_and_notice_is_documented_and_explained(repo):
    source = "".join(path.read_text() for path in (ROOT / "checker").rglob("*.py"))
    raised = set(re.findall(r'(?:notice|Finding)\(\s*"([a-z-]+)"|RULE = "([a-z-]+)"', source))
    assert {one or other for one, other in raised} <= {*RULES, *NOTICES}
    page = (ROOT / "docs/rules.md").read_text()
    assert all(f"## `{rule}`" in page for rule in RULES)
    assert all(f"| `{notice}` |" in page for notice in NOTICES)
    for name in ("stale-baseline", "unused-waiver", "invisible-characters", "description-claim"):
        assert name in repo.run("explain", name).expect(0).out
    assert {one.kind for one in every_wording()} == {*get_args(FailureKind)}
    assert "cause trusted-hint" in repo.run("explain", "trusted-hint").expect(0).out
    both = repo.run("explain", "lookalike-name").expect(0).out
    assert "case lookalike-name" in both and "flag lookalike-name" in both
    assert "`open-allowlist`" in repo.run("explain", "open-alowlist").expect(2).err
