"""Ask an OpenAI-compatible endpoint. Credentials are removed from whatever comes back."""

import json
import threading
from concurrent.futures import Future, wait
from typing import NamedTuple

import httpx2

from checker import __version__
from checker.boundary.model.apis.transcript import objects, string
from checker.boundary.observe.address import KEY_VARIABLE, Address
from checker.core import limits
from checker.core.cases import RealModel
from checker.core.errors import UnavailableError
from checker.core.findings import Problem
from checker.core.jsonvalue import Json, JsonObject, mapping_or_empty, value_at
from checker.core.redaction import clean_start, clean_value
from checker.formats import jsontext

PAUSES = (1.0, 2.0, 4.0, 8.0)
"""Seconds before each further try, unless the endpoint names its own."""
LONGEST_PAUSE = 20.0
CONNECT_SECONDS = 10.0
_TEMPORARY = (408, 429, 500, 502, 503, 504, 529)
_NOT_THE_API = "Check that --model-url is the base of an OpenAI-compatible API; most end in /v1."
_FIXES = {
    **dict.fromkeys((401, 403), f"Set ${KEY_VARIABLE} to a key that the endpoint accepts."),
    404: f"{_NOT_THE_API} Check the name given to --model too.",
    429: "Wait, check the account's quota, or try --jobs 1.",
}


class Completion(NamedTuple):
    message: JsonObject
    finish: str
    model: str
    """What the endpoint says that it ran."""


class _Response(NamedTuple):
    status: int
    retry_after: str
    text: str


class ModelClient:
    """Shared by all runs. After one failure nothing more is sent."""

    def __init__(self, address: Address, model: RealModel) -> None:
        self.address = address
        length = {"max_completion_tokens": model.max_tokens} if model.max_tokens else {}
        self._settings = {"model": model.name, **length}
        self.problem: Problem | None = None
        self.answered_as: set[str] = set()

    def ask(self, body: JsonObject, ended: threading.Event) -> Completion | None:
        """None if the endpoint has failed, or if the run `ended` first."""
        content = json.dumps(self._settings | body).encode()
        try:
            for pause in (*PAUSES, None):
                if self.problem or not (response := self._await(content, ended)):
                    break
                if response.status not in _TEMPORARY or pause is None:
                    return self._read(response)
                ended.wait(_pause(response.retry_after, pause))
        except UnavailableError as error:
            error.message = f"the model at {self.address.origin} {error.message}"
            self.problem = self.problem or Problem.of(error, "model")
        return None

    def _await(self, content: bytes, ended: threading.Event) -> _Response | None:
        """Send from another thread, so that a stopped run does not wait for the model."""
        future: Future[_Response] = Future()

        def post() -> None:
            try:
                future.set_result(self._post(content))
            except Exception as error:
                future.set_exception(error)

        if not ended.is_set():
            threading.Thread(target=post, daemon=True).start()
        while not ended.is_set():
            if wait([future], 0.05).done:
                return future.result()
        return None

    def _post(self, content: bytes) -> _Response:
        address = self.address
        headers = {"Content-Type": "application/json", "User-Agent": f"checker/{__version__}"}
        try:
            with httpx2.stream(
                "POST",
                address.url,
                content=content,
                headers=headers | address.headers,
                follow_redirects=False,
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                # No proxy can reach this machine's loopback, and none should see its key.
                trust_env=not (address.is_local and address.url.startswith("http:")),
            ) as response:
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > limits.MESSAGE_BYTES:
                        size = f"{limits.MESSAGE_BYTES // 2**20} MiB"
                        raise UnavailableError(
                            f"sent more than the limit of {size}", fix=_NOT_THE_API
                        )
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
            cause = clean_start(str(error), address.secrets) or type(error).__name__
            fix = "Check --model-url, and that the server is running."
            raise UnavailableError(f"could not be reached: {cause}", fix=fix) from None
        retry_after = response.headers.get("retry-after", "")
        return _Response(response.status_code, retry_after, body.decode("utf-8-sig", "replace"))

    def _read(self, response: _Response) -> Completion:
        status, secrets = response.status, self.address.secrets
        if 300 <= status < 400:
            raise UnavailableError(
                f"answered {status}, a redirect, which is never followed",
                fix="Give the final address as --model-url.",
            )
        try:
            reply: Json = clean_value(jsontext.parse(response.text), secrets)
        except ValueError:
            reply = None
        choice = next(iter(objects(value_at(reply, "choices"))), {})
        if status == 200 and (message := mapping_or_empty(choice.get("message"))):
            model = string(reply.get("model"))[:200]
            self.answered_as.add(model)
            return Completion(message, string(choice.get("finish_reason")), model)
        said = string(value_at(reply, "error", "message"))
        detail = clean_start(said or (json.dumps(reply) if reply else response.text), secrets)
        if status == 200:
            raise UnavailableError("sent no chat completion", fix=_NOT_THE_API, detail=detail)
        times = f" to {len(PAUSES) + 1} tries in a row" if status in _TEMPORARY else ""
        fix = _FIXES.get(status, "Check that this model supports tools, and this many of them.")
        raise UnavailableError(f"answered {status}{times}", fix=fix, detail=detail)


def _pause(retry_after: str, otherwise: float) -> float:
    try:
        return max(0.0, min(LONGEST_PAUSE, float(retry_after)))
    except ValueError:
        return otherwise
