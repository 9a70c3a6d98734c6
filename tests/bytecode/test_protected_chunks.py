import sys
from pathlib import Path

import pytest

from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.protection import ChunkKeys, write_chunk
from moonlet.compiler import compile_source
from moonlet.compiler.loader import load_chunk, strip_file_prefix

GOLDEN = Path(__file__).parent / "golden"
MAIN = compile_source((GOLDEN / "every_opcode.lua").read_text(), "@every_opcode.lua")
SMALL = compile_source("return 'secret'", "=small")

KEY = b"the key of the golden chunks"
OPCODE_KEY = "golden \N{CRESCENT MOON}"
KEYS = {
    "encrypted": ChunkKeys(key=KEY),
    "renumbered": ChunkKeys(opcode_key=OPCODE_KEY),
    "both": ChunkKeys(KEY, OPCODE_KEY),
}


def refusal(data, keys, mode="bt"):
    with pytest.raises(ChunkError) as error:
        load_chunk(strip_file_prefix(data), "=test", mode, keys)
    return str(error.value).removeprefix("test: ")


@pytest.mark.parametrize("kind", KEYS)
def test_stored_chunks_still_open(kind):
    """Never regenerate these files: they stand for the chunks that users have shipped."""
    stored = (GOLDEN / f"{kind}-v1.luac").read_bytes()
    assert dump(load_chunk(stored, "=test", keys=KEYS[kind]), strip=True) == dump(MAIN, strip=True)


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("kind", KEYS)
def test_round_trip(kind, strip):
    data = write_chunk(MAIN, KEYS[kind], strip)
    assert dump(load_chunk(data, "=test", keys=KEYS["both"])) == dump(load_chunk(dump(MAIN, strip), "=test"))


def test_keys_do_not_keep_other_chunks_out():
    assert load_chunk(dump(SMALL), "=test", keys=KEYS["both"]).constants == ["secret"]


def test_encryption_hides_the_content_and_never_repeats():
    first, second = (write_chunk(SMALL, KEYS["encrypted"]) for _ in range(2))
    assert b"secret" not in first
    assert first != second


def test_each_opcode_key_gives_other_instructions():
    size = len(dump(MAIN))
    assert len({write_chunk(MAIN, ChunkKeys(opcode_key=key))[-size:] for key in (None, "a", "b")}) == 3


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("encrypted", None, "chunk is encrypted, and no key was given"),
        ("encrypted", ChunkKeys(b"other"), "cannot decrypt chunk: the key is wrong, or the chunk was changed"),
        ("renumbered", None, "chunk has renumbered opcodes, and no opcode key was given"),
        ("both", ChunkKeys(KEY), "chunk has renumbered opcodes, and no opcode key was given"),
        ("both", ChunkKeys(KEY, "other"), "cannot restore opcodes: the opcode key is wrong, or the chunk was changed"),
    ],
)
def test_wrong_or_missing_key(kind, keys, message):
    assert refusal(write_chunk(SMALL, KEYS[kind]), keys) == message


@pytest.mark.parametrize("kind", KEYS)
def test_any_changed_byte_is_refused(kind):
    data = write_chunk(SMALL, KEYS[kind])
    for position, byte in enumerate(data):
        message = refusal(data[:position] + bytes([byte ^ 0x10]) + data[position + 1 :], KEYS[kind])
        assert any(cause in message for cause in ("corrupted marker", "format version", "chunk was changed"))


@pytest.mark.parametrize("kind", KEYS)
def test_no_first_byte_turns_a_chunk_into_source(kind):
    data = write_chunk(SMALL, KEYS[kind])
    messages = {refusal(bytes([byte]) + data[1:], KEYS[kind]) for byte in range(256) if byte != data[0]}
    assert messages == {"corrupted marker in protected chunk", "not a precompiled chunk"}


@pytest.mark.parametrize("kind", KEYS)
def test_any_truncation_is_refused(kind):
    data = write_chunk(SMALL, KEYS[kind])
    for size in range(1, len(data)):
        assert "chunk" in refusal(data[:size], KEYS[kind])


@pytest.mark.parametrize("kind", KEYS)
def test_protected_chunks_are_binary(kind):
    assert refusal(write_chunk(SMALL, KEYS[kind]), KEYS[kind], "t") == "attempt to load a binary chunk (mode is 't')"


@pytest.mark.parametrize("kind", KEYS)
def test_protected_chunks_are_verified(kind):
    unsound = compile_source("return 1, 2, 3", "=unsound")
    unsound.register_count = 2
    assert "register out of range" in refusal(write_chunk(unsound, KEYS[kind]), KEYS[kind])


def test_without_the_crypto_extra(monkeypatch):
    data = write_chunk(SMALL, KEYS["encrypted"])
    monkeypatch.setitem(sys.modules, "cryptography.hazmat.primitives.ciphers.aead", None)
    assert 'pip install ".[crypto]"' in refusal(data, KEYS["encrypted"])
    with pytest.raises(ChunkError, match="'cryptography' package"):
        write_chunk(SMALL, KEYS["encrypted"])


@pytest.mark.parametrize("arguments", [{"key": b""}, {"opcode_key": ""}])
def test_empty_keys(arguments):
    with pytest.raises(ValueError, match="key is empty"):
        ChunkKeys(**arguments)
