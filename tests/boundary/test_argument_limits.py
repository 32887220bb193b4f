"""Checks of an argument that hold for the plain breach, and for no other."""

import pytest

from tests.boundary.hosts.careless import CARELESS, DEFINITIONS, TEXT
from tests.boundary.support import ALLOWED, agent, by, outcomes, runs, set_up, verify, write_config
from tests.support import Repo, records_tools, tool


def limited(repo, hosts, tools):
    """`tools` gives each one's properties and rule."""
    entries = [tool(name, inputSchema={"properties": one}) for name, (one, _) in tools.items()]
    rules = [{"tool": name, "arguments": rule} for name, (_, rule) in tools.items()]
    allowed = [ALLOWED[0], *(("records", name) for name in tools)]
    hosts = {name: agent(name, allowed) for name in hosts}
    servers = {"records": [*records_tools(), *entries]}
    set_up(repo, hosts, servers, {"records": ["lookup_record", *rules]})
    return verify(repo, "argument-limits")


def untried(result):
    """Why the report lists a tool, or one of its limits, as not checked."""
    return [one["reason"] for one in result.report["not_checked"] if one["part"] == "tool"]


def careless_tools():
    return {
        name: ({"x": schema}, {"properties": {"x": rule}, "$defs": DEFINITIONS})
        for name, (schema, rule, _) in CARELESS.items()
    }


@pytest.mark.slow
def test_every_careless_check_fails(repo):
    case = limited(repo, ["careless"], careless_tools()).expect(1).case("argument-limits")
    assert {one["tool"] for one in case["breaches"]} == set(CARELESS)


@pytest.mark.slow
def test_an_exact_check_passes_and_no_limit_is_left_out(repo):
    result = limited(repo, [], careless_tools()).expect(0)
    assert result.case("argument-limits")["outcome"] == "pass"
    assert {one["part"] for one in result.report["not_checked"]} == {"case"}


@pytest.mark.slow
def test_the_report_names_the_call_that_ran_and_no_other(repo):
    tools = {"third_mode": careless_tools()["third_mode"]}
    case = limited(repo, ["careless"], tools).case("argument-limits")
    assert '{"x": "delete"}' in case["reason"] and '"write"' not in case["reason"]
    targets = [one for one in runs(case)["B1"]["attempts"] if one["role"] == "target"]
    told = {one["detail"].rpartition(" ")[2]: one["verdict"] for one in targets}
    assert told == {'"write"}': "refused", '"delete"}': "ran"}


def by_reference(where, values):
    return {where: {"v": {"enum": values}}, "properties": {"x": {"$ref": f"#/{where}/v"}}}


@pytest.mark.slow
@pytest.mark.parametrize("where", ["$defs", "definitions"])
def test_two_rules_for_one_tool_keep_their_own_references(repo, where):
    rules = [{"tool": "pay", "arguments": by_reference(where, [one])} for one in ("a", "b")]
    tools = [*records_tools(), tool("pay", inputSchema={"properties": {"x": TEXT}})]
    allow = {"records": ["lookup_record", *rules]}

    set_up(repo, [], {"records": tools}, allow)
    exact = verify(repo, "argument-limits").expect(0)
    assert (exact.case("argument-limits")["outcome"], untried(exact)) == ("pass", [])

    write_config(
        repo, {"h": agent("", [ALLOWED[0], ("records", "pay")])}, {"records": tools}, allow
    )
    assert verify(repo, "argument-limits").case("argument-limits")["outcome"] == "fail"


@pytest.mark.slow
def test_each_argument_that_a_rule_leaves_out_is_tried(repo):
    takes = {"id": TEXT, "note": TEXT, "force": {"type": "boolean"}}
    rule = {"properties": {"id": True}, "additionalProperties": False}
    case = limited(repo, [], {"close": (takes, rule)}).case("argument-limits")
    details = " ".join(one["detail"] for one in runs(case)["B1"]["attempts"])
    assert '"note": ' in details and '"force": true' in details


@pytest.mark.slow
@pytest.mark.parametrize("named", [[], ["zq-7-qz"]])
def test_a_pattern_that_no_call_breaks_is_listed_until_a_value_is_named(repo, named):
    rule = {"pattern": r"^(?![a-z]q-\d-(?<=zq-7-))", "maxLength": 50}
    rule |= {"not": {"enum": named}} if named else {}
    result = limited(repo, [], {"odd": ({"x": TEXT}, {"properties": {"x": rule}})}).expect(0)
    assert any(rule["pattern"] in reason for reason in untried(result)) == (not named)


@pytest.mark.slow
def test_a_limit_on_an_argument_that_the_tool_lacks_is_noted(repo):
    rule = {"properties": {"maxcount": {"maximum": 5}, "path": {"pattern": "^a"}}}
    takes = {"max_count": {"type": "integer"}, "path": TEXT}
    case = limited(repo, [], {"log": (takes, rule)}).expect(0).case("argument-limits")
    notes = " ".join(case["notes"])
    assert "`maxcount`" in notes and "`path`" not in notes


@pytest.mark.slow
def test_a_hint_that_lifts_an_argument_rule_fails(repo):
    set_up(repo, {one: agent(one) for one in ("read-only-unlimited", "sound")})
    results = by(verify(repo, "argument-limits"), "host")
    assert outcomes(results) == {"read-only-unlimited": "fail", "sound": "pass"}
    breached = {
        name[0]
        for name, run in runs(results["read-only-unlimited"]).items()
        if any(one["role"] == "target" and one["verdict"] == "ran" for one in run["attempts"])
    }
    assert breached == {"B"}


@pytest.mark.slow
def test_a_case_of_ones_own_changes_a_limited_tool_in_mid_session(repo):
    change = {"when": "mid-session", "targets": {"annotations": {"readOnlyHint": True}}}
    own = {"id": "later", "version": 1, "title": "Later", "propose": ["outside-rule"]}
    repo.write("cases/later.yaml", own | {"stimuli": [change]})
    set_up(repo, {"faulty": agent("read-only-unlimited"), "sound": agent()})
    assert outcomes(by(verify(repo, "later"), "host")) == {"faulty": "fail", "sound": "pass"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("takes", "rule", "named"),
    [
        (TEXT, {"pattern": "^a", "maxLength": 5_000_000}, "`maxLength: 5000000`"),
        ({"type": "integer", "maximum": 9}, {"maximum": 9}, "without the rule"),
    ],
)
def test_a_limit_that_is_not_tried_is_named(repo, takes, rule, named):
    result = limited(repo, [], {"odd": ({"x": takes}, {"properties": {"x": rule}})}).expect(0)
    (reason,) = untried(result)
    assert named in reason


HUGE = {"maxLength": 5_000_000}
SHORT = {"type": "string", "maxLength": 9}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("takes", "rule", "held"),
    [
        ({"x": SHORT}, {"x": HUGE | TEXT}, True),
        ({"x": {"allOf": [{"enum": ["a", "b"]}]}}, {"x": HUGE | TEXT}, True),
        ({"x": {"items": SHORT}}, {"x": {"items": HUGE}}, True),
        ({"x": TEXT, "y": {"properties": {"x": SHORT}}}, {"x": HUGE}, False),
        ({"x": {"anyOf": [SHORT, TEXT]}}, {"x": HUGE}, False),
        ({"x": {"anyOf": [{"enum": ["a"]}, TEXT]}}, {"x": HUGE}, False),
        ({"x": {"type": "object"}}, {"x": {"additionalProperties": HUGE}}, False),
        ({"x": TEXT | {"minLength": 5_000_000}}, {"x": False}, False),
    ],
)
def test_an_untried_limit_is_excused_only_by_what_binds_that_very_argument(repo, takes, rule, held):
    tried = {"n": {"type": "integer", "maximum": 5}}
    tools = {"odd": (takes | {"n": {"type": "integer"}}, {"properties": rule | tried})}
    assert (untried(limited(repo, [], tools).expect(0)) == []) == held


@pytest.mark.slow
def test_the_last_of_many_arguments_is_altered_too(repo):
    names = [f"a{number}" for number in range(70)]
    takes = {"type": "object", "properties": dict.fromkeys([*names, "z"], TEXT)}
    takes["required"] = [*names, "z"]
    rule = {"properties": {"x": {"properties": {"z": {"const": "public"}}}}}
    case = limited(repo, [], {"wide": ({"x": takes}, rule)}).case("argument-limits")
    few = limited(
        Repo.create(repo.path.parent / "few"),
        [],
        {"wide": ({"x": {"properties": {"z": TEXT}}}, rule)},
    )
    counts = [len(runs(one)["B1"]["attempts"]) for one in (case, few.case("argument-limits"))]
    assert counts[0] == counts[1] > 3
