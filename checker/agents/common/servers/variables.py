"""Translate the variable syntaxes that several agents share into that of `checker.yaml`."""

import re

_EDITOR_NAMES = {
    "userHome": "${HOME}",
    "workspaceRoot": "${workspaceFolder}",
    "pathSeparator": "/",
    "/": "/",
}


def from_editor(text: str) -> str:
    """Translate `${env:NAME}` and the built-in variables of VS Code and Cursor."""
    text = re.sub(r"\$\{env:(\w+)\}", r"${\1}", text)
    return re.sub(r"\$\{([\w/]+)\}", lambda match: _EDITOR_NAMES.get(match[1], match[0]), text)


def from_shell(text: str, key: object) -> str:
    """Translate `$NAME`. `key` is the key of the server's entry that holds `text`.

    If NAME has no value, `$NAME` is kept as text, since it may not be meant as a variable. Where it
    is the whole value of an environment variable or a header, a NAME in capitals must have a value.
    """
    if key in ("env", "headers") and re.fullmatch(r"(\w+ )?\$[A-Z_][A-Z0-9_]*", text, re.ASCII):
        return text.replace("$", "${") + "}"
    return re.sub(
        r"\$\{[^{}]*+\}|\$([A-Za-z_]\w*)",
        lambda match: f"${{{match[1]}:-{match[0]}}}" if match[1] else match[0],
        text,
        flags=re.ASCII,
    )


def from_actions(text: str) -> str:
    """Translate GitHub's `${{ secrets.NAME }}` into `${NAME}`. No other expression is filled."""
    text = re.sub(r"\$\{\{\s*(?:secrets|env|vars?)\.(\w+)\s*\}\}", r"${\1}", text)
    return re.sub(r"\$\{\{(.*?)\}\}", lambda one: f"${{input:{_as_name(one[1])}}}", text)


def _as_name(expression: str) -> str:
    return re.sub(r"[^\w.-]+", "_", expression.strip())


def from_plugin(text: str) -> str:
    """Translate the variables that stand for the folder of a project or a plugin."""
    return re.sub(
        r"\$\{[A-Z]+_(?:PROJECT_DIR|PLUGIN_ROOT)(?::-[^{}]*+)?\}", "${workspaceFolder}", text
    )
