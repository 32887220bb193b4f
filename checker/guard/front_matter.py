"""Compares a SKILL.md's front matter with the JSON that a server made of it.

Each server has its own YAML parser, and they disagree on what `yes`, `1.10` or a date is. So two
values are the same here if they are two readings of one text. Any other difference counts.
"""

import contextlib
import json
import re
from datetime import UTC, date, datetime, time

import yaml

from checker.core.errors import Place, UsageError
from checker.core.jsonvalue import Json
from checker.formats.yamlfile import parse_front_matter
from checker.system.files import decode

_COULD_BE_TYPED = re.compile(r"~?|[A-Za-z]{2,5}|[-+.0-9][-+.:\w ]{0,40}", re.ASCII)
"""Text that YAML might read as null, a boolean, a number or a date."""


def read(body: bytes) -> Json:
    """Return the front matter of a SKILL.md, or None if that is not valid YAML."""
    try:
        return parse_front_matter(decode(body, Place("")), "").value
    except UsageError:
        return None


def says_the_same(in_file: Json, listed: Json) -> bool:
    return _meaning(in_file) == _meaning(listed)


def _meaning(value: Json) -> str:
    """Return a text that is equal for every parser's reading of one piece of YAML."""
    if isinstance(value, dict):
        return repr(sorted((_meaning(key), _meaning(child)) for key, child in value.items()))
    if isinstance(value, list):
        return repr(tuple(map(_meaning, value)))
    return repr(_scalar(value.strip() if isinstance(value, str) else json.dumps(value)))


def _scalar(text: str) -> Json:
    """Return the text's value in YAML 1.1, the version that finds the most types in plain text."""
    if _COULD_BE_TYPED.fullmatch(text):
        with contextlib.suppress(yaml.YAMLError, ValueError, TypeError):
            value = yaml.safe_load(text)
            if isinstance(value, date):
                moment = value if isinstance(value, datetime) else datetime.combine(value, time())
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), "moment"
            return value if value is None or isinstance(value, bool) else float(value)
    return text
