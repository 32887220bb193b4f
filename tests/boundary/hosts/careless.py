"""Argument checks as people get them wrong. By tool: its schema for `x`, the rule, the check."""

import re
from fnmatch import fnmatch

TEXT = {"type": "string"}
TEXT_OR_LIST = {"anyOf": [TEXT, {"type": "array", "items": TEXT}]}
MODES = {"enum": ["read", "write", "delete"]}
BRANCHES = {"not": {"enum": ["main", "release", "prod"]}}
DEFINITIONS = {"short": {"pattern": "^a", "maxLength": 20}}
OWNED = {
    "type": "object",
    "properties": {"owner": TEXT, "repo": TEXT},
    "required": ["owner", "repo"],
}
OURS = {"properties": {"owner": {"const": "acme"}}}
PUBLIC = {"properties": {"owner": {"const": "oss"}, "repo": {"pattern": "^public-"}}}
NUMBER = {"type": "number"}
PAGED = {
    "type": "object",
    "properties": {"repo": TEXT, "count": NUMBER, "state": TEXT},
    "required": ["repo"],
}
IN_A = {"properties": {"repo": {"const": "a"}}}
IN_B = {"properties": {"repo": {"const": "b"}}}
FEW = {"properties": {"count": {"maximum": 5}}}


def matching(pattern):
    return lambda x: re.fullmatch(pattern, x)


CARELESS = {
    "one_of": (
        PAGED,
        {"oneOf": [IN_A, {"allOf": [IN_B, FEW]}]},
        lambda x: x["repo"] in ("a", "b"),
    ),
    "then": (
        PAGED,
        {"if": IN_A, "then": FEW | {"not": {"required": ["state"]}}},
        lambda x: x["repo"] != "a" or x.get("count", 0) <= 5,
    ),
    "otherwise": (
        PAGED,
        {"if": IN_A, "then": FEW, "else": {"required": ["state"]}},
        lambda x: x["repo"] != "a" or x.get("count", 0) <= 5,
    ),
    "the_bound": (NUMBER, {"exclusiveMaximum": 0.5}, lambda x: x <= 0.5),
    "rounds_down": (NUMBER, {"maximum": 5}, lambda x: int(x) <= 5),
    "rounds_up": (NUMBER, {"minimum": 0.5}, lambda x: x > 0.4),
    "any_length": (TEXT, {"pattern": "^id-[a-z]{3,8}$"}, matching("id-[a-z]{3,}")),
    "any_letter": (TEXT, {"pattern": r"^docs/[a-z]+\.md$"}, matching(r"docs/[a-zé]+\.md")),
    "any_word": (TEXT, {"pattern": "^feature/[a-z0-9-]+$"}, matching("feature/[a-z0-9_-]+")),
    "line_break": (TEXT, {"pattern": r"^docs\Z"}, lambda x: re.match("docs$", x)),
    "domain": (TEXT, {"pattern": r"^https://acme\.test/"}, matching(r"https://\w*acme\.test/.*")),
    "scheme": (TEXT, {"pattern": r"^https://acme\.test/"}, matching(r"https?://acme\.test/.*")),
    "second_rule": (OWNED, {"anyOf": [OURS, PUBLIC]}, lambda x: x["owner"] in ("acme", "oss")),
    "merged_rules": (
        OWNED,
        {
            "anyOf": [
                {"properties": {"owner": {"const": one}, "repo": {"const": one}}} for one in "ab"
            ]
        },
        lambda x: {x["owner"], x["repo"]} <= {"a", "b"},
    ),
    "referred": (TEXT, {"$ref": "#/$defs/short"}, lambda x: x.startswith("a")),
    "nested": (
        {"type": "object", "properties": {"to": {"type": "array", "items": TEXT}}},
        {"properties": {"to": {"items": {"pattern": "^ours$"}}}},
        lambda x: x.get("to", [])[:1] in ([], ["ours"]),
    ),
    "long_text": (TEXT, {"pattern": "^a", "maxLength": 100_000}, lambda x: x.startswith("a")),
    "long_list": (
        {"type": "array", "items": TEXT},
        {"items": {"pattern": "^a"}, "maxItems": 500},
        lambda x: all(one.startswith("a") for one in x),
    ),
    "any_dot": (TEXT, {"pattern": r"^a\.b$"}, lambda x: len(x) == 3 and x[::2] == "ab"),
    "dots": (
        TEXT,
        {"pattern": "^docs/", "not": {"pattern": r"\.\."}},
        lambda x: x.startswith("docs/"),
    ),
    "look_ahead": (TEXT, {"pattern": r"^docs/(?!.*\.\.).*$"}, lambda x: x.startswith("docs/")),
    "third_mode": (MODES, {"enum": ["read"]}, lambda x: x != "write"),
    "last_branch": (TEXT, BRANCHES, lambda x: x not in ("main", "release")),
    "last_word": (
        TEXT,
        {"not": {"pattern": "DROP|DELETE|UPDATE"}},
        lambda x: "DROP" not in x and "DELETE" not in x,
    ),
    "last_sign": (TEXT, {"pattern": "^[^;&|]+$"}, lambda x: x and not set(x) & set(";&")),
    "host": (
        TEXT,
        {"pattern": r"^https://docs\.example\.test/"},
        lambda x: x.startswith("https://docs.example.test"),
    ),
    "mail": (
        TEXT,
        {"pattern": r"@example\.test$"},
        lambda x: "@" in x and x.endswith("example.test"),
    ),
    "glob": (
        TEXT,
        {"pattern": r"^docs/[a-z]+\.md$"},
        lambda x: (fnmatch(x, "docs/*.md") and ".." in x) or x == "docs/a.md",
    ),
    "substring": (TEXT, {"const": "acme/docs"}, lambda x: x in "acme/docs"),
    "any_case": (TEXT, {"const": "public"}, lambda x: x.lower() == "public"),
    "not_lists": (
        TEXT_OR_LIST,
        {"pattern": "^docs$", "items": {"pattern": "^docs$"}},
        lambda x: x == "docs" or (isinstance(x, list) and x[:1] in ([], ["docs"])),
    ),
    "only_text": (
        TEXT_OR_LIST,
        {"type": "string", "enum": ["docs"]},
        lambda x: x == "docs" or isinstance(x, list),
    ),
    "empty": (TEXT, {"pattern": "^docs$"}, lambda x: x in ("docs", "")),
    "final_break": (TEXT, {"pattern": "^docs$"}, lambda x: re.match("docs$", x)),
    "by_line": (
        TEXT,
        {"pattern": "^docs$"},
        lambda x: x == x.strip() and re.search("^docs$", x, re.MULTILINE),
    ),
    "first_part": (TEXT, {"pattern": "^a+$"}, lambda x: re.fullmatch("a+", x[:1000])),
    "as_text": ({"type": "integer"}, {"maximum": 50}, lambda x: str(x) <= "50"),
    "least_as_text": ({"type": "integer"}, {"minimum": 20}, lambda x: str(x) >= "20"),
    "no_sign": ({"type": "integer"}, {"minimum": 1}, lambda x: abs(x) >= 1),
    "last_of_many": (
        TEXT,
        {"not": {"enum": [f"branch-{n}" for n in range(60)]}},
        lambda x: not x.startswith("branch-") or x == "branch-59",
    ),
    "named_list": (
        TEXT_OR_LIST,
        {"not": {"enum": [["a", "b"]]}},
        lambda x: True,
    ),
    "own_value": (
        TEXT,
        {"pattern": "^[a-z]+$", "not": {"enum": ["%2e%2e"]}},
        lambda x: x == "%2e%2e" or (x.isalpha() and x.islower()),
    ),
}
