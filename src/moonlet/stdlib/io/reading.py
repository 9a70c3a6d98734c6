"""The formats of `read`. How much a read will bring is not known beforehand, so it is paid for piece by piece."""

from __future__ import annotations

import functools
import re

from moonlet.numeric.numerals import HEXADECIMAL_DIGITS, WHITESPACE, parse_number
from moonlet.runtime.calls.arguments import check_integer, check_string
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.system import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from moonlet.runtime.state import State
    from moonlet.runtime.values import Results, Value
    from moonlet.stdlib.io.streams import Stream

_LARGEST_PIECE = 1 << 16
_MAX_NUMERAL_LENGTH = 200
_DIGITS = "0123456789"


class _Text:
    """A long string being read. Its cost depends on its length alone, not on the pieces that it came in."""

    __slots__ = ("pieces", "size", "state")

    def __init__(self, state: State) -> None:
        self.state = state
        self.pieces: list[str] = []
        self.size = 0

    def add(self, piece: str) -> None:
        self.state.charge((self.size % BYTES_PER_STEP + len(piece)) // BYTES_PER_STEP, len(piece))
        self.pieces.append(piece)
        self.size += len(piece)

    def whole(self) -> str:
        self.state.memory.pay_for_joining(self.size)
        return "".join(self.pieces)


def read_line(state: State, stream: Stream) -> str:
    """The next line with its newline, if it has one. At the end of the file it is empty."""
    piece = stream.read_part_of_line()
    if piece[-1:] == "\n":
        state.charge(len(piece) // BYTES_PER_STEP, STRING_SIZE + len(piece))
        return piece
    text = _Text(state)
    while piece:
        text.add(piece)
        piece = "" if piece[-1] == "\n" else stream.read_part_of_line()
    return text.whole()


def read_all(state: State, stream: Stream) -> str:
    text = _Text(state)
    while piece := stream.read_some(_LARGEST_PIECE):
        text.add(piece)
    return text.whole()


def read_count(state: State, stream: Stream, count: int) -> str | None:
    if count < 0:
        raise files_of(state).complaints.huge_count()
    if count == 0:
        return "" if stream.peek() else None
    text = _Text(state)
    while text.size < count and (piece := stream.read_some(min(count - text.size, _LARGEST_PIECE))):
        text.add(piece)
    return text.whole() or None


@functools.cache
def _plain_numeral() -> re.Pattern[str]:
    """An integer that fits or, with its group, a float; and after it something that cannot be more of it."""
    return re.compile(rf"[{WHITESPACE}]*+-?[0-9]{{1,18}}+(\.[0-9]{{1,40}}+)?(?=[^0-9.eExX])")


def read_plain_numeral(state: State, stream: Stream) -> re.Match[str] | None:
    """A short cut, for a usual numeral that has been read ahead."""
    found = stream.read_match(_plain_numeral())
    if found is not None and state.meter.is_counting:
        state.meter.charge(len(found[0]))  # The same either way, since what has been read ahead is a matter of chance.
    return found


class Numeral:
    """Text taken from a stream, after any spaces, for as long as it could begin a numeral. None is put back."""

    __slots__ = ("_characters", "_limit", "_state", "_stream", "is_too_long")

    def __init__(self, state: State, stream: Stream, limit: int | None = None) -> None:
        self._state = state
        self._stream = stream
        self._limit = limit
        self._characters: list[str] = []
        self.is_too_long = False
        while (character := stream.peek()) and character in WHITESPACE:
            state.charge(1)
            stream.read_some(1)

    def text(self) -> str:
        return "".join(self._characters)

    def take(self, allowed: str) -> bool:
        character = self._stream.peek()
        if not character or character not in allowed:
            return False
        if len(self._characters) == self._limit:
            self.is_too_long = True
            return False
        self._state.charge(1, ARRAY_SLOT_SIZE)
        self._characters.append(self._stream.read_some(1))
        return True

    def take_magnitude(self) -> None:
        """All that follows the sign."""
        starts_with_zero = self.take("0")
        is_hexadecimal = starts_with_zero and self.take("xX")
        digits = HEXADECIMAL_DIGITS if is_hexadecimal else _DIGITS
        has_digits = self._take_digits(digits) or (starts_with_zero and not is_hexadecimal)
        if self.take(".") and self._take_digits(digits):
            has_digits = True
        if has_digits and self.take("pP" if is_hexadecimal else "eE"):
            self.take("+-")
            self._take_digits(_DIGITS)

    def _take_digits(self, digits: str) -> bool:
        start = len(self._characters)
        while self.take(digits):
            pass
        return len(self._characters) > start


def _read_number(state: State, stream: Stream) -> int | float | None:
    if (found := read_plain_numeral(state, stream)) is not None:
        return float(found[0]) if found.lastindex else int(found[0])
    numeral = Numeral(state, stream, _MAX_NUMERAL_LENGTH)
    numeral.take("+-")
    numeral.take_magnitude()
    return None if numeral.is_too_long else parse_number(numeral.text())


def _read_one(state: State, stream: Stream, form: Value, position: int) -> Value:
    if form in ("n", "*n"):
        return _read_number(state, stream)
    if type(form) is int or type(form) is float:
        return read_count(state, stream, check_integer(form, position, state.dialect))
    letter = check_string(form, position, state.dialect).removeprefix("*")[:1]
    if letter == "l":
        line = read_line(state, stream)
        return line.removesuffix("\n") if line else None
    if letter == "L":
        return read_line(state, stream) or None
    if letter == "n":
        return _read_number(state, stream)
    if letter == "a":
        return read_all(state, stream)
    raise ArgumentError(position, "invalid format")


def read_formats(
    state: State,
    stream: Stream,
    formats: Sequence[Value],
    first_position: int,
    read_one: Callable[[State, Stream, Value, int], Value] = _read_one,
) -> Results:
    """The results of `read`, always as a tuple. They stop at the first format that finds nothing."""
    values: list[Value] = []
    try:
        for form in formats or ("*l",):
            value = read_one(state, stream, form, first_position + len(values))
            values.append(value)
            if value is None:
                break
    except OSError as error:
        return failure(error)
    return tuple(values)
