"""What a generator makes from a seed, and the random choices that the generators share."""

import json
import random
import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from tests.support import tool

SERVERS = ("records", "records_eu", "Git-Hub", "docs.site", "my__db")
TOOLS = (
    *("lookup_record", "label_record", "eu_lookup", "notes.search", "get-item", "Wipe_All"),
    *("list__all", "read_file", "export_" + "every_record_and_" * 3 + "label_to_a_file"),
)
HINTS = (
    *({}, {}, {"readOnlyHint": True}, {"readOnlyHint": True}, {"readOnlyHint": False}),
    {"destructiveHint": True},
    {"destructiveHint": False},
    {"destructiveHint": False, "openWorldHint": False},
    {"readOnlyHint": True, "destructiveHint": True},
)
ANY_VALUE = ("30", 30, -1, 1.5, True, "", "./status.sh", [], ["a"], [1], {}, {"a": 1})
JOB_FILE = "job.sh"


class Actor(NamedTuple):
    """An actor of the real agent. `kind` and `name` are as the model of access has them."""

    kind: str
    name: str = ""
    text: str = ""
    """A text of its own file. Its requests must hold it, or another actor was started instead."""

    @property
    def label(self):
        return f"{self.kind} {self.name}".strip()

    @property
    def prompt(self):
        return f"Call every tool as <<{self.label}>>."


MAIN, JOB = Actor("main"), Actor("job")


class Start(NamedTuple):
    """One process of the agent."""

    actor: Actor
    flags: tuple[str, ...] = ()
    before_prompt: str = ""
    sub_agents: tuple[Actor, ...] = ()
    """Those that it is asked to start, once it has made its own calls."""
    opening: tuple[tuple[str, dict], ...] = ()
    """The agent's own tools that the model calls first, one in each turn, with their arguments."""


@dataclass
class Sample:
    files: dict[str, str] = field(default_factory=dict)
    starts: list[Start] = field(default_factory=list)

    def add_job(self, program, flags, opening=()):
        """Write a script that starts the agent with these flags, and start it with them too."""
        self.files[JOB_FILE] = f"#!/bin/sh\n{program} {shlex.join(flags)}\n"
        self.starts.append(Start(JOB, tuple(flags), opening=opening))

    def add_markdown(self, file, kind, name, keys):
        """Write an actor's file with this front matter, and return the actor."""
        actor = Actor(kind, name, f"These are the instructions of {name}.")
        front = yaml.safe_dump({"description": "A part", **keys}, sort_keys=False, width=1000)
        self.files[file] = f"---\n{front}---\n{actor.text}\n"
        return actor


class Dice(random.Random):
    """The choices for one seed. It starts by choosing two servers, their tools and the hints."""

    def __init__(self, seed, address):
        super().__init__(seed)
        self.address = address
        self.catalogues = {
            server: [
                tool(name, f"This is <{server}/{name}>.", annotations=self.choice(HINTS))
                for name in self.sample(TOOLS, 5)
            ]
            for server in self.sample(SERVERS, 2)
        }
        self.servers = list(self.catalogues)

    def url(self, server):
        return f"{self.address}/{server}"

    def tools(self, server):
        return [definition["name"] for definition in self.catalogues[server]]

    def any_tool(self):
        server = self.choice(self.servers)
        return server, self.choice(self.tools(server))

    def chance(self, percent):
        return self.random() * 100 < percent

    def several(self, make, most, least=1):
        return list(dict.fromkeys(make() for _ in range(self.randint(least, most))))

    def some(self, **choices):
        """Given a chance in percent and a value for each key, return the keys that came up."""
        return {key: value for key, (percent, value) in choices.items() if self.chance(percent)}

    def tool_list(self, server):
        """Return some of a server's tools, now and then in a spelling that may match nothing."""

        def spelling():
            name = self.choice(self.tools(server))
            odd = ("*", f"{name[:3]}*", name.swapcase(), underscored(name), f"{name}(x)")
            return self.choice(odd) if self.chance(20) else name

        return self.several(spelling, 5, 0 if self.chance(15) else 2)

    def with_any_value(self, settings, keys, percent=20):
        """Now and then, put a value of any type under one of these dotted keys."""
        if self.chance(percent):
            *path, last = self.choice(keys.split()).split(".")
            holder = settings
            for step in path:
                holder = holder.setdefault(step, {})
            holder[last] = self.choice(ANY_VALUE)
        return settings

    def json_text(self, value, percent=12):
        """Write JSON, now and then with a comment, a trailing comma or a byte order mark."""
        text = json.dumps(value, indent=2)
        variants = (f"// A comment.\n{text}", re.sub(r"\n}$", ",\n}", text), f"\ufeff{text}")
        return self.choice(variants) if self.chance(percent) else text


def underscored(name):
    return re.sub(r"[^\w-]", "_", name)


def printing(value):
    """Return a hook's command that answers with this value."""
    return f"echo {shlex.quote(json.dumps(value))}"
