"""The types of IR values, as bit masks, and the ranges of integers."""

from __future__ import annotations

from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Boolean

NIL, BOOLEAN, INTEGER, FLOAT, STRING, TABLE, OBJECT = (1 << bit for bit in range(7))
NUMBER = INTEGER | FLOAT
# Any Lua value. TABLE is a table in the default layout, and OBJECT is whatever has no bit of its own.
ANY = NIL | BOOLEAN | NUMBER | STRING | TABLE | OBJECT
# The *results* of a call are a value or a tuple.
TUPLE = 1 << 7
RESULTS = ANY | TUPLE
CONDITION = 1 << 8
# Something of the runtime's own: an upvalue, an iterator, a depth.
INTERNAL = 1 << 9
NOTHING = 0

OF_CLASS: dict[type, int] = {
    type(None): NIL,
    Boolean: BOOLEAN,
    int: INTEGER,
    float: FLOAT,
    str: STRING,
    Table: TABLE,
    bool: CONDITION,
    tuple: TUPLE,
}

_NAMES = ("nil", "boolean", "integer", "float", "string", "table", "object", "tuple", "condition", "internal")


def describe(types: int) -> str:
    if types & ANY == ANY:
        return "results" if types & TUPLE else "any"
    return "|".join(name for bit, name in enumerate(_NAMES) if types >> bit & 1)
