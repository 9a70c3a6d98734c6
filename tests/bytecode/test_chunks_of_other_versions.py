"""Moonlet's own format, for 5.1 and 5.4, and what each version says about the chunks of the others."""

import io
import itertools
from pathlib import Path

import pytest
from oracle import assert_same_as_lua, make_state, real_lua, run_lua

from moonlet import Lua, LuaSyntaxError
from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.formats import FORMATS
from moonlet.bytecode.protection import ChunkKeys, has_damaged_marker, write_chunk
from moonlet.compiler import compile_source
from moonlet.compiler.loader import load_chunk
from moonlet.dialects import VERSIONS, dialect_of

GOLDEN = Path(__file__).parent / "golden"
OWN = ("5.1", "5.4")
KEYS = {
    "plain": ChunkKeys(),
    "encrypted": ChunkKeys(key=b"the key of the golden chunks"),
    "renumbered": ChunkKeys(opcode_key="golden"),
    "both": ChunkKeys(b"the key of the golden chunks", "golden"),
}


def compiled(version, source="local a = 1.5 return function(...) return a, 'text', 7, x, ... end"):
    return compile_source(source, "=test", dialect=dialect_of(version))


def load(data, version):
    return load_chunk(data, "=test", keys=KEYS["both"], dialect=dialect_of(version))


def refusal(data, version):
    with pytest.raises(ChunkError) as error:
        load(data, version)
    return str(error.value).removeprefix("test: ")


def real_chunk(version):
    return real_lua(version, encoding=None).eval("string.dump(function() end)")


@pytest.mark.parametrize("mode", ["off", "always"])
@pytest.mark.parametrize("suffix", ["v1", "both-v1"])
@pytest.mark.parametrize("version", OWN)
def test_stored_chunks_still_run(version, suffix, mode):
    """Never regenerate these files: they stand for the chunks that users have shipped."""
    name, output = dialect_of(version).folder, io.BytesIO()
    state = make_state(mode, output, version)
    main = load((GOLDEN / f"{name}-{suffix}.luac").read_bytes(), version)
    state.engine.enter(state, state.engine.instantiate(state, main), ())
    assert output.getvalue() == run_lua((GOLDEN / f"{name}.lua").read_bytes(), version)


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("version", OWN)
def test_round_trip_keeps_the_dialect(version, kind):
    main = load(write_chunk(compiled(version), KEYS[kind]), version)
    assert main.dialect is main.children[0].dialect is dialect_of(version)
    assert dump(main) == dump(compiled(version))


@pytest.mark.parametrize("version", OWN)
def test_every_truncation_is_worded_as_in_that_lua(version):
    source = """
        local chunk = string.dump(function(a) local b = a .. "text" return function() return b, 1.5 end end)
        local messages = {}
        for size = 1, #chunk - 1 do messages[select(2, (loadstring or load)(chunk:sub(1, size)))] = true end
        for message in pairs(messages) do print(message) end
        print((loadstring or load)("\\27 is no chunk at all, and long enough for a header", "=name"))
    """
    assert_same_as_lua(source, ["off"], version)


@pytest.mark.parametrize("version", OWN)
def test_every_byte_of_the_header_counts(version):
    for position in range(1, len(FORMATS[version].header)):
        damaged = bytearray(dump(compiled(version)))
        damaged[position] ^= 0x20
        assert refusal(bytes(damaged), version).startswith(("bad header", "bad binary format"))


@pytest.mark.parametrize("version", OWN)
def test_sandbox_takes_only_protected_chunks(version):
    lua, main = Lua(version=version, opcode_key="golden"), compiled(version, "return 42")
    assert lua.execute(write_chunk(main, KEYS["renumbered"])) == 42
    with pytest.raises(LuaSyntaxError, match="attempt to load a binary chunk"):
        lua.execute(dump(main))


@pytest.mark.parametrize("version", OWN)
def test_own_format_does_not_look_protected(version):
    chunk = dump(compiled(version))
    assert chunk.startswith(b"\x1b")
    assert not chunk.startswith(b"\x1bMoonlet")
    assert not has_damaged_marker(chunk)


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize(("maker", "loader"), list(itertools.permutations(VERSIONS, 2)))
def test_chunk_of_another_dialect_is_named(maker, loader, kind):
    message = refusal(write_chunk(compiled(maker), KEYS[kind]), loader)
    assert f"it was compiled for Lua {maker}, and this is Lua {loader}; run it as Lua {maker}, or" in message


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("chunk", "maker"),
    [
        (real_chunk("5.1"), "luac 5.1"),
        (b"\x1bLuaR\0\1\4\x08\4\x08\0\x19\x93\r\n\x1a\n" + bytes(40), "luac 5.2"),
        (real_chunk("5.4"), "luac 5.4"),
        (b"\x1bLJ\2\n\7\2\0\1\0\0\0\1K\0\1\0\0", "LuaJIT"),
        (b"\x1bMLua\2" + bytes(40), "a later Moonlet (format 2)"),
    ],
    ids=["5.1", "5.2", "5.4", "LuaJIT", "later"],
)
def test_chunk_of_another_compiler_is_named(chunk, maker, version):
    assert f"it was compiled by {maker}, whose bytecode Moonlet's Lua {version} cannot run" in refusal(chunk, version)


def test_refusal_starts_as_luas_own_and_ends_with_advice():
    assert refusal(real_chunk("5.1"), "5.3").startswith("version mismatch in precompiled chunk: it was")
    assert refusal(real_chunk("5.3"), "5.1").startswith("bad header in precompiled chunk: it was")
    assert refusal(real_chunk("5.4"), "5.4").endswith("compile that with moonletc --lua-version 5.4")
