"""The `utf8` library. Lua 5.3's UTF-8 is the standard's, except that it allows surrogates.

What other versions share takes a decoder, and the word by which their messages call the limits of a string.
"""

from __future__ import annotations

from moonlet.compiler.lexer import encode_code_point
from moonlet.numeric.arithmetic import MIN_INTEGER
from moonlet.runtime.calls.arguments import check_integer
from moonlet.runtime.calls.coercions import to_integer
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, NUMBER_SIZE, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.values import Native, Results, Value
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.pausing import Paused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeAlias

    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

    # Gives the codes of the characters that begin in `s[start:stop]`, and the offset after them. They end early at a
    # bad one. If Python can hold them all as characters, they come as a string.
    Decoder: TypeAlias = Callable[[State, str, int, int], tuple[str | Sequence[int], int]]

library = Library("utf8")

_CONSTANTS = {"charpattern": "[\x00-\x7f\xc2-\xf4][\x80-\xbf]*"}
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
CONTINUATIONS = frozenset(_CONTINUATION_BYTES.decode("latin-1"))
_MAX_CODE_POINT = 0x10FFFF
_MAX_CONTINUATIONS = 3
_CODES_PER_STEP = 4
# Long strings are decoded in pieces, so that limits are checked on the way.
_PIECE_SIZE = 1 << 16


def open_library(state: State) -> Table:
    return state.new_record(library.functions | _CONSTANTS)


def _absolute(position: int, s: str) -> int:
    return position if position >= 0 else max(len(s) + position + 1, 0)


def decode_standard(state: State, s: str, start: int, stop: int, errors: str = "surrogatepass") -> tuple[str, int]:
    """A `Decoder`, by Python's codec."""
    end = stop
    while end < stop + _MAX_CONTINUATIONS and s[end : end + 1] in CONTINUATIONS:
        end += 1
    data = s[start:end].encode("latin-1")
    try:
        return data.decode("utf-8", errors), end
    except UnicodeDecodeError as error:
        return data[: error.start].decode("utf-8", errors), start + error.start


def make_char(greatest: int) -> Callable[..., str]:
    def char(state: State, *codes: Value) -> str:
        if len(codes) == 1 and type(code := codes[0]) is int and 0 <= code <= _MAX_CODE_POINT:
            characters = chr(code)
        else:
            state.charge(len(codes) // _CODES_PER_STEP)
            try:
                characters = "".join(map(chr, codes))
            except (TypeError, ValueError, OverflowError) as error:
                pass_on_interruption(error)
                return paid(
                    state,
                    "".join([_encoded(state, code, position, greatest) for position, code in enumerate(codes, 1)]),
                )
        state.allocate(STRING_SIZE + len(codes) * (1 + _MAX_CONTINUATIONS))
        return characters.encode("utf-8", "surrogatepass").decode("latin-1")

    return char


def _encoded(state: State, value: Value, position: int, greatest: int) -> str:
    state.charge(1)
    code = check_integer(value, position, state.dialect)
    if not 0 <= code <= greatest:
        raise ArgumentError(position, "value out of range")
    return encode_code_point(code)


library.function(make_char(_MAX_CODE_POINT))


@library.function
def codepoint(state: State, s: str, i: int = 1, j: int | None = None) -> Results:
    return code_points(state, s, i, j, decode_standard, "range")


def code_points(state: State, s: str, i: int, j: int | None, decode: Decoder, limits: str) -> Results:
    low = _absolute(i, s)
    high = low if j is None else _absolute(j, s)
    if low < 1:
        raise ArgumentError(2, f"out of {limits}")
    if high > len(s):
        raise ArgumentError(3, f"out of {limits}")
    if low > high:
        return ()
    count = high - low + 1
    if count >= MAX_HEIGHT:
        raise LibraryError("stack overflow (string slice too long)")
    state.charge(count * ARRAY_SLOT_SIZE // BYTES_PER_STEP, (count - 1) * (ARRAY_SLOT_SIZE + NUMBER_SIZE))
    characters, end = decode(state, s, low - 1, high)
    if end < high:
        raise LibraryError("invalid UTF-8 code")
    return tuple(map(ord, characters) if isinstance(characters, str) else characters)


@library.function
def len_(state: State, s: str, i: int = 1, j: int = -1) -> Results | Resumable:
    return character_count(state, s, i, j, decode_standard, "string")


def character_count(state: State, s: str, i: int, j: int, decode: Decoder, limits: str) -> Results | Resumable:
    start, stop = _absolute(i, s) - 1, _absolute(j, s)
    if not 0 <= start <= len(s):
        raise ArgumentError(2, f"initial position out of {limits}")
    if stop > len(s):
        raise ArgumentError(3, f"final position out of {limits}")
    outcome = _count_characters(state, decode, s, start, stop, 0)
    return outcome.finish() if type(outcome) is Paused else outcome


def _count_characters(state: State, decode: Decoder, s: str, start: int, stop: int, count: int) -> Results | Paused:
    while start < stop:
        if state.meter.wants_turn:
            return Paused(_count_characters, state, decode, s, start, stop, count)
        piece_end = min(start + _PIECE_SIZE, stop)
        state.charge((piece_end - start) // BYTES_PER_STEP)
        characters, start = decode(state, s, start, piece_end)
        if start < piece_end:
            return None, start + 1
        count += len(characters)
    return count


def _count_starts(state: State, piece: str) -> int:
    state.charge(1 + len(piece) // BYTES_PER_STEP)
    return len(piece.encode("latin-1").translate(None, _CONTINUATION_BYTES))


def make_offset(limits: str) -> Callable[..., Value]:
    def offset(state: State, s: str, n: int, i: int | None = None) -> Value:
        position = (0 if n >= 0 else len(s)) if i is None else _absolute(i, s) - 1
        if not 0 <= position <= len(s):
            raise ArgumentError(3, f"position out of {limits}")
        if n == 0:
            while position > 0 and s[position : position + 1] in CONTINUATIONS:
                state.charge(1)
                position -= 1
            return position + 1
        if s[position : position + 1] in CONTINUATIONS:
            raise LibraryError("initial position is a continuation byte")
        # Moving n characters takes at least n bytes. Both ends of the string count as the start of a character.
        while n > 1 and position < len(s):
            target = min(position + n - 1, len(s))
            n -= _count_starts(state, s[position + 1 : target + 1]) + (target == len(s))
            position = target
        while n < 0 and position > 0:
            target = max(position + n, 0)
            n += _count_starts(state, s[target or 1 : position]) + (target == 0)
            position = target
        return position + 1 if 0 <= n <= 1 else None

    return offset


library.function(make_offset("range"))


def make_iterator(errors: str, restarts: bool = False, decode_unusual: Decoder | None = None) -> Native:
    """`errors` is for Python's codec, and `decode_unusual` gives the codes of what that refuses.

    If it `restarts`, any position before the first means the very first byte, but for the least, which wraps.
    """

    def next_code(state: State, s: str, previous: Value = None) -> Results:
        position = previous if type(previous) is int else to_integer(previous, state.dialect) or 0
        length = len(s)
        if position <= 0 and restarts and position != MIN_INTEGER:
            position = 0
        elif position < 0:
            return ()
        else:
            while position < length and s[position] in CONTINUATIONS:
                if state.meter.is_counting:
                    state.charge(1)
                position += 1
        if position >= length:
            return ()
        end = position + 1
        code = ord(s[position])
        if code < 0x80 and (end == length or s[end] not in CONTINUATIONS):
            return end, code
        end += 1 if code < 0xE0 else 2 if code < 0xF0 else 3
        if code >= 0x80 and (end >= length or s[end] not in CONTINUATIONS):
            try:
                return position + 1, ord(s[position:end].encode("latin-1").decode("utf-8", errors))
            except UnicodeDecodeError as error:
                pass_on_interruption(error)
        if decode_unusual is not None:
            unusual, end = decode_unusual(state, s, position, position + 1)
            if unusual and s[end : end + 1] not in CONTINUATIONS:
                return position + 1, unusual[0]
        raise LibraryError("invalid UTF-8 code")

    return Native(library.builtin(next_code))


NEXT_CODE = make_iterator("surrogatepass", restarts=True)


@library.function
def codes(s: str) -> Results:
    return NEXT_CODE, s, 0
