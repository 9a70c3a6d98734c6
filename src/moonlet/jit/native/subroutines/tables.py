"""Tables in the default layout. These hold the common cases of runtime/tables/, and decline the rest."""

from __future__ import annotations

from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import CLASS, CONTENT, DICT_KEYS, ENTRY_KEY, FLOAT_VALUE, LIST_ITEMS, SIZE, WORD
from moonlet.jit.native.low import ADDRESS, FLAG, INTEGER, MOVES_SLOTS, OBJECT, SLOT, Builder, Value
from moonlet.jit.native.structures import (
    NOTES_CLEARED,
    TABLE_ARRAY,
    TABLE_HASH,
    TABLE_META,
    TABLE_NOTES,
    USERDATA_METATABLE,
)
from moonlet.jit.native.subroutines import Address, Flag, Integer, Object, Slot, c_library, dicts, subroutine
from moonlet.jit.native.subroutines.dicts import find_integer, find_key, find_name, is_found, value_in
from moonlet.jit.native.subroutines.numbers import box_integer, integer_in, is_whole
from moonlet.jit.native.subroutines.references import (
    adopt,
    is_a,
    is_nil,
    retain,
    store_object,
    without_collections,
)
from moonlet.jit.native.subroutines.strings import equal_primitives
from moonlet.runtime.limits.long_work import LONG_PASS
from moonlet.runtime.operators import FREE_METATABLE_CHAIN
from moonlet.runtime.tables.array_part import APPEND_CHECK_INTERVAL
from moonlet.runtime.tables.hash_part import FEW_CLEARED_KEYS
from moonlet.runtime.tables.table import NO_ARRAY, Table
from moonlet.runtime.values import TYPE_NAMES, LightUserdata, Userdata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A list of up to this many slots is left its capacity when it is popped.
_SMALL_LIST = 64
# What `equality` gives besides 0 and 1.
UNDECIDED = 2
# A traversal's position is 0 at its start, then a key of the array, then the inverse of an entry's index, or these.
FINISHED, LOST = 2**62, 2**62 + 1


def name(b: Builder, text: str) -> Value:
    hash(text)  # A string keeps its hash, and searches count on that.
    return b.refer_to(text)


def is_in_array(array: Value, key: Value) -> Value:
    """Never for NO_ARRAY, which is a tuple, but has its size where a list does."""
    return (key - 1).is_below(array[SIZE] - 1)


def element(array: Value, key: Value) -> Value:
    return array[LIST_ITEMS] + key * WORD


@subroutine()
def new_table(b: Builder, segment: Address, template: Object, array_size: Integer) -> Object:
    """Its dict is a copy of `template`, and its array has nils, or if the size is negative is NO_ARRAY."""

    def make() -> Value:
        entries = c_library.copy_dict(template)
        array = b.variable(b.refer_to(NO_ARRAY))
        with b.when(array_size < 0):
            retain(array.get())
        with b.when(array_size >= 0):
            array.set(_nils(array_size + 1))
        table = b.variable(b.constant(0, OBJECT))
        with b.when(entries.differs(0) & array.get().differs(0), expected=True):
            table.set(c_library.new_instance(b.refer_to(Table, ADDRESS), 0))
        with b.when(table.get().equals(0), expected=False):
            c_library.release_new(entries)
            c_library.release_new(array.get())
        with b.when(table.get().differs(0), expected=True):
            made = table.get()
            made[TABLE_ARRAY], made[TABLE_HASH] = array.get(), entries
            c_library.set_dict(
                made, entries, 0
            )  # Where that is kept, and what else must change, depends on the version.
            made[TABLE_META], made[TABLE_NOTES] = retain(b.refer_to(None)), retain(b.refer_to(None))
        return table.get()

    return adopt(segment, without_collections(b, make))


@subroutine()
def _nils(b: Builder, count: Integer) -> Object:
    array = c_library.new_list(count)
    with b.when(array.differs(0), expected=True):
        for index in b.count_to(count):
            element(array, index)[CONTENT] = retain(b.refer_to(None))
    return array


@subroutine(inline=True)
def get_integer(b: Builder, table: Object, key: Integer) -> Object:
    array = table[TABLE_ARRAY]
    with b.when(is_in_array(array, key)):
        b.give(element(array, key)[CONTENT])
    return value_in(find_integer(table[TABLE_HASH], key))


@subroutine(quick=True)
def find_any(b: Builder, table: Object, key: Object) -> Slot:
    """In either part. The key is not a light userdata."""
    integer = b.variable(b.constant(0))
    with b.when(is_a(key, int)):
        integer.set(integer_in(key))
    with b.when(is_a(key, float), expected=False), b.when(is_whole(key[FLOAT_VALUE])):
        integer.set(key[FLOAT_VALUE].to(INTEGER))
    with b.when(is_in_array(table[TABLE_ARRAY], integer.get())):
        b.give(element(table[TABLE_ARRAY], integer.get()))
    return find_key(table[TABLE_HASH], key)


def _inherit(table: Value, find_index: Callable[[Value], Value], find: Callable[[Value], Value]) -> Value:
    b = table.builder
    owner = b.variable(table)
    for _ in b.count_to(b.constant(FREE_METATABLE_CHAIN)):
        metatable = owner.get()[TABLE_META]
        with b.when(is_nil(metatable)):
            b.give(metatable)
        parent = value_in(find_index(metatable[TABLE_HASH]))
        with b.when(~is_a(parent, Table), expected=False):
            b.give(is_nil(parent).choose(parent, 0))
        value = value_in(find(parent))
        with b.when(~is_nil(value)):
            b.give(value)
        owner.set(parent)
    return b.constant(0, OBJECT)


@subroutine()
def inherited(b: Builder, table: Object, key: Object) -> Object:
    """As `operators.inherited`, but null where that fails."""
    return _inherit(table, lambda entries: find_name(entries, name(b, "__index")), lambda parent: find_any(parent, key))


@subroutine(quick=True)
def inherited_field(b: Builder, table: Object, field: Object, cache: Address) -> Object:
    """The same for a name. The cache is for `__index`."""
    return _inherit(
        table,
        lambda entries: dicts.find_field(entries, name(b, "__index"), cache),
        lambda parent: find_name(parent[TABLE_HASH], field),
    )


@subroutine()
def plain_index(b: Builder, subject: Object, key: Object) -> Object:
    """`subject[key]`, or null if that takes more than tables."""
    with b.when(~is_a(subject, Table) | is_a(key, LightUserdata)):
        b.give(b.constant(0, OBJECT))
    value = value_in(find_any(subject, key))
    with b.when(is_nil(value)):
        b.give(inherited(subject, key))
    return value


@subroutine()
def slot_to_replace(b: Builder, subject: Object, key: Object, value: Object) -> Slot:
    """The slot for an assignment that needs no metamethod, and neither adds a key nor clears one. Otherwise null."""
    with b.when(~is_a(subject, Table) | is_a(key, LightUserdata) | is_nil(value)):
        b.give(b.constant(0, SLOT))
    slot = find_any(subject, key)
    dicts.will_hold(subject[TABLE_HASH], value)
    return is_nil(value_in(slot)).choose(b.constant(0, SLOT), slot)


@subroutine(inline=True)
def will_hold_under(b: Builder, table: Object, key: Integer, value: Object) -> None:
    with b.when(~is_in_array(table[TABLE_ARRAY], key)):
        dicts.will_hold(table[TABLE_HASH], value)


@subroutine(inline=True)
def lacks_handler(b: Builder, table: Object, event: Object) -> Flag:
    metatable = table[TABLE_META]
    with b.when(is_nil(metatable)):
        b.give(b.constant(1, FLAG))
    return ~is_found(find_name(metatable[TABLE_HASH], event))


@subroutine(MOVES_SLOTS, inline=True)
def integer_slot(b: Builder, segment: Address, table: Object, key: Integer, is_value: Flag) -> Slot:
    """Where to store under `key`, unless nil is to be stored outside the array. Null if only `raw_set` can."""
    array = table[TABLE_ARRAY]
    with b.when(is_in_array(array, key)):
        b.give(element(array, key))
    size = array[SIZE]
    with b.when(is_value & key.equals(size) & (key & key - 1).differs(0)):  # So it is not NO_ARRAY.
        lacks_integers = table[TABLE_HASH][DICT_KEYS][layouts.KEYS_ARE_STRINGS].differs(0)
        with b.when((size < array[layouts.LIST_CAPACITY]) & lacks_integers, expected=True):
            b.give(_extend(array))
    with b.when(is_value, expected=True):
        b.give(_slot_past_array(segment, table, key))
    return b.constant(0, SLOT)


def _extend(array: Value) -> Value:
    """By a nil, for which it has the capacity."""
    size = array[SIZE]
    slot, array[SIZE] = element(array, size), size + 1
    slot[CONTENT] = retain(array.builder.refer_to(None))
    return slot


@subroutine(MOVES_SLOTS)
def _slot_past_array(b: Builder, segment: Address, table: Object, key: Integer) -> Slot:
    entries, declined = table[TABLE_HASH], b.constant(0, SLOT)
    with b.when(key.equals(table[TABLE_ARRAY][SIZE])):
        may_rebalance = (key >= APPEND_CHECK_INTERVAL) & (key & key - 1).equals(0)
        with b.when(may_rebalance | is_found(find_integer(entries, key + 1)), expected=False):
            b.give(declined)
        b.give(_append_nil(segment, table))
    found, size = find_integer(entries, key), entries[SIZE]
    with b.when(is_found(found)):
        b.give(found)
    with b.when(found.differs(dicts.ABSENT) | (size & size + 1).equals(0)):  # At these sizes it may be rebalanced.
        b.give(declined)
    box = box_integer(segment, key)
    with b.when(box.equals(0), expected=False):
        b.give(declined)
    return dicts.add_key(entries, box)


@subroutine(MOVES_SLOTS)
def _append_nil(b: Builder, segment: Address, table: Object) -> Slot:
    with b.when(table[TABLE_ARRAY].equals(b.refer_to(NO_ARRAY)), expected=False):
        made = adopt(segment, without_collections(b, lambda: _nils(b.constant(1))))
        with b.when(made.equals(0), expected=False):
            b.give(b.constant(0, SLOT))
        store_object(segment, table + TABLE_ARRAY.offset, made)
    array = table[TABLE_ARRAY]
    size = array[SIZE]
    with b.when(size < array[layouts.LIST_CAPACITY], expected=True):
        b.give(_extend(array))
    with b.when(c_library.has_failed(c_library.append(array, b.refer_to(None))), expected=False):
        b.call(c_library.clear_exception)
        b.give(b.constant(0, SLOT))
    return element(array, size)


@subroutine(MOVES_SLOTS)
def clear_integer(b: Builder, segment: Address, table: Object, key: Integer) -> Flag:
    """`raw_clear`, where that has no bookkeeping to do. False, with nothing changed, for any other case."""
    array = table[TABLE_ARRAY]
    with b.when(~is_in_array(array, key)):
        b.give(_clear_past_array(segment, table, key))
    is_last = key.equals(array[SIZE] - 1)
    is_snug = (array[layouts.LIST_CAPACITY] <= _SMALL_LIST) | (key >= array[layouts.LIST_CAPACITY] >> 1)
    with b.when(is_last & (is_nil(table[TABLE_NOTES]) | ~is_snug)):
        b.give(b.constant(0, FLAG))
    nil = b.refer_to(None)
    store_object(segment, element(array, key), nil)
    with b.when(is_last):
        array[SIZE] = key
        nil[layouts.REFERENCES] = layouts.changed_count(nil[layouts.REFERENCES], -1)
    return b.constant(1, FLAG)


@subroutine()
def _clear_past_array(b: Builder, segment: Address, table: Object, key: Integer) -> Flag:
    slot, notes = find_integer(table[TABLE_HASH], key), table[TABLE_NOTES]
    with b.when(is_nil(value_in(slot)) | (key < 1)):
        b.give(is_nil(value_in(slot)))
    with b.when(~is_nil(notes)), b.when(integer_in(notes[NOTES_CLEARED]) > FEW_CLEARED_KEYS):
        b.give(b.constant(0, FLAG))
    store_object(segment, slot, b.refer_to(None))
    return b.constant(1, FLAG)


@subroutine(MOVES_SLOTS)
def clear_key(b: Builder, segment: Address, table: Object, key: Object) -> Flag:
    with b.when(is_a(key, int)):
        b.give(clear_integer(segment, table, integer_in(key)))
    return b.constant(0, FLAG)


@subroutine(inline=True)
def border(b: Builder, table: Object) -> Integer:
    """`#table`, or -1 if the array ends in nil."""
    array = table[TABLE_ARRAY]
    last = array[SIZE] - 1
    with b.when(last.equals(0)):
        b.give(last)
    return is_nil(element(array, last)[CONTENT]).choose(-1, last)


@subroutine(quick=True)
def equality(b: Builder, left: Object, right: Object) -> Integer:
    """UNDECIDED where `__eq` may decide, or the two are light userdata."""
    with b.when(left[CLASS].equals(right[CLASS]) & left.differs(right)):
        for kind, field in ((Table, TABLE_META), (Userdata, USERDATA_METATABLE)):
            with b.when(is_a(left, kind)):
                b.give((_has_equality(left[field]) | _has_equality(right[field])).choose(UNDECIDED, 0))
        with b.when(is_a(left, LightUserdata), expected=False):
            b.give(b.constant(UNDECIDED))
    return equal_primitives(left, right).to(INTEGER)


@subroutine()
def _has_equality(b: Builder, metatable: Object) -> Flag:
    with b.when(is_nil(metatable)):
        b.give(b.constant(0, FLAG))
    return is_found(find_name(metatable[TABLE_HASH], name(b, "__eq")))


@subroutine()
def position_of(b: Builder, table: Object, key: Object) -> Integer:
    """That of a traversal which has come to `key`."""
    with b.when(is_nil(key)):
        b.give(b.constant(0))
    with b.when(is_a(key, int)), b.when(is_in_array(table[TABLE_ARRAY], integer_in(key))):
        b.give(integer_in(key))
    with b.when(is_a(key, LightUserdata) | is_a(key, float)):
        b.give(b.constant(LOST))
    entry, keys = find_any(table, key), table[TABLE_HASH][DICT_KEYS]
    first, second = (layouts.entry_at(keys, b.constant(index)).to(INTEGER) for index in range(2))
    return is_found(entry).choose(~((entry.to(INTEGER) - first) / (second - first)), LOST)


@subroutine(quick=True)
def next_position(b: Builder, table: Object, position: Integer, key: Object) -> Integer:
    """LOST if `key` has left `position` in the dict, or the array has shrunk past it, or the way on is long."""
    array, keys = table[TABLE_ARRAY], table[TABLE_HASH][DICT_KEYS]
    count = keys[layouts.KEYS_ENTRY_COUNT]
    with b.when(position >= 0):
        with b.when(position > array[SIZE], expected=False):
            b.give(b.constant(LOST))
        for skipped in b.count_to(array[SIZE] - position - 1):
            with b.when(~is_nil(element(array, position + skipped + 1)[CONTENT]), expected=True):
                b.give(position + skipped + 1)
            with b.when(skipped > LONG_PASS, expected=False):
                b.give(b.constant(LOST))
    with b.when(position < 0):
        with b.when(~position >= count, expected=False):
            b.give(b.constant(LOST))
        with b.when(layouts.entry_at(keys, ~position)[ENTRY_KEY].differs(key), expected=False):
            b.give(b.constant(LOST))
    start = (position < 0).choose(position * -1, 0)
    for skipped in b.count_to(count - start):
        value = layouts.entry_at(keys, start + skipped)[CONTENT]
        with b.when(value.differs(0) & ~is_nil(value), expected=True):
            b.give(~(start + skipped))
        with b.when(skipped > LONG_PASS, expected=False):
            b.give(b.constant(LOST))
    return b.constant(FINISHED)


@subroutine(inline=True)
def slot_at(b: Builder, table: Object, position: Integer) -> Slot:
    with b.when(position > 0):
        b.give(element(table[TABLE_ARRAY], position))
    return layouts.entry_at(table[TABLE_HASH][DICT_KEYS], ~position)


@subroutine(inline=True)
def key_at(b: Builder, segment: Address, position: Integer, slot: Slot) -> Object:
    with b.when(position > 0):
        b.give(box_integer(segment, position))
    return slot[ENTRY_KEY]


@subroutine()
def type_name(b: Builder, kind: Address) -> Object:
    """Any class that is not listed is that of a table."""
    for listed, text in TYPE_NAMES.items():
        with b.when(kind.equals(b.refer_to(listed, ADDRESS))):
            b.give(b.refer_to(text))
    return b.refer_to(TYPE_NAMES[Table])
