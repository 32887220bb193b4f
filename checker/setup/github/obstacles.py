"""Finds what would keep a server from starting on GitHub's runner, after the install steps.

Nothing is started. A doubt counts as an obstacle: a marked server is still read where it can be.
"""

import ipaddress
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from checker.config.model import Config, Server
from checker.core.jsonvalue import descendants
from checker.formats.variables import REFERENCE, Expander
from checker.setup.github.clone import Clone
from checker.setup.github.command_uses import Uses
from checker.setup.github.runner_variables import JOB_TOKEN, secret_for, variables_in
from checker.setup.github.started import follow_host, follow_server, live_servers

_PROGRAMS = """
    node npm npx yarn python python3 pip pipx uv uvx docker podman git gh sh bash
    [ awk basename cat cp curl cut date dirname echo false find grep head jq ln ls mkdir mktemp mv
    printf pwd readlink realpath rm sed sleep sort tail tee test timeout touch tr true uname which
"""
_ON_THE_RUNNER = frozenset(_PROGRAMS.split())
"""With the Action, which brings `uv`. Compilers are left out: a first build may take too long."""
_ON_EVERY_MACHINE = re.compile(
    r"/|/tmp|/dev/\w+|/var/run/docker\.sock|(?:/usr)?/bin/(?:sh|bash|env|python3|git)"
).fullmatch
_OWN_FOLDER = re.compile(r"(?:~|\$\{HOME\}|/home|/Users)/.+|[A-Za-z]:[\\/].*").fullmatch
_HOST = re.compile(r"(?i)\b[a-z+]+://(?:[^/@\s]*@)?(\[[\da-f:]+\]|[\w.-]+)(?![\w.-]*\$)")
_LOCAL_NAME = re.compile(r"(?i)[^.]+|.*\.(?:local|localhost|localdomain|internal|lan)").fullmatch


class Obstacle(NamedTuple):
    cause: str
    """It follows the server's name."""
    fix: str


def obstacles(config: Config) -> dict[str, list[Obstacle]]:
    """Return the obstacles of each server that has any."""
    clone = Clone(config.folder)
    found = {server.name: _of(server, clone) for server in live_servers(config)}
    return {name: listed for name, each in found.items() if (listed := list(dict.fromkeys(each)))}


def obstacles_of_hosts(config: Config) -> dict[str, list[Obstacle]]:
    """Return the same for each host's command and hooks. No mark excuses those."""
    clone, found = Clone(config.folder), {}
    for name, host in config.hosts.items():
        uses = Uses()
        follow_host(config, host, uses)
        found[name] = [*_programs(uses, clone), *_untracked(uses.paths, clone)]
    return {name: each for name, each in found.items() if each}


def would_exit(server: Server, clone: Clone) -> bool:
    """Whether its program would start there, and lack something besides its variables."""
    own_program = _missing_program(server.command or "")
    lacking = list(_besides_variables(server, clone))
    return bool(server.command and lacking) and own_program not in lacking


def _of(server: Server, clone: Clone) -> Iterator[Obstacle]:
    yield from _besides_variables(server, clone)
    yield from _variables(server, is_given_secrets=not would_exit(server, clone))


def _besides_variables(server: Server, clone: Clone) -> Iterator[Obstacle]:
    uses = Uses()
    follow_server(server, uses)
    yield from _programs(uses, clone)
    yield from _files(server, uses, clone)
    yield from _places(server)


def _missing_program(program: str) -> Obstacle:
    return Obstacle(f"needs `{program}`, which the runner may lack", "Add a step that installs it.")


def _programs(uses: Uses, clone: Clone) -> Iterator[Obstacle]:
    locks = map(clone.lock_for, uses.node_folders)
    present = _ON_THE_RUNNER | {lock.manager for lock in locks if lock}
    yield from (_missing_program(program) for program in uses.programs if program not in present)
    for package in uses.python_packages:
        cause = f"needs the Python package `{package}`"
        yield Obstacle(cause, "Add a step that installs it, or start the server with `uv run`.")
    for manifest in filter(None, map(clone.lacks_packages, uses.node_folders)):
        cause = f"needs the packages of {clone.name_of(manifest)}"
        yield Obstacle(cause, "Commit a lock file, and add a step that installs from it.")
    if uses.own_containers:
        cause = "needs an image or a container of this machine"
        yield Obstacle(cause, "Add a step that builds or starts it.")


def _files(server: Server, uses: Uses, clone: Clone) -> Iterator[Obstacle]:
    paths = list(uses.paths)
    if env_file := server.written.get("envFile"):
        paths += [Path(os.path.normpath(server.cwd / _filled(env_file, server)))]
    yield from _untracked(paths, clone, Path(server.place.file).absolute())
    # `_places` and `_variables` see to the other ways in which a path can lie elsewhere.
    if _climbs_out(server) and not all(path.is_relative_to(clone.root) for path in paths):
        cause = "needs a path outside the repository"
        yield Obstacle(cause, "Move that into the repository, or add a step that makes it.")


def _untracked(
    paths: Iterable[Path], clone: Clone, named_in: Path | None = None
) -> Iterator[Obstacle]:
    for path in paths:
        if path.is_relative_to(clone.root) and not (
            clone.has(path, named_in) or clone.maker_of(path)
        ):
            cause = f"needs {clone.name_of(path)}, which git does not track"
            yield Obstacle(cause, "Commit it if it holds no secret, or add a step that makes it.")


def _places(server: Server) -> Iterator[Obstacle]:
    for at, text in descendants(server.written):
        if not isinstance(text, str) or at[0] in ("headers", "headersHelper"):
            continue
        if any(map(_is_path_of_this_machine, (text, *re.split(r"[\s=,\"']|:(?!//)", text)))):
            cause = f"has a path of this machine under `{at[0]}`"
            yield Obstacle(cause, "Write a path in the repository, relative to the project.")
        is_started = at[0] == "url" and server.command
        addresses = (text, server.url or "") if at[0] == "url" else (text,)
        if not is_started and any(map(_is_local, _HOST.findall(" ".join(addresses)))):
            cause = f"has a local address under `{at[0]}`"
            yield Obstacle(cause, "Add a step that starts what listens there.")


def _variables(server: Server, is_given_secrets: bool) -> Iterator[Obstacle]:
    for name, is_secret, has_default in variables_in(server.written):
        if has_default and not (is_secret and os.environ.get(name)):
            continue  # It is read here as it will be there.
        if name == JOB_TOKEN:
            fix = f"If the job's own token will do, set `{name}: ${{{{ github.token }}}}`"
            yield Obstacle(f"needs {name}", f"{fix} under the check's `env`.")
        elif is_secret and not has_default:
            cause = f"needs the secret {secret_for(name)}, which forks and Dependabot lack"
            later = "" if is_given_secrets else "Once it can start, add it to the check's `env`. "
            yield Obstacle(cause, f"{later}Keep its `discover` setting for those runs.")
        elif is_secret:
            cause = f"was given {name} here, and may not start without it"
            yield Obstacle(cause, "Set it from a secret under the check's `env`.")
        else:
            cause = f"needs {name}, which the runner does not set"
            yield Obstacle(cause, f"Set it under the check's `env`, or write ${{{name}:-VALUE}}.")
    for reference in server.unset:
        if (match := REFERENCE.fullmatch(reference)) and match["foreign"]:
            cause = f"needs {reference}, which only the agent can fill"
            yield Obstacle(cause, "Give that value in checker.yaml.")


def _filled(text: str, server: Server) -> str:
    return str(Expander({"workspaceFolder": str(server.cwd)}).expand(text))


def _climbs_out(server: Server) -> bool:
    texts = (text for _, text in descendants(server.written) if isinstance(text, str))
    return any(re.search(r"(?:^|[\s=/])\.\.(?:/|$)", text) for text in texts)


def _is_path_of_this_machine(word: str) -> bool:
    is_here = word.startswith("/") and word.isprintable() and os.path.lexists(word)
    return bool(_OWN_FOLDER(word) or is_here) and not _ON_EVERY_MACHINE(word.rstrip("/") or "/")


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host.strip("[]")).is_global
    except ValueError:
        return bool(_LOCAL_NAME(host))
