"""Holds each server's entry to `servers.allow`, `servers.deny` and `require`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.config.locks import is_locked
from checker.config.pins import Fetched, dependencies, fetched
from checker.config.secrets import secret_paths
from checker.control.policy.addresses import likely_addresses
from checker.control.policy.identity import Identity, Part
from checker.control.policy.inventory import Definition, Inventory
from checker.control.policy.model import Policy
from checker.control.policy.packages import Package, package_of
from checker.control.policy.unread import Unread
from checker.core.errors import Place
from checker.core.jsonvalue import dotted
from checker.core.text import first_few
from checker.formats.variables import with_defaults
from checker.protocol.addresses import is_loopback

_REMOVE = "Remove the server"
_FOLDER = re.compile(r"\$\{(?:workspaceFolder|HOME|PWD)\}")


class ServerBreach(NamedTuple):
    rule: str
    """`allow`, `deny`, or a word of `require`."""
    rule_place: Place
    place: Place
    message: str
    """It ends where the policy's line is to follow."""
    fix: str
    parts: Sequence[Part]


def breaches_of(policy: Policy, server: Definition, inventory: Inventory) -> Iterator[ServerBreach]:
    if server.is_in_use:
        yield from _not_listed(policy, server.identity, server.place)
        if rule := policy.require.get("pinned"):
            yield from _not_pinned(rule, server, inventory)
        if rule := policy.require.get("https"):
            yield from _not_https(rule, server)
    if rule := policy.require.get("no-literal-secret"):
        for path in secret_paths(server.value):
            where = f"{_named(server)} has a secret in `{dotted(path)}`"
            message = f"{where}, against `no-literal-secret` at"
            fix = "Put a variable in its place, and revoke the secret if it was ever committed."
            parts = server.identity.parts
            yield ServerBreach("no-literal-secret", rule, server.locate(path), message, fix, parts)


def breach_in(policy: Policy, unread: Unread, text: Identity) -> ServerBreach | None:
    """Return the breach in a place that could not be read. `text` is its words as a command."""
    fix = "Correct it." if unread.is_settings_file else "Define its servers in an agent's own file."
    fix += " If no agent uses it, ask the policy's owner for an exception with its `path`."
    for denial in policy.deny:
        if denial.selector.may_cover(text):
            message = "this names a server that is denied by"
            return ServerBreach("deny", denial.place, unread.place, message, f"{_REMOVE}.", ())
    if unread.is_settings_file or (policy.allow and unread.may_define_servers):
        rule = policy.allow.place if policy.allow else Place(policy.name, 1)
        message = f"the servers here cannot be identified ({unread.why}), so they do not meet"
        return ServerBreach("allow", rule, unread.place, message, fix, ())
    origins = (fetched("sh", [line]) for line in re.findall(r"\bmcp add .*", unread.text))
    if "pinned" in policy.require and any(origin and not origin.pinned for origin in origins):
        message = "this adds a server in no fixed version, against `pinned` at"
        fix = "Name an exact version."
        return ServerBreach("pinned", policy.require["pinned"], unread.place, message, fix, ())
    return None


def unpinned(server: Definition, inventory: Inventory) -> Fetched | None:
    """Return what the server downloads in no fixed version. A variable is no fixed version."""
    identity = server.identity
    command, *args = [with_defaults(_FOLDER.sub(".", w), "latest") for w in identity.line] or [""]
    origins = (fetched(command, args), *dependencies([command, *args]))
    loose = (origin for origin in origins if origin and not origin.pinned)
    return next(
        (o for o in loose if not is_locked(inventory.context, identity.entry, o.package)), None
    )


def pinnable(server: Definition, inventory: Inventory) -> tuple[Fetched, Package] | None:
    """Return the unpinned package, if it is written out and npm or PyPI can say its version."""
    if origin := server.is_in_use and unpinned(server, inventory):
        package = package_of(origin.package, origin.registry)
        is_written = origin.package in " ".join(server.identity.line)
        if package and package.registry in ("npm", "pypi") and is_written:
            return origin, package
    return None


def _not_listed(policy: Policy, server: Identity, place: Place) -> Iterator[ServerBreach]:
    """Yield the breaches of `deny`, or else those of `allow`."""
    denials = [denial for denial in policy.deny if denial.selector.may_cover(server)]
    for denial in denials:
        parts = [part for part in server.parts if denial.selector.covers(server, part)]
        what = first_few(parts or server.parts, 3)
        message = f"server {server.name} is {what}, which is denied by"
        yield ServerBreach(
            "deny", denial.place, place, message, f"{_REMOVE}.", parts or server.parts
        )
    if denials or policy.allow is None:
        return
    for part in server.parts:
        if not any(selector.covers(server, part) for selector in policy.allow.selectors):
            verb = "is" if len(server.parts) == 1 else "uses"
            message = (
                f"server {server.name} cannot be identified, as {part.doubt}, so it is not on"
                if part.doubt
                else f"server {server.name} {verb} {part}, which is not on"
            )
            fix = "Write it so that it can be identified, or remove it." if part.doubt else ""
            fix = fix or f"{_REMOVE}, or use one that is on the list."
            message += " the list at"
            yield ServerBreach("allow", policy.allow.place, place, message, fix, [part])


def _not_pinned(rule: Place, server: Definition, inventory: Inventory) -> Iterator[ServerBreach]:
    if origin := unpinned(server, inventory):
        package = package_of(origin.package, origin.registry) if origin.registry else None
        what = f"{package or 'a package'} in no fixed version"
        message = f"{_named(server)} starts {what}, against `pinned` at"
        how = {
            "npm": "Write it as NAME@VERSION.",
            "pypi": "Write it as NAME==VERSION.",
            "docker": "Give the image a digest, or a tag with a version.",
        }
        fix = how.get(package.registry if package else "", "Name an exact version or a commit.")
        yield ServerBreach("pinned", rule, server.place, message, fix, server.identity.parts)


def _not_https(rule: Place, server: Definition) -> Iterator[ServerBreach]:
    """Yield a breach for each address without HTTPS, unless it is on the same machine."""
    for part in (part for part in server.identity.parts if part.url):
        addresses = likely_addresses(part.url)
        is_local = part.address and is_loopback(part.address.host.strip("[]"))
        if is_local or (addresses and all(one.scheme in ("https", "wss") for one in addresses)):
            continue
        where = part.address or "an address that may not be HTTPS"
        message = f"{_named(server)} is reached at {where}, against `https` at"
        fix = "Start its address with https://."
        yield ServerBreach("https", rule, server.place, message, fix, [part])


def _named(server: Definition) -> str:
    return f"server {server.identity.name}"
