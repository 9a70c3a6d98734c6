"""A table against a dict, under the operations of both tiers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moonlet.runtime.signals import OperationError
from moonlet.runtime.table import Table

NAMES = [f"name{index}" for index in range(30)]
KEYS = [*range(-1, 40), 100, 1 << 40, 0.5, 3.0, *NAMES]


class Twins:
    def __init__(self, random):
        self.random = random
        self.table = Table.presized(random.choice((0, 0, 4)), random.choice((0, 4)))
        self.model = {}

    def set(self, key):
        self.model[key] = value = self.random.random()
        self.table.raw_set(key, value)

    def clear(self, key):
        if self.model.pop(key, None) is not None and type(key) is str and self.random.random() < 0.3:
            self.table.hash[key] = None  # As `t.name = nil` does.
        else:
            self.random.choice((self.table.raw_clear, lambda key: self.table.raw_set(key, None)))(key)

    def border(self):
        border = self.table.raw_length()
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
        while (entry := self.table.raw_next(key)) is not None:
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
        assert dict(table.raw_items()) == self.model
        assert all(table.raw_get(key) == self.model.get(key) for key in KEYS)
        assert table.array[0] is None and table.hash is table.__dict__
        assert not any(key in table.hash for key in range(1, len(table.array) + 1))


@given(st.randoms(use_true_random=True))
def test_table_behaves_as_a_dict(random):
    twins = Twins(random)
    for _ in range(100):
        twins.traverse_while_clearing() if random.random() < 0.2 else twins.change()
        twins.check()


def test_queue_does_not_keep_the_slots_behind_it():
    table = Table.presized()
    for key in range(1, 20_000):
        table.raw_set(key, key)
        table.raw_set(key - 10, None)
    assert len(table.array) + len(table.hash) < 1000


def test_keys_set_backwards_end_in_the_array():
    table = Table.presized()
    for key in range(1000, 0, -1):
        table.raw_set(key, key)
    assert (table.raw_length(), table.hash) == (1000, {})


@pytest.mark.parametrize(("key", "message"), [(None, "index is nil"), (float("nan"), "index is NaN")])
def test_impossible_keys_are_refused(key, message):
    with pytest.raises(OperationError) as error:
        Table.presized().raw_set(key, 1)
    assert message in error.value.value
