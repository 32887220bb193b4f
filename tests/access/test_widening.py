"""The comparison of two sets of rules agrees with trying every name of a small set."""

import random
from dataclasses import replace
from itertools import product

import pytest

from checker.access.hints import DESTRUCTIVE, HARMLESS, READ_ONLY
from checker.access.names import Naming
from checker.access.rules import ANY_SERVER, Level, Rule, RuleList, Rules
from checker.access.widening import widenings

ROUNDS = 150
NAMINGS = {
    "plain": Naming(),
    "prefix": Naming("mcp__", "__"),
    "separator that names contain": Naming("", "_"),
    "cleaned": Naming("mcp__", "__", filler="_"),
    "any case": Naming(ignores_case=True),
}
NAMED_SERVERS = ("s", "t")
SERVERS = (*NAMED_SERVERS, "other")
TOOLS = (
    *("".join(letters) for size in (1, 2, 3) for letters in product("ab", repeat=size)),
    *("z", "az", "za", "azb", "a_b"),
)
PATTERNS = ("a", "b", "ab", "a_b", "*", "*", "a*", "*b", "a*b", "?", "a?", "??", "*a*")
AT_RUN_TIME = "the arguments fit"
CONDITIONS = (READ_ONLY, DESTRUCTIVE, HARMLESS, AT_RUN_TIME)
FACTS = [
    frozenset([*hints, *more])
    for hints in ((), (HARMLESS,), (READ_ONLY, HARMLESS), (DESTRUCTIVE,))
    for more in ((), (AT_RUN_TIME,))
]


def some_rule(rng, naming):
    level, server = rng.choice(list(Level)), rng.choice([*NAMED_SERVERS, ANY_SERVER])
    tool, match = rng.choice(PATTERNS), rng.choice(["exact", "glob", "glob", "full-name"])
    when = (rng.choice(CONDITIONS),) if rng.random() < 0.2 else ()
    if match == "exact":
        server, tool = rng.choice(NAMED_SERVERS), rng.choice(TOOLS)
    if match == "full-name":
        server, tool = ANY_SERVER, f"{naming.prefix}{server or '*'}{naming.separator}{tool}"
    return Rule(level, server, tool, match=match, when=when)


def edited(rng, naming, gates):
    """Add, remove, move or change one rule."""
    gates = [list(gate) for gate in gates]
    gate = rng.choice(gates)
    edit = rng.choice(["add", "remove", "move", "change"]) if gate else "add"
    rule = some_rule(rng, naming) if edit == "add" else gate.pop(at := rng.randrange(len(gate)))
    if edit == "change":
        gate.insert(at, replace(rule, level=rng.choice(list(Level))))
    elif edit != "remove":
        gate.insert(rng.randint(0, len(gate)), rule)
    return gates


def rules_of(gates, default, naming):
    *filters, approvals = (RuleList("rules", tuple(gate)) for gate in gates)
    last = RuleList("default", (Rule(default, ANY_SERVER, "*", origin="default"),))
    return Rules((*((one,) for one in filters), (approvals, last)), naming)


def pairs(seed, naming):
    """Yield rules before and after one small edit, which is the hardest kind to notice."""
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        gates = [
            [some_rule(rng, naming) for _ in range(rng.randint(0, 4))]
            for _ in range(rng.randint(1, 2))
        ]
        default = rng.choice(list(Level))
        next_default = rng.choice(list(Level)) if rng.random() < 0.1 else default
        after = edited(rng, naming, gates)
        yield rules_of(gates, default, naming), rules_of(after, next_default, naming)


def first_rise(old, new):
    for server, tool in product(SERVERS, TOOLS):
        before, after = old.about(server, tool), new.about(server, tool)
        for facts in FACTS if before != after else ():
            if after.under(facts).level > before.under(facts).level:
                return server, tool, facts
    return None


@pytest.mark.parametrize("name", NAMINGS)
def test_a_widening_is_reported_whenever_some_level_rises(name):
    rises = 0
    for old, new in pairs(name, NAMINGS[name]):
        if rise := first_rise(old, new):
            rises += 1
            assert any(found.how == "level" for found in widenings(old, new)), (rise, old, new)
    assert rises > ROUNDS // 10


@pytest.mark.parametrize("name", NAMINGS)
def test_the_example_of_a_higher_level_is_a_tool_whose_level_rises(name):
    examples = 0
    every_facts = [*FACTS, *(facts | {DESTRUCTIVE} for facts in FACTS)]
    for old, new in pairs(name, NAMINGS[name]):
        for server, tool in {(w.server, w.tool) for w in widenings(old, new) if w.how == "level"}:
            examples += 1
            assert any(
                new.level(server, tool, facts) > old.level(server, tool, facts)
                for facts in every_facts
            ), (server, tool, old, new)
    assert examples > ROUNDS // 10


@pytest.mark.parametrize("name", NAMINGS)
def test_a_refusal_put_in_front_of_the_rules_is_never_a_widening(name):
    rng, naming = random.Random(name), NAMINGS[name]
    for _ in range(ROUNDS // 3):
        rules = [some_rule(rng, naming) for _ in range(rng.randint(0, 4))]
        refusal = replace(some_rule(rng, naming), level=Level.REFUSED)
        default = rng.choice(list(Level))
        old, new = (rules_of([gate], default, naming) for gate in (rules, [refusal, *rules]))
        assert list(widenings(old, new)) == []
