"""The fixed parts of a binary chunk's body, as Lua 5.3 writes it on a 64-bit little-endian machine."""

from __future__ import annotations

from struct import Struct

INT = Struct("<i")
SIZE = Struct("<Q")
INTEGER = Struct("<q")
FLOAT = Struct("<d")

# The tags of constants.
NIL_TAG = 0
BOOLEAN_TAG = 1
FLOAT_TAG = 3
SHORT_STRING_TAG = 4
INTEGER_TAG = 19
LONG_STRING_TAG = 20

# A string starts with its length plus one, so that zero can mean no string. This byte says that a SIZE holds it.
WIDE_LENGTH = 255
