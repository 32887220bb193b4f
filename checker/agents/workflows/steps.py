"""Finds the jobs in a file: a GitHub workflow, another system's pipeline, or any script.

The inputs of the agents' own actions, and an agent's command line, make a job. Any other text that
names MCP tools or servers, as in a matrix or another action's input, is tracked by its digest.
Prompts and names are prose, and do not count.
"""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from checker.agents.common.draft import ActorDraft, Draft, NotUnderstood
from checker.agents.common.jobs import NAMES_MCP, Job, Option
from checker.agents.common.opaque import track_mcp_parts
from checker.agents.common.servers.variables import from_actions
from checker.agents.common.settings import Settings
from checker.agents.recognising import PERMISSION_FLAGS, SERVER_FLAG, may_start_an_agent, mcp_places
from checker.agents.table import AGENTS, JOBS, PROGRAMS
from checker.agents.workflows.commands import as_script, options_in, search
from checker.agents.workflows.shell import Variables, commands
from checker.core.jsonvalue import (
    Json,
    JsonObject,
    JsonPath,
    children,
    descendants,
    mapping_or_empty,
    strings_in,
)
from checker.formats.document import TextDocument

_PROSE = re.compile(r"(?i)prompt$|instructions$|^(?:name|description|body|title|if|hint|message)$")
_MCP_TEXT = re.compile(rf"{NAMES_MCP.pattern}|{SERVER_FLAG}")
_IS_RUN = re.compile("(?i)script|^run$|command|^cmds?$|^args$|^tasks$|^entry|^sh$|^bash$")
_IS_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|rb|go|rs|java|kt|php|pl|cs|swift|lua)$")
_CODE_SHEBANG = re.compile(r"#!.*\b(?:python|node|deno|bun|tsx|ruby|perl|php|uv)")
_ENV = re.compile(r"\$\{\{\s*env\.(\w+)\s*\}\}")


def is_for_github(file: Settings) -> bool:
    is_yaml = file.file.name.lower().endswith((".yml", ".yaml"))
    has_jobs = "jobs" in file.peek() and "runs-on" in file.file.source.content
    return is_yaml and (bool(file.file.kind) or "runs" in file.peek() or has_jobs)


def read_jobs(draft: Draft, file: Settings) -> None:
    reader = _Reader(draft, file)
    if is_for_github(file):
        reader.read_workflow()
        return
    for at, script in reader.scripts:
        reader.read_script(".".join(step for step in at if isinstance(step, str)), at, script)
    if any(mcp_places(file.peek())):
        track_mcp_parts(draft, reader.rest, file)


class _Reader:
    def __init__(self, draft: Draft, file: Settings) -> None:
        self._draft, self._file = draft, file
        self._is_text = isinstance(file.file.source.document, TextDocument)
        self._labels: Counter[str] = Counter()

    @cached_property
    def rest(self) -> ActorDraft:
        """Holds the file's MCP content that belongs to no known agent."""
        return self._draft.add_actor("job", self._file.file.name, self._file)

    @cached_property
    def scripts(self) -> list[tuple[JsonPath, str]]:
        if not self._is_text:
            return list(_scripts_in(self._file.peek(), ()))
        text = self._file.peek("script")
        is_code = _IS_CODE.search(self._file.file.name) or _CODE_SHEBANG.match(text)
        return [((), as_script(text) if is_code else text)]

    @cached_property
    def _variables(self) -> Variables:
        """In a structured file, a key may be a variable, a part of a matrix or an input."""
        given: dict[str, list[str]] = {}
        texts = (
            [script for _, script in self.scripts]
            if self._is_text
            else list(strings_in(self._file.peek()))
        )
        names = set(re.findall(r"\$\W*(?:[\w-]+\.)*([\w-]+)", " ".join(texts)))
        for at, value in () if self._is_text else descendants(self._file.peek()):
            if at[-1] in names:
                given.setdefault(str(at[-1]), []).extend(map(from_actions, strings_in(value)))
        return Variables(texts, given)

    def read_workflow(self) -> None:
        file, read = self._file, set[JsonPath]()
        jobs = {job: ("jobs", job, "steps") for job in file.keys(("jobs",))}
        for job, steps in (*jobs.items(), ("action", ("runs", "steps"))):
            for step in file.listed(steps):
                read |= {(*step, "run"), *self._read_action(job, step)}
                folder = file.peek(*step, "working-directory")
                self.read_script(job, (*step, "run"), self._filled((*step, "run")), folder)
        used = str([file.peek(*at) for at in read])
        for at, value in descendants(file.peek()):
            is_mcp = (
                isinstance(value, str)
                and _MCP_TEXT.search(value)
                and not _PROSE.search(str(at[-1]))
            )
            if is_mcp and not any(at[:length] in read for length in range(len(at) + 1)):
                is_filled = at[-2:-1] == ("env",) and re.search(
                    rf"\$\W*(env\.)?{re.escape(str(at[-1]))}\b", used
                )
                if not (is_filled and any(value in str(job.options) for job in self._draft.jobs)):
                    self._track(at, [value])

    def read_script(self, label: str, at: JsonPath, script: str, folder: Json = None) -> None:
        if not (may_start_an_agent(script) or "mcp" in script or "$" in script):
            return
        found = search(script, self._variables)
        folders = [*re.findall(r"\bcd\s+[\"']?([\w./-]+)", script), *filter(None, [folder])]
        for agent, options, line in found.starts:
            job = self._add_job(agent, label, at, options)
            job.folders, job.line = folders, line if self._is_text else None
        if found.texts:
            self._track(at, [*found.texts, *self._variables.behind(" ".join(found.texts))])

    def _read_action(self, label: str, step: JsonPath) -> list[JsonPath]:
        """Return the places that were read."""
        uses, inputs = self._file.text((*step, "uses")).lower(), (*step, "with")
        agent = next(
            (agent.name for agent in AGENTS if agent.action and agent.action in uses), None
        )
        if agent is None:
            return list(self._read_other_action(label, uses, inputs))
        options = []
        for key in self._file.keys(inputs):
            text = self._filled((*inputs, key)).strip()
            if re.search("[-_]args$", key):
                options += self._arguments(text)
            elif text and not _PROSE.search(key):
                options.append(Option(key, (text,)))
        self._add_job(agent, label, inputs, options)
        return [inputs]

    def _read_other_action(self, label: str, uses: str, inputs: JsonPath) -> Iterator[JsonPath]:
        """Of an action that is not known, track the inputs that name an agent's settings file."""
        is_agent = "agent" in uses or any(program in uses for program in PROGRAMS)
        for key, value in mapping_or_empty(self._file.peek(*inputs)).items():
            is_settings = is_agent and re.search("(?i)settings|config|polic", key)
            if isinstance(value, str) and (is_settings or "mcp" in key.lower()):
                text = self._filled((*inputs, key)).strip()
                if re.fullmatch(r"\S+\.(?:jsonc?|toml|ya?ml)", text):
                    job = Job(JOBS, label, self._file, (*inputs, key), [Option(key, (text,))])
                    list(job.documents(job.options[0].name))
                    job.track_the_rest(self._draft, self.rest)
                    yield (*inputs, key)

    def _arguments(self, text: str) -> list[Option]:
        """An action's arguments are written as in a shell, or as a JSON list."""
        if text.startswith("["):
            try:
                text = shlex.join(map(str, json.loads(text)))
            except ValueError:
                return [Option("--mcp-arguments", (text,))]
        return options_in([word for words in commands(text) for word in words], self._variables)

    def _add_job(self, agent: str, label: str, at: JsonPath, options: list[Option]) -> Job:
        """A job is named by its file and its label, so that an unrelated step changes nothing."""
        self._labels[label] += 1
        number = f" #{self._labels[label]}" if self._labels[label] > 1 else ""
        name = self._file.file.name + (f": {label}" if label else "") + number
        job = Job(agent, name, self._file, at, options, assignments=self._variables.behind)
        self._draft.jobs.append(job)
        return job

    def _track(self, at: JsonPath, texts: list[str]) -> None:
        self.rest.track(self._file, at, name="text about MCP", value=texts)
        self._draft.not_understood.append(NotUnderstood(self._file, at))

    def _filled(self, at: JsonPath) -> str:
        """Return a step's text with the file's own `env` values in place of their expressions."""
        env: JsonObject = {}
        for length in range(len(at)):
            env |= mapping_or_empty(self._file.peek(*at[:length], "env"))
        return from_actions(_ENV.sub(lambda m: str(env.get(m[1], m[0])), self._file.text(at)))


def _scripts_in(value: Json, at: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    """Yield each text that may start an agent. Under most keys it needs a telling flag."""
    if isinstance(value, dict) and isinstance(value.get("args"), list) and "command" in value:
        value = value | {"command": [*strings_in(value["command"]), *value["args"]], "args": None}
    if isinstance(value, list) and any(re.fullmatch(r"--?[\w-]+(=.*)?", str(x)) for x in value):
        value = shlex.join(map(str, value))
    if isinstance(value, dict | list):
        for step, child in children(value):
            if not (isinstance(child, str) and _PROSE.search(str(step))) or "scripts" in at:
                yield from _scripts_in(child, (*at, step))
    elif isinstance(value, str) and may_start_an_agent(value):
        is_run = any(_IS_RUN.search(str(step)) for step in at)
        if is_run or any(flag in value for flag in PERMISSION_FLAGS):
            yield at, value
