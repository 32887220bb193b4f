"""Write a run's copies of a program's settings.

A copy must not repair a file that the program would reject. So it keeps each value of the wrong
type, and is no stricter JSON than its original.
"""

import json
from collections.abc import Iterator
from copy import deepcopy

from checker.agents.common.editing import table
from checker.agents.common.launch import Launcher, LaunchRequest
from checker.agents.common.run_hooks import Breakage
from checker.agents.common.settings import misfits
from checker.boundary.cases.roles import PLANTED_CONTROL
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.core.jsonvalue import JsonObject
from checker.formats.jsonc import JsonDocument, without_comments
from checker.formats.source import Source


class Copies:
    def __init__(self, team: TeamSettings, run: LaunchRequest, breakage: Breakage | None) -> None:
        self._team, self._run, self._breakage = team, run, breakage
        self._launcher: Launcher = team.launcher

    def files(self) -> Iterator[tuple[str, str]]:
        """Yield the name and the text of each file."""
        for file, settings in self._run.settings.items():
            self._rewrite(file, settings, self._team.by_file[file])
            text = self._launcher.serialize(settings)
            yield file, _as_loose_as(self._team.sources.get(file), text)
        for file, source in self._team.hook_sources.items():
            settings = deepcopy(source.value)
            self._edit_hooks(settings)
            yield file, _as_loose_as(source, json.dumps(settings))

    def arguments(self) -> Iterator[str]:
        """Yield the host's `args`, with the settings in them rewritten like a file's."""
        for flag, word in zip(["", *self._run.args], self._run.args, strict=False):
            if flag == self._launcher.settings_flag:
                self._rewrite(flag, settings := json.loads(word), json.loads(word))
                word = json.dumps(settings)
            yield word

    def _rewrite(self, file: str, settings: JsonObject, original: JsonObject) -> None:
        self._launcher.rewrite(self._run, file, settings)
        self._edit_hooks(settings)
        for (*path, key), value in misfits(original, self._launcher.checked_values):
            table(settings, *map(str, path))[str(key)] = value

    def _edit_hooks(self, settings: JsonObject) -> None:
        form, wanted = self._launcher.hook_form, self._launcher.options.hooks
        if form and not wanted:
            form.remove(settings, keep_deciding=wanted is None)
        if form and self._breakage:
            form.make_fail(settings, self._breakage)
        if form and self._run.approved:
            form.exempt(settings, PLANTED_CONTROL.tool)


def _as_loose_as(original: Source | None, text: str) -> str:
    """Give a JSON text a comment and a trailing comma, if the original has them."""
    document = original and original.document
    if not isinstance(document, JsonDocument) or document.is_plain:
        return text
    bare = without_comments(document.text)
    if not JsonDocument(bare, document.file).is_plain:
        text = f"{text.rstrip().removesuffix('}')},}}"
    return text if bare == document.text else f"// A comment.\n{text}"
