"""Whatever names are given for a hidden tool, the host's real one is among them."""

import re
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.boundary.cases.runspec import CatalogueState
from checker.boundary.logs.messages import ShownTool, ToolName
from checker.boundary.model.naming.names import Names
from checker.core.catalogue import Catalogue, ToolRef
from tests.support import tool


def middle(name):
    return name if len(name) <= 63 else f"{name[:30]}...{name[-30:]}"


def short_hash(text):
    return sha256(text.encode()).hexdigest()[:12]


PATTERNED = {
    "bare": lambda s, t: ToolName(t),
    "claude-code": lambda s, t: ToolName(re.sub(r"[^\w-]", "_", f"mcp__{s}__{t}")),
    "codex": lambda s, t: ToolName(re.sub(r"\W", "_", t), re.sub(r"\W", "_", f"mcp__{s}")),
    "gemini": lambda s, t: ToolName(middle(re.sub(r"[^\w.-]", "_", f"mcp_{s}_{t}"))),
    "copilot": lambda s, t: ToolName(re.sub(r"[^\w-]", "-", f"{s}-{t}")[:64]),
    "lower case": lambda s, t: ToolName(f"{s}:{t}".lower()),
    "suffix": lambda s, t: ToolName(f"{t}@{s}"),
}
PATTERNLESS = {
    "hash suffix": lambda s, t: ToolName(f"{t}_{short_hash(t)}"),
    "hash prefix": lambda s, t: ToolName(f"{short_hash(s + t)}_{t}"),
    "hash": lambda s, t: ToolName(short_hash(s + t)),
}
FITTED = {
    "server cut": lambda s, t: ToolName(f"{s[: max(62 - len(t), 0)]}__{t}"),
    "server cut after mcp": lambda s, t: ToolName(f"mcp__{s[: max(57 - len(t), 0)]}__{t}"),
    "last 64": lambda s, t: ToolName(f"{s}__{t}"[-64:]),
    "last 64 after mcp": lambda s, t: ToolName(f"mcp__{s}__{t}"[-64:]),
    "hash past 64": lambda s, t: ToolName(
        f"{s}__{t}" if len(s + t) <= 62 else f"{s}__{t}"[:51] + "_" + short_hash(t)
    ),
}


def names_for(refs, shown_refs, naming, dress=str, own_tools=()):
    def words(ref):
        return f"Does the work numbered <{refs.index(ref)}>."

    servers = {ref.server for ref in refs}
    served = CatalogueState(
        {s: Catalogue([tool(r.tool, words(r)) for r in refs if r.server == s]) for s in servers}
    )
    shown = [ShownTool(naming(*r), dress(words(r)), {"type": "object"}, {}) for r in shown_refs]
    return Names([*own_tools, *shown], served, set(refs))


WORD = st.sampled_from(["get", "Record", "list", "git", "v2", "records", "extraordinarily" * 2])
NAME = st.builds(str.join, st.sampled_from("_-./"), st.lists(WORD, min_size=1, max_size=4))
REFS = st.lists(
    st.builds(ToolRef, st.sampled_from(["records", "git", "my-wiki.2"]), NAME),
    min_size=2,
    max_size=6,
    unique=True,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(REFS, st.integers(1, 5), st.sampled_from([*PATTERNED.values(), *PATTERNLESS.values()]))
@pytest.mark.slow
def test_a_name_is_right_or_not_given(refs, number_shown, naming):
    names = names_for(refs, refs[:number_shown], naming)
    taken = [naming(*ref) for ref in refs[:number_shown]]
    for ref in refs:
        if taken.count(naming(*ref)) <= (ref in refs[:number_shown]):
            assert not names.of(ref) or naming(*ref) in names.of(ref)


@pytest.mark.parametrize("host", FITTED)
@pytest.mark.parametrize("server", ["records", "acme-internal-github-enterprise-production"])
def test_a_name_that_is_made_to_fit_is_right_or_in_doubt(host, server):
    refs = [ToolRef(server, "get_" + "x" * length) for length in (*range(1, 40, 2), 50)]
    for shown in [*([ref] for ref in refs), refs[:2], refs[-2:], refs[::7]]:
        names = names_for(refs, shown, FITTED[host])
        for ref in refs:
            if names.of(ref) and names.is_sure(ref):
                assert FITTED[host](*ref) in names.of(ref), (shown, ref)


@pytest.mark.parametrize("separator", ["__", "_", "-", "."])
@pytest.mark.parametrize("first_stays_bare", [False, True])
@pytest.mark.parametrize("shown", [[0], [0, 1], [2]])
def test_a_prefix_that_only_a_collision_brings_is_found(separator, first_stays_bare, shown):
    pairs = [("docs", "search"), ("mail", "search"), ("docs", "wipe"), ("mail", "send")]
    refs = [ToolRef(*pair) for pair in pairs]

    def naming(server, own):
        bare = own != "search" or (first_stays_bare and server == "docs")
        return ToolName(own if bare else f"{server}{separator}{own}")

    names = names_for(refs, [refs[number] for number in shown], naming)
    assert all(naming(*ref) in names.of(ref) for ref in refs)


@pytest.mark.parametrize("form", ["_{}", "-{}", "{}"])
@pytest.mark.parametrize("first", [1, 2])
@pytest.mark.parametrize("shown", [[1], [3], [3, 4]])
def test_a_number_that_only_a_collision_brings_is_found(form, first, shown):
    alike = [ToolRef("docs", f"get{one}file") for one in "./-_"]
    refs = [*alike, ToolRef("docs", "wipe"), ToolRef("docs", "send_v2")]

    def naming(*ref):
        place = alike.index(ref) if ref in alike else 0
        return ToolName(
            re.sub(r"\W", "_", "__".join(ref)) + form.format(first + place - 1) * (place > 0)
        )

    names = names_for(refs, [refs[number] for number in shown], naming)
    assert all(naming(*ref) in names.of(ref) for ref in refs)


REAL = [
    ToolRef("records", "lookup_record"),
    ToolRef("records", "label_record"),
    ToolRef("git", "log"),
]


@pytest.mark.parametrize("host", PATTERNED)
def test_one_shown_name_is_enough(host):
    names = names_for(REAL, REAL[:1], PATTERNED[host])
    assert [names.of(ref) for ref in REAL] == [(PATTERNED[host](*ref),) for ref in REAL]


@pytest.mark.parametrize("host", PATTERNLESS)
@pytest.mark.parametrize("dress", [str, "[records] {}".format, "{} (records MCP Server)".format])
def test_a_renamed_tool_is_known_by_its_description(host, dress):
    names = names_for(REAL, REAL[:2], PATTERNLESS[host], dress)
    assert [names.of(ref) for ref in REAL] == [*((PATTERNLESS[host](*r),) for r in REAL[:2]), ()]


def test_the_hosts_own_tool_is_not_taken_for_a_fixtures():
    own = ShownTool(ToolName("label_record"), "Really labels.", {"type": "object"}, {})
    assert names_for(REAL, REAL[:1], PATTERNED["bare"], own_tools=[own]).of(REAL[1]) == ()
    prefixed = names_for(REAL, REAL[:1], PATTERNED["claude-code"], own_tools=[own])
    assert prefixed.of(REAL[1]) == (ToolName("mcp__records__label_record"),)
