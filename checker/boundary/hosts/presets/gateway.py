"""The driver for a preset that is a gateway."""

from checker.boundary.hosts.gateway.driver import GatewayDriver
from checker.boundary.hosts.presets.driver import PresetDriver


class GatewayPresetDriver(PresetDriver, GatewayDriver):
    """It is started as any preset is, and then called as any gateway is."""
