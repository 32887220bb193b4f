"""Where a URL points, and whether that is on this machine."""

import ipaddress
import socket
from typing import NamedTuple
from urllib.parse import urlsplit

from checker.protocol.faults import invalid_url


class HostAndPort(NamedTuple):
    host: str
    port: int


def address_of(url: str) -> HostAndPort:
    try:
        parts = urlsplit(url)
        default_port = 443 if parts.scheme == "https" else 80
        return HostAndPort(parts.hostname or "", parts.port or default_port)
    except ValueError:
        raise invalid_url() from None


def is_loopback(host: str) -> bool:
    """Return whether `host` always means this machine. No name is looked up."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def is_this_machine(host: str) -> bool:
    """Return whether a program on this machine could listen at `host`."""
    if is_loopback(host):
        return True
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))
    except (OSError, TypeError):  # A name that cannot be encoded raises TypeError.
        return False
    return True
