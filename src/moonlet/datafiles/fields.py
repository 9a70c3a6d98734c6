"""Patterns for the usual fields of a constructor, so that Python takes one step for a field and not for each token.

They are only a short cut: what they do not match is read token by token, and that is also where errors are found.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from moonlet.compiler.lexer import Lexer
from moonlet.datafiles.tokens import RESERVED_WORDS, SPACE
from moonlet.dialects import LUA_53
from moonlet.numeric.arithmetic import negate

# Only those that are valid, and of which there are few.
_ESCAPE = r"""\\(?>[abfnrtv\\"']|\n\r?|\r\n?|[01]\d\d|2[0-4]\d|25[0-5]|\d\d?(?!\d)|x[0-9a-fA-F]{2})"""
_PLAIN_STRING = r"""(?:"[^"\\\r\n]*+"|'[^'\\\r\n]*+')"""
# `re` needs memory for each repetition, hence the bound.
_ESCAPED_STRING = rf"""
    (?> "[^"\\\r\n]*+ (?:{_ESCAPE}[^"\\\r\n]*+){{1,100000}} "
      | '[^'\\\r\n]*+ (?:{_ESCAPE}[^'\\\r\n]*+){{1,100000}} '
    )
"""
_INTEGER = r"-?+\d{1,18}+"  # More digits may not fit in 64 bits.
_END = rf"{SPACE}(?:[,;]|(?=\}}))"
_NAME = rf"(?=[A-Za-z_])(?!(?:{'|'.join(RESERVED_WORDS)})\b)\w++"
_KEY = rf"""
    (?: (?: ({_NAME} | \[\s*+(?:{_PLAIN_STRING}|{_ESCAPED_STRING})\s*+\])
          | \[\s*+({_INTEGER}(?:\.\d++)?)\s*+\]
        ) \s*+={SPACE}
      |
    )
"""
_SIMPLE_VALUE = rf"""
    (?: ({_PLAIN_STRING})
      | ({_INTEGER})
      | (-?+\d++(?:\.\d*+(?:[eE][-+]?+\d++)?|[eE][-+]?+\d++))
      | (true|false|nil)
      | (\{{\s*+\}})
      | ({_ESCAPED_STRING})
      | (-?+(?:0[xX][0-9a-fA-F]++(?:\.[0-9a-fA-F]*+)?(?:[pP][-+]?+\d++)?|\d++))
      | (?>\[\[\n?+([^\r]{{0,1000}}?)\]\])
    )
"""
# One field and its separator, or the start of a field that is a table, or the end of one, or else nothing.
FIELD = re.compile(
    rf"{SPACE} (?: {_KEY} (?: {_SIMPLE_VALUE}{_END} | (\{{) ) | (\}}){_END} | )",
    re.ASCII | re.VERBOSE,
)
# Its groups. The last one that took part tells what was found.
TEXT_KEY, NUMBER_KEY, PLAIN, INTEGER, FLOAT, WORD, EMPTY, ESCAPED, OTHER_NUMBER, LONG, OPENING, CLOSING = range(1, 13)
WORDS = {"true": True, "false": False, "nil": None}

_split_at_escapes = re.compile(f"({_ESCAPE})", re.ASCII).split
_JSON_NUMBERS = re.compile(
    r"(?:[ \t\r\n]*+-?+(?:0|[1-9]\d{0,17}+)(?:\.\d++)?(?:[eE][-+]?+\d++)?,){4,4096}",
    re.ASCII,
)


@cache
def _meaning_of(escape: str) -> str:
    _, _, character = Lexer(f'"{escape}"', "", None, LUA_53).read_batch().pop()
    return str(character)


def unescape(quoted: str) -> str:
    """The Lua string that the group PLAIN or ESCAPED spells."""
    pieces = _split_at_escapes(quoted[1:-1])
    pieces[1::2] = map(_meaning_of, pieces[1::2])
    return "".join(pieces)


def other_number(text: str) -> int | float:
    """What the group OTHER_NUMBER spells. In source, a sign is an operator and no part of the numeral."""
    number = LUA_53.numbers.parse(text.removeprefix("-"))
    assert number is not None
    return negate(number) if text[0] == "-" else number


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
        key = self[text] = self._decode(unescape(text[1:-1].strip()) if text[0] == "[" else text)
        return key
