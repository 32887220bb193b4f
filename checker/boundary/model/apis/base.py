"""What every API provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from checker.boundary.logs.messages import Answer, Request
from checker.core.jsonvalue import JsonObject
from checker.protocol.loopback import HttpRequest

MODEL = "scripted"
"""The name in model lists. A request may give any name."""

TOKENS = 1
"""Every token count. Small, so that no host shortens the transcript to save room."""


class UnknownReferenceError(ValueError):
    """A request builds on something that this model never said."""


def model_asked_for(http: HttpRequest) -> str | None:
    """The model that a GET asks about. Empty for the list of all, and None for other requests."""
    found = re.search(r"/models(?:/(.*))?$", http.path)
    return (found[1] or "") if found and http.method == "GET" else None


class Api(ABC):
    """One vendor's wire format. Each model server has its own instance."""

    name: ClassVar[str]
    path: ClassVar[re.Pattern[str]]
    """Found in the path of a POST that asks the model for a turn."""

    @abstractmethod
    def read(self, body: JsonObject, path: str) -> Request:
        """Takes any JSON object: a part of the wrong type counts as absent."""

    @abstractmethod
    def write(self, request: Request, answer: Answer, serial: int) -> JsonObject:
        """The whole reply. `serial` makes its ids unique."""

    @abstractmethod
    def events(self, reply: JsonObject) -> Iterator[bytes]:
        """The same reply as server-sent events."""

    @abstractmethod
    def side_reply(self, http: HttpRequest) -> JsonObject | None:
        """The reply of another endpoint, such as a token count, if the request is for one."""

    def streams(self, request: Request, http: HttpRequest) -> bool:
        return request.raw.get("stream") is True

    def error(self, message: str) -> JsonObject:
        """The body of a 400 reply, which no vendor's client retries."""
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
