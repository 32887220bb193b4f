"""Serves the scripted model on one loopback port, through every vendor's API."""

import threading
from collections.abc import Callable
from typing import Self

from checker.boundary.logs.messages import Answer, Request
from checker.boundary.model.apis import APIS
from checker.boundary.model.apis.base import Api
from checker.core import limits
from checker.formats import jsontext
from checker.protocol.loopback import (
    HttpReply,
    HttpRequest,
    LoopbackServer,
    event_stream,
    json_reply,
)

_WAIT_SECONDS = 0.05


class ModelServer:
    """Serves inside a `with` block. `respond` is called for one request at a time."""

    def __init__(
        self, respond: Callable[[Request], Answer], max_requests: int = limits.MODEL_REQUESTS
    ) -> None:
        self._respond = respond
        self._max_requests = max_requests
        self._apis = [api() for api in APIS]
        self._lock = threading.Condition()
        self._http = LoopbackServer(self._handle)
        self.faults = self._http.faults
        """What went wrong: an unreadable request, an exceeded limit, or an error in `respond`."""
        self.requests = 0
        """How many replies were asked for, not counting token counts and lists of models."""
        self.unserved: list[str] = []
        """The first few unknown endpoints that were asked for. Hosts probe, so it is no fault."""

    def __enter__(self) -> Self:
        self.url = self._http.__enter__().url
        return self

    def __exit__(self, *_: object) -> None:
        self._http.__exit__()

    def _handle(self, http: HttpRequest) -> HttpReply:
        with self._lock:
            for api in self._apis:
                if http.method == "POST" and api.path.search(http.path):
                    return self._take_turn(api, http)
                if (reply := api.side_reply(http)) is not None:
                    return json_reply(reply)
            endpoint = f"{http.method} {http.path[:200]}"
            if endpoint not in self.unserved and len(self.unserved) < 10:
                self.unserved.append(endpoint)
        # Clients that try a WebSocket first fall back to HTTP on 426.
        status = 426 if http.headers.get("upgrade", "").lower() == "websocket" else 404
        return json_reply({"error": {"message": f"The scripted model has no {endpoint}."}}, status)

    def _take_turn(self, api: Api, http: HttpRequest) -> HttpReply:
        self.requests += 1
        if self.requests > self._max_requests:
            return self._refuse(api, f"over the limit of {self._max_requests} model requests")
        try:
            body = jsontext.parse(http.body.decode("utf-8-sig"))
            if not isinstance(body, dict):
                raise ValueError("it is not a JSON object")
            request = api.read(body, http.path)
        except ValueError as error:
            return self._refuse(api, f"a request to the {api.name} API could not be read: {error}")
        try:
            while (answer := self._respond(request)).wait:
                self._lock.wait(_WAIT_SECONDS)
        except Exception as error:
            return self._refuse(api, f"the model could not answer: {error!r}")
        reply = api.write(request, answer, self.requests)
        if api.streams(request, http):
            return event_stream(b"".join(api.events(reply)))
        return json_reply(reply)

    def _refuse(self, api: Api, cause: str) -> HttpReply:
        self._http.add_fault(cause)
        return json_reply(api.error(cause), 400)
