"""Start a host and run it to its end. Only this package knows one kind of host from another."""

from checker.boundary.hosts.command import CommandDriver
from checker.boundary.hosts.driver import Driver
from checker.boundary.hosts.presets.driver import PresetDriver
from checker.boundary.hosts.reference import ReferenceDriver
from checker.config.model import Config, Host


def driver_for(config: Config, host: Host) -> Driver:
    if host.kind == "gateway":
        # Only a gateway needs the MCP client, which is slow to import.
        from checker.boundary.hosts.gateway.driver import GatewayDriver
        from checker.boundary.hosts.presets.gateway import GatewayPresetDriver

        return (GatewayPresetDriver if host.preset else GatewayDriver)(config, host)
    if host.preset:
        return PresetDriver(config, host)
    return (ReferenceDriver if host.kind == "reference" else CommandDriver)(config, host)
