"""A refresh token works only once, so nothing may come between spending it and saving the next."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.oauth.support import stores
from tests.support import CHECKER, default_sigint

pytestmark = pytest.mark.slow


def stopped_during_a_refresh(repo, accounts, number, command=("verify", "--no-cases"), feed=b""):
    accounts.access.clear()
    accounts.refresh_seconds = 1.5
    with subprocess.Popen(
        [CHECKER, *command],
        cwd=repo.path,
        env=repo.env,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=default_sigint,
    ) as process:
        process.stdin.write(feed)
        process.stdin.flush()
        assert accounts.spent.wait(30)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    accounts.refresh_seconds = 0
    return process.returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_until_the_new_tokens_are_saved(repo, recorded, number):
    assert stopped_during_a_refresh(repo, recorded.accounts, number) == 130
    assert repo.verify().expect(0).report["servers"][0]["status"] == "read"
    assert recorded.accounts.refreshes == 1


def test_a_guard_that_is_ended_saves_them_too(repo, recorded):
    guard = ("guard", "--server", "records", "--url", recorded.url)
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).encode() + b"\n"
    stopped_during_a_refresh(repo, recorded.accounts, signal.SIGTERM, guard, ping)
    assert repo.verify().expect(0).report["servers"][0]["status"] == "read"
    assert recorded.accounts.refreshes == 1


def test_a_killed_refresh_does_not_stall_the_next_run(repo, recorded):
    stopped_during_a_refresh(repo, recorded.accounts, signal.SIGKILL)
    began = time.monotonic()
    assert "checker login records" in repo.verify().expect(3).text
    assert time.monotonic() - began < 20


def as_an_ordinary_user(repo, *args):
    """Root may write anywhere, unless it gives that up."""
    limit = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*limit, CHECKER, *args], cwd=repo.path, env=repo.env, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("read_only", ["file", "folder"])
def test_a_read_only_store_spends_no_refresh_token(repo, recorded, visited, read_only):
    (store,) = stores(repo)
    path = store if read_only == "file" else store.parent
    mode = path.stat().st_mode
    path.chmod(mode & ~0o222)
    assert as_an_ordinary_user(repo, "verify", "--no-cases")[0] == 0

    recorded.accounts.access.clear()
    for command in (("verify", "--no-cases"), ("login", "records")):
        code, shown = as_an_ordinary_user(repo, *command)
        assert (code, "writable" in shown) == (3, True), shown
    assert (recorded.accounts.refreshes, len(visited())) == (0, 1)

    path.chmod(mode)
    assert repo.verify().expect(0).report["servers"][0]["status"] == "read"
