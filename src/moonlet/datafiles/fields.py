"""Patterns for the usual fields of a constructor, so that Python takes one step for a field and not for each token.

They are only a short cut: what they do not match is read token by token, and that is also where errors are found.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from moonlet.datafiles.tokens import RESERVED_WORDS, SPACE

_PLAIN_STRING = r"""(?:"[^"\\\r\n]*+"|'[^'\\\r\n]*+')"""
_INTEGER = r"-?+\d{1,18}+"  # More digits may not fit in 64 bits.
_END = rf"{SPACE}(?:[,;]|(?=\}}))"
_NAME = rf"(?=[A-Za-z_])(?!(?:{'|'.join(RESERVED_WORDS)})\b)\w++"
_KEY = rf"""
    (?: (?: ({_NAME} | \[\s*+{_PLAIN_STRING}\s*+\]) | \[\s*+({_INTEGER})\s*+\] ) \s*+={SPACE} | )
"""
# With only the escapes that mean the same in Python.
_ESCAPED_STRING = r"""(?>"[^"\\\r\n]*+(?:\\[abfnrtv\\"'][^"\\\r\n]*+){1,100000}")"""
_SCALAR = rf"""
    (?: ({_PLAIN_STRING})
      | ({_INTEGER})
      | (-?+\d++(?:\.\d*+(?:[eE][-+]?+\d++)?|[eE][-+]?+\d++))
      | (true|false|nil)
      | ({_ESCAPED_STRING})
      | (0[xX][0-9a-fA-F]{{1,15}}+)
      | \[\[\n?+([^\]\r]{{0,1000}}+)\]\]
    )
"""
# One field and its separator, or the start of a field that is a table, or the end of one, or else nothing.
FIELD = re.compile(rf"{SPACE} (?: {_KEY} (?: {_SCALAR}{_END} | (\{{) ) | (\}}){_END} | )", re.ASCII | re.VERBOSE)
# Its groups. The last one that took part tells what was found.
TEXT_KEY, INTEGER_KEY, PLAIN, INTEGER, FLOAT, WORD, ESCAPED, HEXADECIMAL, LONG, OPENING, CLOSING = range(1, 12)
WORDS = {"true": True, "false": False, "nil": None}

_JSON_NUMBERS = re.compile(
    r"(?:[ \t\r\n]*+-?+(?:0|[1-9]\d{0,17}+)(?:\.\d++)?(?:[eE][-+]?+\d++)?,){4,4096}",
    re.ASCII,
)


def unescape(quoted: str) -> str:
    """The Lua string that the group ESCAPED spells."""
    return quoted[1:-1].encode("latin-1").decode("unicode_escape")


def read_numbers(source: str, position: int, items: list[Any]) -> int:
    """Add to `items` a run of numbers that JSON spells alike, if there is one. Returns the position after it."""
    run = _JSON_NUMBERS.match(source, position)
    if not run:
        return position
    items += json.loads(f"[{run[0][:-1]}]")
    return run.end()


class Keys(dict[str, str | bytes]):
    """What the group TEXT_KEY spells. Records repeat their keys, and so come to share them."""

    def __init__(self, decode: Callable[[str], str | bytes]) -> None:
        self._decode = decode

    def __missing__(self, text: str) -> str | bytes:
        key = self[text] = self._decode(text[1:-1].strip()[1:-1] if text[0] == "[" else text)
        return key
