"""Find the files with MCP content that no config reads or excludes.

Such a file is a finding if that content differs from the base commit, and otherwise a notice. A
changed file that is left to another config passes only if that config already listed it at the
base, or has gained a record that grants. Otherwise a new config that nobody runs would clear it.
"""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from checker import store
from checker.config.load import with_imported
from checker.config.model import Config
from checker.config.scan.found import FoundFile
from checker.config.scan.listing import listed_in
from checker.config.scan.scanner import Scanner, digest_of
from checker.control.rules.context import RuleContext
from checker.control.state.contents import Contents
from checker.control.state.coverage import Present
from checker.control.state.policy_items import access_items
from checker.control.state.widening import widenings
from checker.control.store.records import parse_record
from checker.core.errors import Place, UsageError
from checker.core.findings import Finding, notice
from checker.system.files import place_of

RULE = "unlisted-file"


def check(context: RuleContext) -> Iterator[Finding]:
    base = context.base
    config, commit = context.config, base.commit if base else None
    files = [one for one in config.found if one.status in ("unlisted", "elsewhere")]
    at_base = config.scanner.digests_at(commit, [one.name for one in files]) if commit else {}
    changed = {
        file.name
        for file in files
        if base is not None and at_base.get(file.name) != digest_of(file)
    }
    reported = [
        file
        for file in files
        if file.status == "unlisted"
        or (file.name in changed and commit and _lacks_a_grant(config, file, commit))
    ]
    needs_grant = bool(reported) and _importing_needs_a_grant(context, reported)
    for file in reported:
        place, fix = place_of(file.path), _fix(context, file, needs_grant)
        if file.name in changed:
            how = "has changed" if at_base.get(file.name) else "is new"
            message = f"{_describe(file)}; its MCP content {how} since the base commit"
            yield Finding(RULE, message, place=place, fix=fix)
        else:
            yield notice(RULE, f"{_describe(file)}, so it is not checked", place, fix)


def _describe(file: FoundFile) -> str:
    what = "defines an MCP server" if file.servers else "has settings on MCP servers or tools"
    if file.error:
        what = f"may have MCP settings, but is not understood ({file.error})"
    elif not file.understood:
        what += " in a form that is not understood"
    if file.other_configs:
        other = place_of(file.other_configs[0]).file
        return f"{file.name} {what}, and {other} lists it with no record that grants that"
    return f"{file.name} {what}, and the config neither reads nor excludes it"


def _importing_needs_a_grant(context: RuleContext, files: Sequence[FoundFile]) -> bool:
    """Whether `record` would need --grant once these files are imported. A new server does."""
    comparison = context.comparison
    if any(file.servers or file.other_configs for file in files):
        return True
    try:
        config = with_imported(context.config, [*dict.fromkeys(f.import_entry for f in files)])
    except UsageError:
        return True
    others = {key: item for key, item in comparison.state.items() if not key.agent}
    imported = others | {key: placed.item for key, placed in access_items(config).items()}
    present = Present(config, context.repository)
    rises = widenings(comparison.contents, Contents(imported), present)
    return bool(rises) or comparison.needs_grant


def _fix(context: RuleContext, file: FoundFile, needs_grant: bool) -> str:
    config = context.config

    def line(key: str, *entries: str) -> str:
        return f"{key}: {json.dumps(entries, ensure_ascii=False)}"

    entry, purpose = file.import_entry, "To check it"
    if file.error and file.is_settings_file:
        purpose = "Fix the file. Or, to track it as it is by its digest"
    return (
        f"{purpose}, set this in {config.path.name}:\n{line('import', *config.imports, entry)}\n"
        f"Then run: {context.command(grant=needs_grant)}\n"
        f"Or, if no agent uses it, set this and record{' with --grant' * (not needs_grant)}:\n"
        + line("exclude", *config.exclude, file.name)
    )


def _lacks_a_grant(config: Config, file: FoundFile, commit: str) -> bool:
    scanner = config.scanner
    for other in file.other_configs:
        name = os.path.relpath(other, config.folder)
        was_listed = listed_in(other, scanner.read_at(commit, [name]).get(name)).match(file.path)
        if was_listed or _has_new_grant(scanner, Path(name).parent / store.CHANGES, commit):
            return False
    return True


def _has_new_grant(scanner: Scanner, changes: Path, commit: str) -> bool:
    prefix = f"{scanner.git_name(changes.as_posix())}/"
    names = {scanner.name_of(one) for one in scanner.worktree.names if one.startswith(prefix)}
    for name in names - scanner.read_at(commit, names).keys():
        try:
            if parse_record(name, scanner.read(name) or b"", Place(name)).grants:
                return True
        except UsageError:
            continue
    return False
