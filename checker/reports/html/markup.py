"""Building HTML. Every string is escaped unless one of these functions made it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from checker.core.jsonvalue import Json
from checker.reports.shared.escaping import show_invisible


class Html(str):
    """A string that is already markup. Any other string is escaped as text."""


def join(*parts: str) -> Html:
    return Html(
        "".join(p if isinstance(p, Html) else escape(show_invisible(p, "\n\t")) for p in parts)
    )


def tag(name: str, *children: str, **attributes: str | bool) -> Html:
    """An attribute that is false or empty is left out. `class_` stands for `class`."""
    written = "".join(
        f' {key.rstrip("_")}="{"" if value is True else escape(show_invisible(value))}"'
        for key, value in attributes.items()
        if value is True or (isinstance(value, str) and value)
    )
    return Html(f"<{name}{written}>{join(*children)}</{name}>")


def badge(word: str) -> Html:
    return join(tag("span", word, class_=f"badge {word}"), " ")


def bullets(lines: Iterable[str], style: str = "") -> Html:
    items = [tag("li", line) for line in lines]
    return tag("ul", *items, class_=style) if items else Html()


def facts(values: Mapping[str, object]) -> Html:
    pairs = [join(tag("dt", k), tag("dd", str(v))) for k, v in values.items() if v]
    return tag("dl", *pairs) if pairs else Html()


def table(header: Sequence[str], rows: Iterable[Sequence[str]], style: str = "") -> Html:
    """The first cell of a row is its heading."""
    body = [
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in rest))
        for first, *rest in rows
    ]
    head = tag("thead", tag("tr", *(tag("th", cell, scope="col") for cell in header)))
    whole = tag("table", head, tag("tbody", *body), class_=style)
    return tag("div", whole, class_="scroll") if body else Html()


def fold(summary: str, *children: str, open: bool = False, style: str = "") -> Html:
    return tag("details", tag("summary", summary), *children, open=open, class_=style)


def indented(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def raw_json(summary: str, value: Json) -> Html:
    return fold(summary, tag("pre", indented(value)), style="unprinted") if value else Html()
