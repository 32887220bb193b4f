"""Small random JSON Schemas, and values that tell them apart."""

from hypothesis import strategies as st

SCALARS = [None, True, 0, 1, 2, 1.5, "", "a", "bb"]
VALUES = [*SCALARS, [], {}, [1, 1], {"a": 1, "b": "a"}]
VALUES += [shape for one in SCALARS for shape in ([one], {"a": one}, {"b": one})]
LIMITS = st.one_of(
    st.sampled_from(["string", "integer", "number", "object", "array", ["string", "null"]]).map(
        lambda name: ("type", name)
    ),
    st.tuples(
        st.sampled_from(["minimum", "exclusiveMaximum", "minLength", "maxItems"]), st.integers(0, 2)
    ),
    st.tuples(st.just("enum"), st.lists(st.sampled_from(SCALARS), min_size=1, max_size=2)),
    st.tuples(st.just("required"), st.sampled_from([["a"], ["b"]])),
)


def keywords(inner):
    return st.one_of(
        LIMITS,
        st.tuples(st.sampled_from(["items", "additionalProperties", "not"]), inner),
        st.tuples(
            st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(inner, min_size=1, max_size=2)
        ),
        st.tuples(st.just("properties"), st.dictionaries(st.sampled_from("ab"), inner)),
    )


SCHEMAS = st.recursive(
    st.booleans() | st.lists(LIMITS, max_size=2).map(dict),
    lambda inner: st.lists(keywords(inner), max_size=3).map(dict),
    max_leaves=4,
)
TOP_LEVEL = st.lists(keywords(SCHEMAS), max_size=2).map(dict)
