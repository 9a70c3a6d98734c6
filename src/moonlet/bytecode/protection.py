"""Protected chunks: renumbered opcodes, encryption, or the first inside the second.

Stored chunks must open in every later release. So nothing that a version number stands for may change here:
a new scheme gets a new number. docs/chunks.md specifies the formats.
"""

from __future__ import annotations

import os

from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError, binary_chunk_error
from moonlet.bytecode.metering import BYTES_PER_STEP
from moonlet.bytecode.undump import undump
from moonlet.dialects import LUA_53, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.prototype import Prototype

# The second escape keeps a chunk from being valid source whatever its first byte becomes, even a `#`.
_ENCRYPTED = b"\x1bMoonlet\n\x1bencrypted\0"
_RENUMBERED = b"\x1bMoonlet\n\x1brenumbered\0"
_VERSION = b"\x01"

_SALT_SIZE = 16
_NONCE_SIZE = 12
_CHECK_SIZE = 32
_OPCODE_NUMBERS = range(64)
_STEPS_TO_OPEN = 256


class ChunkKeys:
    """`key` is the content of a key file, for encryption. `opcode_key` is the text that selects a renumbering."""

    __slots__ = ("key", "opcode_key")

    def __init__(self, key: bytes | None = None, opcode_key: str | None = None) -> None:
        if key == b"":
            raise ValueError("the key is empty")
        if opcode_key == "":
            raise ValueError("the opcode key is empty")
        self.key = key
        self.opcode_key = opcode_key


class _Refusal(Exception):
    """Why a protected chunk does not open."""


def write_chunk(prototype: Prototype, keys: ChunkKeys, strip: bool = False) -> bytes:
    """A binary chunk, protected by each key that is given. Raises ChunkError if encryption is not installed."""
    if keys.opcode_key is None:
        data = dump(prototype, strip)
    else:
        body = dump(prototype, strip, _opcode_numbers(keys.opcode_key))
        data = _RENUMBERED + _VERSION + _keyed_hash(keys.opcode_key, b"check", body) + body
    if keys.key is None:
        return data
    salt, nonce = os.urandom(_SALT_SIZE), os.urandom(_NONCE_SIZE)
    header = _ENCRYPTED + _VERSION + salt + nonce
    return header + _cipher(keys.key, salt).encrypt(nonce, data, header)


def read_chunk(
    data: bytes, chunk_name: str, keys: ChunkKeys | None, charge: Charge | None = None, dialect: Dialect = LUA_53
) -> Prototype:
    """The main function of a binary chunk, protected or not."""
    keys = keys or ChunkKeys()
    opcodes_by_number = None
    if charge and is_protected(data):
        charge(_STEPS_TO_OPEN + len(data) // BYTES_PER_STEP, len(data))
    try:
        if data.startswith(_ENCRYPTED):
            data = _decrypt(data, keys.key)
        if data.startswith(_RENUMBERED):
            data, opcodes_by_number = _open_renumbered(data, keys.opcode_key)
    except (_Refusal, ChunkError) as refusal:
        raise binary_chunk_error(chunk_name, str(refusal)) from None
    return undump(data, chunk_name, charge, opcodes_by_number, dialect)


def is_protected(data: bytes) -> bool:
    return data.startswith((_ENCRYPTED, _RENUMBERED))


def has_damaged_marker(data: bytes) -> bool:
    """Whether `data` would start like a protected chunk but for one byte."""
    return any(
        len(data) >= len(marker) and sum(map(int.__ne__, data, marker)) == 1 for marker in (_ENCRYPTED, _RENUMBERED)
    )


def _after_version(data: bytes, marker: bytes, kind: str, least_size: int) -> bytes:
    version = data[len(marker) : len(marker) + 1]
    if version and version != _VERSION:
        raise _Refusal(f"{kind} chunk has format version {version[0]}, which this release cannot read")
    rest = data[len(marker) + 1 :]
    if len(rest) < least_size:
        raise _Refusal(f"truncated {kind} chunk")
    return rest


def _cipher(key: bytes, salt: bytes) -> AESGCM:
    try:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF
    except ImportError:
        advice = 'run pip install ".[crypto]" in a checkout of Moonlet'
        raise ChunkError(f"encrypted chunks need the 'cryptography' package: {advice}") from None
    return AESGCM(HKDF(SHA256(), length=32, salt=salt, info=_ENCRYPTED + _VERSION).derive(key))


def _decrypt(data: bytes, key: bytes | None) -> bytes:
    rest = _after_version(data, _ENCRYPTED, "encrypted", _SALT_SIZE + _NONCE_SIZE)
    if key is None:
        raise _Refusal("chunk is encrypted, and no key was given")
    salt, nonce = rest[:_SALT_SIZE], rest[_SALT_SIZE : _SALT_SIZE + _NONCE_SIZE]
    header = _ENCRYPTED + _VERSION + salt + nonce
    cipher = _cipher(key, salt)
    from cryptography.exceptions import InvalidTag

    try:
        return cipher.decrypt(nonce, data[len(header) :], header)
    except InvalidTag:
        raise _Refusal("cannot decrypt chunk: the key is wrong, or the chunk was changed") from None


def _keyed_hash(opcode_key: str, purpose: bytes, message: bytes) -> bytes:
    import hmac

    key = opcode_key.encode("utf-8", "surrogateescape")
    return hmac.digest(key, _RENUMBERED + _VERSION + purpose + message, "sha256")


def _opcode_numbers(opcode_key: str) -> list[int]:
    """For each opcode, the number that stands for it."""
    return sorted(_OPCODE_NUMBERS, key=lambda number: _keyed_hash(opcode_key, b"order", bytes([number])))


def _open_renumbered(data: bytes, opcode_key: str | None) -> tuple[bytes, list[int]]:
    """The chunk inside, and for each number the opcode that it stands for."""
    import hmac

    rest = _after_version(data, _RENUMBERED, "renumbered", _CHECK_SIZE)
    if opcode_key is None:
        raise _Refusal("chunk has renumbered opcodes, and no opcode key was given")
    check, body = rest[:_CHECK_SIZE], rest[_CHECK_SIZE:]
    if not hmac.compare_digest(check, _keyed_hash(opcode_key, b"check", body)):
        raise _Refusal("cannot restore opcodes: the opcode key is wrong, or the chunk was changed")
    return body, sorted(_OPCODE_NUMBERS, key=_opcode_numbers(opcode_key).__getitem__)
