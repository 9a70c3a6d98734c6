"""Tables as lists and dicts.

A constructor gives its final shape at once, since most files never touch a table again. One that a later statement
indexes gets a draft, which replaces it at the end.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, NoReturn

from moonlet.numeric.arithmetic import exact_integer

Shaped = list[Any] | dict[Any, Any]
# Reports a problem at a position in the source.
Fail = Callable[[str, int], NoReturn]

# Lua keeps the items of a constructor in registers, and stores them each time that it has this many.
ITEMS_PER_STORE = 50


class BooleanKey(Enum):
    """Stands for a key until the table is complete, because Python takes `True` for 1."""

    FALSE = False
    TRUE = True


def float_key(key: float) -> int | float:
    """As a key, a whole float is the integer."""
    integer = exact_integer(key)
    return key if integer is None else integer


def shape(items: list[Any], fields: dict[Any, Any], fail: Fail, position: int) -> Shaped:
    """A list if the keys are exactly 1 to n. An item wins over a field with the same key, and nils are dropped."""
    if items:
        numbered = dict(enumerate(items, 1))
        fields = numbered | fields | numbered
    if None in fields.values():
        fields = {key: value for key, value in fields.items() if value is not None}
    indexes = range(1, len(fields) + 1)
    if fields and all(map(fields.__contains__, indexes)):
        return list(map(fields.__getitem__, indexes))
    booleans = [key for key in (BooleanKey.FALSE, BooleanKey.TRUE) if key in fields]
    for key in booleans:
        if key.value in fields:
            fail(f"a table has the keys {key.name.lower()} and {key.value:d}, which are the same to Python", position)
    if booleans:
        return {key.value if type(key) is BooleanKey else key: value for key, value in fields.items()}
    return fields


class Drafts:
    def __init__(self) -> None:
        # By the id of each table: the table, which keeps that id its own, its entries, and where it was last indexed.
        self._drafts: dict[int, tuple[Shaped, dict[Any, Any], int]] = {}

    def entries_of(self, table: Shaped, position: int) -> dict[Any, Any]:
        """To read and to change."""
        if draft := self._drafts.get(id(table)):
            entries = draft[1]
        elif isinstance(table, list):
            entries = dict(enumerate(table, 1))
        else:
            entries = {BooleanKey(key) if type(key) is bool else key: value for key, value in table.items()}
        self._drafts[id(table)] = table, entries, position
        return entries

    def apply(self, root: Any, fail: Fail) -> Any:
        """`root` with each table replaced by its draft. What was shared stays shared."""
        if not self._drafts:
            return root
        final = {
            identity: shape([], entries, fail, position) for identity, (_, entries, position) in self._drafts.items()
        }
        holder = [root]
        unvisited: list[Any] = [holder]
        seen = set()
        while unvisited:
            table = unvisited.pop()
            for key, value in enumerate(table) if type(table) is list else table.items():
                if type(value) is list or type(value) is dict:
                    table[key] = replacement = final.get(id(value), value)
                    if id(value) not in seen:
                        seen.add(id(value))
                        unvisited.append(replacement)
        return holder[0]
