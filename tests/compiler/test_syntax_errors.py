import re

import pytest
from compiler.random_source import random_source
from compiler.reference import load_in_both
from hypothesis import given
from hypothesis import strategies as st

ERRORS = [
    ("x = \1", r"1: unexpected symbol near '<\1>'"),
    ("x = \xe9", r"1: unexpected symbol near '<\233>'"),
    ("x = \0", "1: unexpected symbol"),
    ("x = 'a\\tb\n'", "1: unfinished string near ''a\tb'"),
    ("x = 'a\\", "1: unfinished string near <eof>"),
    ("x = [==[\n]]", "2: unfinished long string (starting at line 1) near <eof>"),
    ("\n--[[\r\n", "3: unfinished long comment (starting at line 2) near <eof>"),
    ("x = [=x", "1: invalid long string delimiter near '[='"),
    (r"x = '\q'", r"1: invalid escape sequence near ''\q'"),
    (r"x = '\256x'", r"1: decimal escape too large near ''\256x'"),
    (r"x = '\x4g'", r"1: hexadecimal digit expected near ''\x4g'"),
    (r"x = '\u1'", r"1: missing '{' near ''\u1'"),
    (r"x = '\u{}'", r"1: hexadecimal digit expected near ''\u{}'"),
    (r"x = '\u{1x'", r"1: missing '}' near ''\u{1x'"),
    (r"x = '\u{110000000}'", r"1: UTF-8 value too large near ''\u{110000'"),
    (r"x = '\u{010000000}'", r"1: UTF-8 value too large near ''\u{01000000'"),
    ("x = 1..2", "1: malformed number near '1..2'"),
    ("x = 1e+", "1: malformed number near '1e+'"),
    ("x = 1ee+1", "1: malformed number near '1ee'"),
    ("x = 0xp1", "1: malformed number near '0xp1'"),
    ("x = = '\n", "1: unexpected symbol near '='"),
    ("x", "1: syntax error near <eof>"),
    ("f() = 1", "1: syntax error near '='"),
    ("a, (b) = 1", "1: syntax error near '='"),
    ("a:b.c()", "1: function arguments expected near '.'"),
    ("for 'a\\0b'", "1: <name> expected near ''a'"),
    ("for i do", "1: '=' or 'in' expected near 'do'"),
    ("if x then\n", "2: 'end' expected (to close 'if' at line 1) near <eof>"),
    ("return 1 0x10", "1: <eof> expected near '0x10'"),
    ("function f(a,) end", "1: <name> or '...' expected near ')'"),
    ("function f() return ... end", "1: cannot use '...' outside a vararg function near '...'"),
    ("break\n", "2: <break> at line 1 not inside a loop"),
    ("do goto b end goto a do ::b:: end", "1: no visible label 'b' for <goto> at line 1"),
    ("::a::\n::a::", "2: label 'a' already defined on line 1"),
    ("goto a; local x ::a:: f()", "1: <goto a> at line 1 jumps into the scope of local 'x'"),
    ("repeat goto a; local x ::a:: until x", "1: <goto a> at line 1 jumps into the scope of local 'x'"),
]

LEXICAL_PIECES = [
    *"\"'\\[]=-.{}+_ \t\n\r\v\0\xa0\xb2019aefpxzuEXP<>~:/",
    *("--", "[[", "]]", "[=[", "]=]", "0x", "\\u{", "\\x", "\\z", "\\2", "10FFF"),
]


@pytest.mark.parametrize(("source", "message"), ERRORS)
def test_message(source, message):
    assert load_in_both(source) == f"test:{message}"


@pytest.mark.parametrize(
    "name", ["", "@f.lua", "a\nb", "=a\0b", *(p + "n" * n for p in "=@x" for n in (43, 44, 59, 60))]
)
def test_chunk_names(name):
    assert "unexpected symbol" in load_in_both("?", name=name)
    assert isinstance(load_in_both("", name=name), bytes)


@given(
    st.sampled_from(["return ", "return '", "return 1", "return [", "for "]), st.lists(st.sampled_from(LEXICAL_PIECES))
)
def test_random_tokens(start, pieces):
    load_in_both(start + "".join(pieces))


@given(st.integers(0, 2**32), st.randoms(use_true_random=True))
def test_mutated_programs(seed, random):
    pieces = re.findall(r"\w+|\s+|.", random_source(seed))
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(pieces))
        replacement = random.choice([[], [random.choice(pieces), " "], [random.choice(LEXICAL_PIECES)]])
        pieces[start : start + random.randint(0, 2)] = replacement
    load_in_both("".join(pieces))
