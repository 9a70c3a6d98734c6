"""The `utf8` library. Lua 5.3's UTF-8 is the standard's, except that it allows surrogates."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import check_integer
from moonlet.runtime.calls.coercions import to_integer
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, NUMBER_SIZE, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.values import Native, Results, Value
from moonlet.stdlib.pausing import Paused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("utf8")

_CONSTANTS = {"charpattern": "[\x00-\x7f\xc2-\xf4][\x80-\xbf]*"}
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CONTINUATIONS = frozenset(_CONTINUATION_BYTES.decode("latin-1"))
_MAX_CODE_POINT = 0x10FFFF
_MAX_CONTINUATIONS = 3
_CODES_PER_STEP = 4
# Long strings are decoded in pieces, so that limits are checked on the way.
_PIECE_SIZE = 1 << 16


def open_library(state: State) -> Table:
    return state.new_record(library.functions | _CONSTANTS)


def _absolute(position: int, s: str) -> int:
    return position if position >= 0 else max(len(s) + position + 1, 0)


def _decode(s: str, start: int, stop: int) -> tuple[str, int]:
    """The characters that begin in `s[start:stop]`, and the offset after them. They end early at a bad one."""
    end = stop
    while end < stop + _MAX_CONTINUATIONS and s[end : end + 1] in _CONTINUATIONS:
        end += 1
    data = s[start:end].encode("latin-1")
    try:
        return data.decode("utf-8", "surrogatepass"), end
    except UnicodeDecodeError as error:
        return data[: error.start].decode("utf-8", "surrogatepass"), start + error.start


@library.function
def char(state: State, *codes: Value) -> str:
    if len(codes) == 1 and type(code := codes[0]) is int and 0 <= code <= _MAX_CODE_POINT:
        characters = chr(code)
    else:
        state.charge(len(codes) // _CODES_PER_STEP)
        try:
            characters = "".join(map(chr, codes))
        except (TypeError, ValueError, OverflowError) as error:
            pass_on_interruption(error)
            characters = "".join([_checked_character(state, code, position) for position, code in enumerate(codes, 1)])
    state.allocate(STRING_SIZE + len(codes) * (1 + _MAX_CONTINUATIONS))
    return characters.encode("utf-8", "surrogatepass").decode("latin-1")


def _checked_character(state: State, value: Value, position: int) -> str:
    state.charge(1)
    code = check_integer(value, position, state.dialect)
    if not 0 <= code <= _MAX_CODE_POINT:
        raise ArgumentError(position, "value out of range")
    return chr(code)


@library.function
def codepoint(state: State, s: str, i: int = 1, j: int | None = None) -> Results:
    low = _absolute(i, s)
    high = low if j is None else _absolute(j, s)
    if low < 1:
        raise ArgumentError(2, "out of range")
    if high > len(s):
        raise ArgumentError(3, "out of range")
    if low > high:
        return ()
    count = high - low + 1
    if count >= MAX_HEIGHT:
        raise LibraryError("stack overflow (string slice too long)")
    state.charge(count * ARRAY_SLOT_SIZE // BYTES_PER_STEP, (count - 1) * (ARRAY_SLOT_SIZE + NUMBER_SIZE))
    characters, end = _decode(s, low - 1, high)
    if end < high:
        raise LibraryError("invalid UTF-8 code")
    return tuple(map(ord, characters))


@library.function
def len_(state: State, s: str, i: int = 1, j: int = -1) -> Results | Resumable:
    start, stop = _absolute(i, s) - 1, _absolute(j, s)
    if not 0 <= start <= len(s):
        raise ArgumentError(2, "initial position out of string")
    if stop > len(s):
        raise ArgumentError(3, "final position out of string")
    outcome = _count_characters(state, s, start, stop, 0)
    return outcome.finish() if type(outcome) is Paused else outcome


def _count_characters(state: State, s: str, start: int, stop: int, count: int) -> Results | Paused:
    while start < stop:
        if state.meter.wants_turn:
            return Paused(_count_characters, state, s, start, stop, count)
        piece_end = min(start + _PIECE_SIZE, stop)
        state.charge((piece_end - start) // BYTES_PER_STEP)
        characters, start = _decode(s, start, piece_end)
        if start < piece_end:
            return None, start + 1
        count += len(characters)
    return count


def _count_starts(state: State, piece: str) -> int:
    state.charge(1 + len(piece) // BYTES_PER_STEP)
    return len(piece.encode("latin-1").translate(None, _CONTINUATION_BYTES))


@library.function
def offset(state: State, s: str, n: int, i: int | None = None) -> Value:
    position = (0 if n >= 0 else len(s)) if i is None else _absolute(i, s) - 1
    if not 0 <= position <= len(s):
        raise ArgumentError(3, "position out of range")
    if n == 0:
        while position > 0 and s[position : position + 1] in _CONTINUATIONS:
            state.charge(1)
            position -= 1
        return position + 1
    if s[position : position + 1] in _CONTINUATIONS:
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


def next_code(state: State, s: str, previous: Value = None) -> Results:
    position = previous if type(previous) is int else to_integer(previous, state.dialect) or 0
    length = len(s)
    if position <= 0:
        position = 0
    else:
        while position < length and s[position] in _CONTINUATIONS:
            if state.meter.is_counting:
                state.charge(1)
            position += 1
    if position >= length:
        return ()
    end = position + 1
    code = ord(s[position])
    if code < 0x80 and (end == length or s[end] not in _CONTINUATIONS):
        return end, code
    end += 1 if code < 0xE0 else 2 if code < 0xF0 else 3
    if code >= 0x80 and (end >= length or s[end] not in _CONTINUATIONS):
        try:
            return position + 1, ord(s[position:end].encode("latin-1").decode("utf-8", "surrogatepass"))
        except UnicodeDecodeError as error:
            pass_on_interruption(error)
    raise LibraryError("invalid UTF-8 code")


_NEXT_CODE = Native(library.builtin(next_code))


@library.function
def codes(s: str) -> Results:
    return _NEXT_CODE, s, 0
