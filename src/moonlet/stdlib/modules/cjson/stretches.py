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
from moonlet.runtime.tables.table import NO_ARRAY, Table, refill
from moonlet.runtime.values import FALSE, TRUE
from moonlet.stdlib.modules.markers import NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from moonlet.runtime.state import State

LONGEST = 4096
DEEPEST = 10

# A first half with no second after it, or a second with no first before it. For text without escaped backslashes.
_LONE_SURROGATE = re.compile(r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<!\\u[dD][89abAB]..\\u..))")


def _refuse(constant: str) -> NoReturn:
    """Whether NaN and Infinity are allowed is a setting."""
    raise ValueError(constant)


# By whether the dialect has integers. Lua CJSON makes only floats, but in 5.1 a whole one is best kept as an `int`.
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
    """It only pairs quotes and brackets. It gives up below `DEEPEST`, which bounds how often any text is looked at.

    Each level is a single group, because `re` recurses to compile one, and little of Python's stack may be left.
    """
    string = r'"[^"\\]*+(?:\\.[^"\\]*+)*"'
    other = r'[^"\[\]{}]++'
    opener, closer = r"[\[{]", r"[\]}]"
    container = f"{opener}(?:{other}|{string})*{closer}"
    for _ in range(DEEPEST - 1):
        container = f"{opener}(?:{other}|{string}|{container})*{closer}"
    other_than_comma = r'[^",\[\]{}]++'
    member = f"(?>(?:{other_than_comma}|{string}|{container})+)(?=,|{closer})"
    return re.compile(f"{member}(?:,{member})*", re.DOTALL)


def read_stretch(state: State, text: str, array_metatable: Table | None) -> tuple[Any, int]:
    """The members of the array or object `text`, as a list or dict of Lua values, and how many numbers they hold.

    There are none if `json` refuses it. Tables have the default layout.
    """
    # `json` gives characters for these escapes, so the rest must be characters too, and all become bytes afterwards.
    is_unicode = "\\u" in text
    if is_unicode and _LONE_SURROGATE.search(text.replace("\\\\", "  ")):
        return (), 0
    try:
        source = text.encode("latin-1").decode() if is_unicode else text
        members, end = _READERS[state.dialect.has_integers](source)
    except ValueError as error:
        pass_on_interruption(error)
        return (), 0
    if end < len(source):
        return (), 0
    return members, _convert(state, text, members, is_unicode, array_metatable)


def _convert(state: State, text: str, members: Any, is_unicode: bool, array_metatable: Table | None) -> int:
    """Replace Python's values with Lua's, and count the numbers.

    Each list and dict inside `members` becomes a part of its table, so nothing is copied. The tables are paid for
    afterwards, since a stretch has few.
    """
    queue = [members]
    values = numbers = 0
    for source in queue:
        values += len(source)
        if type(source) is list:
            items: Any = enumerate(source)
        else:
            if is_unicode and not "".join(source).isascii():
                refill(source, {key.encode().decode("latin-1"): value for key, value in source.items()})
            items = source.items()
        for key, value in items:
            kind = type(value)
            if kind is str:
                if is_unicode and not value.isascii():
                    source[key] = value.encode().decode("latin-1")
            elif kind is float or kind is int:
                numbers += 1
            elif kind is dict:
                source[key] = table = Table()
                table.array = NO_ARRAY
                table.hash = table.__dict__ = value
                table.meta = table.side_notes = None
                queue.append(value)
            elif kind is list:
                source[key] = table = Table()
                table.array = value
                table.hash = table.__dict__ = {}
                table.meta, table.side_notes = array_metatable, None
                queue.append(value)
            else:
                source[key] = NULL if value is None else TRUE if value else FALSE
        if type(source) is list and source is not members:
            source.insert(0, None)  # A table's array starts at 1.
    strings = text.count('"') // 2
    state.charge(values, TABLE_SIZE * (len(queue) - 1) + SLOT_SIZE * values + STRING_SIZE * strings + len(text))
    return numbers
