"""Lua 5.4's `utf8` library. It reads the standard's UTF-8, or when it is `lax` the original one of 31 bits."""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.values import Results
from moonlet.stdlib import utf8 as common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

_CONSTANTS = {"charpattern": "[\x00-\x7f\xc2-\xfd][\x80-\xbf]*"}
_MAX_CODE = 2**31 - 1
# By the number of bytes after the first. A smaller code has a shorter form, which is the only valid one.
_LEAST_CODES = (0, 0x80, 0x800, 0x10000, 0x200000, 0x4000000)
_STEPS_PER_CODE = 2

library = common.library.variant()
library.function(common.make_char(_MAX_CODE))
library.function(common.make_offset("bounds"))


def open_library(state: State) -> Table:
    return state.new_record(library.functions | _CONSTANTS)


def _decode_strict(state: State, s: str, start: int, stop: int) -> tuple[str, int]:
    return common.decode_standard(state, s, start, stop, "strict")


def _decode_lax(state: State, s: str, start: int, stop: int) -> tuple[str | Sequence[int], int]:
    characters, end = common.decode_standard(state, s, start, stop)
    return (characters, end) if end >= stop else _decode_one_by_one(state, s, start, stop)


def _decode_one_by_one(state: State, s: str, start: int, stop: int) -> tuple[Sequence[int], int]:
    codes = []
    while start < stop:
        state.charge(_STEPS_PER_CODE)
        code = ord(s[start])
        if code >= 0x80:
            # The first byte begins with a one for each byte of the character.
            count = 7 - (code ^ 0xFF).bit_length()
            rest = s[start + 1 : start + 1 + count]
            if not 0 < len(rest) == count < len(_LEAST_CODES) or not common.CONTINUATIONS.issuperset(rest):
                break
            code &= 0x3F >> count
            for byte in rest:
                code = code << 6 | ord(byte) & 0x3F
            if code < _LEAST_CODES[count]:
                break
            start += count
        codes.append(code)
        start += 1
    return codes, start


@library.function
def codepoint(state: State, s: str, i: int = 1, j: int | None = None, lax: bool = False) -> Results:
    return common.code_points(state, s, i, j, _decode_lax if lax else _decode_strict, "bounds")


@library.function
def len_(state: State, s: str, i: int = 1, j: int = -1, lax: bool = False) -> Results | Resumable:
    return common.character_count(state, s, i, j, _decode_lax if lax else _decode_strict, "bounds")


NEXT_STRICT = common.make_iterator("strict")
NEXT_LAX = common.make_iterator("surrogatepass", decode_unusual=_decode_one_by_one)


@library.function
def codes(s: str, lax: bool = False) -> Results:
    if s[:1] in common.CONTINUATIONS:
        raise ArgumentError(1, "invalid UTF-8 code")
    return NEXT_LAX if lax else NEXT_STRICT, s, 0
