import pytest
from compiler.random_source import random_source
from compiler.reference import load_in_both, moonlet_load, real_load
from hypothesis import given
from hypothesis import strategies as st

from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.listing import list_chunk
from moonlet.bytecode.opcodes import decode_size, encode_size
from moonlet.bytecode.undump import MAX_FUNCTION_DEPTH, undump
from moonlet.compiler import compile_source

HEADER_SIZE = 33
CHUNK = real_load("local a = 1.5; return function(...) return a == nil, a == true, 'text', 7, ... end")
EMPTY = real_load("", strip=True)
CODE_COUNT = HEADER_SIZE + 13  # Its offset in a stripped chunk.


@given(st.integers(0, 2**32), st.booleans())
def test_chunks_of_real_lua_survive_a_round_trip(seed, strip):
    chunk = real_load(random_source(seed), strip=strip)
    if isinstance(chunk, bytes):
        assert dump(undump(chunk, "=test"), strip) == chunk


def test_every_truncation():
    for size in range(1, len(CHUNK)):
        assert load_in_both(CHUNK[:size]) == "test: truncated precompiled chunk"


@pytest.mark.parametrize("position", range(1, HEADER_SIZE))
def test_foreign_header(position):
    foreign = bytearray(CHUNK)
    foreign[position] ^= 1
    assert load_in_both(bytes(foreign)).endswith(" precompiled chunk")


@pytest.mark.parametrize(("name", "shown"), [("@file", "file"), ("plain", "plain"), ("\x1bLua", "binary string")])
def test_chunk_name_in_errors(name, shown):
    assert load_in_both(CHUNK[:9], name=name) == f"{shown}: truncated precompiled chunk"


@pytest.mark.parametrize(
    ("start", "end", "replacement", "cause"),
    [
        (CODE_COUNT, CODE_COUNT + 4, b"\xff\xff\xff\x7f", "truncated"),
        (CODE_COUNT, CODE_COUNT + 4, b"\xff\xff\xff\xff", "a count is negative"),
        (HEADER_SIZE + 1, HEADER_SIZE + 2, b"\xff" * 9, "truncated"),
        (HEADER_SIZE, HEADER_SIZE + 1, b"\x02", "disagree on the number of upvalues"),
        (CODE_COUNT + 8, CODE_COUNT + 12, b"\1\0\0\0\x05", "a constant has the unknown type 5"),
        (CODE_COUNT + 8, CODE_COUNT + 12, b"\1\0\0\0\x04\0", "a string is missing"),
        (len(EMPTY) - 4, len(EMPTY), b"\2\0\0\0\0\0", "more upvalue names than upvalues"),
    ],
)
def test_lying_fields(start, end, replacement, cause):
    assert cause in moonlet_load(EMPTY[:start] + replacement + EMPTY[end:])


def test_function_depth_is_bounded():
    main = innermost = compile_source("", "=test")
    for _ in range(MAX_FUNCTION_DEPTH - 1):
        innermost.children.append(compile_source("", "=test"))
        innermost = innermost.children[0]
    assert moonlet_load(dump(main)) == dump(main)
    innermost.children.append(compile_source("", "=test"))
    assert "nested too deeply" in moonlet_load(dump(main))


@given(st.integers(0, 2**32), st.randoms(use_true_random=True))
def test_mutated_chunks_are_refused_or_sound(seed, random):
    original = real_load(random_source(seed), strip=seed % 2 == 0)
    chunk = bytearray(original if isinstance(original, bytes) else CHUNK)
    for _ in range(random.randint(1, 3)):
        chunk[random.randrange(HEADER_SIZE, len(chunk))] ^= random.choice([1 << random.randrange(8), 255])
    try:
        main = undump(bytes(chunk), "=test")
    except ChunkError as error:
        assert str(error).startswith(("test: truncated", "test: inconsistent"))
    else:
        assert list(list_chunk(main, full=True))  # It follows every index in the code.
        assert load_in_both(dump(main), strip=True) == dump(main, strip=True)


def test_size_hints_are_the_smallest_that_fit():
    for size in range(1, 5000):
        assert decode_size(encode_size(size) - 1) < size <= decode_size(encode_size(size))
