"""Reads a managed-settings file as a policy, with the meaning that agents give its two lists."""

from pathlib import Path

from checker.agents import guarding
from checker.agents.table import MANAGED
from checker.control.policy.addresses import AddressPattern
from checker.control.policy.model import AllowList, Denial, Policy
from checker.control.policy.selectors import (
    ByAddress,
    ByExactAddress,
    ByExactCommand,
    ByName,
    Selector,
)
from checker.core.jsonvalue import JsonPath
from checker.formats.source import Source

ALLOWED, DENIED = MANAGED.allowed, MANAGED.denied
_KEYS = {MANAGED.name: "", MANAGED.url: "remote", MANAGED.command: "local"}


def managed_policy(path: Path, source: Source) -> Policy:
    """Read the managed settings `allowedMcpServers` and `deniedMcpServers` as a policy.

    An allowed name counts for a remote server only if no address is listed, and for a local one
    only if no command is.
    """
    allowed, denied = source.listed((ALLOWED,)), source.listed((DENIED,))
    identified = {_KEYS[_key(source, at)] for at in allowed}
    by_name = tuple(kind for kind in ("local", "remote") if kind not in identified)
    entries, allow = {"deny": source.at((DENIED,)) or []}, None
    if source.at((ALLOWED,)) is not None:
        allow = AllowList(
            source.place((ALLOWED,)), [_selector(source, a, by_name) for a in allowed]
        )
        entries["allow"] = [*source.at((ALLOWED,)), *({"names count for": k} for k in by_name)]
    deny = [Denial(source.place(at), _selector(source, at, ("local", "remote"))) for at in denied]
    return Policy(path, source.document.file, entries, allow, deny)


def _key(source: Source, at: JsonPath) -> str:
    keys = [key for key in source.mapping(at) if key in _KEYS]
    if len(keys) != 1 or not source.at((*at, *keys)):
        message = f"an entry of `{at[0]}` needs exactly one of {', '.join(_KEYS)}"
        raise source.error(at, message, "Correct the entry, or remove it.")
    return keys[0]


def _selector(source: Source, at: JsonPath, by_name: tuple[str, ...]) -> Selector:
    at = (*at, _key(source, at))
    if at[-1] == MANAGED.name:
        return ByName(source.text(at), by_name)
    if at[-1] == MANAGED.command:
        words = guarding.command_line({"command": [text for _, text in source.texts(at)]})
        guard, command = guarding.unwrap(words)
        return ByExactAddress(guard.url) if guard and guard.url else ByExactCommand(tuple(command))
    try:
        return ByAddress(AddressPattern.of(source.text(at)))
    except ValueError as error:
        raise source.error(at, f"`{at[-1]}` is not a valid pattern", str(error)) from None
