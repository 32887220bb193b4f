"""Find the files with MCP content that no config reads or excludes.

Such a file is a finding if that content differs from the base commit, and otherwise a notice.
"""

import json
from collections.abc import Iterator, Sequence

from checker.config.scan.found import FoundFile
from checker.control.rules.context import RuleContext
from checker.core.findings import Finding, notice
from checker.system.files import place_of

RULE = "unlisted-file"


def check(context: RuleContext) -> Iterator[Finding]:
    config, new = context.config, context.new_files
    commit = context.base.commit if context.base else None
    at_base = config.scanner.digests_at(commit, [file.name for file in new]) if commit else {}
    for file in new:
        how = "has changed" if at_base.get(file.name) else "is new"
        message = f"{_describe(file)}; its MCP content {how} since the base commit"
        yield Finding(RULE, message, place=place_of(file.path), fix=_fix(context, file))
    names = {file.name for file in new}
    older = [file for file in config.found if file.status == "unlisted" and file.name not in names]
    for file in older:
        message = f"{_describe(file)}, so it is not checked"
        yield notice(RULE, message, place_of(file.path), _how_to_list(context, older))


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


def _fix(context: RuleContext, file: FoundFile) -> str:
    if file.error and file.is_settings_file:
        return f"Fix the file. Or, to track it as it is by its digest: {context.record_command}"
    return context.record_command


def _how_to_list(context: RuleContext, files: Sequence[FoundFile]) -> str:
    entries = [*context.config.imports, *dict.fromkeys(file.import_entry for file in files)]
    return (
        f"Set this in {context.config.path.name}, and move to `exclude` what no agent uses:\n"
        f"import: {json.dumps(entries, ensure_ascii=False)}\n"
        f"Then run: {context.command(grant=True)}"
    )
