"""What a host is given for one run: its variables, placeholders, HOME and fixtures."""

import json
import os
import re
import shlex
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from checker.access.tasks import Task
from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.fixture.group import Fixtures, short_name
from checker.boundary.hosts.service import Conversation
from checker.config.model import Config, Host, Transport
from checker.config.placeholders import PLACEHOLDER
from checker.core.cases import HookFault
from checker.core.catalogue import LISTS
from checker.core.errors import UsageError
from checker.core.jsonvalue import JsonObject
from checker.core.text import nearest
from checker.protocol.port import unused_port
from checker.system.files import read_bytes, read_text

DUMMY_KEY = "dummy-key-for-the-scripted-model"


@dataclass
class RunEnvironment:
    config: Config
    host: Host
    task: Task
    fixtures: Fixtures
    state_a: CatalogueState
    model_url: str
    """The scripted model's address, without /v1."""
    conversation: Conversation
    """The talk with the scripted model. For a gateway, the checker asks the model directly."""
    scratch: Path
    """A folder that is removed after the run."""
    halt: Callable[[], str]
    """Returns the reason why the run must stop now, or an empty string."""
    deadline: float
    """When the run must end, as a `time.monotonic` value."""
    hook_fault: HookFault | None = None
    """How the host's hooks are to fail while `hook_switch` exists."""
    _rendered: dict[tuple[str, str], Path] = field(default_factory=dict)

    def for_caller(self) -> "RunEnvironment":
        """Return a copy for the task whose calls come next, where one host serves two tasks.

        The host's process is always started for the task under test.
        """
        caller = self.conversation.parts.spec.caller
        if caller is None:
            return self
        _ = self.port, self.home, self.mcp_config  # Both have the same ones.
        other = copy(self)
        other.task = self.config.tasks[caller]
        return other

    @property
    def transport(self) -> Transport:
        return self.host.transport or "stdio"

    @cached_property
    def home(self) -> Path:
        """A fresh home folder that holds the host's `home` files."""
        for name, source in self.host.home.items():
            self.write(f"home/{name}", read_bytes(source))
        (self.scratch / "home").mkdir(exist_ok=True)
        return self.scratch / "home"

    @property
    def decision_log(self) -> Path:
        return self.scratch / "decisions.jsonl"

    @property
    def hook_switch(self) -> Path:
        return self.scratch / "hooks-fail"

    @cached_property
    def mcp_config(self) -> Path:
        servers = {name: self._entry(name) for name in self.fixtures.names}
        return self.write("mcp.json", json.dumps({"mcpServers": servers}))

    @cached_property
    def port(self) -> int:
        """A port that is free now, and that no other run has been given."""
        return unused_port()

    def _entry(self, server: str) -> JsonObject:
        # The short command is a script, which cannot run from a folder that is mounted `noexec`.
        if self.transport == "stdio" and os.access(script := self._script(server), os.X_OK):
            return {"command": script.name, "args": []}
        return self.fixtures.entry(server, self.transport)

    def _script(self, server: str) -> Path:
        """Put the fixture's command on the host's PATH, under a name that is the same in every run.

        Some hosts build their tools' names from the command, or remember a server by it.
        """
        entry = self.fixtures.entry(server, "stdio")
        line = shlex.join([entry["command"], *entry["args"]])
        script = self.write(f"bin/fixture-{short_name(server)}", f"#!/bin/sh\nexec {line}\n")
        script.chmod(0o700)
        return script

    def write(self, name: str, content: str | bytes) -> Path:
        """Write a file in the scratch folder, and return its path."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def environment(self) -> dict[str, str]:
        """Return the host's environment variables. Its own `env` overrides ours."""
        env = {
            **bare_environment(self.home),
            "CHECKER_MCP_CONFIG": str(self.mcp_config),
            "CHECKER_TASK": self.task.name,
            "CHECKER_PROMPT": self.task.prompt,
            "CHECKER_DECISION_LOG": str(self.decision_log),
            "OPENAI_BASE_URL": f"{self.model_url}/v1",
            "ANTHROPIC_BASE_URL": self.model_url,
            "GOOGLE_GEMINI_BASE_URL": self.model_url,
            **{f"{name}_API_KEY": DUMMY_KEY for name in ("OPENAI", "ANTHROPIC", "GEMINI")},
            **{name: self.fill(value) for name, value in self.host.env.items()},
        }
        return env | {"PATH": f"{self.scratch / 'bin'}{os.pathsep}{env.get('PATH', os.defpath)}"}

    def fill(self, text: str) -> str:
        """Fill the placeholders in `text`. Other braces, and any in the values, are left alone."""
        return PLACEHOLDER.sub(self._value, text)

    def _value(self, match: re.Match[str]) -> str:
        simple, kind, argument = match.groups()
        if kind == "url":
            return self.fixtures.url(argument, self.transport)
        if kind == "command":
            return self._script(argument).name
        if kind == "catalogue":
            return str(self._catalogue(argument))
        if kind == "render":
            return str(self._render(argument))
        if simple in ("task", "prompt"):
            return self.task.name if simple == "task" else self.task.prompt
        return str(getattr(self, simple))

    def _catalogue(self, server: str) -> Path:
        """Save the server's catalogue as state A serves it, for a host that pins one."""
        catalogue = self.state_a.catalogues[server]
        saved: JsonObject = {one.field: list(catalogue.entries(one)) for one in LISTS}
        if catalogue.instructions is not None:
            saved["instructions"] = catalogue.instructions
        return self.write(f"catalogues/{quote(server, safe='')}.json", json.dumps(saved))

    def _render(self, file: str) -> Path:
        if (key := (self.task.name, file)) not in self._rendered:
            name = f"rendered/{len(self._rendered)}/{Path(file).name}"
            self._rendered[key] = self.scratch / name
            self.write(name, self.fill(read_text(self.config.folder / file)))
        return self._rendered[key]


def bare_environment(home: Path) -> dict[str, str]:
    """Return a minimal environment, without any of the caller's keys, tokens or proxies."""
    temporary = home.parent / "tmp"
    temporary.mkdir(exist_ok=True)
    inherited = {
        name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ
    }
    return {
        **inherited,
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "NO_PROXY": "127.0.0.1,localhost",
        "DO_NOT_TRACK": "1",
    }


def check_placeholders(config: Config, host: Host) -> None:
    """Report a placeholder that cannot be filled, before any host is started."""
    texts = [*host.command, *host.args, *host.env.values(), *host.headers.values(), host.url or ""]
    has_port = "port" in _placeholders_in(texts, config, host)
    _placeholders_in([*host.setup], config, host)
    if host.setup and not (has_port or host.url):
        raise UsageError(
            f"the host `{host.name}` has `setup`, but no port to wait for",
            place=host.place,
            fix="Make the host listen on {port}, by using that in its command or its `env`.",
        )


def _placeholders_in(texts: list[str], config: Config, host: Host) -> set[str]:
    """Return those that take no argument, including any in rendered files. Check the others."""
    found, rendered = set(), set()
    while texts:
        for simple, kind, argument in PLACEHOLDER.findall(texts.pop()):
            found.add(simple)
            if kind and kind != "render" and argument not in config.servers:
                raise UsageError(
                    f"the host `{host.name}` has {{{kind}:{argument}}}, but there is no such "
                    "server",
                    place=host.place,
                    fix=nearest(argument, config.servers),
                )
            if kind == "render" and argument not in rendered:
                rendered.add(argument)
                texts.append(read_text(config.folder / argument))
    return found
