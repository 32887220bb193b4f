"""Reordering is never a change, and any other edit always is."""

import copy

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.diff.pairs import diff_pairs, run_diff
from tests.support import tool

KEYS = st.sampled_from(["a", "__b", "'\"", "", "enum", "required", "type", "properties", "é"])
SCALARS = st.sampled_from([None, True, False, 0, 1, 2.5, 2**64, "", "1", "a b", "\u200b"])
DATA = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
LEAF_KEYWORDS = {
    "enum": st.lists(SCALARS, max_size=4),
    "required": st.lists(KEYS, max_size=4),
    **dict.fromkeys(("default", "type", "maximum", "const", "description"), DATA),
}
SCHEMAS = st.recursive(
    st.fixed_dictionaries({}, optional=LEAF_KEYWORDS),
    lambda inner: st.fixed_dictionaries(
        {"required": LEAF_KEYWORDS["required"]},
        optional={
            "properties": st.dictionaries(KEYS, inner, max_size=2),
            "anyOf": st.lists(inner, max_size=3),
            "items": inner,
        },
    ),
    max_leaves=3,
)
HINTS = st.dictionaries(st.sampled_from(["readOnlyHint", "destructiveHint"]), SCALARS)
FIELDS = st.fixed_dictionaries(
    {"inputSchema": SCHEMAS},
    optional={"outputSchema": SCHEMAS, "annotations": HINTS, "description": DATA, "_meta": DATA},
)


def examples(strategy, number=150):
    """Drawn ahead, so that one run of the command judges them all."""
    drawn = []

    @settings(
        max_examples=number,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(example):
        drawn.append(example)

    collect()
    assert len(drawn) > number // 2
    return drawn


def shuffled(members, random):
    return random.sample(list(members), len(members))


def respelled(value, random):
    """The same data with its keys in another order, and small whole numbers as floats."""
    if isinstance(value, dict):
        return {key: respelled(value[key], random) for key in shuffled(value, random)}
    if isinstance(value, list):
        return [respelled(member, random) for member in value]
    return float(value) if type(value) is int and value < 2**53 else value


def shuffle_sets(schema, random):
    for keyword in {"enum", "required"} & schema.keys():
        random.shuffle(schema[keyword])
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for child in [*inner, *([schema["items"]] if "items" in schema else [])]:
        shuffle_sets(child, random)


def reordered(fields, random):
    fields = respelled(fields, random)
    for name in ("inputSchema", "outputSchema"):
        shuffle_sets(fields.get(name, {}), random)
    return fields


def places(container):
    for step in container if isinstance(container, dict) else range(len(container)):
        yield container, step
        if isinstance(container[step], dict | list):
            yield from places(container[step])


def nearest_other(value):
    """A different value that a careless comparison would take for the same."""
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, int | float):
        return bool(value) if value in (0, 1) else int(value) + 1
    if isinstance(value, str):
        return value + " "
    if isinstance(value, list):
        return [*value, value[0] if value else None]
    return {**value, "__new": None} if isinstance(value, dict) else "null"


def edited(fields, random):
    """A copy with one value replaced or removed, and the field that holds it."""
    fields = copy.deepcopy(fields)
    field = random.choice(sorted(fields))
    inside = list(places(fields[field])) if isinstance(fields[field], dict | list) else []
    container, step = random.choice([(fields, field), *inside])
    if container is not fields and random.random() < 0.3:
        del container[step]
    else:
        container[step] = nearest_other(container[step])
    return fields, field


@pytest.mark.slow
def test_reordering_is_never_a_change(tmp_path):
    drawn = examples(st.tuples(FIELDS, st.randoms(use_true_random=True)))
    # Two definitions to each name, since their order is no change either.
    old = [tool(f"t{n // 2}", **fields) for n, (fields, _) in enumerate(drawn)]
    new = [tool(f"t{n // 2}", **reordered(*example)) for n, example in enumerate(drawn)]
    assert sum(repr(a) != repr(b) for a, b in zip(old, new, strict=True)) > len(old) // 2
    assert run_diff(tmp_path, old, new[::-1]).expect(0).report["changes"] == []


@pytest.mark.slow
def test_any_other_edit_is_a_change_in_its_own_field(tmp_path):
    pairs, fields = [], []
    for old, random in examples(st.tuples(FIELDS, st.randoms(use_true_random=True))):
        for _ in range(4):
            new, field = edited(reordered(old, random), random)
            pairs.append((old, new))
            fields.append(field)
    for pair, field, change in zip(pairs, fields, diff_pairs(tmp_path, pairs), strict=True):
        assert change, pair
        assert change["fields"] == [field], pair
        assert change["edits"], pair


@pytest.mark.slow
def test_the_order_of_any_other_list_is_a_change(tmp_path):
    lists = examples(st.lists(DATA, min_size=2, max_size=6, unique_by=lambda v: str(v)[:1]), 60)
    pairs = [
        (wrap(members), wrap(members[::-1]))
        for members in lists
        for wrap in (
            lambda members: {"icons": members},
            lambda members: {"inputSchema": {"default": {"enum": members}}},
            lambda members: {"inputSchema": {"anyOf": members}},
        )
    ]
    for pair, change in zip(pairs, diff_pairs(tmp_path, pairs), strict=True):
        assert change and change["edits"], pair
