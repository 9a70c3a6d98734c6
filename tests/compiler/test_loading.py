import pytest
from compiler.reference import load_in_both, real_load

from moonlet.compiler.loader import load_chunk, strip_file_prefix


class Stopped(BaseException):
    pass


@pytest.mark.parametrize("mode", ["b", "t", "bt", "", "x", "t\0b"])
@pytest.mark.parametrize("chunk", ["", "return 1", real_load("return 1")])
def test_modes(chunk, mode):
    load_in_both(chunk, mode=mode)


@pytest.mark.parametrize(
    ("content", "chunk"),
    [
        (b"x = 1", b"x = 1"),
        (b"\xef\xbb\xbfx = 1", b"x = 1"),
        (b"\xef\xbbx", b"\xef\xbbx"),
        (b"#!/bin/lua\r\nx = 1", b"\nx = 1"),
        (b"\xef\xbb\xbf# only", b"\n"),
        (b"#!/bin/lua\n\x1bLua", b"\x1bLua"),
    ],
)
def test_file_prefix(content, chunk):
    assert strip_file_prefix(content) == chunk


@pytest.mark.parametrize(
    "chunk",
    [
        b"x = 1 " * 10_000,
        b"--\n" * 10_000,
        b"--[[]]" * 10_000,
        b"x = '" + b"\\n" * 10_000 + b"'",
        b"x = 1" + b"e1" * 10_000,
        b"x = '" + b"a" * 1_000_000 + b"'",
        real_load("x = 1 " * 10_000),
    ],
    ids=["statements", "comments", "long comments", "escapes", "numeral", "string", "binary"],
)
def test_a_charge_can_stop_a_large_load(chunk):
    steps_left = 5000

    def charge(steps, size):
        nonlocal steps_left
        steps_left -= steps
        if steps_left < 0:
            raise Stopped

    assert load_chunk(b"x = 1", "=small", charge=charge).constants == ["x", 1]
    with pytest.raises(Stopped):
        load_chunk(chunk, "=large", charge=charge)


@pytest.mark.parametrize("chunk", [f"return '{'a' * 5000}'".encode(), real_load(f"return '{'a' * 5000}'")], ids=len)
def test_memory_is_charged(chunk):
    sizes = []
    load_chunk(chunk, "=test", charge=lambda steps, size: sizes.append(size))
    assert 5000 <= sum(sizes) < 10_000
