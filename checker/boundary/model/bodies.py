"""Reading the requests of one run. Most of each is the same list of tools, so that is read once."""

import contextlib
import os
import re

from checker.core.jsonvalue import Json
from checker.system import jsontext

_TOOLS = re.compile(r'"tools":\s*(?=\[)')


class BodyReader:
    def __init__(self) -> None:
        self._mark = os.urandom(8).hex()
        self._text = ""
        self._tools: Json = None

    def parse(self, text: str) -> Json:
        """As `jsontext.parse`."""
        with contextlib.suppress(ValueError):
            if found := _TOOLS.search(text):
                start = found.end()
                if not (self._text and text.startswith(self._text, start)):
                    self._tools, end = jsontext.parse_at(text, start)
                    self._text = text[start:end]
                body = jsontext.parse(
                    f'{text[:start]}"{self._mark}"{text[start + len(self._text) :]}'
                )
                if isinstance(body, dict) and body.get("tools") == self._mark:
                    return body | {"tools": self._tools}
        return jsontext.parse(text)
