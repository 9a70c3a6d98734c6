"""Reading a stretch of text with Python's `json`, which is many times quicker than going token by token.

`json` recurses and cannot be metered, so it only gets stretches that are short and shallow. It is set up to accept
nothing that Lua CJSON refuses or reads otherwise. What it refuses in turn is left to the parser in decoding.py.
"""

from __future__ import annotations

import re
from functools import cache
from json import JSONDecoder

from moonlet.numeric.doubles import parse_double
from moonlet.runtime.limits.sizes import SLOT_SIZE, STRING_SIZE, TABLE_SIZE
from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.tables.table import Table, new_table
from moonlet.runtime.values import FALSE, TRUE
from moonlet.stdlib.modules.cjson.markers import NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from moonlet.runtime.state import State

LONGEST = 4096
DEEPEST = 10


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


# By whether the dialect has integers. If it has, Lua CJSON makes none.
_READERS = {
    True: JSONDecoder(strict=False, parse_constant=_refuse, parse_int=float).raw_decode,
    False: JSONDecoder(strict=False, parse_constant=_refuse, parse_int=parse_double).raw_decode,
}


def is_one_stretch(text: str) -> bool:
    return len(text) <= LONGEST and text.count("[") + text.count("{") <= DEEPEST


def end_of_stretch(text: str, start: int) -> int:
    """A member of an array or an object begins at `start`. As many whole members as make a stretch end here."""
    match = _members_pattern().match(text, start, start + LONGEST)
    return match.end() if match else start


@cache
def _members_pattern() -> re.Pattern[str]:
    """It only pairs quotes and brackets. It gives up below `DEEPEST`, which bounds how often any text is looked at."""
    string = r'"[^"\\]*+(?>(?:\\.[^"\\]*+)*)"'
    inside = rf'[^"\[\]{{}}]*+(?>(?:{string}[^"\[\]{{}}]*+)*)'
    for _ in range(DEEPEST - 1):
        inside = rf'[^"\[\]{{}}]*+(?>(?:(?:{string}|[\[{{]{inside}[\]}}])[^"\[\]{{}}]*+)*)'
    member = rf'(?>(?:[^",\[\]{{}}]++|{string}|[\[{{]{inside}[\]}}])+)(?=[,\]}}])'
    return re.compile(rf"{member}(?:,{member})*", re.DOTALL)


def read_stretch(state: State, text: str, array_metatable: Table | None) -> tuple[Any, int]:
    """The members of the array or object `text`, as a list or dict of Lua values, and how many numbers they hold.

    There are none if `json` refuses it. Tables have the default layout.
    """
    # `json` gives characters for these escapes, so the rest must be characters too, and all become bytes afterwards.
    is_unicode = "\\u" in text
    try:
        source = text.encode("latin-1").decode() if is_unicode else text
        members, end = _READERS[state.dialect.has_integers](source)
        if end == len(source):
            return members, _convert(state, text, members, is_unicode, array_metatable)
    except ValueError as error:
        pass_on_interruption(error)
    return (), 0


def _convert(state: State, text: str, members: Any, is_unicode: bool, array_metatable: Table | None) -> int:
    """Replace Python's values with Lua's, and count the numbers. A lone surrogate is a `ValueError`."""
    queue: list[tuple[Any, Any]] = [(members, None)]
    values = strings = numbers = 0
    for source, table in queue:
        values += len(source)
        is_object = type(source) is dict
        if is_object and is_unicode and not "".join(source).isascii():
            renamed = {key.encode().decode("latin-1"): value for key, value in source.items()}
            source.clear()
            source.update(renamed)
        for key, value in source.items() if is_object else enumerate(source):
            kind = type(value)
            if kind is str:
                strings += 1
                if is_unicode and not value.isascii():
                    source[key] = value.encode().decode("latin-1")
            elif kind is float or kind is int:
                numbers += 1
            elif kind is dict:
                source[key] = inner = new_table(0, 1)
                queue.append((value, inner))
            elif kind is list:
                source[key] = inner = new_table()
                inner.meta = array_metatable
                queue.append((value, inner))
            else:
                source[key] = NULL if value is None else TRUE if value else FALSE
        if is_object:
            strings += len(source)
        if table is not None:
            add_members(table, source)
    state.charge(values, TABLE_SIZE * (len(queue) - 1) + SLOT_SIZE * values + STRING_SIZE * strings + len(text))
    return numbers


def add_members(table: Table, members: Any) -> None:
    if type(members) is dict:
        table.hash.update(members)
    else:
        table.array += members
