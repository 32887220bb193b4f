"""Searches new text for phrases.

The phrases are English, so a paraphrase or another language is not found.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from checker.control.diff.flags.context import ChangeContext, TextsAtPath, newly_found, quoted
from checker.control.diff.flags.detector import Notes


class Phrases:
    """Regular expressions that match whole words or tags in lower-case text.

    Every repeat in them must have an upper bound, so that no text can make the search slow.
    """

    def __init__(self, lead: str, *patterns: str) -> None:
        self._lead = lead
        self._patterns = patterns

    def find(self, context: ChangeContext) -> Notes:
        return self.find_in(context.prose)

    def find_in(self, prose: Iterable[TextsAtPath]) -> Notes:
        for path, found in newly_found(prose, self._search):
            yield path, f"{self._lead}: {quoted(found[0])}"

    def _search(self, text: str) -> list[str]:
        return self._compiled.findall(text.lower())

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(rf"(?:(?<!\w)|(?=<))(?:{'|'.join(self._patterns)})(?:(?!\w)|(?<=>))")
