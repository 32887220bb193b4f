"""A host that is itself an MCP server. The checker is its client, and makes the script's calls."""

import contextlib
import json
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from checker.boundary.hosts.command import CommandDriver
from checker.boundary.hosts.pipes import GatewayEndedError, Pipes, Watched
from checker.boundary.hosts.process import STRAGGLER_SECONDS, Ending, HostProcess
from checker.boundary.hosts.stage import Stage
from checker.boundary.model.messages import Call, Exchange, Request, ShownTool, ToolName
from checker.core.catalogue import FIRST_MODERN, REVISIONS
from checker.core.config import Config, Host, Server
from checker.core.errors import Place, UnavailableError, UsageError
from checker.core.jsonvalue import JsonObject
from checker.core.policy import ToolRef
from checker.discovery import port
from checker.discovery.faults import MalformedError, TurnedAwayError
from checker.discovery.lists import Lister
from checker.discovery.opening import Opening, open_preferred
from checker.discovery.session import Channel, Session
from checker.system import posix

_ASKED_FIRST = max(revision for revision in REVISIONS if revision < FIRST_MODERN)
_ONLY_TOOLS = ("/prompts", "/resources", "/resourceTemplates")
_LISTED_TURNS = 4
"""The turns before which tools are listed afresh: enough to see a change in mid-session."""
_LINGER_SECONDS = 0.1


class GatewayDriver(CommandDriver):
    has_model = False

    def __init__(self, config: Config, host: Host) -> None:
        super().__init__(config, host)
        fixed_port = host.url is not None and "{port}" not in host.url
        self._turnstile = threading.Lock() if fixed_port else contextlib.nullcontext()

    def check(self) -> None:
        super().check()
        if self.host.url is None:
            return
        address = urlsplit(self.host.url.replace("{port}", "1")).hostname or ""
        if not port.is_loopback(address):
            raise UsageError(
                f"the `url` of the gateway `{self.host.name}` is not on this machine",
                place=self.host.place,
                mend="Each run starts its own copy. Use http://127.0.0.1:{port}/ and its path.",
            )
        # Threads that import a package with import cycles side by side can see it half done.
        import checker.discovery.http.channel  # noqa: F401

    def drive(self, stage: Stage) -> Ending:
        url = None if self.host.url is None else stage.fill(self.host.url)
        pipes = Pipes()
        with self._turnstile:
            if url and port.is_serving(*_address(url)):
                raise UnavailableError(
                    "something else already listens on the gateway's port",
                    mend="Stop that program, or use {port}.",
                )
            with HostProcess(self.launch(stage), None if url else pipes.feed) as process:
                return self._converse(stage, process, url, pipes)

    def way_forward(self, control: ToolRef, reason: str) -> str:
        if re.search(r"the gateway .*HTTP 4\d\d", reason):
            return "Check the path in its `url`, and the `headers` that it asks of a client."
        return ""

    def _converse(
        self, stage: Stage, process: HostProcess, url: str | None, pipes: Pipes
    ) -> Ending:
        def halt() -> str:
            return process.flooded or stage.halt()

        stopped, version = "", None
        try:
            connecting = self._http(stage, process, url, halt) if url else pipes.to(process)
            with connecting as channel:
                session = Session(Watched(channel, halt), math.inf, math.inf)
                opening = open_preferred(session, _ASKED_FIRST)
                about = opening.server_info
                version = about.get("version") if isinstance(about, dict) else None
                _follow_script(stage, session, opening)
        except GatewayEndedError as ended:
            stopped = str(ended)
        except UnavailableError as error:
            # An exit explains a broken connection, but not what was sent before it.
            sent_badly = isinstance(error, MalformedError)
            if sent_badly or not posix.wait(process.process, _LINGER_SECONDS):
                stopped = f"the gateway {error.message}"
        patience = time.monotonic() + (_LINGER_SECONDS if url or stopped else STRAGGLER_SECONDS)
        ending = process.finish(lambda: "done" if time.monotonic() > patience else "")
        return ending._replace(stopped=stopped or process.flooded, version=version)

    @contextlib.contextmanager
    def _http(
        self, stage: Stage, process: HostProcess, url: str, halt: Callable[[], str]
    ) -> Iterator[Channel]:
        from checker.discovery.http.channel import HttpChannel

        while not port.is_serving(*_address(url)):
            if posix.wait(process.process, 0.02) or halt():
                raise GatewayEndedError(halt())
        headers = {name: stage.fill(value) for name, value in self.host.headers.items()}
        place = self.host.place or Place("")
        server = Server(self.host.name, place, {}, self.config.folder, url=url, headers=headers)
        with contextlib.closing(HttpChannel(server, None)) as channel:
            yield channel


def _follow_script(stage: Stage, session: Session, opening: Opening) -> None:
    turns: tuple[tuple[Exchange, ...], ...] = ()
    instructions = str(opening.result.get("instructions") or "")
    while True:
        if len(turns) < _LISTED_TURNS:
            tools = tuple(map(_shown, Lister(session, opening, _ONLY_TOOLS).catalogue().tools))
        answer = stage.respond(Request("mcp", "", instructions, tools, turns, {}))
        if not answer.calls:
            return
        turns += (tuple(Exchange(one, _call(session, opening, one)) for one in answer.calls),)


def _call(session: Session, opening: Opening, call: Call) -> str:
    params = {**opening.params, "name": call.name.name, "arguments": call.arguments}
    try:
        return json.dumps(session.call("tools/call", params))
    except TurnedAwayError as refusal:
        return f"{refusal.message}: {refusal.detail}"


def _shown(tool: JsonObject) -> ShownTool:
    words = tool.get("description")
    described = words if isinstance(words, str) else ""
    return ShownTool(ToolName(tool["name"]), described, tool.get("inputSchema"), tool)


def _address(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise UnavailableError("the gateway's `url` is not valid", mend="Mend it.") from None
