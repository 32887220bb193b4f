"""Loads the servers. An entry in `checker.yaml` adds to the imported server of the same name."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from checker.agents.common.servers.declared import Declared
from checker.agents.guarding import mentions_guard
from checker.config.concealment import hidden_literals
from checker.config.context import Context
from checker.config.locks import is_locked
from checker.config.model import Server
from checker.config.pins import fetched
from checker.config.schema import OAuthClient, ServerEntry, oauth_secrets
from checker.config.secrets import MASK, SHORTEST_SECRET, keys_in_request, masked_examples
from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import JsonObject, JsonPath
from checker.core.text import count, nearest
from checker.formats.variables import REFERENCE, Expander
from checker.system.files import place_of, read_text

_EXPANDED = ("command", "args", "env", "cwd", "url", "headers", "oauth")
_DEFINING = ("catalogue", *_EXPANDED, "transport", "protocol", "envFile", "headersHelper")
_NEEDS = {"args": "command", "env": "command", "cwd": "command", "headers": "url", "oauth": "url"}
_POINTER = re.compile(r"(?:/(?:[^~/]|~[01])*+)++")


def build_servers(
    context: Context, entries: Mapping[str, ServerEntry], imported: Mapping[str, Declared]
) -> dict[str, Server]:
    declared = dict(imported)
    for name, model in entries.items():
        entry = model.as_written()
        place = context.document.place(("servers", name))
        _definition(context, name, entry, place)  # Gives notice of a secret at this file's line.
        if name in imported:
            below = imported[name]
            locate = partial(_locate, context, name, below)
            declared[name] = replace(below, entry=_overlay(below.entry, entry), locate=locate)
        else:
            declared[name] = Declared(
                entry, place, context.folder, partial(_locate, context, name, None)
            )
        _check_keys(context, name, entry, declared[name].entry, imported)
    return {name: _server(context, name, one, name in entries) for name, one in declared.items()}


def _locate(context: Context, name: str, imported: Declared | None, path: JsonPath) -> Place:
    """Return the line of a part of the definition, in whichever file gives that part."""
    at = ("servers", name, *path)
    if imported and not (path and context.document.span(at[:4])):
        return imported.locate(path)
    return context.document.place(at)


def _overlay(imported: JsonObject, own: JsonObject) -> JsonObject:
    maps = {key: imported.get(key, {}) | own[key] for key in ("env", "headers") if key in own}
    return imported | own | maps


def _check_keys(
    context: Context,
    name: str,
    own: JsonObject,
    whole: JsonObject,
    imported: Mapping[str, Declared],
) -> None:
    at = ("servers", name)
    if not any(key in whole for key in ("catalogue", "command", "url")):
        fix = f"Add one of them, or use the name of an imported server. {nearest(name, imported)}"
        message = f"server `{name}` has no `command`, `url` or `catalogue`"
        fix = fix if imported else "Add one of them."
        raise context.error(at, message, f"{fix} {context.if_deleted(at)}")
    transport = {"transport": "command" if own.get("transport") == "stdio" else "url"}
    for key, needed in (_NEEDS | transport).items():
        if own.get(key) and needed not in whole:
            message = f"server `{name}` has `{key}` but no `{needed}`"
            raise context.error((*at, key), message, f"Add `{needed}`, or remove `{key}`.")
    if own.get("transport") == "stdio" and "url" in whole:
        message = f"server `{name}` has a `url`, so its transport cannot be stdio"
        raise context.error((*at, "transport"), message, "Remove `url` or `transport`.")
    if "url" in own and not re.match(r"(?i)https?://[^/]|\$\{", own["url"]):
        message = f"the `url` of server `{name}` is not an HTTP address"
        raise context.error((*at, "url"), message, "Start it with https:// or http://.")
    if "oauth" in own:
        _check_oauth(context, name, own["oauth"])
    for number, pointer in enumerate(own.get("ignore", ())):
        if not _POINTER.fullmatch(pointer):
            fix = "Write one such as /tools/*/description. Within a name, write / as ~1, ~ as ~0."
            raise context.error((*at, "ignore", number), f"`{pointer}` is not a JSON pointer", fix)


def _check_oauth(context: Context, name: str, oauth: JsonObject) -> None:
    at, subject = ("servers", name, "oauth"), f"the `oauth` of server `{name}`"
    if not oauth_secrets(oauth):
        fix = "Add `client_secret: ${NAME}`, or `private_key`, `assertion` or `identity_token`."
        raise context.error(at, f"{subject} has nothing to prove who the client is", fix)
    for one, other in (("client_secret", "private_key"), ("assertion", "identity_token")):
        if one in oauth and other in oauth:
            message = f"{subject} has both `{one}` and `{other}`"
            raise context.error((*at, other), message, "Remove one of them.")
    if "identity_secret" in oauth and "identity_token" not in oauth:
        message = f"{subject} has `identity_secret` but no `identity_token`"
        raise context.error((*at, "identity_secret"), message, "Add the one, or remove the other.")


def _defining(entry: JsonObject) -> JsonObject:
    """Return the keys that say how to reach the server."""
    defining = {key: entry[key] for key in _DEFINING if entry.get(key)}
    if defining.get("transport") == "stdio":
        del defining["transport"]
    return defining


def _definition(context: Context, name: str, entry: JsonObject, place: Place) -> JsonObject:
    """Return the keys that say how to reach the server, in the form that may be stored."""
    definition = _defining(entry)
    oauth = definition.pop("oauth", None)
    definition = context.concealed(definition, f"server {name}", place)
    if oauth:
        # A client's id may look random, but only its secrets are such, whatever they look like.
        secrets = oauth_secrets(oauth)
        context.masked({"oauth": secrets}, f"server {name}", place)
        definition["oauth"] = oauth | {key: MASK for key in secrets if _is_literal(secrets[key])}
    if "client_capabilities" in entry:
        definition["client_capabilities"] = entry["client_capabilities"]
    return definition


def _is_literal(text: str) -> bool:
    reference = REFERENCE.fullmatch(text)
    return not reference or bool(reference["default"])


def _server(context: Context, name: str, declared: Declared, has_own_entry: bool) -> Server:
    entry, place = declared.entry, declared.place
    if not name.strip() or not name.isprintable() or len(name) > 200:
        message = "a server's name must be 1 to 200 printable characters"
        raise UsageError(message, place=place, fix="Rename the server.")
    if mentions_guard([entry.get("command", ""), *entry.get("args", ())]):
        raise UsageError(
            f"server `{name}` would be read through `checker guard`, which hides its changes",
            place=place,
            fix="In an agent's file, write `checker guard --server NAME [FLAGS] -- COMMAND` or "
            "`checker guard --server NAME [FLAGS] --url URL [--header 'NAME: VALUE']`, with "
            "nothing in front of it, each flag's value written out, and each header once. In "
            "checker.yaml, give the server's own command or address.",
        )
    definition = _definition(context, name, entry, place)
    origin = fetched(entry.get("command", ""), entry.get("args", []))
    if origin and not (origin.pinned or is_locked(context, entry, origin.package)):
        is_shown = any(origin.package in word for word in definition.get("args", ()))
        package = origin.package if is_shown else "a package"
        message = f"server {name} starts {package}, which is not pinned to one version"
        context.notice("unpinned-server", message, place, "Name an exact version, or a digest.")
    expander = Expander(
        {"workspaceFolder": str(declared.project), "workspaceFolderBasename": declared.project.name}
    )
    expanded = expander.expand({key: entry[key] for key in _EXPANDED if key in entry})
    context.note_variables(expander.used, expanded)
    for secret in _other_secrets(entry, expanded, expander.used):
        context.secrets.setdefault(secret, MASK)
    oauth = OAuthClient.from_checked(expanded["oauth"]) if "oauth" in expanded else None
    env, env_file = expanded.get("env", {}), None
    if "envFile" in entry:
        env_file = declared.project / expander.expand(entry["envFile"])
        env = _read_env_file(context, env_file, place) | env
    catalogue = None
    if "catalogue" in entry:
        catalogue = context.path(entry["catalogue"])
        # A path may openly lead out of the repository, for a catalogue that a build step writes.
        # A path inside it must not be a link that leads out.
        if context.root is None or catalogue.is_relative_to(context.root):
            catalogue = context.source(catalogue)
    return Server.from_checked(
        entry | expanded,
        name=name,
        place=place,
        definition=definition,
        has_own_entry=has_own_entry,
        locate=declared.locate,
        written=_defining(entry),
        literals=hidden_literals(entry, context.is_repo_path),
        cwd=context.path(expanded.get("cwd", ".")),
        catalogue=catalogue,
        env=env,
        env_file=env_file,
        oauth=oauth,
        login=declared.login,
        headers={key: value for key, value in expanded.get("headers", {}).items() if value},
        transport=definition.get("transport"),
        unset=() if catalogue else tuple(expander.unset),
    )


def _other_secrets(entry: JsonObject, expanded: JsonObject, used: Mapping[str, str]) -> list[str]:
    """Return what is secret because of where it stands, whatever its variable is called."""
    secrets = keys_in_request(expanded.get("url", ""))
    for header in expanded.get("headers", {}).values():
        secrets += [key for key in keys_in_request(header) if any(key in v for v in used.values())]
    secrets += map(str.strip, oauth_secrets(expanded.get("oauth", {})).values())
    masked_examples(entry.get("examples", {}), secrets)
    return [one for one in secrets if len(one) >= SHORTEST_SECRET and not REFERENCE.search(one)]


def _read_env_file(context: Context, path: Path, place: Place) -> dict[str, str]:
    """Read an imported server's `envFile`. Its values reach the server and are never stored.

    Such a file is seldom committed, so a missing one is only a notice. `${NAME}` in it stays text.
    """
    from dotenv.parser import parse_stream

    try:
        path = context.source(Path(os.path.normpath(path)))
        text = read_text(path)
    except UsageError as error:
        message = f"the server starts without its envFile ({error.message})"
        fix = "Give the variables that it needs under the server's `env` in checker.yaml."
        context.notice("not-covered", message, place, fix)
        return {}
    values, bad_lines = {}, []
    for name, value, original, failed in parse_stream(io.StringIO(text)):
        if failed or "\0" in original.string or "=" in (name or ""):
            blank_lines = original.string.count("\n") - original.string.lstrip().count("\n")
            bad_lines.append(original.line + blank_lines)
        elif name and value is not None:
            values[name] = value
    if bad_lines:
        message = f"the server starts without {count(len(bad_lines), 'line')} of its envFile"
        fix = 'Write each line as NAME=value or NAME="value".'
        context.notice("not-covered", message, Place(place_of(path).file, bad_lines[0]), fix)
    context.note_variables(values, values)
    return values
