"""Finds the commands of a script that start an agent, and the MCP text in its other commands."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.agents.common.jobs import UNRELATED_WITH_VALUE, Option
from checker.agents.recognising import PERMISSION_FLAGS, SERVER_FLAG
from checker.agents.table import JOB_WORDS, PROGRAMS
from checker.agents.workflows.shell import Variables, Word, commands

_NAMES = "|".join(PROGRAMS)
_PROGRAM = re.compile(rf"(?:.*[/\\(]|\$\{{\w+:-)?({_NAMES})(?:@[^/]*|\.exe|\.cmd|\}})?")
_BEFORE_A_COMMAND = re.compile(
    r"\w+=(?!\$\().*|[!({@]|if|then|elif|else|do|while|until|RUN|CMD|ENTRYPOINT|call|&", re.DOTALL
)
_WRAPPER = re.compile(
    r"(?:.*[/(])?(?:npx|bunx|pnpx|pnpm|yarn|npm|bun|uvx?|timeout|env|sudo|exec|xargs|nohup|time|nice"
    r"|command|script|stdbuf|setsid|docker|podman|gh|op|doppler|dotenvx?|mise|nix|ssh|retry|parallel)"
)
_NOT_A_START = {"install", "i", "add", "build", "pull", "push", "uninstall", "view", "update", "-v"}
_SHELLS = re.compile(r"-[a-z]*c|-Command|sh|bat|pwsh|powershell|eval")
_PRINTS = ("echo", "printf", "grep", "rg", "Write-Host", "@echo")
_FLAG = re.compile(r"--?[A-Za-z][\w-]*(?:=|$)")
_LOOSE_FLAG = re.compile(
    rf"(?:--allowed-?[tT]ools(?=[\s=][^\n]*(?:mcp_|\$))|{SERVER_FLAG}"
    rf"""|{"|".join(JOB_WORDS.approving_flags)})(?:[\s=]+(?!-)(?:"[^"]*"|'[^']*'|\S+))*"""
)
_MCP_TEXT = re.compile(r"""mcpServers\\?["']?\s*:\s*|\[mcp_servers\.|=["']?[^\s]*mcp__\w""")
_IN_CODE = re.compile(
    rf"""(?P<list>[\[(]\s*["'`](?:[^"'`\s]*/)?(?:{_NAMES})["'`]\s*,"""
    rf"""[^\]\n]*(?:\n[^\]\n]*){{0,60}}?[\])])"""
    rf"""|(?P<quote>["'`])(?P<line>(?:npx (?:-y )?)?\S*?(?:{_NAMES}) """
    r"""(?:\\.|(?!(?P=quote)).)*)(?P=quote)"""
)


class Start(NamedTuple):
    """One command that starts an agent."""

    agent: str
    options: list[Option]
    line: int


class Found(NamedTuple):
    starts: list[Start]
    texts: list[str]
    """The parts of the other commands that bear on MCP, such as servers written to a file."""


def search(script: str, variables: Variables) -> Found:
    found = Found([], [])
    _search_commands(variables.filled(script), variables, found, 1)
    read = {value for start in found.starts for option in start.options for value in option.values}
    for text in _mcp_texts(re.sub(r"(?m)^[ \t]*#.*$", "", script)):
        if not any(
            text.rstrip("\"'") in " ".join(value.split()) or text.lstrip("=\"'") in value
            for value in read
        ):
            found.texts.append(text)
    return found


def as_script(code: str) -> str:
    """Return the agents' command lines in a program's text, each on the line on which it stands."""
    lines = [""] * (code.count("\n") + 1)
    for match in _IN_CODE.finditer(code):
        literals = re.findall(r"""(["'`])(.*?)\1|([A-Za-z_.][\w.]*)""", match["list"] or "")
        words = (
            f"'{text}'" if quote else f'"${name.lstrip(".")}"' for quote, text, name in literals
        )
        lines[code.count("\n", 0, match.start())] += f"{match['line'] or ' '.join(words)};"
    return "\n".join(lines)


def options_in(words: Sequence[Word], variables: Variables) -> list[Option]:
    """Pair each flag with the words that follow it. What precedes the first flag is the prompt."""
    options: list[Option] = []
    if [word.text for word in words[:1]] == ["mcp"] and "list" not in (w.text for w in words[1:2]):
        return [Option("--mcp", tuple(word.text for word in words[1:]))]
    is_redirected = False
    for word in words:
        text, last = (
            word.text.removesuffix(")") if "(" not in word.text else word.text,
            options[-1:],
        )
        awaits_value = bool(last) and not last[0].values
        if is_redirected or re.match(r"\d*[<>]", word.written):
            is_redirected = (
                not is_redirected and re.fullmatch(r"\d*[<>]+", word.written) is not None
            )
        elif _FLAG.match(text):
            flag, has_value, value = text.partition("=")
            options.append(Option(flag, (value,) if has_value else ()))
        elif _may_hold_flags(word, variables) and not (
            awaits_value and _takes_a_value(last[0].flag)
        ):
            options.append(Option(text if len(text) < 80 else "$...", ()))
        elif options:
            options[-1] = last[0]._replace(values=(*last[0].values, text))
    return options


def _takes_a_value(flag: str) -> bool:
    return bool(
        UNRELATED_WITH_VALUE.fullmatch(flag)
        or re.search(r"(?i)tools?$|config$|settings$|mode$|^--sandbox$", flag)
    )


def _may_hold_flags(word: Word, variables: Variables) -> bool:
    """Whether it is a variable that the shell splits, or to which the file gives a flag."""
    whole = re.fullmatch(
        r"""("?)(\$\{[^{}]*\}|\$\(\w+\)|\$[\w@*]+|%[\w*]+%?|@\w+)\1\)?""", word.written
    )
    if not whole:
        return False
    is_flag = any(re.match(r"""["'(\[\s]*-""", value) for value in variables.behind(word.written))
    return not whole[1] or "@" in word.written or is_flag


def _search_commands(script: str, variables: Variables, found: Found, first_line: int) -> None:
    for words in commands(script, first_line):
        texts = [word.text for word in words]
        while texts and _BEFORE_A_COMMAND.fullmatch(texts[0]) and "$(" not in texts[0]:
            words, texts = words[1:], texts[1:]
        if (at := _program_at(words, texts)) is not None:
            agent = PROGRAMS[_PROGRAM.sub(r"\1", texts[at])]
            found.starts.append(
                Start(agent, options_in(words[at + 1 :], variables), words[at].line)
            )
            continue
        before = len(found.starts)
        for previous, word, text in zip(["", *texts], words, texts, strict=False):
            is_script = text != word.written and ("$(" in text or _SHELLS.fullmatch(previous))
            if is_script and re.search(_NAMES, text):
                _search_commands(
                    text.partition("$(")[2]
                    if "$(" in text and not _SHELLS.fullmatch(previous)
                    else text,
                    variables,
                    found,
                    word.line,
                )
        if len(found.starts) == before and texts[:1] and texts[0] not in _PRINTS:
            found.texts.extend(_LOOSE_FLAG.findall(" ".join(word.written for word in words)))


def _program_at(words: Sequence[Word], texts: Sequence[str]) -> int | None:
    """An agent's name starts it if it comes first, behind a wrapper, or before a telling flag."""
    for at, text in enumerate(texts):
        if _PROGRAM.fullmatch(text) and not re.search(r"\s", text):
            is_wrapped = _WRAPPER.fullmatch(texts[0]) and _NOT_A_START.isdisjoint(texts[1:at])
            has_flag = any(flag in word for word in texts[at:] for flag in PERMISSION_FLAGS)
            if at == 0 or "$(" in text or is_wrapped or (has_flag and texts[0] not in _PRINTS):
                return at
    return None


def _mcp_texts(script: str) -> Iterator[str]:
    """Yield each table of servers, and each assignment of MCP tools, without its layout."""
    for match in _MCP_TEXT.finditer(script):
        rest = script[match.end() :]
        if match[0].startswith("mcpServers") and rest.startswith("{"):
            end = _end_of_object(rest)
        elif match[0].startswith("["):
            end = len(re.split(r"(?m)^\s*(?:\w+\s*$|\[(?!mcp_servers))", rest)[0])
        else:
            end = len(re.split(r"""[\n"']""", rest)[0]) if match[0].startswith("=") else len(rest)
        yield " ".join(script[match.start() : match.end() + end].split())


def _end_of_object(text: str) -> int:
    depth = 0
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(text)
