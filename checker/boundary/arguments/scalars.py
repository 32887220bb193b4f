"""Lists harmless, fictional strings and numbers to try as values, the most natural first."""

import math
import re
from collections.abc import Iterator

from checker.boundary.arguments.pattern_samples import samples
from checker.boundary.arguments.subschemas import NUMBER, Subschema, every
from checker.schema.budget import Budget
from checker.schema.patterns import LONGEST

_URL = "https://tools.example.test/{word}"
_HOST = "{word}.example.test"
_EMAIL = "{word}@example.test"
_FORMATS = {
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference", "uri-template"), _URL),
    **dict.fromkeys(("hostname", "idn-hostname"), _HOST),
    **dict.fromkeys(("email", "idn-email"), _EMAIL),
    **dict.fromkeys(("uuid", "uuid4", "guid"), "00000000-0000-4000-8000-00000000000{n}"),
    **dict.fromkeys(("byte", "base64"), "ZXhhbXBsZT{n}x"),
    "date-time": "2030-01-0{n}T00:00:00Z",
    "date": "2030-01-0{n}",
    "time": "00:00:0{n}Z",
    "duration": "PT{n}S",
    "ipv4": "192.0.2.{n}",
    "ipv6": "2001:db8::{n}",
    "json-pointer": "/{word}",
    "relative-json-pointer": "0/{word}",
}
_NAMED = {"url": _URL, "uri": _URL, "email": _EMAIL, "host": _HOST, "domain": _HOST}
_WORDS = ("example", "other", "sample")
_UNUSUAL = ("EXAMPLE", "1", "example text", "/example", "example.txt", "-", "")


def strings(parts: list[Subschema], name: str, budget: Budget) -> Iterator[str]:
    shortest = int(max([0, *every(parts, "minLength", *NUMBER)]))
    longest = int(min([LONGEST, *every(parts, "maxLength", *NUMBER)]))
    if shortest > longest:
        return
    budget.spend(shortest // 64)
    forms = [_FORMATS[form] for form in every(parts, "format", str) if form in _FORMATS]
    last_word = re.split("[^a-zA-Z]|(?<=[a-z])(?=[A-Z])", name)[-1].lower()
    natural = _filled(forms[0] if forms else _NAMED.get(last_word, "{word}"))
    for text in natural:
        yield text.ljust(shortest, "x")[:longest]
    for pattern in every(parts, "pattern", str):
        for sample in samples(pattern, shortest, budget):
            if sample.endswith(("/", ":", "-", "_", "=")):
                yield sample + ("tools.example.test" if sample.endswith("://") else "example")
            yield sample.ljust(shortest, "x")
    # A host may check a format that the schema's own check does not.
    for text in () if forms else (*_UNUSUAL, *_filled(_URL), *_filled(_EMAIL)):
        yield text.ljust(shortest, "x")[:longest]
    for number in range(2, 2 if forms else 100):
        yield f"{number}-example".ljust(shortest, "x")[:longest]


def _filled(form: str) -> list[str]:
    return [form.format(word=word, n=n) for n, word in enumerate(_WORDS, 1)]


def numbers(parts: list[Subschema], whole: bool) -> Iterator[int | float]:
    lows = every(parts, "minimum", *NUMBER) + every(parts, "exclusiveMinimum", *NUMBER)
    highs = every(parts, "maximum", *NUMBER) + every(parts, "exclusiveMaximum", *NUMBER)
    low, high = max(lows, default=-math.inf), min(highs, default=math.inf)
    start = min(max(1, low), high)
    steps = [step for step in every(parts, "multipleOf", *NUMBER) if step > 0][:8]
    try:
        for step in [math.prod(steps)] if len(steps) < 2 else [*steps, math.prod(steps)]:
            nearest = int(start // step)
            for distance in range(50):
                for number in ((nearest + distance) * step, (nearest - distance - 1) * step):
                    if low <= number <= high and abs(number) < 1e308:
                        yield int(number) if number == int(number) else number
        between = (start, start + 0.5, start - 0.5, low / 2 + high / 2)
        yield from () if whole else filter(math.isfinite, between)
    except (ArithmeticError, ValueError):  # Bounds beyond what a float holds.
        return
