"""Lua 5.1's `string.format`. C casts a double for an integer directive, and what it prints ends at a zero byte."""

from __future__ import annotations

from moonlet.numeric.doubles import truncate
from moonlet.runtime.calls.arguments import check_float, check_string
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.stdlib.string.directives import Directive, Format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value

# A string this long is copied whole, zeros and all, unless there is a precision.
_LONG_STRING = 100
# The backslash comes first, because the others add more.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\\n", "\r": "\\r", "\0": "\\000"}
_ESCAPES_PER_STEP = 4


class _Directive(Directive):
    __slots__ = ()

    letters = "diuoxXeEfgGcqs"

    def __init__(self, preceding: str, flags: str, width: str, precision: str | None, letter: str) -> None:
        super().__init__(preceding, flags, width, precision, letter)
        self.minds_zeros = True

    def truncates(self, number: float) -> bool:
        return not self.is_float and (0.0 if self.is_unsigned else -(2.0**63)) <= number < 2.0**63

    def needs_text(self, value: Value) -> bool:
        return False

    def convert(self, state: State, value: Value, position: int) -> str:
        if self.fault or self.letter not in "scuoxX":
            return super().convert(state, value, position)
        if self.letter == "s":
            text = check_string(value, position, state.dialect)
            if self.precision is None and len(text) >= _LONG_STRING:
                return text
            return self._pad("", text[: self.precision].partition("\0")[0])
        number = check_float(value, position, state.dialect)
        if self.letter == "c":
            code = int(number) & 0xFF if abs(number) < 2.0**31 else 0
            return self._pad("", chr(code)).partition("\0")[0]
        # x86-64 has only the signed conversion, so C does the upper half of the range apart.
        return self._integer(truncate(number - 2.0**63) + 2**63 if number >= 2.0**63 else truncate(number))

    def _shown_letter(self) -> str:
        return self.letter.strip("\0")

    def _literal(self, state: State, value: Value, position: int) -> str:
        text = check_string(value, position, state.dialect)
        state.charge(len(text) // BYTES_PER_STEP)
        for character, escape in _ESCAPES.items():
            if count := text.count(character):
                length = len(text) + count * (len(escape) - 1)
                state.charge(count // _ESCAPES_PER_STEP + length // BYTES_PER_STEP, length)
                text = text.replace(character, escape)
        return f'"{text}"'


class Format51(Format):
    __slots__ = ()

    directive_class = _Directive
