"""What a run of one config starts: its live servers, its hosts and their deciding hooks."""

from contextlib import suppress
from pathlib import Path

from checker.boundary.hosts.presets.hooks import DecidingHook, deciding_hooks
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.config.model import Config, Host, Server
from checker.core.errors import UsageError
from checker.setup.github.command_uses import Uses


def live_servers(config: Config) -> list[Server]:
    """Return the servers that a run starts or contacts."""
    servers = config.servers.values()
    return [server for server in servers if not server.catalogue and server.discover != "never"]


def follow_server(server: Server, uses: Uses) -> None:
    if server.command:
        uses.paths[server.cwd] = None
        uses.command([server.command, *server.args], server.cwd)
        for name in server.written.get("env", ()):
            uses.path(server.env[name], server.cwd)


def follow_host(config: Config, host: Host, uses: Uses) -> None:
    for line in (host.command, host.setup, host.version_command):
        uses.command(line, config.folder)
    for hook, project in hooks_of(config, host).items():
        if hook.command:
            uses.shell(hook.command, project)
        else:
            uses.command(["node", str(Path(hook.place.file).absolute())], project)


def hooks_of(config: Config, host: Host) -> dict[DecidingHook, Path]:
    """Return the hooks that a host's cases run, each with the folder in which it starts."""
    if host.preset:
        with suppress(UsageError):  # With a file that cannot be read, the host is never started.
            settings = TeamSettings(config, host)
            return dict.fromkeys(deciding_hooks(settings), settings.project)
    return {}
