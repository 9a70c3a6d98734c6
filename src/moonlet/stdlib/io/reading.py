"""The formats of `read`. How much a read will bring is not known beforehand, so it is paid for piece by piece."""

from __future__ import annotations

import functools
import re

from moonlet.numeric.numerals import HEXADECIMAL_DIGITS, WHITESPACE, parse_number
from moonlet.runtime.calls.arguments import check_integer, check_string
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.stdlib.io.system import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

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


def _read_count(state: State, stream: Stream, count: int) -> str | None:
    if count < 0:
        raise LibraryError("not enough memory for buffer allocation")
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


def _read_number(state: State, stream: Stream) -> int | float | None:
    found = stream.read_match(_plain_numeral())
    if found is None:
        return _read_any_number(state, stream)
    text = found[0]
    if state.meter.is_counting:
        state.meter.charge(len(text))  # The same either way, since what has been read ahead is a matter of chance.
    return float(text) if found.lastindex else int(text)


def _read_any_number(state: State, stream: Stream) -> int | float | None:
    """Takes the longest text that could begin a numeral, and does not put it back if it is none."""
    numeral = ""
    is_too_long = False

    def take(allowed: str) -> bool:
        nonlocal numeral, is_too_long
        character = stream.peek()
        if not character or character not in allowed:
            return False
        if len(numeral) == _MAX_NUMERAL_LENGTH:
            is_too_long = True
            return False
        numeral += stream.read_some(1)
        return True

    def take_digits(digits: str) -> bool:
        start = len(numeral)
        while take(digits):
            pass
        return len(numeral) > start

    while (character := stream.peek()) and character in WHITESPACE:
        state.charge(1)
        stream.read_some(1)
    take("+-")
    starts_with_zero = take("0")
    is_hexadecimal = starts_with_zero and take("xX")
    digits = HEXADECIMAL_DIGITS if is_hexadecimal else _DIGITS
    has_digits = take_digits(digits) or (starts_with_zero and not is_hexadecimal)
    if take(".") and take_digits(digits):
        has_digits = True
    if has_digits and take("pP" if is_hexadecimal else "eE"):
        take("+-")
        take_digits(_DIGITS)
    state.charge(len(numeral))
    return None if is_too_long else parse_number(numeral)


def _read_one(state: State, stream: Stream, form: Value, position: int) -> Value:
    if type(form) is int or type(form) is float:
        return _read_count(state, stream, check_integer(form, position, state.dialect))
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


def read_formats(state: State, stream: Stream, formats: Sequence[Value], first_position: int) -> Results:
    """The results of `read`, always as a tuple. They stop at the first format that finds nothing."""
    values: list[Value] = []
    try:
        for form in formats or ("l",):
            if form in ("n", "*n"):
                value: Value = _read_number(state, stream)
            else:
                value = _read_one(state, stream, form, first_position + len(values))
            values.append(value)
            if value is None:
                break
    except OSError as error:
        return failure(error)
    return tuple(values)
