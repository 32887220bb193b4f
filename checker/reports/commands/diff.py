"""What `checker diff` prints, and the Markdown that it writes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from checker.core.changes import Change, Group
from checker.core.items import Key
from checker.core.report import ServerSummary
from checker.core.text import count
from checker.reports import markdown, terminal
from checker.reports.shared import overview
from checker.reports.shared.brevity import clip, group_by_key, listed
from checker.reports.shared.markdown_text import (
    SHARE_BYTES,
    bullets,
    code,
    diff_block,
    fitted,
    folded,
    paragraphs,
    under_headings,
)
from checker.reports.shared.plain_text import TextWriter

_BREAKING = "Changes that can break callers"


class Differences(NamedTuple):
    changes: Sequence[Change]
    groups: Sequence[Group]
    servers: Sequence[ServerSummary]
    breaking: Mapping[Key, Sequence[str]]
    """The changes that can break a caller, each with its reasons."""
    remarks: Sequence[str] = ()
    """What else there is to say, such as which servers were not read."""
    unread: Sequence[str] = ()
    """The servers whose catalogues were not read, for any reason."""
    is_inconclusive: bool = False
    """Whether a server that should have been read could not be."""


def render_summary(found: Differences, colour: bool) -> str:
    """The overview and the breaking changes, which come before the edits."""
    out = TextWriter(colour)
    terminal.write_overview(out, overview.of_groups(found.groups, found.servers))
    if found.breaking:
        out.add(("error", f"{_BREAKING}:"))
        for line in _breaking_lines(found):
            out.add("  ", line)
    return str(out)


def counts_text(found: Differences) -> str:
    number = f"{len(found.breaking):,}" if found.breaking else "none"
    where = " in what could be read" * found.is_inconclusive
    return f"{count(len(found.changes), 'change')}{where}; {number} can break callers."


def render_markdown(found: Differences) -> str:
    def draw(group: Group) -> str:
        return paragraphs(f"**{code(group.title)}**", diff_block(group, 3 * SHARE_BYTES))

    details = fitted(found.groups, draw, 18, see_all="The terminal and the JSON have them all.")
    is_long = len(found.groups) > overview.FEW_GROUPS
    sections = {
        **markdown.overview_sections(overview.of_groups(found.groups, found.servers)),
        _BREAKING: bullets(list(_breaking_lines(found)), 4),
        "Notes": bullets(found.remarks),
        "Edits": folded(count(len(found.groups), "group") + " of edits", details)
        if is_long
        else details,
    }
    heading = f"## checker: {_verdict(found)}"
    return paragraphs(heading, counts_text(found), under_headings(sections)) + "\n"


def _verdict(found: Differences) -> str:
    if found.breaking:
        return "Breaking changes"
    if found.is_inconclusive:
        return "Inconclusive"
    verdict = "Changes, none breaking" if found.changes else "No changes"
    return f"{verdict}, but see the notes" if found.remarks else verdict


def _breaking_lines(found: Differences) -> Iterator[str]:
    """Removed items come first. A reason that several items of one kind share is given once."""
    changes = [change for change in found.changes if change.key in found.breaking]
    alike = group_by_key(
        ((one.key.server, one.key.kind, reason), one.key)
        for one in sorted(changes, key=lambda one: one.after is not None)
        for reason in found.breaking[one.key]
    )
    for (server, kind, reason), keys in alike.items():
        names = listed([key.name for key in keys], 8)
        subject = f"{count(len(keys), kind)} of {server} ({names})" if keys[1:] else str(keys[0])
        yield f"{clip(subject, 600)}: {clip(reason, 400)}"
