"""The inputs and outputs of a step on GitHub's runner."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from checker.core.errors import UsageError


def text(name: str) -> str:
    """Return an input's value. GitHub keeps the hyphens in the variable's name."""
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def path(name: str) -> Path | None:
    return Path(value) if (value := text(name)) else None


def lines(name: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text(name).splitlines())))


def choice(name: str, choices: Sequence[str]) -> str:
    """Return an input that must be one of `choices`. The first is the default."""
    value = text(name).lower() or choices[0]
    if value not in choices:
        raise bad_input(name, f"Choose from: {', '.join(choices)}.")
    return value


def switch(name: str) -> bool:
    return choice(name, ("false", "true")) == "true"


def bad_input(name: str, fix: str) -> UsageError:
    return UsageError(f"the input `{name}` cannot be `{text(name)}`", fix=fix)


def set_outputs(outputs: Mapping[str, object]) -> None:
    if target := os.environ.get("GITHUB_OUTPUT"):
        end = os.urandom(16).hex()
        with Path(target).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
