"""A hot call site calls the host's function without its entry. Each test changes something after the warm-up."""

import asyncio
import enum
import traceback

import pytest

from moonlet import Cancelled, Limits, Lua, LuaError

WARM_UP = 400
# The last call gets the chunk's arguments.
LOOP = f"""
local warm, late, a, b = ...
local function call(f, x, y)
  local p, q = f(x, y)
  return p, q, (f(x, y))
end
for i = 1, {WARM_UP} do call(warm, i, "text") end
return call(late, a, b)
"""


class Colour(enum.IntEnum):
    RED = 7


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        (None, (None, None, None)),
        (False, (False, None, False)),
        (2.5, (2.5, None, 2.5)),
        (-(2**63), (-(2**63), None, -(2**63))),
        (Colour.RED, (7, None, 7)),
        ("é", ("é", None, "é")),
        ("x" * 100, ("x" * 100, None, "x" * 100)),
        ((), (None, None, None)),
        ((1, "two"), (1, "two", 1)),
    ],
)
def test_results_of_another_kind(lua, returned, expected):
    results = lua.execute(LOOP, lambda x, y: x, lambda x, y: returned)
    assert [(type(each), each) for each in results] == [(type(each), each) for each in expected]


def test_a_result_that_is_too_large(lua):
    with pytest.raises(OverflowError):
        lua.execute(LOOP, lambda x, y: x, lambda x, y: 2**63)


@pytest.mark.parametrize("arguments", [(True, False), (None, None), ("é", "é"), (1.5, 2)])
def test_arguments_of_another_kind(lua, arguments):
    seen = []
    lua.execute(LOOP, lambda x, y: x, lambda *given: seen.append(repr(given)), *arguments)
    assert seen == [repr(arguments)] * 2


def test_strings_are_bytes_without_an_encoding(jit):
    seen = set()
    Lua(jit=jit, encoding=None).execute(LOOP, lambda x, y: seen.add(y), lambda x, y: None)
    assert seen == {b"text"}


@pytest.mark.parametrize("callee", ["math.max", "function(x, y) return y end", "setmetatable({}, {__call = rawlen})"])
def test_another_callee(lua, callee):
    expected = 0 if "rawlen" in callee else 4
    assert lua.execute(LOOP, lambda x, y: x, lua.eval(callee), 3, 4) == (expected, None, expected)


def test_an_exception_is_not_taken_for_a_failed_guard(lua):
    calls = []

    def fail(x, y):
        calls.append(x)
        return {}[x]

    with pytest.raises(KeyError) as caught:
        lua.load(LOOP, name="loop.lua")(lambda x, y: x, fail, 1, 2)
    assert calls == [1]
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(caught.tb)]
    assert places[-2] == ("loop.lua", 4)
    assert places[-1][0] == __file__


def test_a_callback_that_calls_back_for_ever(lua):
    def again(x, y):
        return chunk(lambda x, y: x, again)

    chunk = lua.load(LOOP)
    with pytest.raises(LuaError, match="stack overflow"):
        again(None, None)


def test_a_callback_that_cancels_is_the_last(lua):
    calls = []

    def cancel(x, y):
        calls.append(x)
        lua.cancel()

    with pytest.raises(Cancelled):
        lua.execute(LOOP, lambda x, y: x, cancel, 1, 2)
    assert calls == [1]


def test_a_callback_that_is_async(lua):
    async def later(x, y):
        await asyncio.sleep(0)
        return x, y

    assert asyncio.run(lua.execute_async(LOOP, lambda x, y: x, later, 1, 2)) == (1, 2, 1)


def test_steps_are_the_same_in_every_mode():
    counts = set()
    for jit in ("off", "auto", "always"):
        lua = Lua(jit=jit, limits=Limits(steps=10**6))
        lua.execute(LOOP, lambda x, y: y, lambda x, y: "é" * 500, "é" * 500)
        counts.add(lua.steps)
    assert len(counts) == 1
