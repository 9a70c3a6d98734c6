"""The fixed parts of a binary chunk, as Lua 5.3 writes it on a 64-bit little-endian machine."""

from __future__ import annotations

from struct import Struct

INT = Struct("<i")
SIZE = Struct("<Q")
INTEGER = Struct("<q")
FLOAT = Struct("<d")

SIGNATURE = b"\x1bLua"

# Each field of the header, with what a loader says about a chunk in which it differs.
HEADER_FIELDS = (
    (SIGNATURE, "not a"),
    (b"\x53", "version mismatch in"),
    (b"\x00", "format mismatch in"),
    (b"\x19\x93\r\n\x1a\n", "corrupted"),
    (bytes([INT.size]), "int size mismatch in"),
    (bytes([SIZE.size]), "size_t size mismatch in"),
    (b"\x04", "Instruction size mismatch in"),
    (bytes([INTEGER.size]), "lua_Integer size mismatch in"),
    (bytes([FLOAT.size]), "lua_Number size mismatch in"),
    (INTEGER.pack(0x5678), "endianness mismatch in"),
    (FLOAT.pack(370.5), "float format mismatch in"),
)

# The tags of constants.
NIL_TAG = 0
BOOLEAN_TAG = 1
FLOAT_TAG = 3
SHORT_STRING_TAG = 4
INTEGER_TAG = 19
LONG_STRING_TAG = 20

# A string starts with its length plus one, so that zero can mean no string. This byte says that a SIZE holds it.
WIDE_LENGTH = 255
