"""Works out what a job on GitHub's `ubuntu-latest` must install and be given, for one config."""

from checker.config.model import Config
from checker.core.jsonvalue import JsonObject
from checker.setup.github.clone import Clone
from checker.setup.github.command_uses import Uses
from checker.setup.github.obstacles import would_exit
from checker.setup.github.runner_variables import JOB_TOKEN, secret_for, variables_in
from checker.setup.github.started import follow_host, follow_server, live_servers


def install_steps(config: Config) -> list[JsonObject]:
    """Return the steps that install from lock files, and build, what the check will start."""
    uses = Uses()
    for server in live_servers(config):
        follow_server(server, uses)
    for host in config.hosts.values():
        follow_host(config, host, uses)
    return Clone(config.folder).steps(uses)


def needed_secrets(config: Config) -> dict[str, str]:
    """Map each secret variable that has no default to the repository secret that is to fill it.

    A server that would exit there gets none, as `if-possible` then takes its exit for a refusal.
    """
    clone = Clone(config.folder)
    entries = [
        *(server.written for server in live_servers(config) if not would_exit(server, clone)),
        *(host.definition for host in config.hosts.values()),
    ]
    variables = (variable for entry in entries for variable in variables_in(entry))
    names = {name for name, is_secret, has_default in variables if is_secret and not has_default}
    return {name: secret_for(name) for name in sorted(names - {JOB_TOKEN})}
