"""The two flags for protected chunks, which must mean the same to `moonlet` and to `moonletc`."""

from __future__ import annotations

from moonlet.bytecode.protection import ChunkKeys
from moonlet.stdlib.io.system import reason, to_system

# A key file may be a pipe or a device, and /dev/urandom never ends.
_LONGEST_KEY = 1 << 20


def read_keys(key_file: str | None, opcode_key: str | None) -> ChunkKeys:
    """The arguments are Lua strings, and so is the message of a ValueError."""
    return ChunkKeys(None if key_file is None else _read_key(key_file), opcode_key and to_system(opcode_key))


def _read_key(path: str) -> bytes:
    try:
        with open(to_system(path), "rb") as file:
            key = file.read(_LONGEST_KEY + 1)
    except OSError as error:
        raise ValueError(f"cannot open {path}: {reason(error)}") from None
    if len(key) > _LONGEST_KEY:
        raise ValueError(f"{path} is too long for a key (the limit is 1 MB)")
    return key
