import asyncio
import gc
import io
import threading
import traceback
import types
from pathlib import Path

import pytest
from event_loops import forever, held_by_another_thread, in_event_loop, turns
from oracle import run_lua

from moonlet import Cancelled, LimitExceeded, Limits, Lua, LuaError, LuaSyntaxError
from moonlet.embed import awaiting

PROGRAMS = Path(__file__).parents[1] / "programs"


async def echo(*values):
    await asyncio.sleep(0)
    return values


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("return type(echo), echo(1, 'é')", ("function", 1, "é")),
        ("local n = 0 for i = 1, 300 do n = n + echo(i) end return n", 45150),
        ("return pcall(function() return echo(1) + 1 end)", (True, 2)),
        ("return xpcall(error, function(e) return echo(e) .. '!' end, 'a')", (False, "a!")),
        ("local co = coroutine.wrap(function() coroutine.yield(echo(1)) return echo(2) end) return co(), co()", (1, 2)),
        ("return coroutine.wrap(function() return coroutine.resume(coroutine.create(echo), 1) end)()", (True, 1)),
        ("local n = 0 for i in coroutine.wrap(function() for i = 1, 300 do coroutine.yield(i % 100 == 0 and echo(i) "
         "or 0) end end) do n = n + i end return n", 600),
        ("local t = setmetatable({}, {__index = function(_, k) return echo(k) end, __add = function() return echo(2) "
         "end, __lt = echo, __concat = echo}) return t.a, t + 1, t < t, 'b' .. t", ("a", 2, True, "b")),
        ("local t = {3, 1, 2} table.sort(t, function(a, b) return echo(a < b) end) return table.concat(t)", "123"),
        ("return ('abc'):gsub('.', function(c) return echo(c:upper()) end)", ("ABC", 3)),
        ("package.preload.m = echo return require 'm'", "m"),
        ("local function f(n) return n == 0 and echo(0) or 1 + f(n - 1) end return f(1000)", 1000),
        ("return coroutine.isyieldable(), (pcall(coroutine.yield))", (False, False)),
    ],
)  # fmt: skip
@in_event_loop
async def test_a_script_awaits_anywhere(lua, source, expected):
    lua.globals["echo"] = echo
    assert await lua.execute_async(source) == expected


@in_event_loop
async def test_an_async_call_counts_the_same_steps(lua):
    script = lua.load("local f = ... for i = 1, 20000 do pcall(math.abs, i) if i % 5000 == 0 then f(i) end end")
    script(lambda *values: values)
    expected = lua.steps
    await script.call_async(echo)
    assert lua.steps == expected


@pytest.mark.parametrize(
    "path", sorted([*PROGRAMS.glob("debug/*.lua"), *PROGRAMS.glob("jit/*.lua")]), ids=lambda path: path.stem
)
@in_event_loop
async def test_a_turn_at_every_chance_changes_nothing(jit, path, monkeypatch):
    monkeypatch.setattr(awaiting, "_SECONDS_BETWEEN_TURNS", 0)
    monkeypatch.setattr(awaiting, "_SHORTEST_SLICE", 0)
    output = io.BytesIO()
    await Lua(trusted=True, jit=jit, stdout=output).execute_async(path.read_bytes(), name="test")
    assert output.getvalue() == run_lua(path.read_bytes())


@in_event_loop
async def test_errors_cross_as_in_a_synchronous_call(lua):
    async def fail():
        await asyncio.sleep(0)
        raise TimeoutError("late")

    assert await lua.execute_async("return pcall(...)", fail) == (False, "TimeoutError: late")
    assert (await lua.execute_async("return pcall(...)", lambda: echo(1 << 70)))[0] is False
    with pytest.raises(TimeoutError) as caught:
        await lua.execute_async("\n(...)()", fail, name="a.lua")
    assert [frame.name for frame in traceback.extract_tb(caught.tb)[1:]] == ["main chunk", "fail"]
    with pytest.raises(LuaSyntaxError):
        await lua.execute_async("(")


@pytest.mark.parametrize(
    "source",
    [
        "sync(function() echo() end)",
        "setmetatable({}, {__gc = function() echo() end}) collectgarbage()",
        "debug.sethook(function() debug.sethook() echo() end, 'l')\nlocal x",
    ],
)
@in_event_loop
async def test_awaiting_where_it_cannot_be_done_is_a_clear_error(jit, source):
    lua = Lua(jit=jit, trusted=True)
    lua.globals.update(echo=echo, sync=lambda function: function())
    with pytest.raises(LuaError, match="await an async function in a synchronous call"):
        await lua.execute_async(source)
    with pytest.raises(LuaError, match="await an async function in a synchronous call"):
        lua.execute("coroutine.wrap(echo)()")
    gc.collect()


@in_event_loop
async def test_several_calls_are_in_flight_on_one_state(lua):
    barrier = asyncio.Barrier(5)
    lua.globals["meet"] = barrier.wait
    script = lua.load("""
        local n, lost = ..., false
        return coroutine.wrap(function()
          local mine = setmetatable({n}, {__gc = function() lost = true end})
          meet() collectgarbage() meet()
          return mine[1], lost
        end)()
    """)
    assert await asyncio.gather(*map(script.call_async, range(5))) == [(n, False) for n in range(5)]


@pytest.mark.parametrize(
    "source",
    [
        "while true do end",
        "local function f(n) return n < 2 and n or f(n - 1) + f(n - 2) end f(100)",
        "local function f() return f() end f()",
        "while true do local s = ('x'):rep(1e5) end",
        "while true do ready() end",
        "while true do nap() end",
        "coroutine.wrap(function() while true do pcall(type, 1) end end)()",
        "local co = coroutine.wrap(function() while true do coroutine.yield() end end) while true do co() end",
        "table.sort({1, 2, 3}, function() while true do end end)",
        "string.gsub('a', '.', function() while true do end end)",
    ],
)
@in_event_loop
async def test_a_busy_script_gives_turns_and_its_task_can_be_cancelled(lua, source):
    async def ready():
        pass

    lua.limits = Limits(seconds=600)
    lua.globals.update(ready=ready, nap=lambda: threading.Event().wait(0.002))
    task = asyncio.create_task(lua.execute_async(f"while true do pcall(function() {source} end) end"))
    for _ in range(4):
        await asyncio.sleep(0)
        assert lua.eval("1 + 1") == 2
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@types.coroutine
def generator_based(value):
    yield
    return value


@in_event_loop
async def test_a_generator_based_coroutine_is_awaited_and_a_plain_generator_is_not(lua):
    plain = (n for n in [1])
    assert await lua.execute_async("local f, g = ... return f(7), g()", generator_based, lambda: plain) == (7, plain)


def test_a_generator_based_coroutine_that_cannot_be_awaited_is_closed(lua):
    awaitable = generator_based(7)
    with pytest.raises(LuaError, match="await an async function in a synchronous call"):
        lua.execute("(...)()", lambda: awaitable)
    assert awaitable.gi_frame is None


@pytest.mark.parametrize(
    ("limit", "amount", "source"),
    [
        ("seconds", 0.05, "pcall(forever)"),
        ("seconds", 0.05, "while true do end"),
        ("steps", 2000, "while true do pcall(echo) end"),
        ("steps", 2000, "while true do pcall(run, 'for i = 1, 500 do end') end"),
        ("memory", 1 << 19, "local t = {} while true do t[#t + 1] = echo(('x'):rep(5000)) end"),
    ],
)
@in_event_loop
async def test_limits_hold_across_awaits(jit, limit, amount, source):
    lua = Lua(jit=jit, limits=Limits(**{limit: amount}))
    lua.globals.update(echo=echo, forever=forever, run=lua.execute_async)
    with pytest.raises(LimitExceeded) as caught:
        await lua.execute_async(source)
    assert caught.value.limit == limit
    lua.limits = Limits()
    assert await lua.execute_async("return echo(1)") == 1


@in_event_loop
async def test_endless_recursion_through_async_callbacks_is_an_error(lua):
    lua.globals["run"] = lua.execute_async
    with pytest.raises(LuaError, match="stack overflow"):
        await lua.execute_async("source = 'run(source)' run(source)")


@pytest.mark.parametrize("stop", [Lua.cancel, Lua.close])
@in_event_loop
async def test_cancel_and_close_end_the_calls_in_flight(lua, stop):
    calls = [asyncio.create_task(lua.execute_async(source, forever)) for source in ("pcall(...)", "while 1 do end")]
    await asyncio.sleep(0)  # Each has now begun.
    await asyncio.to_thread(stop, lua)
    assert [type(error) for error in await asyncio.gather(*calls, return_exceptions=True)] == [Cancelled] * 2


@in_event_loop
async def test_the_event_loop_goes_on_while_another_thread_has_the_state(lua):
    with held_by_another_thread(lua):
        call = asyncio.create_task(lua.execute_async("return 1"))
        await turns()
        assert not call.done()
    assert await call == 1
