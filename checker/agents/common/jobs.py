"""A job: one place in a workflow or a script that starts an agent, with its options.

The agent's adapter takes the options that it understands. Every other option is residue, unless it
is known to be unrelated.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from checker.agents.common.agent import Agent
from checker.agents.common.draft import ActorDraft, Draft, NotUnderstood
from checker.agents.common.settings import Settings, split_tools
from checker.agents.table import JOB_WORDS
from checker.core.errors import Place
from checker.core.jsonvalue import JsonObject, JsonPath, strings_in

UNRELATED_SWITCHES = re.compile(
    "-[pvh]|--(?:print|json|verbose|debug|version|help|quiet|silent|no-color)|"
    + "|".join(JOB_WORDS.unrelated_switches)
)
UNRELATED_WITH_VALUE = re.compile(
    r"-[mo]|--(?:prompt|model|color|session-id|(?:max|input|output|log)-[\w-]+)|"
    + "|".join(JOB_WORDS.unrelated_with_value)
)
VARIABLE = re.compile(r"\$[{(@*\w]|%\w+%")
_ABOUT_MCP = re.compile(f"(?i)mcp|^(?:{'|'.join(JOB_WORDS.about_mcp)})")
NAMES_MCP = re.compile(r"""mcp__\w|(?:mcpServers|mcp_servers)\\?["']?\s*[:.=]|"mcp"\s*:""")
_BRINGS_SERVERS = re.compile("|".join(JOB_WORDS.server_inputs))
_CHECKOUT = re.compile(r"(?i)^\$\{?(?:input:)?(?:github.workspace|CI_PROJECT_DIR|PWD)\}?/")


class Option(NamedTuple):
    """A flag with the words that follow it, an action's input, or a word that may hold flags."""

    flag: str
    values: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The flag without its dashes and underscores, in lower case unless it is one letter."""
        name = re.sub("[-_]", "", self.flag)
        return name if len(name) == 1 else name.lower()

    @property
    def is_input(self) -> bool:
        return re.match(r"\w", self.flag) is not None


@dataclass(eq=False)
class Job:
    agent: str
    name: str
    settings: Settings
    """The file that it is in."""
    at: JsonPath
    options: list[Option]
    folders: Sequence[str] = ()
    """The folders that the script changes to."""
    assignments: Callable[[str], list[str]] = lambda text: []
    """Gives what the file assigns to the variables in a text, if that may hold flags."""
    line: int | None = None
    """Where it is in a script, which has no structure that could tell."""
    _unresolved: list[Option] = field(default_factory=list)
    _paths: list[Option] = field(default_factory=list)

    @property
    def place(self) -> Place:
        place = self.settings.place(self.at)
        return place._replace(line=self.line or place.line)

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def peek(self, *names: str) -> list[str]:
        """Return the values of these options, and leave the options for the residue."""
        return [text for option in self.options if option.name in names for text in option.values]

    def take(self, *names: str) -> list[Option]:
        taken = [option for option in self.options if option.name in names]
        self.options = [option for option in self.options if option.name not in names]
        return taken

    def leave(self, option: Option) -> None:
        """Give back an option whose value cannot be resolved."""
        self._unresolved.append(option)

    def tools(self, *names: str) -> list[str]:
        """Take the options that list tools, and return the tools."""
        tools = []
        for option in self.take(*names):
            for word in split_tools(" ".join(option.values)):
                if VARIABLE.search("".join(word.partition("(")[:2])):
                    self.leave(Option(option.flag, (word,)))
                else:
                    tools.append(word)
        return tools

    def choice(self, known: Iterable[str], *names: str) -> str | None:
        """Take the options that choose among words, and return the last choice."""
        chosen = None
        for option in self.take(*names):
            if option.values and option.values[0] in list(known):
                chosen = option.values[0]
            else:
                self.leave(option._replace(values=option.values[:1]))
        return chosen

    def word(self, *names: str) -> str | None:
        """Take the options that give one word, and return the last. A variable is left."""
        word = None
        for option in self.take(*names):
            word = option.values[0] if option.values else ""
            if VARIABLE.search(word):
                word = None
                self.leave(option._replace(values=option.values[:1]))
        return word

    def documents(self, *names: str, draft: Draft | None = None) -> Iterator[Settings]:
        """Take the options that give settings. Yield those in JSON, and track those in files.

        With a draft, also yield the files that the repository has.
        """
        for option in self.take(*names):
            for number, text in enumerate(option.values):
                try:
                    value = json.loads(text)
                except (ValueError, RecursionError):
                    value = None
                if isinstance(value, dict):
                    yield self.part(value)
                elif not number or not re.search(r"\s", text):  # The prompt may follow.
                    self._paths.append(Option(option.flag, (text,)))
                    for path in self._in_project(self._spellings([text])):
                        yield from draft.find(path) if draft else ()

    def copy(self) -> "Job":
        return replace(self, options=[*self.options], _unresolved=[], _paths=[])

    def possible_folders(self) -> list[Path]:
        """Return the folders that it may start in. A matrix can make one of any value."""
        texts = [*self.folders, *self.peek("C", "cd"), *strings_in(self.settings.peek())]
        return self._in_project([_CHECKOUT.sub("", text) for text in texts if "\n" not in text])

    def part(self, value: JsonObject) -> Settings:
        """Read `value` as the settings file that would say the same."""
        return self.settings.derived(value, lambda at: self.place)

    def add_to(self, draft: Draft) -> ActorDraft:
        actor = draft.add_actor("job", self.name, self.settings, self.at)
        actor.place = self.place
        return actor

    def track_the_rest(self, draft: Draft, actor: ActorDraft) -> None:
        """Put what the adapter did not take into the residue, with the files that it names."""
        has_variables = self._unresolved or any(VARIABLE.match(o.flag) for o in self.options)
        actor.has_unread_approvals = bool(has_variables or self._sets_up(draft.agent))
        for option in (
            *self._paths,
            *self._unresolved,
            *filter(None, map(_may_matter, self.options)),
        ):
            words = " ".join(option.values)
            value = [option.values, self.assignments(f"{option.flag} {words}")]
            actor.track(self.part({}), (), name=option.flag, value=value)
            is_path = option in self._paths
            is_mcp = _ABOUT_MCP.search(option.flag) or NAMES_MCP.search(words) or option.is_input
            if is_path or is_mcp:
                self._track_files(draft, actor, words.split() if option.is_input else option.values)
            is_unknown_path = is_path and re.search("[${]", _CHECKOUT.sub("", words))
            if is_unknown_path or (is_mcp and not is_path):
                draft.not_understood.append(NotUnderstood(self.settings, self.at))

    def _sets_up(self, agent: Agent) -> bool:
        """Whether its file writes to the agent's settings, or has a variable that holds some."""
        files = "|".join(re.escape(Path(name).name) for name in agent.files)
        written = rf"(?:>|\btee\b|\b(?:cp|mv) +\S+) *(?:-a )?\S*(?:{files})(?![\w.])"
        variables = rf"\b{agent.name.partition('-')[0].upper()}_(?:PERMISSION|CONFIG)\w*"
        return re.search(f"{written}|{variables}", self.settings.file.source.content) is not None

    def _track_files(self, draft: Draft, actor: ActorDraft, written: Sequence[str]) -> None:
        """A folder that a job is given, such as a plugin's, stands for all that is in it."""
        paths = self._spellings(written)
        actor.runs(self.settings, self.at, paths)
        for path in self._in_project(paths):
            actor.named_paths.append(path)
            for settings in draft.find(path) if path.suffix == ".json" else ():
                actor.runs(self.settings, self.at, settings.peek("hooks") or [])

    def _spellings(self, written: Sequence[str]) -> list[str]:
        """Return each path as it may be meant: from the project, or from a folder of the script."""
        paths = [_CHECKOUT.sub("", text).removeprefix("@") for text in written]
        return [*paths, *(f"{folder}/{path}" for folder in self.folders for path in paths)]

    def _in_project(self, texts: Sequence[str]) -> list[Path]:
        project = self.settings.file.project
        paths = (Path(os.path.normpath(project / text)) for text in texts)
        return [path for path in paths if project in path.parents]


def _may_matter(option: Option) -> Option | None:
    """Return the option without any prompt that follows it, or None if it is unrelated to MCP."""
    if option.is_input:
        is_mcp = _BRINGS_SERVERS.fullmatch(option.flag) or NAMES_MCP.search(option.values[0])
        return option if is_mcp else None
    if UNRELATED_SWITCHES.fullmatch(option.flag) or UNRELATED_WITH_VALUE.fullmatch(option.flag):
        return None
    first, rest = option.values[:1], option.values[1:]
    return option._replace(values=(*first, *(word for word in rest if not re.search(r"\s", word))))
