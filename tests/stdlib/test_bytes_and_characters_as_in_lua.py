"""Random arguments to the utf8 and plain string functions, against real Lua."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdlib.twins import twins_by_version

from moonlet.dialects import VERSIONS

WITH_UTF8 = ("5.3", "5.4")

calling = twins_by_version("local library, name = ... return try(_G[library][name], select(3, ...))")
ITERATING = """
local s, lax, previous = ...
local log = {}
return try(function() for p, c in utf8.codes(s, lax) do log[#log + 1] = p .. ":" .. c end end)
  .. table.concat(log, " ") .. try(utf8.codes("", lax), s, previous)
"""
iterating = twins_by_version(ITERATING, WITH_UTF8)

positions = st.integers(-3, 9) | st.sampled_from([None, 2.0, 2.5, "2", -(2**63), 2**63 - 1, 2**32 + 2, math.inf])
valid_pieces = ["a", "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x98\x80"]
lax_pieces = ["\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80", "\xfd\xbf\xbf\xbf\xbf\xbf"]
faulty_pieces = ["\x80", "\xc0\x80", "\xe2\x82", "\xf8\x87\xbf\xbf\xbf", "\xfc\x84\x80", "\xfe" + "\x82" * 6, "\xff"]
texts = st.lists(st.sampled_from(valid_pieces * 4 + lax_pieces * 2 + faulty_pieces), max_size=5).map("".join)
codes = st.builds(lambda bits, less: 2**bits - less, st.integers(0, 33), st.integers(0, 2)) | positions
laxness = st.sampled_from([None, 1])


@pytest.mark.parametrize("version", VERSIONS)
@given(st.sampled_from(["sub", "byte", "upper", "lower", "reverse", "len"]), texts, st.lists(positions, max_size=2))
def test_string_functions_agree_with_lua(version, name, text, arguments):
    calling[version].assert_agree("string", name, text, *arguments)


@pytest.mark.parametrize("version", VERSIONS)
@given(st.lists(codes, max_size=3))
def test_characters_agree_with_lua(version, arguments):
    for library in ("string", "utf8") if version in WITH_UTF8 else ("string",):
        calling[version].assert_agree(library, "char", *arguments)


@pytest.mark.parametrize("version", WITH_UTF8)
@given(st.sampled_from(["len", "offset", "codepoint"]), texts, positions, positions, laxness)
def test_utf8_functions_agree_with_lua(version, name, text, i, j, lax):
    calling[version].assert_agree("utf8", name, text, i, j, lax)
    calling[version].assert_agree("utf8", name, text, 1, -1, lax)
    iterating[version].assert_agree(text, lax, i)
