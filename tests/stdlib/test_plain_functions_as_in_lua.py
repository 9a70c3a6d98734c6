"""Random arguments to the table and math functions, against real Lua."""

import math
import platform

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdlib.twins import Twins

calling = Twins("local library, name = ... return try(_ENV[library][name], select(3, ...))")
# The sign of the NaN for a negative number differs between builds of Lua.
logarithm = Twins("return (try(math.log, ...):gsub('%-nan', 'nan'))")
seeded = Twins("math.randomseed(...) return describe(math.random(), math.random(6), math.random(-9, 1 << 60))")
editing = Twins("""
local kind, size, name = ...
local t = {}
for i = 1, size do t[i] = i % 3 == 0 and i or "v" .. i end
local log, subject = {}, t
if kind == "object" then setmetatable(t, {__index = {[0] = "inherited", [size + 1] = "too"}}) end
if kind == "proxy" then
  subject = setmetatable({}, {
    __len = function() log[#log + 1] = "#" return #t end,
    __index = function(_, i) log[#log + 1] = "r" .. i return t[i] end,
    __newindex = function(_, i, v) log[#log + 1] = "w" .. i t[i] = v end,
  })
end
local outcome = try(table[name], subject, select(4, ...)):gsub("0x%x+", "")
for i = -4, 24 do log[#log + 1] = tostring(rawget(t, i)) end
return outcome .. table.concat(log, " ")
""")

small = st.integers(-3, 9)
numbers = (
    st.floats()
    | st.integers(-(2**63), 2**63 - 1)
    | st.sampled_from([0, -0.0, 1, -1, 2, 10, 0.5, -(2**63), 2.0**63, -(2.0**63), math.inf, -math.inf, "3", "x", None])
)
MATH = "abs acos asin atan ceil cos deg exp floor fmod max min modf rad sin sqrt tan tointeger type ult"


@given(st.sampled_from(MATH.split()), st.lists(numbers, max_size=3))
def test_math_functions_agree_with_lua(name, arguments):
    calling.assert_agree("math", name, *arguments)


@given(st.lists(numbers, max_size=2))
def test_logarithms_agree_with_lua(arguments):
    logarithm.assert_agree(*arguments)


@given(
    st.sampled_from(["plain", "object", "proxy"]),
    st.integers(0, 7),
    st.sampled_from(["insert", "remove", "move", "concat", "unpack"]),
    st.lists(small | small | st.sampled_from([None, 2.0, ","]), max_size=3),
)
def test_table_functions_agree_with_lua(kind, size, name, arguments):
    editing.assert_agree(kind, size, name, *arguments)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="real Lua uses the C library's generator")
@given(st.integers(-(2**40), 2**40) | st.floats(-1e18, 1e18) | st.sampled_from([2**31 - 1, 2**31, 2**32]))
def test_random_numbers_agree_with_lua(seed):
    seeded.assert_agree(seed)


converting = Twins("return try(tonumber, ...)")


@given(st.text("0011fFzxb_.- \xb2", max_size=5) | st.text("fz", min_size=11, max_size=17), st.sampled_from(["", "0x"]))
def test_short_numerals_agree_with_lua(digits, prefix):
    for base in (None, 2, 16, 36):
        converting.assert_agree(prefix + digits, base)


@pytest.mark.parametrize("limit", [0, 1, 2**32 - 1, 2**32, 2**53 + 1, 2**63 - 1])
def test_random_integers_up_to_any_limit_agree_with_lua(limit):
    Twins("math.randomseed(7) return try(math.random, ...)").assert_agree(limit)
