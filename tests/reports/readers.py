"""Each format as its consumer reads it. A reader asserts that the text is well-formed and inert.

The JUnit and SARIF readers hold what dashboards and GitHub ask for; test_schemas.py has the rest.
"""

import json
import re
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

from junitparser import JUnitXml
from markdown_it import MarkdownIt

from checker.core.text import is_invisible

COUNTS = {"name", "tests", "failures", "errors", "time"}
JUNIT_ELEMENTS = {
    # Required attributes, optional attributes, children.
    "testsuites": (COUNTS, set(), {"testsuite"}),
    "testsuite": (COUNTS, {"skipped", "timestamp"}, {"testcase"}),
    "testcase": (
        {"name", "classname", "time"},
        set(),
        {"failure", "error", "skipped", "system-out"},
    ),
    **dict.fromkeys(("failure", "error", "skipped"), ({"message"}, {"type"}, set())),
    "system-out": (set(), set(), set()),
}
HTML_ELEMENTS = re.compile(
    "html|head|meta|title|style|body|header|nav|main|section|article|h[123]|p|a|span|small|mark|"
    "code|samp|wbr|pre|ins|del|ul|li|d[ltd]|div|table|thead|tbody|t[rhd]|details|summary"
)
OUR_FOLD = re.compile(r"(<details><summary>[\d,]+ [a-z, ]+</summary>|</details>)\n").fullmatch
HTML_ATTRIBUTES = re.compile("lang|charset|name|content|http-equiv|class|id|href|scope|open|title")


def assert_visible(text, but="\n"):
    text.encode()
    assert not {one for one in set(text) if is_invisible(one) and one not in but}


def read_log(text):
    assert_visible(text)
    assert not re.search(r"##(vso|teamcity)?\[", text)
    assert not [line for line in text.split("\n") if line.lstrip().startswith("::")]
    return text.split("\n")


def read_junit(text):
    """The result of each test, by `suite: name`."""
    root = ElementTree.fromstring(text.encode())
    for element in root.iter():
        required, optional, children = JUNIT_ELEMENTS[element.tag]
        assert required <= set(element.attrib) <= required | optional
        assert {child.tag for child in element} <= children
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
        if element.tag in ("failure", "error", "skipped"):
            assert element.get("message") and element.text
    results = {}
    for suite in JUnitXml.fromstring(text.encode()):
        own = {
            f"{test.classname}: {test.name}": type(*test.result).__name__ if test.result else "Pass"
            for test in suite
        }
        assert not own.keys() & results.keys()
        seen = Counter(own.values())
        assert (len(own), seen["Failure"], seen["Error"], seen["Skipped"]) == (
            suite.tests,
            suite.failures,
            suite.errors,
            suite.skipped,
        )
        results |= own
    seen = Counter(results.values())
    totals = [int(root.get(name)) for name in ("tests", "failures", "errors")]
    assert totals == [len(results), seen["Failure"], seen["Error"]]
    return results


def read_annotations(text):
    assert_visible(text)
    assert "##[" not in text
    found = []
    for line in text.splitlines():
        level, written, data = re.fullmatch("::(error|warning|notice) ([^:]*)::(.*)", line).groups()
        pairs = [pair.split("=", 1) for pair in written.split(",")]
        properties = {name: unquote(value) for name, value in pairs}
        assert len(properties) == len(pairs) and set(properties) <= {"file", "line", "title"}
        message = unquote(data)
        assert len(message) <= 4096
        read_log(message)
        found.append({"level": level, "message": message, **properties})
    assert max(Counter(one["level"] for one in found).values(), default=0) <= 10
    return found


def read_markdown(text):
    """What is outside code, where GitHub finds mentions and links; and what is inside."""
    assert_visible(text)
    assert len(text.encode()) < 65_536
    prose, code = [], []
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text):
        for token in block.children or [block]:
            if token.type == "html_block" and OUR_FOLD(token.content):
                continue
            assert token.type not in ("html_block", "html_inline", "link_open", "image")
            if token.content:
                (code if token.type in ("fence", "code_inline") else prose).append(token.content)
    assert not re.search(r"[@#<>|`\\$]|://|www\.|:\w+:", " ".join(prose).replace("checker:", ""))
    return prose, code


def read_sarif(text):
    log = json.loads(text)
    assert log["version"] == "2.1.0" and log["$schema"].endswith("sarif-schema-2.1.0.json")
    (run,) = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    ids = {rule["id"] for rule in rules}
    assert len(ids) == len(rules) and len(run["results"]) <= 5000
    for rule in rules:
        assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    for result in run["results"]:
        assert result["ruleId"] in ids and result["level"] in ("error", "note")
        message = result["message"]["text"]
        assert "](" not in message and not re.search("[{}]", re.sub("{{|}}", "", message))
        prose, code = read_markdown(message)
        assert code and not prose
        (location,) = [one["physicalLocation"] for one in result["locations"]]
        assert re.fullmatch(r"(?!/|\.\./)[\w%./~-]+", location["artifactLocation"]["uri"], re.ASCII)
        assert location["region"]["startLine"] >= 1
    return run


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open, self.texts = [], []

    def handle_starttag(self, tag, attrs):
        assert HTML_ELEMENTS.fullmatch(tag)
        assert all(HTML_ATTRIBUTES.fullmatch(name) for name, _ in attrs)
        assert dict(attrs).get("href", "#").startswith("#")
        if tag not in ("meta", "wbr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if self.open and self.open[-1] != "style":
            self.texts.append((self.open[-1], data))

    def handle_comment(self, data):
        raise AssertionError(data)

    def inside(self, tag):
        return [text for where, text in self.texts if where == tag]


def read_html(text):
    assert_visible(text, but="\n\t")
    page = Page()
    page.feed(text)
    page.close()
    assert not page.open
    return page


def read_json(text):
    read_log(text)
    return json.loads(text)


READERS = {
    "annotations": read_annotations,
    "html": read_html,
    "json": read_json,
    "junit": read_junit,
    "markdown": read_markdown,
    "sarif": read_sarif,
}
