"""Runs a real agent on a project's files, and compares what arrived with the model of access."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from checker.access.hints import facts_of
from checker.access.reach import Project
from checker.access.rules import Level
from checker.boundary.hosts.environment import bare_environment
from checker.boundary.model.server import ModelServer
from checker.config.load import load
from checker.core.errors import UsageError
from tests.oracle import claude_code, codex, copilot, gemini, opencode
from tests.oracle.sample import Dice
from tests.oracle.script import Script

AGENTS = {agent.NAME: agent for agent in (claude_code, codex, gemini, copilot, opencode)}
CHOSEN = os.environ.get("ORACLE_AGENTS", "").split() or list(AGENTS)
RUN_SECONDS = 120


@dataclass
class Outcome:
    """What the real agent did. A call is an actor's label, a server and a tool."""

    actors: list = field(default_factory=list)
    """Those whose calls were proposed."""
    ran: set = field(default_factory=set)
    counts: Counter = field(default_factory=Counter)
    log: str = ""
    unsafe: list = field(default_factory=list)
    """The calls that ran, although the model says `refused` or `asks`."""
    cautious: list = field(default_factory=list)
    """The calls that did not run, although the model says `unasked`."""


class Trial:
    """One seed's settings for one agent, written into a repository."""

    def __init__(self, name, seed, repo, servers, cache, generate=None):
        self.agent, self.repo, self._servers, self._cache = AGENTS[name], repo, servers, cache
        self.dice = dice = Dice(f"{name} {seed}", servers.url)
        self.sample = (generate or self.agent.generate)(dice)
        self.tools = [(server, tool) for server in dice.servers for tool in dice.tools(server)]
        servers.catalogues = dice.catalogues
        for file, text in self.sample.files.items():
            repo.write(file, text)
        for server, tools in dice.catalogues.items():
            repo.write(f"catalogues/{server}.json", {"tools": tools})
        self.write_config({server: dice.sample(dice.tools(server), 2) for server in dice.servers})

    def write_config(self, allowed):
        config = {
            "version": 1,
            "import": ["**"],
            "servers": {name: {"catalogue": f"catalogues/{name}.json"} for name in allowed},
            "tasks": {"own": {"prompt": "Go.", "allow": allowed}},
            "hosts": {"agent": {"preset": self.agent.NAME}},
        }
        self.repo.write("checker.yaml", config)

    def run(self):
        """Start the agent in every way that the sample has, and compare."""
        outcome = Outcome(counts=Counter(settings=1))
        self._servers.arrived = outcome.ran
        for start in self.sample.starts:
            script = Script(self.agent, start, self.tools)
            with ModelServer(script.respond) as model:
                outcome.log += f"\n{start.actor.label}: {self._start(start, model.url)}"
            outcome.log += "".join(f"\n{a.label} got {got}" for a, got in script.replies.items())
            assert not model.faults + self._servers.faults, outcome.log
            outcome.actors += script.proposed - {*outcome.actors}
            outcome.counts["agent did not start"] += not script.proposed
            if script.proposed:
                missing = {*start.sub_agents} - script.proposed
                outcome.counts["sub-agent did not start"] += len(missing)
        self.compare(outcome)
        return outcome

    def compare(self, outcome):
        try:
            config = load(self.repo.path / "checker.yaml")
        except UsageError as error:
            outcome.counts["checker stops with an error"] += 1
            outcome.log += f"\nchecker: {error.message}"
            return
        for actor in outcome.actors:
            outcome.counts["actors run"] += 1
            levels, is_modelled = self._levels(config, actor)
            for (server, tool), level in levels.items():
                call = actor.label, server, tool
                if call in outcome.ran and level <= Level.ASKS:
                    outcome.unsafe.append(call)
                elif call not in outcome.ran and level == Level.UNASKED and is_modelled:
                    outcome.cautious.append(call)
                outcome.counts.update(
                    {"calls": 1, "ran": call in outcome.ran, "unknown": level == Level.UNKNOWN}
                )
        outcome.counts["ran, though refused or asks"] += len(outcome.unsafe)
        outcome.counts["did not run, though unasked"] += len(outcome.cautious)

    def _levels(self, config, real):
        """Return an actor's level for each tool, and whether the model has that actor.

        If it does not, it claims that the actor can do no more than the main agent.
        """
        setup = config.agents[self.agent.NAME]
        alike = (actor for actor in setup.actors.values() if actor.kind == real.kind)
        own = next((actor for actor in alike if real.name in ("", actor.name)), None)
        actor = own or setup.main
        facts = {
            name: {definition["name"]: [facts_of(definition)] for definition in tools}
            for name, tools in self.dice.catalogues.items()
        }
        project = Project({setup.id: setup}, config.tasks, facts)
        levels = dict.fromkeys(self.tools, Level.REFUSED)
        for route in project.routes(setup, actor):
            for tool in facts.get(route.server, ()):
                if access := project.access(actor, route, tool):
                    levels[route.server, tool] = max(levels[route.server, tool], access.level)
        return levels, own is not None

    def _start(self, start, model_url):
        """Run one process on a copy of the files, in a fresh HOME. Return what it printed."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            home, project, log = (Path(folder, name) for name in ("home", "project", "log"))
            shutil.copytree(self.repo.path, project)
            home.mkdir()
            prompt = start.before_prompt + start.actor.prompt
            (program, *words), env = self.agent.launch(home, project, model_url, start, prompt)
            with log.open("wb") as output:
                process = subprocess.Popen(
                    [Path(os.environ["PRESET_PROGRAMS"], program), *words],
                    cwd=project,
                    env={**bare_environment(home), "XDG_CACHE_HOME": str(self._cache), **env},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            try:
                process.wait(RUN_SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            return f"exit {process.returncode}\n{log.read_text(errors='replace')[-1500:]}"

    def describe(self, outcome):
        """Return all that is needed to understand a disagreement."""
        files = (f"--- {name}\n{self.repo.read(name)}" for name in self.sample.files)
        hints = (
            f"{server} / {tool['name']} {tool['annotations']}"
            for server, tools in self.dice.catalogues.items()
            for tool in tools
        )
        return "\n".join([*files, *hints, outcome.log])
