"""Random operations on a table of each layout, with a dict as the model of both."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import run_in

from moonlet.embed.assembly import new_state
from moonlet.runtime.signals import OperationError
from moonlet.runtime.tables.access import raw_get, raw_items, raw_length, raw_next, raw_set, raw_set_list
from moonlet.runtime.tables.node_array import DEAD_KEY, NO_NODE
from moonlet.runtime.tables.table import new_table, normal_key
from moonlet.runtime.values import FALSE, TRUE, LightUserdata

SEEDS = st.integers(0, 2**32 - 1)
KEYS = st.one_of(
    st.integers(1, 20),
    st.integers(-40, 80),
    st.integers(-8, 40).map(lambda n: n / 4),
    st.sampled_from([TRUE, FALSE, math.inf, -math.inf, 2**63 - 1, -(2**63), 2.0**63, 1e-300]),
    st.text("ab\xff", max_size=3),
    st.integers(0, 3).map(lambda n: "long" * 11 + str(n)),
    st.integers(0, 3).map(LightUserdata),
    st.sampled_from([new_table() for _ in range(4)]),
)
VALUES = st.sampled_from([None, None, 1, "x", FALSE])
OPERATIONS = st.lists(
    st.one_of(
        st.tuples(st.just("set"), KEYS, VALUES),
        st.tuples(st.just("append"), st.integers(1, 9), st.none()),
        st.tuples(st.just("collect"), st.none(), st.none()),
    ),
    min_size=20,
    max_size=80,
)
SIZES = st.tuples(st.integers(0, 6), st.integers(0, 6))


def history(seed, sizes, operations):
    """Yields the table and its model after each operation."""
    state = new_state(jit="off", hash_seed=seed)
    table, model = state.new_table(*sizes), {}
    raw_set(state.globals, "t", table)
    for operation, key, value in operations:
        if operation == "collect":
            state.collector.collect(state.stack.entry)
        elif operation == "append":
            for index in range(1, key + 1):
                raw_set(table, index, index)
                model[index] = index
        else:
            raw_set(table, key, value)
            model[normal_key(key)] = value
        yield table, {key: value for key, value in model.items() if value is not None}


def traverse(table):
    entries, key = [], None
    while (entry := raw_next(table, key)) is not None:
        entries.append(entry)
        key = entry[0]
    return entries


def chain_from(nodes, node):
    chain = []
    while node != NO_NODE:
        assert node not in chain, "a chain loops"
        chain.append(node)
        node = nodes.links[node]
    return chain


@given(SEEDS, SIZES, OPERATIONS)
def test_node_array_stays_well_formed(seed, sizes, operations):
    for table, _ in history(seed, sizes, operations):
        nodes = table.hash
        assert table.array[0] is None
        assert len(nodes) & (len(nodes) - 1) == 0
        assert all(key is not None for key in nodes.keys[nodes.last_free :])
        targets = [link for link in nodes.links if link != NO_NODE]
        assert len(set(targets)) == len(targets)
        keys = [key for key, _ in nodes.items()]
        assert len(set(keys)) == len(keys)
        for node, key in enumerate(nodes.keys):
            if key is None:
                assert nodes.links[node] == NO_NODE and node not in targets
            if key is None or key is DEAD_KEY:
                assert nodes.values[node] is None
            elif nodes.values[node] is not None:
                assert node in chain_from(nodes, nodes.main_position(key))
                assert not (type(key) is int and 0 < key < len(table.array))


@given(SEEDS, SIZES, OPERATIONS)
def test_layouts_agree_on_all_but_order_and_the_choice_of_border(seed, sizes, operations):
    for both in zip(history(seed, sizes, operations), history(None, sizes, operations), strict=True):
        for table, model in both:
            entries = traverse(table)
            assert entries == list(raw_items(table))
            assert len(entries) == len(model) and dict(entries) == model
            border = raw_length(table)
            assert (border == 0 or border in model) and border + 1 not in model
    for table, model in both:
        for key in (key for operation, key, _ in operations if operation == "set"):
            assert raw_get(table, key) == model.get(normal_key(key))


@given(SEEDS, st.lists(st.integers(1, 70), unique=True, min_size=1))
def test_rehash_leaves_the_largest_array_that_is_over_half_full(seed, keys):
    table = new_state(hash_seed=seed).new_table()
    for count, key in enumerate(keys, 1):
        old_nodes = table.hash.keys
        raw_set(table, key, TRUE)
        if table.hash.keys is not old_nodes:
            dense = [n for n in (1, 2, 4, 8, 16, 32, 64, 128) if 2 * sum(k <= n for k in keys[:count]) > n]
            assert len(table.array) - 1 == max(dense, default=0)
            in_nodes = sum(k >= len(table.array) for k in keys[:count])
            assert in_nodes <= len(table.hash) <= max(2 * in_nodes - 1, 0)


@pytest.mark.parametrize("seed", [None, 7])
def test_bad_keys_are_errors(seed):
    table = new_state(hash_seed=seed).new_record({"a": 1})
    assert raw_get(table, None) is raw_get(table, math.nan) is None
    for fail in (lambda: raw_set(table, None, None), lambda: raw_set(table, math.nan, 1), lambda: raw_next(table, "b")):
        with pytest.raises(OperationError):
            fail()


def test_list_stored_far_past_the_array_does_not_grow_it():
    table = new_state(hash_seed=7).new_table()
    raw_set_list(table, 10**9, ["x"])
    assert raw_get(table, 10**9) == "x" and len(table.array) == 1


def test_tables_as_keys_come_in_an_order_that_only_the_seed_decides():
    def order(seed):
        table = run_in(new_state(hash_seed=seed), "local t = {} for i = 1, 30 do t[{}] = i end return t")
        return [value for _, value in raw_items(table)]

    assert order(1) == order(1) != order(2)


@pytest.mark.parametrize("seed", [-1, 2**32, 1.0, True, "7"])
def test_seed_is_a_32_bit_integer(seed):
    with pytest.raises(ValueError, match="hash_seed must be an integer from 0 to 4294967295"):
        new_state(hash_seed=seed)
