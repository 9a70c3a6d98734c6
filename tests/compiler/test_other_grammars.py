"""5.1 and 5.4 accept what the real ones do, and refuse the rest in the same words."""

import re
from functools import cache

import pytest
from compiler.random_source import random_source
from compiler.test_syntax_errors import ERRORS, LEXICAL_PIECES
from hypothesis import given
from hypothesis import strategies as st
from oracle import real_lua

from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.verifier import verify
from moonlet.compiler import compile_source
from moonlet.dialects import dialect_of

pytestmark = pytest.mark.parametrize("version", ["5.1", "5.4"])

SOURCES = [
    *[source for source, _ in ERRORS],
    *("x y", "f(), a = 1", "while 1 do function f() break end end", "while 1 do break; x = 1 end", ";", "x = 1;;"),
    *("goto = 1", "return 7 // 2", "return 1 & 2", "return ~1", "return 1 << 2", "a\n(b)", "a:b\n(c)", "a\n'b'"),
    *("x = 3x", "x = 1_", "x = 0x1p-2", "x = 0x1.8", "x = [[ [[ ]]", "--[[\n[[ ]]", "x = [=[ [[ ]=]", "x = \x7f"),
    *(r"x = '\u{7FFFFFFF}'", r"x = '\u{80000000}'", r"x = '\u{1000000000}'", "::a:: do ::a:: end", "::a::\n::a::\nx=1"),
    *("local x <foo>", "local x <close>, y <close>", "local x <const", "for x <const> = 1, 2 do end"),
    *("local x <const> = 1; x = 2", "local x <close>; y, x\n= 2", "local x <const> = {}; function x() end\ny = 1"),
    *("local x <const> = 1; function x.y() end", "local x <const> = 1; return function() x = 2 end"),
    *("local x <const> = 1; local x = 2; x = 3", "goto a; local x <const> = 1 ::a:: f()"),
    *("x = " + "(" * 300, "do " * 300, "f(" + "1," * 300 + "1)", "\nfunction f() local a" + ",a" * 300),
    "local a <const> = 1 " * 201,
    *[
        f"local {names} function f() return {names} end"
        for names in (",".join(f"a{index}" for index in range(count)) for count in (60, 61))
    ],
]
# What 5.1 lacks, for the random programs to get past.
NEWER = {r"goto \w+": "f()", r"::\s+\w+\s+::": "", r"//|<<|>>|[&|]": "+", r"~(?!=)": "-", r"0x\.8p1": "1", ";": ""}


@cache
def _real_loader(version):
    return real_lua(version, encoding=None).eval(b"function(...) return (select(2, (loadstring or load)(...))) end")


def error_in_both(source, version, name="=test"):
    expected = _real_loader(version)(source.encode("latin-1"), name.encode("latin-1"))
    try:
        verify(compile_source(source, name, dialect=dialect_of(version)))
        message = None
    except ChunkError as error:
        message = str(error)
    assert message == (expected and expected.decode("latin-1").partition("\nstack traceback:")[0])
    return message


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: repr(source[:40]))
def test_source(source, version):
    error_in_both(source, version)


@pytest.mark.parametrize("name", ["", "a\nb", "a\rb", *(p + "n" * n for p in "=@x" for n in (62, 63, 72, 73, 79, 80))])
def test_chunk_names(name, version):
    assert "unexpected symbol" in error_in_both("?", version, name)


@given(
    st.sampled_from(["return ", "return '", "return 1", "return [", "for "]), st.lists(st.sampled_from(LEXICAL_PIECES))
)
def test_random_tokens(version, start, pieces):
    # lua5.1 takes a zero byte after a numeral or a dot for part of it.
    error_in_both(re.sub(r"(?<=[\w.])\0", " \0", start + "".join(pieces)), version)


@given(st.integers(0, 2**32), st.randoms(use_true_random=True))
def test_mutated_programs(version, seed, random):
    source = random_source(seed)
    if version == "5.1":
        for pattern, replacement in NEWER.items():
            source = re.sub(pattern, replacement, source)
        source = re.sub(r"\s+\(", " (", source)
    else:
        attributes = ["", "", "", " <const>", " <close>"]
        source = re.sub(r"local\s+\w\b", lambda match: match[0] + random.choice(attributes), source)
    pieces = re.findall(r"\w+|\s+|.", source)
    for _ in range(random.randint(0, 2)):
        start = random.randrange(len(pieces))
        pieces[start : start + random.randint(0, 2)] = random.choice([[], [random.choice(pieces), " "]])
    error_in_both("".join(pieces), version)
