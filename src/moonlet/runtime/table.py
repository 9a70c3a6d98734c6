"""Tables: a list for the keys 1..n, and a dict for the rest.

What any code may rely on, in this layout and in a subclass with another:

- `array[i]` is the slot of key `i`, to read or write, for `0 < i < len(array)`. `array[0]` is always None,
  which saves a subtraction on each access.
- `hash.get(key)` reads a string key.

In this layout, which fast paths select with `type(t) is Table`:

- `hash` is also the object's `__dict__`, so compiled code reads `t.x` as a Python attribute, at less than
  half the cost of a subscript. That is why the attributes and methods here avoid common field names.
- A cleared key stays in `hash` with the value None, so that a traversal can go on from it. Such keys are
  swept out, in amortised constant time, after an insertion has ended all traversals.
- No key from 1 to `len(array)` is in `hash`, even cleared. So `#t` needs no lookup, and an append never pads.
"""

from __future__ import annotations

from itertools import islice, pairwise

from moonlet.numeric.arithmetic import exact_integer
from moonlet.runtime.long_work import LONG_PASS, note_pass
from moonlet.runtime.signals import OperationError
from moonlet.runtime.values import TYPE_NAMES, Miss, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence
    from typing import Any

# The array part of a table that was made with fields only. It is replaced before the first append.
NO_ARRAY: Any = (None,)

# An append at a multiple of this takes the slow path, which notices an array that has gone sparse.
APPEND_CHECK_INTERVAL = 256

_SMALL_ARRAY = 64
_CLEARED_KEYS_WORTH_SKIPPING = 8


class _Notes:
    """Bookkeeping that most tables never need."""

    __slots__ = ("beyond_border", "cleared", "counted_size", "dropped_first", "size_at_clear", "successors", "swept")

    def __init__(self) -> None:
        self.cleared = 0  # Keys cleared since the last sweep.
        self.size_at_clear = 0  # If `len(hash)` differs from this, a key has been inserted since.
        self.dropped_first = False  # Cleared keys were dropped from the front, perhaps under a traversal.
        self.successors: dict[Value, Value] | None = None  # For a prefix of `hash`, the key after each key.
        self.swept: dict[int, Value] | None = None  # By the hash of each name just swept out, the key after it.
        self.beyond_border = 0  # A slot last seen filled past the border: the array cannot be trimmed.
        self.counted_size = 0  # The array's size when its nils were last counted.


class Table:
    """Made by `State.new_table`. There is no `__init__`, so that compiled code can fill the slots inline."""

    __slots__ = ("__dict__", "array", "hash", "meta", "side_notes")
    array: list[Value]
    hash: dict[Value, Value]
    meta: Table | None
    side_notes: _Notes | None

    @classmethod
    def presized(cls, array_size: int = 0, hash_size: int = 0) -> Table:
        table = cls()
        table.array = NO_ARRAY if hash_size and not array_size else [None] * (array_size + 1)
        table.hash = table.__dict__ = {}
        table.meta = table.side_notes = None
        return table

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
            raise Miss
        return False

    def raw_get(self, key: Value) -> Value:
        if type(key) is int:
            if 0 < key < len(self.array):
                return self.array[key]
        elif type(key) is float and 0 < key < len(self.array) and key.is_integer():
            return self.array[int(key)]
        return self.hash.get(key)

    def raw_set(self, key: Value, value: Value) -> None:
        if type(key) is float or key is None:
            key = normal_key(key)
        if type(key) is int and key > 0:
            if key < len(self.array):
                self.array[key] = value
                return
            if value is not None and self.hash.get(key) is None:
                self._insert_index(key, value)
                return
        if value is not None:
            self.hash[key] = value
        elif self.hash.get(key) is not None:
            self._clear_in_hash(key)

    def raw_clear(self, key: Value) -> None:
        """`raw_set(key, None)` for code that may be popping a stack: the array shrinks with it."""
        if type(key) is int and 0 < key == len(self.array) - 1:
            self.array.pop()
            if self.side_notes is None:
                self.side_notes = _Notes()
        elif type(key) is float or key is None or (type(key) is int and 0 < key < len(self.array)):
            self.raw_set(key, None)
        elif self.hash.get(key) is not None:
            self._clear_in_hash(key)

    def raw_set_list(self, start: int, values: Sequence[Value]) -> None:
        """Store `values`, nils included, in the array part from key `start` on, as a constructor does."""
        if start > len(self.array):
            for key, value in enumerate(values, start):
                self.raw_set(key, value)
        elif values:
            size = len(self.array)
            array = self._growable_array()
            array[start : start + len(values)] = values
            if self.hash and len(array) > size:
                for key in range(size, len(array)):
                    self.hash.pop(key, None)
                self._absorb_following_keys()

    def raw_length(self) -> int:
        array = self.array
        size = len(array) - 1
        if array[size] is not None or not size:
            return size
        border, absent = 0, size
        while absent - border > 1:
            middle = (border + absent) >> 1
            if array[middle] is None:
                absent = middle
            else:
                border = middle
        self._trim_array(border)
        return border

    def raw_next(self, key: Value) -> tuple[Value, Value] | None:
        """The entry after `key`, or the first one if `key` is nil."""
        array = self.array
        if key is None:
            if len(array) == 1:
                return self._first_in_hash() if self.hash else None
            key = 0
        else:
            if type(key) is float and key == key:
                key = normal_key(key)
            if type(key) is not int or not 0 < key < len(array):
                return self._next_in_hash(key)
        key += 1
        if key < len(array) and (array[key] is not None or (key := first_filled(array, key)) < len(array)):
            return key, array[key]
        return self._first_in_hash()

    def raw_items(self) -> Iterator[tuple[Value, Value]]:
        """Every entry in traversal order. The table must not change meanwhile."""
        for part in (enumerate(self.array), self.hash.items()):
            for entry in part:
                if entry[1] is not None:
                    yield entry

    def forget_keys(self, keys: Sequence[Value]) -> None:
        """Remove the entries of keys that the collector found dead, so that no traversal is at them."""
        notes = self.side_notes
        if notes is not None and notes.swept:
            heirs = self._heirs(set(keys).__contains__)
            notes.swept = {name: heirs.get(following, following) for name, following in notes.swept.items()}
        self._drop(keys)

    def _heirs(self, is_going: Callable[[Value], bool]) -> dict[Value, Value]:
        """For each key that is going, the next one that stays, or None."""
        heirs: dict[Value, Value] = {}
        following = None
        for key in reversed(self.hash):
            if is_going(key):
                heirs[key] = following
            else:
                following = key
        return heirs

    def _drop(self, keys: Collection[Value]) -> None:
        for key in keys:
            del self.hash[key]
        if (notes := self.side_notes) is not None:
            notes.successors = None
            notes.size_at_clear -= len(keys)

    def _notes(self) -> _Notes:
        if self.side_notes is None:
            self.side_notes = _Notes()
        return self.side_notes

    def _growable_array(self) -> list[Value]:
        if self.array is NO_ARRAY:
            self.array = [None]
        return self.array

    def _insert_index(self, key: int, value: Value) -> None:
        """Add a positive integer key that lies past the array."""
        if key == len(self.array):
            array = self._growable_array()
            array.append(value)
            if key + 1 in self.hash:
                self._absorb_following_keys()
            if not key % APPEND_CHECK_INTERVAL and not key & key - 1 and array[key >> 1] is array[key >> 2] is None:
                self._rebalance()  # A queue leaves its array empty behind it.
            return
        size = len(self.hash)
        self.hash[key] = value
        if len(self.hash) > size and not size & size + 1 and self._can_afford_rebalance():
            self._rebalance()

    def _absorb_following_keys(self) -> None:
        array, entries = self.array, self.hash
        while (value := entries.pop(len(array), None)) is not None:
            array.append(value)
        if self.side_notes is not None:
            self.side_notes.successors = None

    def _can_afford_rebalance(self) -> bool:
        """Whether enough has been inserted to pay for a pass over the array."""
        size = len(self.array)
        if size < _SMALL_ARRAY or len(self.hash) * 16 > size:
            return True
        notes = self._notes()
        if size < 2 * notes.counted_size:
            return False
        notes.counted_size = size
        return True

    def _rebalance(self) -> None:
        """Give the array the largest size n, a power of two, for which more than half of 1..n are keys."""
        entries = self.hash
        note_pass(len(self.array) + len(entries))
        indexes = [key for key, value in entries.items() if type(key) is int and key > 0 and value is not None]
        in_array = [key for key, value in enumerate(self.array) if value is not None]
        counts = [0] * 64
        for key in in_array + indexes:
            counts[(key - 1).bit_length()] += 1
        size = present = 0
        for exponent in range((len(in_array) + len(indexes)).bit_length() + 1):
            present += counts[exponent]
            if 2 * present > 1 << exponent:
                size = 1 << exponent
        if size == len(self.array) - 1:
            return
        array = self._growable_array()
        for key in in_array:
            if key > size:
                entries[key] = array[key]
        del array[size + 1 :]
        array += [None] * (size + 1 - len(array))
        for key in [key for key in entries if type(key) is int and 0 < key <= size]:
            array[key] = entries.pop(key)
        self._absorb_following_keys()

    def _trim_array(self, border: int) -> None:
        """Cut the array at `border` if only nils follow, so that the next `#` and append are quick."""
        array, notes = self.array, self._notes()
        if border < notes.beyond_border < len(array) and array[notes.beyond_border] is not None:
            return
        last = len(array) - 1
        while last > border and array[last] is None:
            last -= 1
        note_pass(len(array) - last)
        if last == border:
            del array[border + 1 :]
        else:
            notes.beyond_border = last

    def _clear_in_hash(self, key: Value) -> None:
        entries, notes = self.hash, self.side_notes or self._notes()
        if len(entries) != notes.size_at_clear:
            if notes.cleared > max(len(entries) // 2, _CLEARED_KEYS_WORTH_SKIPPING):
                self._sweep(notes)
            notes.size_at_clear = len(entries)
        entries[key] = None
        notes.cleared += 1

    def _sweep(self, notes: _Notes) -> None:
        """`t.name = nil` does not come this way, so a traversal may already stand at a cleared name."""
        cleared = [key for key, value in self.hash.items() if value is None]
        heirs = self._heirs(set(cleared).__contains__) if str in map(type, cleared) else {}
        self._drop(cleared)
        notes.cleared = 0
        notes.swept = {hash(key): following for key, following in heirs.items() if type(key) is str}

    def _first_in_hash(self) -> tuple[Value, Value] | None:
        skipped = 0
        found = None
        for entry in self.hash.items():
            if entry[1] is not None:
                found = entry
                break
            skipped += 1
        if skipped > _CLEARED_KEYS_WORTH_SKIPPING:
            # Otherwise emptying a table with `next(t)` would pass over them again and again.
            notes = self._notes()
            self._drop(list(islice(self.hash, skipped)))
            notes.dropped_first = True
        return found

    def _next_in_hash(self, key: Value) -> tuple[Value, Value] | None:
        entries, notes = self.hash, self.side_notes
        if key not in entries and notes is not None and notes.swept and hash(key) in notes.swept:
            key = notes.swept[hash(key)]
            if key not in entries:
                return None if key is None else self._first_in_hash()
            if entries[key] is not None:
                return key, entries[key]
        elif key not in entries:
            # The key may have gone with the end of the array, or with the front of the dict.
            if notes is not None and (notes.dropped_first or (type(key) is int and key > 0)):
                return self._first_in_hash()
            raise OperationError("invalid key to 'next'")
        notes = notes or self._notes()
        successors = notes.successors or {}
        skipped = 0
        while True:
            following = successors.get(key)
            if following is not None:
                value = entries[following]
                if value is not None:
                    return following, value
                key = following
                skipped += 1
                if skipped > LONG_PASS:
                    note_pass(skipped)
                    skipped = 0
            elif len(successors) >= len(entries) - 1:
                return None
            else:
                # Doubling keeps a traversal that stops early from paying for the whole table.
                keys = list(islice(entries, 2 * len(successors) + 32))
                note_pass(len(keys))
                successors = notes.successors = dict(pairwise(keys))


TYPE_NAMES[Table] = "table"


def first_filled(slots: Sequence[Value], start: int) -> int:
    """The first index from `start` on whose slot is not nil, or else one that is past the end."""
    index, size = start, len(slots)
    while index < size and slots[index] is None:
        index += 1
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
