"""The tokens of JSON as Lua CJSON reads them, under the names that its messages give them."""

from __future__ import annotations

import re
from json.decoder import scanstring  # type: ignore[attr-defined]

from moonlet.numeric.doubles import parse_double
from moonlet.runtime.signals import Turn
from moonlet.runtime.values import FALSE, TRUE, Value
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.modules.markers import NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any, TypeAlias

    from moonlet.runtime.state import State

    # Its kind, its value, and where it starts and ends. The kind of a faulty one says what is wrong.
    Token: TypeAlias = tuple[str, Value, int, int]

# A number is whatever C's `strtod` reads, unless it starts with a point.
_TOKEN = re.compile(
    r"""[ \t\n\r]*+(?:
        (?P<T_COMMA>,) | (?P<T_COLON>:) | (?P<T_STRING>")
      | (?P<T_OBJ_BEGIN>\{) | (?P<T_OBJ_END>\}) | (?P<T_ARR_BEGIN>\[) | (?P<T_ARR_END>\])
      | (?P<T_BOOLEAN>true|false) | (?P<T_NULL>null) | (?P<T_END>\Z)
      | (?P<T_NUMBER>(?!\.)[-+]?(?i:
            0x(?:[\da-f]++\.?[\da-f]*+|\.[\da-f]++)(?:p[-+]?\d++)?
          | (?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?
          | inf(?:inity)? | nan(?:\(\w*+\))?
        ))
      | (?P<sign>[-+]) | (?P<other>)
    )""",
    re.VERBOSE | re.ASCII,
)
# What is refused without `decode_invalid_numbers`. That is less than JSON forbids: "1." and "-.5" pass.
_INVALID_NUMBER = re.compile(r"-?(?:0[\dx]|[in])|\+", re.ASCII | re.IGNORECASE)
# A bounded part of a string. A surrogate must be one of a pair.
_STRING_PART = re.compile(
    r"""(?: [^"\\]{1,256}+ | \\["\\/bfnrt]
          | \\u(?i:(?!d[89a-f])[\da-f]{4} | d[89ab][\da-f]{2}(?-i:\\u)d[c-f][\da-f]{2})
        ){0,256}""",
    re.VERBOSE | re.ASCII,
)
_CONSTANTS = {"true": TRUE, "false": FALSE, "null": NULL}


def read_token(state: State, text: str, position: int, allows_invalid_numbers: bool) -> Token:
    """For a string this is only the opening quote, from which `read_string` goes on."""
    match = _TOKEN.match(text, position)
    assert match and match.lastgroup
    kind = match.lastgroup
    start, end = match.span(kind)
    if kind == "T_NUMBER" or kind == "sign":
        if not allows_invalid_numbers and _INVALID_NUMBER.match(text, start):
            return "invalid number" if text[start] in "-0" else "invalid token", None, start, end
        number = parse_double(match[kind])
        if number is None:
            return "invalid number", None, start, end
        return kind, float(number) if state.dialect.has_integers else number, start, end
    return "invalid token" if kind == "other" else kind, _CONSTANTS.get(match[kind]), start, end


def read_string(state: State, text: str, start: int) -> Generator[Any, Any, Token]:
    string, position = Buffer(state), start + 1
    while (match := _STRING_PART.match(text, position)) and (part := match[0]):
        string.add_joined([_unescaped(part) if "\\" in part else part], "")
        position = match.end()
        if state.meter.wants_turn:
            yield Turn()
    if text.startswith('"', position):
        return "T_STRING", string.finish(), start, position + 1
    if position == len(text):
        return "unexpected end of string", None, position, position
    fault = "invalid unicode escape code" if text.startswith("\\u", position) else "invalid escape code"
    return fault, None, position, position


def _unescaped(part: str) -> str:
    """Escapes become UTF-8, and the bytes around them stay as they are, even if they are not UTF-8."""
    characters: str = scanstring(part.encode("latin-1").decode("utf-8", "surrogateescape") + '"', 0, False)[0]
    return characters.encode("utf-8", "surrogateescape").decode("latin-1")
