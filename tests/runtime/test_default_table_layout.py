"""A table against a dict, under the operations of both tiers."""

from functools import partial
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moonlet.runtime.signals import OperationError
from moonlet.runtime.tables.access import raw_clear, raw_get, raw_items, raw_length, raw_next, raw_set, raw_set_double
from moonlet.runtime.tables.table import new_table
from moonlet.runtime.values import FALSE

NAMES = [f"name{index}" for index in range(30)]
KEYS = [*range(-1, 40), 100, 1 << 40, 0.5, 3.0, *NAMES]


class Twins:
    def __init__(self, random):
        self.random = random
        self.table = new_table(random.choice((0, 0, 4)), random.choice((0, 4)))
        self.model = {}

    def set(self, key):
        self.model[key] = value = self.random.random()
        raw_set(self.table, key, value)

    def clear(self, key):
        if self.model.pop(key, None) is not None and type(key) is str and self.random.random() < 0.3:
            self.table.hash[key] = None  # As `t.name = nil` does.
        else:
            self.random.choice((raw_clear, partial(raw_set, value=None)))(self.table, key)

    def border(self):
        border = raw_length(self.table)
        assert (border == 0 or border in self.model) and border + 1 not in self.model
        return border

    def change(self):
        random = self.random
        start = random.randrange(len(KEYS))
        run = KEYS[start : start + random.choice((1, 1, 5, 30))][:: random.choice((1, -1))]
        action = random.choice(("set", "set", "clear", "push", "pop"))
        for key in run:
            if action in ("set", "push"):
                self.set(key if action == "set" else self.border() + 1)
            else:
                self.clear(key if action == "clear" else self.border())

    def traverse_while_clearing(self):
        random, due, key = self.random, set(self.model), None
        eagerness = random.choice((0, 0.2, 0.9))
        while (entry := raw_next(self.table, key)) is not None:
            key, value = entry
            assert self.model[key] == value
            due.remove(key)
            if random.random() < eagerness:
                self.clear(key)
                if self.model and random.random() < 0.5:
                    self.clear(random.choice(list(self.model)))
                self.border()
            elif random.random() < 0.2:
                self.set(key)
        assert not due & self.model.keys()

    def check(self):
        table = self.table
        assert dict(raw_items(table)) == self.model
        assert all(raw_get(table, key) == self.model.get(key) for key in KEYS)
        assert table.array[0] is None and table.hash is table.__dict__
        assert not any(key in table.hash for key in range(1, len(table.array) + 1))


@given(st.randoms(use_true_random=True))
def test_table_behaves_as_a_dict(random):
    twins = Twins(random)
    for _ in range(100):
        twins.traverse_while_clearing() if random.random() < 0.2 else twins.change()
        twins.check()


def test_queue_does_not_keep_the_slots_behind_it():
    table = new_table()
    for key in range(1, 20_000):
        raw_set(table, key, key)
        raw_set(table, key - 10, None)
    assert len(table.array) + len(table.hash) < 1000


@pytest.mark.parametrize("period", [1, 2, 4, 7])
@pytest.mark.parametrize("first", range(1000, 1004))
def test_cleared_keys_are_swept_out_of_a_dict_that_mixes_integers_and_names(period, first):
    table = new_table()
    keys = [key if key % period else str(key) for key in range(first, 10_000)]
    for old, new in zip(keys, keys[10:], strict=False):
        raw_set(table, new, 0)
        raw_clear(table, old)
    assert len(table.hash) < 100


def test_traversal_goes_on_from_a_cleared_integer_when_a_name_is_cleared_after_it():
    table = new_table()
    for key in ("kept", 1000, *NAMES, 2000):
        raw_set(table, key, 0)
    for name in NAMES[1:]:
        raw_clear(table, name)
    raw_set(table, "inserted", 0)
    raw_clear(table, 1000)
    raw_clear(table, NAMES[0])
    assert raw_next(table, 1000) == (2000, 0)


@pytest.mark.parametrize("gap", [0, 3, 4, 5, 19, 20, 21, 259, 260, 261, 1000])
@pytest.mark.parametrize("value", [0, "", FALSE, new_table(), None])
def test_next_finds_the_first_value_after_a_gap(gap, value):
    table = new_table(1100)
    raw_set(table, gap + 1, value)
    assert raw_next(table, None) == (None if value is None else (gap + 1, value))


@pytest.mark.parametrize("spell", [int, str, lambda number: 7 * number], ids=["array", "names", "sparse"])
def test_work_list_gives_its_first_member_while_it_is_drained_and_refilled(spell):
    random = Random(1)
    twins = Twins(random)
    for number in range(1, 1000):
        twins.set(spell(number))
    while (entry := raw_next(twins.table, None)) is not None:
        assert entry == next(raw_items(twins.table))
        twins.clear(entry[0])
        if random.random() < 0.4:
            twins.set(spell(random.randrange(1, 1200)))
        if random.random() < 0.01:
            due, key = set(twins.model), None
            while (entry := raw_next(twins.table, key)) is not None:
                due.remove(key := entry[0])
                if random.random() < 0.02:
                    twins.clear(raw_next(twins.table, None)[0])
            assert not due & twins.model.keys()
    assert not twins.model


def test_next_sees_values_put_back_among_the_nils_that_it_has_passed():
    table = new_table()
    for key in range(1, 500):
        raw_set(table, key, key)
    for value in (0, "", FALSE, table):
        for key in range(1, 400):
            raw_set(table, key, None)
            assert raw_next(table, None)[0] > key
        for key in (399, 200, 2, 1):
            raw_set(table, key, value)
            assert raw_next(table, None) == (key, value)
    for key in (1, 2, 200, *range(499, 398, -1)):
        assert raw_next(table, None) is not None
        raw_clear(table, key)
    assert raw_next(table, None) is None


def test_draining_a_dict_seldom_starts_from_its_first_entry():
    class Counting(dict):
        scans = 0

        def items(self):
            self.scans += 1
            return super().items()

    table = new_table()
    table.hash = Counting.fromkeys(map(str, range(20_000)), 0)
    while (entry := raw_next(table, None)) is not None:
        raw_clear(table, entry[0])
    assert table.hash.scans < 1000


def test_keys_set_backwards_end_in_the_array():
    table = new_table()
    for key in range(1000, 0, -1):
        raw_set(table, key, key)
    assert (raw_length(table), table.hash) == (1000, {})


@pytest.mark.parametrize(("key", "message"), [(None, "index is nil"), (float("nan"), "index is NaN")])
def test_impossible_keys_are_refused(key, message):
    with pytest.raises(OperationError) as error:
        raw_set(new_table(), key, 1)
    assert message in error.value.value


def test_a_double_becomes_an_integer_key_only_if_no_script_can_tell():
    table = new_table()
    for key in (1.0, 1e14 - 1, 1e14, -0.0, 0.5):
        raw_set_double(table, key, "value")
    assert [repr(key) for key, _ in raw_items(table)] == ["1", "99999999999999", "100000000000000.0", "-0.0", "0.5"]
    assert (raw_get(table, 0), repr(raw_next(table, 1e14))) == ("value", "(-0.0, 'value')")


def test_a_queue_of_large_doubles_stays_small():
    table = new_table()
    for number in range(1000):
        raw_set_double(table, 1e15 + number, "value")
        raw_set_double(table, 1e15 + number - 1, None)
    assert len(table.hash) < 30
