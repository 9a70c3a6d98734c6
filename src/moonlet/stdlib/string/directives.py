"""The directives of `string.format`, with the meaning that C's `printf` gives them."""

from __future__ import annotations

import math
import re

from moonlet.numeric.arithmetic import MIN_INTEGER, UNSIGNED_MASK
from moonlet.runtime.calls.arguments import check_float, check_integer
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.values import Boolean, Value
from moonlet.stdlib.buffer import Buffer
from moonlet.stdlib.string.cache import LONGEST_CACHED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.stdlib.string.cache import PayForItem

_MAX_FLAGS = 5
_USUAL_NUMBER_LENGTH = 8
_INTEGER_BASES = {"d": "d", "i": "d", "u": "d", "o": "o", "x": "x", "X": "X"}
_FLOAT_LETTERS = frozenset("aAeEfgG")
_FRACTION_DIGITS = 13

# A control character is written in full where a digit follows.
_NEEDS_ESCAPE = r'["\\\n]|[\x00-\x1f\x7f][0-9]?'


def show_character(character: str) -> str:
    """A character of a format, as an error message gives it."""
    return character if " " <= character <= "~" else f"<\\{ord(character)}>"


class Directive:
    """One `%...`, with the text before it. A malformed one is an error only once it is reached."""

    __slots__ = (
        "fault",
        "flags",
        "is_float",
        "is_modified",
        "is_unsigned",
        "letter",
        "minds_zeros",
        "preceding",
        "precision",
        "width",
    )

    letters = "diuoxXaAeEfgGcqs"

    def __init__(self, preceding: str, flags: str, width: str, precision: str | None, letter: str) -> None:
        self.preceding = preceding
        self.flags = flags
        self.width = int(width or 0)
        self.precision = None if precision is None else int(precision or 0)
        self.letter = letter or "\0"
        self.is_modified = bool(flags or width) or precision is not None
        self.is_unsigned = self.letter in "uoxX"
        self.is_float = letter in _FLOAT_LETTERS
        # Whether a zero byte in a string is anything but one more character to `%s`.
        self.minds_zeros = self.is_modified
        self.fault = self._find_fault()

    def suits_python(self) -> bool:
        """Whether Python reads it as C does, given a finite float, or an integer that needs no wrapping."""
        if self.fault:
            return False
        if self.is_float:
            return self.letter not in "aA"
        if self.is_unsigned:
            return self.precision is None and not self.flags.strip("-0")
        return self.precision is None and self.letter in "dis"

    def truncates(self, number: float) -> bool:
        """Whether an integer directive would just drop the fraction of this float."""
        return False

    def needs_text(self, value: Value) -> bool:
        """Whether the value goes through `tostring` and `fit_text`, rather than `convert`."""
        if self.fault:
            return False
        return self.letter == "s" or (self.letter == "q" and (value is None or type(value) is Boolean))

    def fit_text(self, text: str, position: int) -> str:
        if not self.is_modified or self.letter == "q":
            return text
        if "\0" in text:
            raise ArgumentError(position, "string contains zeros")
        return self._pad("", text[: self.precision])

    def convert(self, state: State, value: Value, position: int) -> str:
        if self.fault:
            raise LibraryError(self.fault)
        if self.letter in _INTEGER_BASES:
            return self._integer(check_integer(value, position, state.dialect))
        if self.is_float:
            return self._float(check_float(value, position, state.dialect))
        if self.letter == "c":
            return self._pad("", chr(check_integer(value, position, state.dialect) & 0xFF))
        return self._literal(state, value, position)

    def _find_fault(self) -> str | None:
        if len(self.flags) > _MAX_FLAGS:
            return "invalid format (repeated flags)"
        if "0" <= self.letter <= "9":
            return "invalid format (width or precision too long)"
        return None if self.letter in self.letters else f"invalid option '%{self._shown_letter()}' to 'format'"

    def _shown_letter(self) -> str:
        return show_character(self.letter)

    def _literal(self, state: State, value: Value, position: int) -> str:
        """`%q`."""
        if type(value) is str:
            return _quoted(state, value)
        if type(value) is int:
            return f"{value & UNSIGNED_MASK:#x}" if value == MIN_INTEGER else str(value)
        if type(value) is float:
            return Directive("", "", "", None, "a").convert(state, value, position)
        raise ArgumentError(position, "value has no literal form")

    def _pad(self, prefix: str, body: str, allows_zeros: bool = False) -> str:
        if "-" in self.flags:
            return (prefix + body).ljust(self.width)
        if allows_zeros and "0" in self.flags:
            return prefix + body.rjust(self.width - len(prefix), "0")
        return (prefix + body).rjust(self.width)

    def _sign(self, is_negative: bool) -> str:
        return "-" if is_negative else "+" if "+" in self.flags else " " if " " in self.flags else ""

    def _integer(self, number: int) -> str:
        prefix = "" if self.is_unsigned else self._sign(number < 0)
        digits = format(number & UNSIGNED_MASK if self.is_unsigned else abs(number), _INTEGER_BASES[self.letter])
        if self.precision is not None:
            digits = digits.lstrip("0").zfill(self.precision)
        if "#" in self.flags:
            if self.letter == "o" and not digits.startswith("0"):
                digits = "0" + digits
            elif self.letter in "xX" and number:
                prefix = "0" + self.letter
        return self._pad(prefix, digits, self.precision is None)

    def _float(self, number: float) -> str:
        prefix = self._sign(math.copysign(1.0, number) < 0)
        alternate = "#" if "#" in self.flags else ""
        if not math.isfinite(number):
            body = str(abs(number))
        elif self.letter in "aA":
            prefix += "0x"
            body = _hexadecimal(abs(number), self.precision, bool(alternate))
        else:
            body = f"%{alternate}.*{self.letter}" % (6 if self.precision is None else self.precision, abs(number))
        text = self._pad(prefix, body, math.isfinite(number))
        return text.upper() if self.letter.isupper() else text


def _hexadecimal(magnitude: float, precision: int | None, keeps_point: bool) -> str:
    """What `%a` writes after the "0x"."""
    mantissa, exponent = magnitude.hex().removeprefix("0x").split("p")
    whole, fraction = mantissa.split(".")
    if precision is None:
        fraction = fraction.rstrip("0")
    elif precision < _FRACTION_DIGITS:
        rounded = f"{round(float.fromhex(mantissa) * 16**precision):0{precision + 1}x}"
        whole, fraction = rounded[0], rounded[1:]
    else:
        fraction = fraction.ljust(precision, "0")
    return f"{whole}{'.' if fraction or keeps_point else ''}{fraction}p{exponent}"


def _quoted(state: State, text: str) -> str:
    state.charge(len(text) // BYTES_PER_STEP)
    if len(text) < BYTES_PER_STEP and text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    buffer = Buffer(state)
    add = buffer.adder()
    copied = 0
    for found in re.finditer(_NEEDS_ESCAPE, text):
        character, digit = found[0][0], found[0][1:]
        escape = character if character in '"\\\n' else f"{ord(character):03}{digit}" if digit else ord(character)
        add(f"{text[copied : found.start()]}\\{escape}")
        copied = found.end()
    add(text[copied:])
    return f'"{buffer.finish()}"'


class Format:
    """`python_arity` is the number of directives if the text also serves as a Python format, and else -1."""

    __slots__ = ("calls_tostring", "directives", "python_arity", "tail", "usual_length")

    # The groups of `syntax` are the arguments of `directive_class`, after the preceding text.
    syntax = re.compile(r"%([-+ #0]*)([0-9]{0,2})(?:\.([0-9]{0,2}))?(.?)", re.DOTALL)
    directive_class: Callable[..., Directive] = Directive

    def __init__(self, text: str, pay_for_item: PayForItem) -> None:
        self.directives: list[Directive] = []
        pieces = []
        copied = 0
        for found in self.syntax.finditer(text):
            pay_for_item()
            pieces.append(text[copied : found.start()])
            copied = found.end()
            if found[0] == "%%":
                pieces.append("%")
            else:
                self.directives.append(self.directive_class("".join(pieces), *found.groups()))
                pieces.clear()
        self.tail = "".join(pieces) + text[copied:]
        self.calls_tostring = any(directive.needs_text("") for directive in self.directives)
        self.usual_length = len(text) + sum(directive.width + _USUAL_NUMBER_LENGTH for directive in self.directives)
        suits_python = len(text) <= LONGEST_CACHED and all(directive.suits_python() for directive in self.directives)
        self.python_arity = len(self.directives) if suits_python else -1
