"""What the tables of a state with a hash seed share: the seed, the string table, and the rule for main positions."""

from __future__ import annotations

from moonlet.dialects import LUA_53, Dialect
from moonlet.runtime.tables.hashing import WORD_MASK, hash_serial_number
from moonlet.runtime.tables.key_rules import key_rules_of, spread
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.tables.string_table import StringTable
from moonlet.runtime.values import TRUE, Boolean, LightUserdata, Value


class NodeLayout:
    def __init__(self, seed: int, dialect: Dialect = LUA_53) -> None:
        self.dialect = dialect
        self.rules = rules = key_rules_of(dialect)
        if type(seed) is not int or not 0 <= seed <= WORD_MASK:
            raise ValueError(f"hash_seed must be an integer from 0 to {WORD_MASK}, not {seed!r}")
        self.strings = StringTable(
            seed if rules.is_seeded else 0, rules.longest_interned_string, rules.initial_string_buckets
        )
        self.tables_numbered = 0
        # By the address of a key that was restored, what it was hashed by before.
        self.former_addresses: dict[int, int] = {}

    def make_table(self, array_size: int, hash_size: int) -> NodeTable:
        return NodeTable(self, array_size, hash_size)

    def main_position(self, key: Value, node_count: int) -> int:
        if type(key) is str:
            return self.strings.hash_of(key) % node_count
        if type(key) is int or type(key) is float:
            return self.rules.position_of_number(key, node_count)
        if type(key) is Boolean:
            return (key is TRUE) % node_count
        return spread(self.hash_identity(key), node_count)

    def hash_identity(self, key: Value) -> int:
        if isinstance(key, NodeTable):
            if not key.serial_number:
                key.serial_number = self.tables_numbered = self.tables_numbered + 1
            return hash_serial_number(key.serial_number, self.strings.seed)
        return self.former_addresses.get(address := address_of(key), address) & WORD_MASK


def address_of(value: Value) -> int:
    return value.address if type(value) is LightUserdata else id(value)
