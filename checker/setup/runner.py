"""Works out what a job on GitHub's `ubuntu-latest` must install and be given, for one config."""

from contextlib import suppress
from pathlib import Path

from checker.boundary.hosts.presets.hooks import deciding_hooks
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.config.model import Config, Host, Server
from checker.core.errors import UsageError
from checker.core.jsonvalue import JsonObject
from checker.setup.clone import Clone
from checker.setup.command_uses import Uses
from checker.setup.runner_variables import JOB_TOKEN, secret_for, variables_in


def install_steps(config: Config) -> list[JsonObject]:
    """Return the steps that install from lock files, and build, what the check will start."""
    uses = Uses()
    for server in live_servers(config):
        follow_server(server, uses)
    for host in config.hosts.values():
        _follow_host(config, host, uses)
    return Clone(config.folder).steps(uses)


def needed_secrets(config: Config) -> dict[str, str]:
    """Map each secret variable that has no default to the repository secret that is to fill it."""
    entries = [
        *(server.written for server in live_servers(config)),
        *(host.definition for host in config.hosts.values()),
    ]
    variables = (variable for entry in entries for variable in variables_in(entry))
    names = {name for name, is_secret, has_default in variables if is_secret and not has_default}
    return {name: secret_for(name) for name in sorted(names - {JOB_TOKEN})}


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


def _follow_host(config: Config, host: Host, uses: Uses) -> None:
    for line in (host.command, host.setup, host.version_command):
        uses.command(line, config.folder)
    if host.preset:
        with suppress(UsageError):  # With a file that cannot be read, the host is never started.
            settings = TeamSettings(config, host)
            for hook in deciding_hooks(settings):
                if hook.command:
                    uses.shell(hook.command, settings.project)
                else:
                    uses.command(["node", str(Path(hook.place.file).absolute())], settings.project)
