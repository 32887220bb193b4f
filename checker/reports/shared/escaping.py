"""Escaping a server's text, so that no terminal, CI runner or Markdown viewer acts on it."""

import re

from checker.core.text import count, is_invisible, name_of, visible

_LOG_COMMAND = re.compile(r"(##\w{0,12})\[")
_LONG_UNUSUAL_RUN = re.compile("[^\x20-\x7e\n\t]{12,}")


def show_invisible(text: str, keep: str = "") -> str:
    """Replace invisible characters by their names. A long run of them is counted instead."""

    def shorten(run: re.Match[str]) -> str:
        if not all(map(is_invisible, run[0])):
            return run[0]
        return f"{run[0][:3]}<and {count(len(run[0]) - 3, 'more invisible character')}>"

    return visible(_LONG_UNUSUAL_RUN.sub(shorten, text), keep)


def one_line(text: str) -> str:
    """Like `show_invisible`, but write line breaks and tabs as short backslash escapes."""
    return show_invisible(text.replace("\n", "\\n").replace("\t", "\\t"))


def escape_ci_commands(line: str) -> str:
    """Break up CI commands: `::` at the start of a line, and `##[` or `##vso[` anywhere."""
    line = _LOG_COMMAND.sub(r"\1\\[", line)
    return line.replace("::", r"\::", 1) if line.lstrip().startswith("::") else line


def safe_line(text: str) -> str:
    """Make any text one line that is safe to print in a CI log."""
    return escape_ci_commands(one_line(text))


def code_span(text: str, *, in_table: bool = False) -> str:
    """Set text as Markdown code. Unlike escaping, that also stops @mentions and automatic links."""
    text = safe_line(text).strip()
    if not text:
        return ""
    # GitHub does not take a very long run of backticks as the start of code.
    text = re.sub("`{9,}", lambda run: f"<{len(run[0]):,} x {name_of('`')}>", text)
    if in_table:
        text = text.replace("|", f"<{name_of('|')}>")
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def code_block(lines: list[str], language: str) -> str:
    """Make a code block that none of its lines can end. Pass them through `one_line` first."""
    body = (re.sub("^( *)(?=```)", r"\1\\", line) for line in lines)
    return "\n".join([f"```{language}", *body, "```"])


def within_bytes(text: str, size: int) -> str:
    """Cut text that is already escaped to a limit in bytes, and say how much was cut."""
    data = text.encode()
    if len(data) <= size:
        return text
    kept = data[: size - 50].decode(errors="ignore")
    return f"{kept}... ({count(len(text) - len(kept), 'more character')} not shown)"
