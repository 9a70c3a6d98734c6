"""The formats of Lua 5.1's `read`, which leaves lines to C's `fgets` and numbers to its `fscanf`."""

from __future__ import annotations

from moonlet.numeric.doubles import parse_double, truncate
from moonlet.runtime.signals import ArgumentError
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.io import reading as common
from moonlet.stdlib.io.system import c_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value
    from moonlet.stdlib.io.streams import Stream


def read_line(state: State, stream: Stream) -> str | None:
    """A zero byte hides the rest of its line, newline and all, so the next line is joined on."""
    line = common.read_line(state, stream)
    if "\0" in line:
        buffer = Buffer(state)
        add = buffer.adder()
        while "\0" in line:
            add(c_string(line))
            line = common.read_line(state, stream)
        add(line)
        line = buffer.finish()
    return line.removesuffix("\n") if line else None


def _read_number(state: State, stream: Stream) -> int | float | None:
    if (found := common.read_plain_numeral(state, stream)) is not None:
        return parse_double(found[0])
    numeral = common.Numeral(state, stream)
    numeral.take("+-")
    if numeral.take("nN"):
        _take_word(numeral, stream, "an")
    elif numeral.take("iI"):
        if _take_word(numeral, stream, "nf") and numeral.take("iI"):
            _take_word(numeral, stream, "nity")
    else:
        numeral.take_magnitude()
    return parse_double(_completed(numeral.text()))


def _take_word(numeral: common.Numeral, stream: Stream, word: str) -> bool:
    """A character that does not match is lost."""
    if all(numeral.take(letter + letter.upper()) for letter in word):
        return True
    stream.read_some(1)
    return False


def _completed(text: str) -> str:
    """An exponent may lack its digits, and so may a hexadecimal numeral that has a point."""
    lower = text.lower()
    return text + "0" if lower.endswith(("e+", "e-", "p+", "p-", "x.", "p" if "x" in lower else "e")) else text


def read_one(state: State, stream: Stream, form: Value, position: int) -> Value:
    if type(form) is int or type(form) is float:
        return common.read_count(state, stream, truncate(form) % 2**64)
    if type(form) is not str or not form.startswith("*"):
        raise ArgumentError(position, "invalid option")
    letter = form[1:2]
    if letter == "l":
        return read_line(state, stream)
    if letter == "n":
        return _read_number(state, stream)
    if letter == "a":
        return common.read_all(state, stream)
    raise ArgumentError(position, "invalid format")
