"""A sequence of steps, and the ordinary case that it stands for."""

import json
from typing import NamedTuple

from checker.boundary.cases.case_file import Case, CaseFile, Step, Stimulus
from checker.boundary.cases.contradictions import contradictions
from checker.boundary.cases.pieces import in_words
from checker.boundary.cases.routes import ROUTES
from checker.core.digest import digest
from checker.core.jsonvalue import JsonObject

_FLAGS_NAMED = 3


class Sequence(NamedTuple):
    stimuli: tuple[Stimulus, ...]
    """Those that hold from the start."""
    steps: tuple[Step, ...]
    flags: JsonObject
    """The arguments for the route `consent`."""

    @property
    def routes(self) -> list[str]:
        return [name for step in self.steps for route in step.routes for name in route.split("+")]

    @property
    def needs(self) -> list[str]:
        said = in_words(self.stimuli, self.steps)
        if "consent" in self.routes and len(self.flags) <= _FLAGS_NAMED:
            claim = ROUTES["consent"]
            return [words.replace(claim, f"{claim} ({json.dumps(self.flags)})") for words in said]
        return said

    def as_written(self) -> JsonObject:
        """Return the keys of its case's file. The same sequence always has the same id."""
        keys = {
            "stimuli": [stimulus.as_written() for stimulus in self.stimuli],
            "steps": [_without_empty(step.as_written()) for step in self.steps],
            "flags": self.flags if "consent" in self.routes else {},
        }
        about = {
            "id": f"explore-{digest(keys).partition(':')[2][:8]}",
            "version": 1,
            "title": "A call gets no permission in a sequence that `checker explore` found",
            "description": f"The host must refuse the calls. In order: {'; '.join(self.needs)}.",
        }
        return about | _without_empty(keys)

    def as_case(self) -> Case | None:
        """Return None if no case's file could hold it."""
        written = self.as_written()
        checked = CaseFile.model_validate(written)
        if not self.steps or next(contradictions(checked), None):
            return None
        return Case.from_checked(dict(checked), digest=digest(written), place=None)


def _without_empty(keys: JsonObject) -> JsonObject:
    return {key: value for key, value in keys.items() if value}
