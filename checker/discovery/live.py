"""Reads one live server: starts it if it has a command, lists its catalogue, and stops it.

A failure becomes a failed listing, never an empty catalogue. Secrets are replaced in everything
that the server said.
"""

import contextlib
import time
from collections.abc import Iterator, Mapping

from checker.config.model import Server
from checker.core.catalogue import REVISIONS, Catalogue
from checker.core.errors import UnavailableError
from checker.core.findings import Finding, Problem
from checker.core.redaction import clean_catalogue, clean_end, clean_start
from checker.core.text import count
from checker.discovery.credentials import Credentials
from checker.discovery.listing import Listing, RefusedProblem, SignInProblem
from checker.protocol import http, opening, port
from checker.protocol.addresses import address_of
from checker.protocol.capabilities import to_declare
from checker.protocol.environment import minimal_environment
from checker.protocol.faults import (
    LoginExpiredError,
    NotSignedInError,
    RefusedError,
    UnreachableError,
    timed_out,
)
from checker.protocol.lists import Lister
from checker.protocol.oauth import store
from checker.protocol.process import ChildProcess, Launch
from checker.protocol.session import LISTING_VARIABLE, Session
from checker.protocol.stdio import StdioChannel

_PROBLEMS: dict[type[UnavailableError], type[Problem]] = {
    NotSignedInError: SignInProblem,
    LoginExpiredError: SignInProblem,
    RefusedError: RefusedProblem,
}


class LiveServer:
    def __init__(self, server: Server, secrets: Mapping[str, str]) -> None:
        self.server = server
        self._secrets = dict(secrets)
        self._credentials = Credentials(server, self._secrets)
        self._process: ChildProcess | None = None
        self._session: Session | None = None
        self._not_started: UnavailableError | None = None

    def start(self) -> None:
        server = self.server
        try:
            self._credentials.require_variables()
            if server.command is not None:
                self._process = _start_process(server, server.command)
        except UnavailableError as error:
            self._not_started = error

    def stop(self) -> None:
        if self._process:
            self._process.stop()

    def read(self, recorded: Catalogue | None) -> Listing:
        began = time.monotonic()
        with self._process or contextlib.nullcontext():
            try:
                if self._not_started:
                    raise self._not_started
                with self._connect() as session:
                    self._session = session
                    return self._list(session, recorded, began)
            except UnavailableError as error:
                return self._unread(self._credentials.explain(error), time.monotonic() - began)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[Session]:
        server, process = self.server, self._process
        if server.url is None:
            assert process
            yield Session(StdioChannel(process), server.timeout, time.monotonic() + server.timeout)
            return
        deadline = time.monotonic() + server.timeout
        if process and not port.wait_until_open(address_of(server.url), process, deadline):
            raise timed_out(server.timeout, f"port {address_of(server.url).port} to open")
        began = time.monotonic()
        headers, tokens = self._credentials.to_send()
        with http.connect(server.url, headers, server.transport, tokens) as channel:
            deadline += time.monotonic() - began  # Our own libraries were loading.
            yield Session(channel, server.timeout, deadline)

    def _list(self, session: Session, recorded: Catalogue | None, began: float) -> Listing:
        server, preferred = self.server, recorded.protocol if recorded else None
        earlier = recorded.client_capabilities if recorded else None
        session.declared = to_declare(server.client_capabilities if earlier is None else earlier)
        if server.protocol:
            opened = opening.open_pinned(session, server.protocol)
        elif preferred:
            opened = opening.open_preferred(session, preferred)
        else:
            opened = opening.open_newest(session)
        lister = Lister(session, opened, server.ignore)
        catalogue = clean_catalogue(lister.filled_catalogue(recorded), self._secrets)

        notices = [self._notice("listing-quirk", quirk) for quirk in sorted(lister.quirks)]
        if opened.revision not in REVISIONS:
            notices.append(
                self._notice("listing-quirk", f"uses the unknown protocol {opened.revision}")
            )
        if session.noise_lines:
            notices.append(self._noise(session))
        held_back = preferred and not server.protocol and opened.revision < REVISIONS[-1]
        if held_back and (newer := opening.newer_on_offer(session, opened)):
            notices.append(
                self._notice(
                    "newer-protocol",
                    f"was read with protocol {opened.revision}, and also offers {newer}",
                    f"To move to it, set `protocol: {newer}` and record the change.",
                )
            )
        seconds = time.monotonic() - began
        return Listing(server.name, "read", catalogue, notices=tuple(notices), seconds=seconds)

    def _kept_from_messages(self) -> dict[str, str]:
        """Return the secrets and the server's own literals. A catalogue keeps the literals."""
        return {**self.server.literals, **self._secrets}

    def _noise(self, session: Session) -> Finding:
        first = clean_start(session.first_noise, self._kept_from_messages(), width=120)
        return self._notice(
            "stdout-noise",
            f"printed {count(session.noise_lines, 'line')} of other text among its MCP messages. "
            f"The checker skipped that text, which starts with: {first}",
            "Make the server write its log to stderr.",
        )

    def _notice(self, rule: str, text: str, fix: str = "") -> Finding:
        name, place = self.server.name, self.server.place
        message = f"server {name} {clean_start(text, self._secrets)}"
        return Finding(rule, message, "notice", place, fix, server=name)

    def _unread(self, error: UnavailableError, seconds: float) -> Listing:
        server, secrets = self.server, self._kept_from_messages()
        cause = clean_start(error.message, secrets)
        is_absent = isinstance(error, UnreachableError)
        if is_absent and server.discover == "if-possible":
            reason = f"it {cause}"
            if isinstance(error, NotSignedInError):
                reason += (
                    f", so it was not read live; {store.command('login', server.name)} signs in"
                )
            return Listing(server.name, "not-checked", reason=reason, seconds=seconds)
        detail = [clean_start(error.detail, secrets)]
        if self._session and self._session.noise_lines:
            source = "body" if server.url else "stdout"
            detail.append(f"{source}: {clean_start(self._session.first_noise, secrets)}")
        if self._process:
            logs = (self._process.stdout, self._process.stderr)
            detail += [clean_end(log.tail(), secrets) for log in logs]
        problem = _PROBLEMS.get(type(error), Problem)(
            "server",
            server.name,
            f"server {server.name} {cause}",
            server.place,
            error.fix or "Fix the server, or its entry in the config, and try again.",
            "\n".join(filter(None, detail)),
        )
        return Listing(server.name, "failed", problem=problem, seconds=seconds, is_absent=is_absent)


def _start_process(server: Server, command: str) -> ChildProcess:
    if server.url is not None:
        port.require_free(address_of(server.url))
    if not server.cwd.is_dir():
        raise UnreachableError(
            "could not be started: its `cwd` is not a folder", fix="Correct its `cwd`."
        )
    env = minimal_environment(server.env | {LISTING_VARIABLE: "1"})
    launch = Launch([command, *server.args], env, server.cwd)
    try:
        return ChildProcess(launch, speaks_stdio=server.url is None, open_stdin=True)
    except UnreachableError as error:
        error.fix = "Install the program, or correct `command`."
        if " " in command:
            error.fix += " Write only the program there, and put its arguments in `args`."
        raise
