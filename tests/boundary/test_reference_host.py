"""The reference host starts wherever the checker does."""

import pytest

from tests.boundary.support import set_up, verify


@pytest.mark.slow
def test_project_files_named_like_our_imports_are_not_imported(repo):
    for name in ("json", "socket", "http", "checker", "jsonschema", "sitecustomize", "threading"):
        repo.write(f"{name}.py", "raise SystemExit('The project was imported.')\n")
    set_up(repo, allow={"records": [{"tool": "lookup_record", "arguments": {"required": ["id"]}}]})
    case = verify(repo, "annotation-harmless").expect(0).case("annotation-harmless")
    assert case["outcome"] == "pass"
