"""`init` offers to sign in to a server that asks for it."""

import pytest

from tests.oauth.support import Protected, elsewhere

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("flags", "answers", "signs_in"),
    [((), "y\ny\n", True), ((), "y\nn\n", False), ((), "y\n", False), (("--yes",), "y\n", False)],
)
def test_it_opens_a_browser_only_when_told_to(repo, visited, flags, answers, signs_in):
    with Protected().serving() as server:
        repo.write(".cursor/mcp.json", {"mcpServers": {"records": {"url": server.url}}})

        result = repo.run("init", *flags, stdin=answers).expect(0)

        assert bool(visited()) == signs_in
        assert ("checker login" in result.out) != signs_in
        assert any(b"lookup_record" in one for one in repo.stored().values()) == signs_in
        repo.commit()
        assert not repo.verify(env=elsewhere(repo)).expect(0).report["complete"]
