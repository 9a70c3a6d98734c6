"""Numbers as text, in both directions. Python's `int` and `float` accept more than Lua does."""

from __future__ import annotations

import math
import re

from moonlet.interruptions import is_interruption
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER, wrap

WHITESPACE = " \t\n\v\f\r"
HEXADECIMAL_DIGITS = "0123456789abcdefABCDEF"

_DIGITS_THAT_FIT = 18
_DECIMAL_CHARACTERS = "0123456789.eE+-"
# Left as text: `re` compiles it on first use, and most programs never need it.
_HEXADECIMAL = r"[-+]?+0[xX](?:([0-9a-fA-F]++)|(?:[0-9a-fA-F]++\.?+[0-9a-fA-F]*+|\.[0-9a-fA-F]++)([pP][-+]?+[0-9]++)?)"


def parse_number(text: str) -> int | float | None:
    """The number that `text` spells, with optional sign and surrounding space, or None."""
    if len(text) <= _DIGITS_THAT_FIT and text.isascii():
        if text.isdigit() or (text[:1] == "-" and text[1:].isdigit()):
            return int(text)
        if text[:2] == "0x":
            if 2 < len(text) < _DIGITS_THAT_FIT and not text[2:].strip(HEXADECIMAL_DIGITS):
                return int(text, 16)
        elif text.replace(".", "", 1).isdigit():
            return float(text)
    text = text.strip(WHITESPACE)
    negative = text.startswith("-")
    digits = text[1:] if text.startswith(("-", "+")) else text
    if digits.isascii() and digits.isdigit():
        significant = digits.lstrip("0") or "0"
        if len(significant) <= 19:
            integer = -int(significant) if negative else int(significant)
            if MIN_INTEGER <= integer <= MAX_INTEGER:
                return integer
        return float(text)
    if not text.strip(_DECIMAL_CHARACTERS):
        # Over these characters, Python's syntax is Lua's.
        try:
            return float(text)
        except ValueError as error:
            if is_interruption(error):
                raise
            return None
    if not digits.startswith(("0x", "0X")):
        return None
    hexadecimal = re.fullmatch(_HEXADECIMAL, text)
    if not hexadecimal:
        return None
    if hexadecimal[1]:
        low_bits = int(hexadecimal[1][-16:], 16)
        return wrap(-low_bits if negative else low_bits)
    try:
        return float.fromhex(text)
    except OverflowError as error:
        if is_interruption(error):
            raise
        return -math.inf if negative else math.inf


def format_float(number: float) -> str:
    """C's `%.14g`."""
    if number != number:
        return "-nan" if math.copysign(1.0, number) < 0 else "nan"
    return f"{number:.14g}"


def format_number(number: float) -> str:
    """What `tostring` gives. A float never looks like an integer."""
    if type(number) is int:
        return str(number)
    text = f"{number:.14g}" if number == number else format_float(number)
    return text if "." in text or not text.lstrip("-").isdigit() else text + ".0"
