"""Random arguments to the math, table and bit functions of Lua 5.1 and 5.4, against real Lua."""

import math
import platform
from functools import cache

import lupa.luajit21
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import make_state, real_lua, run_in

from moonlet import LimitExceeded, Limits, Lua
from moonlet.numeric.doubles import GREATEST_INTEGER
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import first, spread
from moonlet.stdlib.lua51 import bit

# `try(f, ...)` is everything that a call returns or raises, as text. The sign of a NaN differs between builds.
PRELUDE = """
local unpack = unpack or table.unpack
local function describe(...)
  local values = {...}
  for i = 1, select("#", ...) do
    local value = values[i]
    if value ~= value then values[i] = "nan"
    elseif type(value) == "number" then values[i] = ("%.17g "):format(value) .. tostring(value)
    else values[i] = type(value) .. " " .. (type(value) == "table" and "" or tostring(value)) end
  end
  return table.concat(values, " | ")
end
local function call(f, ...) return describe(f(...)) end
local function try(...) return select(2, pcall(call, ...)) end
"""


@cache
def _functions(version, source):
    chunk = f"{PRELUDE} return function(...) {source} end"
    real = real_lua(version, encoding="latin-1")
    load = real.eval("function(chunk) return assert((loadstring or load)(chunk, '=test'))() end")
    states = [make_state(mode, version=version) for mode in ("off", "metered")]
    return load(chunk), [(state, run_in(state, chunk)) for state in states]


def assert_agree(version, source, *arguments):
    real, ours = _functions(version, source)
    expected = real(*arguments)
    for state, function in ours:
        assert first(state.engine.enter(state, function, arguments)) == expected


EDGES = [0, 0.0, -0.0, 1, -1, 2, -4, 10, 0.5, -0.5, 710, -710.0, 1e14 - 0.5, -1e14 + 0.5, 1e14, 2.0**31, 2.0**63]
doubles = (
    st.floats()
    | st.integers(-GREATEST_INTEGER, GREATEST_INTEGER)
    | st.sampled_from([*EDGES, math.inf, -math.inf, math.nan, "3", "-0", "x", None])
)
numbers = doubles | st.integers(-(2**63), 2**63 - 1) | st.sampled_from([-(2**63), 2**63 - 1])
SHARED_MATH = "abs acos asin atan ceil cos deg exp floor fmod log max min modf rad sin sqrt tan"
MATH_51 = f"{SHARED_MATH} atan2 cosh frexp ldexp log10 mod pow sinh tanh".split()
CALL_MATH = "return try(math[...], select(2, ...))"


@given(st.lists(doubles, max_size=3))
def test_math_of_51_agrees_with_lua(arguments):
    for name in MATH_51:
        assert_agree("5.1", CALL_MATH, name, *arguments)


@given(st.lists(numbers, max_size=3))
def test_math_of_54_agrees_with_lua(arguments):
    for name in f"{SHARED_MATH} tointeger type ult".split():
        assert_agree("5.4", CALL_MATH, name, *arguments)


@pytest.mark.parametrize("name", ["floor", "ceil", "modf"])
@pytest.mark.parametrize("x", [1e14 - 0.5, -1e14 + 0.5, 1e14, 2.0**53, -(2.0**62)])
def test_rounding_in_51_gives_no_int_that_is_too_large(name, x):
    state = make_state("off", version="5.1")
    results = spread(state.engine.enter(state, run_in(state, f"return math.{name}"), (x,)))
    assert type(results[0]) is float or abs(results[0]) <= GREATEST_INTEGER


DRAW = """
local seed, other_seed = ...
local seeded = try(math.randomseed, 0) .. try(math.randomseed, seed, other_seed)
return seeded .. try(math.random, select(3, ...)) .. try(math.random, select(3, ...)) .. describe(math.random())
"""
limits = st.integers(-9, 9) | st.integers(-(2**32), 2**32) | st.sampled_from([2**31 - 1, -(2**31), 2.5, 6.0, None])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="real Lua uses the C library's generator")
@given(doubles, st.lists(limits, max_size=3))
@example(1, [-(2**31), 2**31 - 1])
@example(1, [0, 2**31 - 1])
def test_random_numbers_of_51_agree_with_lua(seed, arguments):
    assert_agree("5.1", DRAW, seed, None, *arguments)


@given(numbers, numbers, st.lists(limits | numbers, max_size=3))
@example(1, 2, [0])
@example(1, 2, [-(2**63), 2**63 - 1])
def test_random_numbers_of_54_agree_with_lua(seed, other_seed, arguments):
    assert_agree("5.4", DRAW, seed, other_seed, *arguments)


def test_unseeded_states_of_54_draw_different_numbers():
    assert len({run_in(make_state("off", version="5.4"), "return math.random(0)") for _ in range(3)}) == 3


EDIT = """
local kind, size, name = ...
local t, log = {}, {}
for i = 1, size do t[i] = i % 3 == 0 and i or "v" .. i end
local subject = t
local spy = {
  __len = function() log[#log + 1] = "#" return size end,
  __index = function(_, i) log[#log + 1] = "r" .. i return rawget(t, i) end,
  __newindex = function(_, i, v) log[#log + 1] = "w" .. i rawset(t, i, v) end,
}
if kind == "object" then t[0], t[-1] = "zero", "below" setmetatable(t, spy) end
if kind == "proxy" then subject = setmetatable({}, spy) end
if kind == "string" then subject = "text" end
local outcome = try(table[name] or unpack, subject, select(4, ...))
for i = -4, 24 do log[#log + 1] = tostring(rawget(t, i)) end
return outcome .. table.concat(log, " ")
"""
kinds = st.sampled_from(["plain", "plain", "object", "proxy", "string"])
positions = st.lists(st.integers(-3, 9) | st.sampled_from([None, 2.0, 2.5, "2", ","]), max_size=3)


@given(kinds, st.integers(0, 7), positions)
@example("plain", 5, [2**32 + 2, 2**32 + 3])
def test_table_of_51_agrees_with_lua(kind, size, arguments):
    for name in ("insert", "remove", "concat", "unpack", "getn", "setn", "maxn", "foreach", "foreachi"):
        assert_agree("5.1", EDIT, kind, size, name, *arguments)


@given(kinds, st.integers(0, 7), positions)
def test_table_of_54_agrees_with_lua(kind, size, arguments):
    for name in ("insert", "remove", "concat", "unpack", "move"):
        assert_agree("5.4", EDIT, kind, size, name, *arguments)


@pytest.mark.parametrize("length", [-3, -1, 2**63 - 1])
@pytest.mark.parametrize("position", [-(2**63), -4, -2, -1, 0, 1, 2**63 - 1])
def test_positions_in_54_are_compared_without_signs(length, position):
    source = """
    local length, position = ...
    local t = setmetatable({}, {
      __len = function() return length end,
      __index = function(_, i) error("read " .. i, 0) end,
      __newindex = function(_, i) error("wrote " .. i, 0) end,
    })
    return try(table.insert, t, position, 1) .. try(table.remove, t, position)
    """
    assert_agree("5.4", source, length, position)


SORT = """
local order = ...
local keys, items, log = {select(2, ...)}, {[0] = 0}, {}
for i = 1, #keys do items[i] = i end
local outcome = try(table.sort, items, function(a, b)
  log[#log + 1] = tostring(a) .. "<" .. tostring(b)
  if #log > 3000 then error("endless", 0) end
  local x, y = keys[a] or 5, keys[b] or 5
  if order == "valid" then return x < y end
  if order == "reflexive" then return x <= y end
  if (x + #log) % 3 > 0 then return 0, false end
end)
return outcome .. table.concat(log, " ") .. " = " .. describe(unpack(items, 0, #keys + 1))
"""


@given(st.sampled_from(["valid", "reflexive", "erratic"]), st.lists(st.integers(0, 9), max_size=40))
def test_sorting_in_51_compares_as_lua_does(order, keys):
    assert_agree("5.1", SORT, order, *keys)


def test_sorting_in_51_keeps_its_pivots_after_a_lopsided_partition():
    keys = [5] * 200
    keys[0] = keys[99] = 0
    assert_agree("5.1", SORT, "valid", *keys)


@given(st.lists(st.sampled_from([0, 0.0, -0.0, 1, 1.0, math.inf]), max_size=12) | st.lists(doubles, max_size=6))
def test_natural_order_in_51_agrees_with_lua(values):
    source = "local t = {...} return try(table.sort, t) .. describe(unpack(t, 1, select('#', ...)))"
    assert_agree("5.1", source, *(value for value in values if value is not None))


@cache
def _bit_modules():
    state = make_state("off", version="5.1")
    raw_set(state.globals, "bit", bit.open_library(state))
    return lupa.luajit21.LuaRuntime().globals().bit, state


words = (
    st.integers(-40, 40)
    | st.integers(-(2**33), 2**33)
    | st.floats(allow_nan=False)
    | st.sampled_from([math.nan, 0.5, 2.5, 2.0**51 + 2, "12"])
)


@given(words, words, st.lists(words, max_size=2))
def test_bit_agrees_with_luajit(x, y, rest):
    real, state = _bit_modules()
    for name in bit.library.functions:
        # LuaJIT gives more than 8 digits if it is asked to.
        arguments = (x, y if y in range(-8, 9) else 8) if name == "tohex" else (x, y, *rest)
        assert state.engine.enter(state, bit.library.functions[name], arguments) == real[name](*arguments), name


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ("bit.tohex(0xabcdef12, -9)", "ABCDEF12"),
        ("bit.tohex(255)", "000000ff"),
        ("bit.tohex(1, nil)", "bad argument #2 to 'tohex' (number expected, got nil)"),
        ("bit.band()", "bad argument #1 to 'band' (number expected, got no value)"),
        ("bit.bor(1, {}, 'x')", "bad argument #3 to 'bor' (number expected, got string)"),
        ("bit.bxor(2^32 - 1)", "-1"),
    ],
)
def test_where_luabitop_differs_from_luajit(call, outcome):
    assert run_in(_bit_modules()[1], f"return (select(2, pcall(function() return {call} .. '' end)))").endswith(outcome)


@pytest.mark.parametrize(
    "work",
    [
        "table.insert({}, -n, 1)",
        "table.foreachi(t, function() end)",
        "table.foreach(t, function() end)",
        "table.maxn(sparse)",
        "table.sort(t, function() end)",
        "unpack({}, 1, n)",
        "math.max(unpack(t))",
    ],
)
def test_table_work_in_51_counts_as_steps(work):
    def run(n):
        lua = Lua(version="5.1", limits=Limits(steps=500))
        lua.execute(f"local n, t, sparse = ... {work}", n, list(range(n)), {-i: i for i in range(n)})

    run(10)
    with pytest.raises(LimitExceeded):
        run(5000)
