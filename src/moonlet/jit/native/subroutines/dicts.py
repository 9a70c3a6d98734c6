"""Finding and adding keys in a dict, without running any `__eq__`.

A search gives the slot of the key's value, or ABSENT, or UNSURE. That also means absent, but only Python may add the
key: the dict has another of the same hash, and CPython would compare the two.
"""

from __future__ import annotations

from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import CONTENT, DICT_KEYS, ENTRY_KEY, FLOAT_VALUE, KEYS_ARE_STRINGS, STRING_HASH
from moonlet.jit.native.low import FLAG, INTEGER, MOVES_SLOTS, SLOT, Builder, Field, Value
from moonlet.jit.native.subroutines import Address, Integer, Object, Slot, c_library, subroutine
from moonlet.jit.native.subroutines.numbers import equals_float, equals_integer, integer_in, is_whole
from moonlet.jit.native.subroutines.references import is_a
from moonlet.jit.native.subroutines.strings import equals_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ABSENT, UNSURE = 0, 1

# A site's cache: where it last found its name, in keys of what shape. No keys have the shape that it starts with.
_CACHED_SHAPE, _CACHED_OFFSET = Field(0, bits=32), Field(4, bits=32)
CACHE_SIZE = 8
_SHAPE_BIAS = 1


def is_found(slot: Value) -> Value:
    return ~slot.to(INTEGER).is_below(UNSURE + 1)


def value_in(slot: Value) -> Value:
    """What a search has found, or nil."""
    b = slot.builder
    return is_found(slot).choose(slot, b.refer_to(_NIL_SLOT, SLOT) + layouts.TUPLE_ITEMS)[CONTENT]


_NIL_SLOT = (None,)


def _search(
    keys: Value,
    hashed: Value,
    visit: Callable[[Value], Value],
    index_at: Callable[[Value, Value], Value] = layouts.entry_index,
    entry_at: Callable[[Value, Value], Value] = layouts.entry_at,
) -> None:
    """Ends the subroutine. `visit` is given each entry on the way, and may return it, or else says if it collides."""
    b = keys.builder
    mask = (b.constant(1) << keys[layouts.KEYS_LOG_SIZE]) - 1
    position, perturbation, outcome = b.variable(hashed), b.variable(hashed), b.variable(b.constant(ABSENT))
    with b.repeat():
        place = position.get() & mask
        index = index_at(keys, place)
        with b.when(index.equals(layouts.NO_ENTRY)):
            b.give(outcome.get().to(SLOT))
        with b.when(index >= 0, expected=True):
            outcome.set(outcome.get() | visit(entry_at(keys, index)).choose(UNSURE, ABSENT))
        following, perturbed = layouts.next_probe(place, perturbation.get())
        position.set(following)
        perturbation.set(perturbed)


def _search_general(entries: Value, hashed: Value, matches: Callable[[Value], Value]) -> None:
    """For a key that is not a string."""
    b, keys = entries.builder, entries[DICT_KEYS]
    with b.when(keys[KEYS_ARE_STRINGS].differs(0)):
        b.give(b.constant(ABSENT, SLOT))

    def visit(entry: Value) -> Value:
        collides = entry[layouts.ENTRY_HASH].equals(hashed)
        with b.when(collides), b.when(matches(entry[ENTRY_KEY])):
            b.give(entry)
        return collides

    _search(keys, hashed, visit)


@subroutine(quick=True)
def find_name(b: Builder, entries: Object, name: Object) -> Slot:
    """`name` has been hashed. This is quick in a small dict of strings, if no other key on the way has that hash."""
    keys, hashed = entries[DICT_KEYS], name[STRING_HASH]
    with b.when(~layouts.are_few_strings(keys), expected=False):
        b.give(_find_equal_string(entries, name))

    def visit(entry: Value) -> Value:
        key = entry[ENTRY_KEY]
        with b.when(key.equals(name)):
            b.give(entry)
        with b.when(key[STRING_HASH].equals(hashed), expected=False):
            b.give(_find_equal_string(entries, name))
        return b.constant(0, FLAG)

    _search(keys, hashed, visit, layouts.few_strings_index, layouts.few_strings_entry)
    return keys


def _hash_in(keys: Value, entry: Value) -> Value:
    in_key, in_entry = entry[ENTRY_KEY] + STRING_HASH.offset, entry + layouts.ENTRY_HASH.offset
    return keys[KEYS_ARE_STRINGS].differs(0).choose(in_key, in_entry)[Field(0)]


@subroutine()
def _find_equal_string(b: Builder, entries: Object, string: Object) -> Slot:
    keys, hashed = entries[DICT_KEYS], string[STRING_HASH]

    def visit(entry: Value) -> Value:
        collides = _hash_in(keys, entry).equals(hashed)
        with b.when(collides), b.when(equals_string(entry[ENTRY_KEY], string)):
            b.give(entry)
        return collides

    _search(keys, hashed, visit)
    return keys


@subroutine(inline=True)
def find_field(b: Builder, entries: Object, name: Object, cache: Address) -> Slot:
    """Unused entries are zeros, so in keys of the same shape the offset is that of some entry."""
    keys = entries[DICT_KEYS]
    with b.when((layouts.shape_of(keys) + _SHAPE_BIAS).equals(cache[_CACHED_SHAPE]), expected=True):
        entry = keys + cache[_CACHED_OFFSET]
        with b.when(entry[ENTRY_KEY].equals(name), expected=True):
            b.give(entry)
    return _find_and_cache(entries, name, cache)


@subroutine()
def _find_and_cache(b: Builder, entries: Object, name: Object, cache: Address) -> Slot:
    entry, keys = find_name(entries, name), entries[DICT_KEYS]
    offset = entry.to(INTEGER) - keys.to(INTEGER)
    with b.when(is_found(entry) & offset.is_below(1 << 32)):
        cache[_CACHED_SHAPE], cache[_CACHED_OFFSET] = layouts.shape_of(keys) + _SHAPE_BIAS, offset
    return entry


@subroutine(quick=True)
def find_integer(b: Builder, entries: Object, integer: Integer) -> Slot:
    _search_general(entries, layouts.integer_hash(integer), lambda key: equals_integer(key, integer))
    return entries


@subroutine(quick=True)
def find_key(b: Builder, entries: Object, key: Object) -> Slot:
    """Any key but a light userdata, which is compared by its value."""
    with b.when(is_a(key, str)):
        with b.when(key[STRING_HASH].equals(-1), expected=False):
            c_library.hash_of(key)
        b.give(find_name(entries, key))
    with b.when(is_a(key, int)):
        b.give(find_integer(entries, integer_in(key)))
    with b.when(is_a(key, float), expected=False):
        b.give(_find_float(entries, key))
    _search_general(entries, layouts.identity_hash(key), key.equals)
    return entries


@subroutine()
def _find_float(b: Builder, entries: Object, key: Object) -> Slot:
    number = key[FLOAT_VALUE]
    with b.when(is_whole(number)):
        b.give(find_integer(entries, number.to(INTEGER)))
    _search_general(entries, c_library.hash_of(key), lambda other: equals_float(other, number))
    return entries


@subroutine(MOVES_SLOTS)
def add_key(b: Builder, entries: Object, key: Object) -> Slot:
    """For a key that was ABSENT. It is given the value nil. Null if there is no memory."""
    with b.when(c_library.has_failed(c_library.set_item(entries, key, b.refer_to(None))), expected=False):
        b.call(c_library.clear_exception)
        b.give(b.constant(0, SLOT))
    keys = entries[DICT_KEYS]
    return layouts.entry_at(keys, keys[layouts.KEYS_ENTRY_COUNT] - 1)


@subroutine(MOVES_SLOTS)
def slot_to_assign(b: Builder, entries: Object, key: Object, found: Slot) -> Slot:
    """Given the outcome of a search. Null if the key is yet to be added, and that cannot be done here."""
    with b.when(found.equals(ABSENT)):
        b.give(add_key(entries, key))
    return is_found(found).choose(found, 0)


@subroutine(inline=True)
def will_hold(b: Builder, entries: Object, value: Object) -> None:
    """CPython hides a dict from the cycle collector for as long as it has no containers."""
    with b.when(entries[layouts.NEXT_TRACKED].equals(0), expected=False):
        _track_if_container(entries, value)


@subroutine()
def _track_if_container(b: Builder, entries: Object, value: Object) -> None:
    with b.when(c_library.is_nonzero(c_library.is_container(value))):
        c_library.track(entries)
