"""Lua 5.1's node layout. It has no seed, interns every string, and hashes every number as a double."""

from __future__ import annotations

import sys
from struct import Struct

from moonlet.runtime.tables.hashing import WORD_MASK
from moonlet.runtime.tables.key_rules import KeyRules, spread
from moonlet.runtime.tables.table import double_key
from moonlet.runtime.values import Value

_DOUBLE, _HALVES = Struct("<d"), Struct("<II")


class Lua51KeyRules(KeyRules):
    __slots__ = ()

    is_seeded = False
    longest_interned_string = sys.maxsize
    initial_string_buckets = 32
    greatest_doubled_index = (2**31 - 3) // 2
    kills_keys_in_use = True

    def stored_key(self, key: Value) -> Value:
        return double_key(key)

    def hash_number(self, number: float) -> int:
        """The sum of the double's two halves. The two zeros are one key, and so must hash alike."""
        return sum(_HALVES.unpack(_DOUBLE.pack(number))) & WORD_MASK if number else 0

    def position_of_number(self, number: float, node_count: int) -> int:
        return spread(self.hash_number(number), node_count)


KEY_RULES = Lua51KeyRules()
