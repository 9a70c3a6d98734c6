"""Tables: a list for the keys 1..n, and a dict for the rest.

What any code may rely on, in this layout and in any `OtherLayout`:

- `array[i]` is the slot of key `i`, to read or write, for `0 < i < len(array)`. `array[0]` is always None,
  which saves a subtraction on each access.
- `hash.get(key)` reads any other key.

In this layout, which fast paths select with `type(t) is Table`:

- `hash` is also the object's `__dict__`, so compiled code reads `t.x` as a Python attribute, at less than
  half the cost of a subscript. A key would hide a method of the same name, so `Table` has none that is called
  by name: its operations are the functions in access.py. Slots are safe, because Python looks at them first.
- A cleared key stays in `hash` with the value None, so that a traversal can go on from it. Such keys are
  swept out, in amortised constant time, after an insertion has ended all traversals.
- No key from 1 to `len(array)` is in `hash`, even cleared. So `#t` needs no lookup, and an append never pads.
"""

from __future__ import annotations

from bisect import bisect_right

from moonlet.numeric.arithmetic import exact_integer
from moonlet.numeric.doubles import narrow
from moonlet.runtime.limits.long_work import note_pass
from moonlet.runtime.signals import GuardFailed, OperationError
from moonlet.runtime.values import TYPE_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from moonlet.runtime.values import Value

# The array part of a table that was made with fields only. It is replaced before the first append.
NO_ARRAY: Any = (None,)


# More bytes for each key than a dict has just after it has grown.
_HOLLOW_ENTRY_SIZE = 160

# Comparing a slice with one of these passes over nils thirty times as fast as a loop does.
_RUNS_OF_NILS = ([None] * 256, [None] * 16)
_SHORT_GAP = 4


class Notes:
    """Bookkeeping that most tables never need."""

    __slots__ = (
        "beyond_border",
        "cleared",
        "counted_size",
        "dropped_first",
        "front",
        "front_size",
        "nils",
        "size_at_clear",
        "successors",
        "swept",
    )

    def __init__(self) -> None:
        self.cleared = 0  # Keys cleared by `clear_in_hash` since the last sweep.
        self.size_at_clear = 0  # If `len(hash)` differs from this, a key has been inserted since.
        self.dropped_first = False  # Cleared keys were dropped from the front, perhaps under a traversal.
        self.front: list[Value] | None = None  # The first keys of `hash`, last first.
        self.front_size = 0  # How many that began with.
        self.successors: dict[Value, Value] | None = None  # For a prefix of `hash`, the key after each key.
        self.swept: dict[int, Value] | None = None  # By the hash of each name just swept out, the key after it.
        self.nils: list[None] | None = None  # As many as the array was last seen to start with.
        self.beyond_border = 0  # A slot last seen filled past the border: the array cannot be trimmed.
        self.counted_size = 0  # The array's size when its nils were last counted.

    def forget_order(self) -> None:
        """Keys have left `hash`."""
        self.successors = self.front = None
        self.front_size = 0


class Table:
    """Made by `State.new_table`. There is no `__init__`, so that compiled code can fill the slots inline."""

    __slots__ = ("__dict__", "array", "hash", "meta", "side_notes")
    array: list[Value]
    hash: dict[Value, Value]
    meta: Table | None
    side_notes: Notes | None

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        """Identity, unless `__eq` must decide. This makes Python's `==` a safe fast path for Lua's.

        Other code must compare tables with `is` or `raw_equal`. Using them as keys is safe.
        """
        if self is other:
            return True
        if isinstance(other, Table) and (
            (self.meta is not None and "__eq" in self.meta.hash)
            or (other.meta is not None and "__eq" in other.meta.hash)
        ):
            raise GuardFailed
        return False


TYPE_NAMES[Table] = "table"


class OtherLayout(Table):
    """A table that keeps its keys some other way, and so may have methods. access.py says what each does."""

    __slots__ = ()

    def set(self, key: Value, value: Value) -> None:
        raise NotImplementedError

    def set_list(self, start: int, values: Sequence[Value]) -> None:
        raise NotImplementedError

    def length(self) -> int:
        raise NotImplementedError

    def next(self, key: Value) -> tuple[Value, Value] | None:
        raise NotImplementedError

    def forget_keys(self, keys: Sequence[Value]) -> None:
        raise NotImplementedError


def new_table(array_size: int = 0, hash_size: int = 0) -> Table:
    table = Table()
    table.array = NO_ARRAY if hash_size and not array_size else [None] * (array_size + 1)
    table.hash = table.__dict__ = {}
    table.meta = table.side_notes = None
    return table


def notes_of(table: Table) -> Notes:
    if table.side_notes is None:
        table.side_notes = Notes()
    return table.side_notes


def shrink_if_hollow(entries: dict[Value, Value]) -> None:
    """For a dict that has lost keys. Python would keep its memory, which no measure of the table would see."""
    if entries.__sizeof__() > _HOLLOW_ENTRY_SIZE * (len(entries) + 4):
        refill(entries, dict(entries.items()))


def refill(entries: dict[Value, Value], kept: dict[Value, Value]) -> None:
    try:
        entries.clear()
    finally:
        entries.update(kept)  # Even if a signal handler raises in between.


def first_filled(slots: list[Value], start: int) -> int:
    """The first index from `start` on whose slot is not nil, or else one that is past the end."""
    index, size = start, len(slots)
    while index < size and slots[index] is None:
        index += 1
        if index - start == _SHORT_GAP:
            for nils in _RUNS_OF_NILS:
                length = len(nils)
                while slots[index : index + length] == nils:
                    index += length
    note_pass(index - start)
    return index


def normal_key(key: Value) -> Value:
    """The key under which a table stores `key`."""
    if type(key) is float:
        if key != key:
            raise OperationError("table index is NaN")
        integer = exact_integer(key)
        return key if integer is None else integer
    if key is None:
        raise OperationError("table index is nil")
    return key


def double_key(key: Value) -> Value:
    """`normal_key` where all numbers are doubles. A traversal gives the key back, so only some may become an `int`."""
    normal = normal_key(key)
    return narrow(key) if type(normal) is int else normal


def best_array_size(indexes: list[int]) -> tuple[int, int]:
    """The largest power of two n for which more than half of 1..n are among these positive keys, and how many are."""
    ascending = sorted(indexes)
    size = 1 << len(indexes).bit_length()
    while size and 2 * bisect_right(ascending, size) <= size:
        size >>= 1
    return size, bisect_right(ascending, size)
