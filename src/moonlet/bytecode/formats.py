"""How each version's binary chunks start, and the words in which that version refuses a bad one.

5.3's chunks are luac's. The others run on Moonlet's instruction set, so they have a header of Moonlet's own, before a
body that is laid out like 5.3's. Stored chunks must load in every later release: a change to what the body means
needs a new `_OWN_FORMAT`. docs/chunks.md specifies the format.
"""

from __future__ import annotations

from moonlet.bytecode.layout import FLOAT, INT, INTEGER, SIZE
from moonlet.dialects import LUA_53, VERSIONS, Dialect

_LUAC_SIGNATURE = b"\x1bLua"
_LUAJIT_SIGNATURE = b"\x1bLJ"
# A sandbox lets in what starts like a protected chunk, so this must not.
_OWN_SIGNATURE = b"\x1bMLua"
_OWN_FORMAT = 1
# What a transfer in text mode would damage.
_CANARY = b"\x19\x93\r\n\x1a\n"

_RELEASES_OF_LUAC = {b"\x50": "5.0", b"\x51": "5.1", b"\x52": "5.2", b"\x53": "5.3", b"\x54": "5.4", b"\x55": "5.5"}


class Format:
    """`fields` are the parts of the header, each with the complaint about a chunk in which it differs.

    `frame` makes a message of a complaint, and `inconsistent` makes one of a fault that the verifier found.
    """

    __slots__ = ("fields", "foreign", "frame", "header", "inconsistent", "truncated")

    def __init__(self, *fields: tuple[bytes, str], truncated: str, foreign: str, frame: str, inconsistent: str) -> None:
        self.fields = fields
        self.header = b"".join(field for field, _ in fields)
        self.truncated = truncated
        self.foreign = foreign
        self.frame = frame
        self.inconsistent = inconsistent


FORMATS = {
    "5.1": Format(
        (_OWN_SIGNATURE + bytes([_OWN_FORMAT, 0x51]) + _CANARY, "bad header"),
        truncated="unexpected end",
        foreign="bad header",
        frame="{} in precompiled chunk",
        inconsistent="bad code in precompiled chunk ({})",
    ),
    "5.3": Format(
        (_LUAC_SIGNATURE, "not a"),
        (b"\x53", "version mismatch in"),
        (b"\x00", "format mismatch in"),
        (_CANARY, "corrupted"),
        (bytes([INT.size]), "int size mismatch in"),
        (bytes([SIZE.size]), "size_t size mismatch in"),
        (b"\x04", "Instruction size mismatch in"),
        (bytes([INTEGER.size]), "lua_Integer size mismatch in"),
        (bytes([FLOAT.size]), "lua_Number size mismatch in"),
        (INTEGER.pack(0x5678), "endianness mismatch in"),
        (FLOAT.pack(370.5), "float format mismatch in"),
        truncated="truncated",
        foreign="version mismatch in",
        frame="{} precompiled chunk",
        inconsistent="inconsistent precompiled chunk ({})",
    ),
    "5.4": Format(
        (_OWN_SIGNATURE, "not a binary chunk"),
        (bytes([_OWN_FORMAT]), "format mismatch"),
        (b"\x54", "version mismatch"),
        (_CANARY, "corrupted chunk"),
        truncated="truncated chunk",
        foreign="version mismatch",
        frame="bad binary format ({})",
        inconsistent="bad binary format ({})",
    ),
}


def describe_foreign_chunk(data: bytes, dialect: Dialect) -> str | None:
    """What made a chunk that is not for `dialect`, and what to do about it. None if it is, or if nothing known did."""
    here = dialect.version
    recompile = "load its source, or compile that with moonletc"
    if dialect is not LUA_53:
        recompile += f" --lua-version {here}"
    for version in VERSIONS:
        if data.startswith(FORMATS[version].header):
            if version == here:
                return None
            return f"it was compiled for Lua {version}, and this is Lua {here}; run it as Lua {version}, or {recompile}"
    maker = _maker_of(data)
    return maker and f"it was compiled by {maker}, whose bytecode Moonlet's Lua {here} cannot run; {recompile}"


def _maker_of(data: bytes) -> str | None:
    if data.startswith(_LUAJIT_SIGNATURE):
        return "LuaJIT"
    if data.startswith(_OWN_SIGNATURE):
        number = data[len(_OWN_SIGNATURE) :][:1]
        return f"a later Moonlet (format {number[0]})" if number > bytes([_OWN_FORMAT]) else None
    if not data.startswith(_LUAC_SIGNATURE):
        return None
    after_version = len(_LUAC_SIGNATURE) + 1
    release = _RELEASES_OF_LUAC.get(data[after_version - 1 : after_version])
    # A header of 5.3 with one field changed is damaged, not foreign.
    if release in (None, LUA_53.version) or data.startswith(
        FORMATS[LUA_53.version].header[after_version:], after_version
    ):
        return None
    return f"luac {release}"
