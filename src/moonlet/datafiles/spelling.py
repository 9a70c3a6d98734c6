"""Single values and keys, spelt so that Lua 5.1, 5.3 and 5.4 all read them alike."""

from __future__ import annotations

import math
from enum import Enum

from moonlet.compiler.lexer import is_name, string_literal
from moonlet.datafiles.tables import float_key
from moonlet.embed.numpy_scalars import from_numpy
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER

_ODD_FLOATS = {
    "inf": "1/0",
    "-inf": "-1/0",
    "nan": "0/0",
    # Lua 5.1 keeps one constant for both zeros, so a literal would take or change the sign of the others.
    "-0.0": "-1/(1/0)",
}


class Unwritable(Exception):
    """Becomes an exception of the class `kind`, when the path to the value has been added."""

    def __init__(self, kind: type[Exception], problem: str) -> None:
        self.kind, self.problem = kind, problem


def spell(value: object, codec: str) -> str:
    """Anything but a table. A subclass goes as the plain value that it is."""
    if isinstance(value, (str, bytes, bytearray)):
        return _string(value, codec)
    if value is None:
        return "nil"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return _integer(int.__int__(value))
    if isinstance(value, float):
        text = float.__repr__(value)
        return _ODD_FLOATS.get(text, text)
    if (scalar := from_numpy(value)) is not value:
        return spell(scalar, codec)
    raise Unwritable(TypeError, f"a value of type {type(value).__name__} is not Lua data")


def spell_key(key: object, codec: str) -> str:
    """A name, or a value in brackets. Keys that are the same to Lua are spelt the same."""
    key = from_numpy(key.value if isinstance(key, Enum) else key)
    if key is None or (isinstance(key, float) and math.isnan(key)):
        raise Unwritable(ValueError, f"{key} cannot be the key of a Lua table")
    if not isinstance(key, (str, bytes, bytearray, int, float)):
        raise Unwritable(TypeError, f"a key of type {type(key).__name__} is not Lua data")
    text = spell(float_key(key) if isinstance(key, float) else key, codec)
    return text[1:-1] if text[0] == '"' and is_name(text[1:-1]) else f"[{text}]"


def _integer(integer: int) -> str:
    if integer == MIN_INTEGER:
        return "-0x8000000000000000"  # In decimal it would be the negative of a float.
    if not MIN_INTEGER < integer <= MAX_INTEGER:
        raise Unwritable(OverflowError, "int does not fit in Lua's 64-bit integers")
    return str(integer)


def _string(string: str | bytes | bytearray, codec: str) -> str:
    if type(string) is not str or not string.isascii():
        try:
            data = string.encode(codec, "surrogateescape") if isinstance(string, str) else string
        except UnicodeEncodeError as error:
            raise Unwritable(ValueError, f"{codec} cannot encode {error.object[error.start]!r}") from None
        # Other encodings are escaped, since in some a byte of a character can be a backslash.
        string = data.decode("utf-8" if codec == "utf-8" else "ascii", "surrogateescape")
    return string_literal(string)
