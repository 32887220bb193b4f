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
    lines = _lines(context, new)
    for file in new:
        how = "has changed" if at_base.get(file.name) else "is new"
        message = f"{_describe(file)}; its MCP content {how} since the base commit"
        yield Finding(RULE, message, place=place_of(file.path), fix=_fix(context, file) + lines)
    names = {file.name for file in new}
    older = [file for file in config.found if file.status == "unlisted" and file.name not in names]
    fix = f"To check it, edit {config.path.name} and run `checker record`. Set " + _lines(
        context, older
    )
    for file in older:
        message = f"{_describe(file)}, so it is not checked"
        yield notice(RULE, message, place_of(file.path), fix)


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
    start = ""
    if file.error and file.is_settings_file:
        start = "Fix the file. Or, to track it as it is by its digest: "
    return (
        f"{start}{context.record_command}\n"
        f"That lists each new file in {context.config.path.name}. To choose yourself, first set "
    )


def _lines(context: RuleContext, files: Sequence[FoundFile]) -> str:
    config = context.config
    imports = [*config.imports, *dict.fromkeys(file.import_entry for file in files)]
    exclude = [*config.exclude, *(file.name for file in files)]
    return (
        f"this:\nimport: {json.dumps(imports, ensure_ascii=False)}\n"
        "Or this, with --grant, for what no agent uses:\n"
        f"exclude: {json.dumps(exclude, ensure_ascii=False)}"
    )
