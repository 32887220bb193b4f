"""Count the files and hosts that a run found and checked, and name what the config leaves out."""

from collections.abc import Iterator
from functools import cache, partial

from checker.agents.table import ANY_AGENT, PRESETS
from checker.config.equal_settings import settings_digest
from checker.config.model import Config
from checker.config.scan.found import FoundFile
from checker.core.cases import Boundary
from checker.core.findings import LeftOut
from checker.core.report import Tally
from checker.core.text import as_pattern
from checker.store.catalogue_items import hides_model_text
from checker.system.paths import relative_path


def files(config: Config) -> Tally:
    ours = _own_files(config)
    return Tally(len(ours), sum(file.status == "read" and file.understood for file in ours))


def hosts(config: Config, boundary: Boundary) -> Tally:
    missing = len(_agents_without_a_host(config)) + len(_projects_without_a_host(config))
    return Tally(len(config.hosts) + missing, len(boundary.tested_hosts))


def unsupported_agents(config: Config) -> tuple[str, ...]:
    agents = (agent for agent in _agents_without_a_host(config) if agent not in PRESETS)
    return tuple("the agent of mcp.json" if agent == ANY_AGENT else agent for agent in agents)


def gaps(config: Config) -> Iterator[LeftOut]:
    """What no run of this config checks, whatever its flags."""
    for file in _own_files(config):
        if file.status == "unlisted":
            yield LeftOut("file", file.name, "neither imported nor excluded")
        elif not file.understood:
            yield LeftOut("file", file.name, "not understood, so only its digest is compared")
    for name, server in config.servers.items():
        if server.catalogue and (server.command or server.url):
            yield LeftOut("server", name, "its saved catalogue is read, and not the live server")
        for pointer in filter(hides_model_text, server.ignore):
            yield LeftOut("path", f"{pointer} of {name}", "under `ignore`")
    for name, task in config.tasks.items():
        if servers := ", ".join(task.open_servers):
            reason = (
                f"it allows every tool of {servers}, "
                "so there is no allowlist to test there; list the tools by name"
            )
            yield LeftOut("task", name, reason)
    for agent in _agents_without_a_host(config):
        # The team can do nothing about an agent that the checker cannot start.
        if agent in PRESETS:
            yield LeftOut("host", agent, "set up in this repository, but not under `hosts`")
    for name, (agent, settings) in _projects_without_a_host(config).items():
        reason = (
            f"its settings differ from those of every {agent} under `hosts`; "
            f"add a host with a task that has `allow_from: {settings}`"
        )
        yield LeftOut("host", name, reason)


def _own_files(config: Config) -> list[FoundFile]:
    """A file that is excluded, or that another config sees to, does not count."""
    return [file for file in config.found if file.status in ("read", "unlisted")]


def _agents_without_a_host(config: Config) -> list[str]:
    """A file that several agents read stands for one of them: any that is a host, or the first."""
    configured = {host.preset for host in config.hosts.values()}
    files = (file for file in _own_files(config) if file.agents)
    return sorted({file.used_agent for file in files if configured.isdisjoint(file.agents)})


def _projects_without_a_host(config: Config) -> dict[str, tuple[str, str]]:
    """Map the name for each host that is missing to its agent and the file for its task.

    A host stands for every project whose settings equal those of its own.
    """
    hosts = [host for host in config.hosts.values() if host.preset]
    files = [file for file in config.found if file.status == "read" and file.sets_up_a_project]
    if not hosts or all(file.project == "." for file in files):
        return {}
    # Imported here because it is slow to load, and most repositories have one project.
    from checker.boundary.hosts.presets.settings import TeamSettings

    digest_of = cache(partial(settings_digest, config))
    tested: dict[str, set[str]] = {}
    for host in hosts:
        agent, project = str(host.preset), TeamSettings(config, host).project
        tested.setdefault(agent, set()).add(digest_of(agent, relative_path(project, config.folder)))
    missing: dict[str, tuple[str, str]] = {}
    for file in files:
        agents = [agent for agent in file.agents if agent in tested]
        if agents and not any(digest_of(a, file.project) in tested[a] for a in agents):
            name = f"{agents[0]}@{as_pattern(file.project)}"
            if name not in missing or file.kind in PRESETS[agents[0]].permissions:
                missing[name] = agents[0], as_pattern(file.name)
    return missing
