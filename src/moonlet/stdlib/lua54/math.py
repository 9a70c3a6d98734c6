"""Lua 5.4's `math` library: 5.3's, with the xoshiro256** generator."""

from __future__ import annotations

import os
from array import array

from moonlet.numeric.arithmetic import UNSIGNED_MASK, wrap
from moonlet.runtime.calls.arguments import ABSENT, Number, check_integer
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.values import Intrinsic, Realm, Results, Value
from moonlet.stdlib import math as common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()

_DISCARDED_AFTER_SEEDING = 16


def open_library(state: State) -> Table:
    return state.new_record(library.functions | common.CONSTANTS)


def _draw(words: array[int]) -> int:
    """Advance the generator's four words, and give 64 random bits. Native code draws from them too."""
    a, b, c, d = words
    c ^= a
    d ^= b
    words[0], words[1], words[2], words[3] = (
        a ^ d,
        b ^ c,
        c ^ (b << 17 & UNSIGNED_MASK),
        (d << 45 & UNSIGNED_MASK) | d >> 19,
    )
    b = b * 5 & UNSIGNED_MASK
    return (b << 7 | b >> 57) * 9 & UNSIGNED_MASK


def _seed_generator(realm: Realm, x: int, y: int) -> array[int]:
    words = realm.library_data["math"] = array("Q", [x & UNSIGNED_MASK, 0xFF, y & UNSIGNED_MASK, 0])
    for _ in range(_DISCARDED_AFTER_SEEDING):
        _draw(words)
    return words


def _arbitrary_seed() -> tuple[int, int]:
    """lua5.4 takes the time and the address of its state. States made together must still get different numbers."""
    return int.from_bytes(os.urandom(8), signed=True), int.from_bytes(os.urandom(8), signed=True)


def saved_generator(realm: Realm) -> list[int]:
    """This seeds one that has not been used, so that the state and its copy draw the same numbers."""
    return [*map(wrap, realm.library_data.get("math") or _seed_generator(realm, *_arbitrary_seed()))]


def restore_generator(realm: Realm, words: list[int]) -> None:
    a, b, c, d = (word & UNSIGNED_MASK for word in words)
    realm.library_data["math"] = array("Q", [a, b, c, d])


@library.intrinsic(Intrinsic.RANDOM)
def random(dialect: Dialect, realm: Realm, m: Value = ABSENT, n: Value = ABSENT, surplus: Value = ABSENT) -> Number:
    words = realm.library_data.get("math") or _seed_generator(realm, *_arbitrary_seed())
    bits = _draw(words)
    if m is ABSENT:
        return (bits >> 11) * 2.0**-53
    if surplus is not ABSENT:
        raise LibraryError("wrong number of arguments")
    low, high = 1, m if type(m) is int else check_integer(m, 1, dialect)
    if n is not ABSENT:
        low, high = high, n if type(n) is int else check_integer(n, 2, dialect)
    elif not high:
        return wrap(bits)
    span = high - low
    if span < 0:
        raise ArgumentError(1, "interval is empty")
    # Drawing again, unlike taking a remainder, favours no part of the interval.
    mask = (1 << span.bit_length()) - 1
    while (offset := bits & mask) > span:
        bits = _draw(words)
    return low + offset


@library.function
def randomseed(state: State, realm: Realm, x: Value = ABSENT, y: Value = None) -> Results:
    if x is ABSENT:
        seed = _arbitrary_seed()
    else:
        seed = check_integer(x, 1, state.dialect), 0 if y is None else check_integer(y, 2, state.dialect)
    state.charge(_DISCARDED_AFTER_SEEDING)
    _seed_generator(realm, *seed)
    return seed
