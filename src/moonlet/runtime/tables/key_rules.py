"""What the node layouts of the versions differ in, with the answers of Lua 5.3. The rest is the same in each."""

from __future__ import annotations

from importlib import import_module

from moonlet.bytecode.prototype import MAX_SHORT_STRING
from moonlet.dialects import LUA_53, Dialect
from moonlet.numeric.arithmetic import MAX_INTEGER
from moonlet.runtime.tables.hashing import hash_float
from moonlet.runtime.tables.table import normal_key
from moonlet.runtime.values import Value


class KeyRules:
    __slots__ = ()

    # Otherwise strings hash as with a seed of 0, whichever is given.
    is_seeded = True
    longest_interned_string = MAX_SHORT_STRING
    initial_string_buckets = 128
    # Past this, `#` stops doubling and counts from 1.
    greatest_doubled_index = MAX_INTEGER // 2
    # A collection then kills every cleared key that is a string or an object, and not only those that are garbage.
    kills_keys_in_use = False

    def stored_key(self, key: Value) -> Value:
        return normal_key(key)

    def hash_number(self, number: float) -> int:
        return number if type(number) is int else hash_float(number)

    def position_of_number(self, number: float, node_count: int) -> int:
        return number % node_count if type(number) is int else spread(hash_float(number), node_count)


def spread(its_hash: int, node_count: int) -> int:
    """A main position, for hashes whose low bits are often alike: the divisor is made odd."""
    return its_hash % ((node_count - 1) | 1)


def key_rules_of(dialect: Dialect) -> KeyRules:
    if not dialect.has_node_layout:
        raise ValueError(dialect.no_node_layout("a hash seed"))
    if dialect is LUA_53:
        return KeyRules()
    rules: KeyRules = import_module(f"{__package__}.{dialect.folder}").KEY_RULES
    return rules
