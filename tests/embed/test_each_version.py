"""Errors, limits, await, coroutines and the host's objects, under the rules of each version."""

import asyncio
import io
import traceback

import pytest

from moonlet import Cancelled, LimitExceeded, Limits, Lua, LuaError
from moonlet.dialects import VERSIONS


@pytest.fixture(params=VERSIONS)
def lua(request, jit):
    return new_lua(request.param, jit)


def new_lua(version, jit, **options):
    lua = Lua(version=version, jit=jit, **options)
    lua.globals["later"] = later
    return lua


async def later(value=None):
    await asyncio.sleep(0)
    return value


class Resource:
    def __init__(self):
        self.events = []


def test_a_traceback_has_the_lua_frames_around_a_tail_call(lua):
    source = """
        local function inner() error("boom") end
        local function middle() return inner() end
        function outer() middle() end
        outer()
    """
    with pytest.raises(LuaError, match=r"^job\.lua:2: boom$") as raised:
        lua.execute(source, name="job.lua")
    frames = [frame for frame in traceback.extract_tb(raised.tb) if frame.filename == "job.lua"]
    assert [frame.lineno for frame in frames] == [5, 4, 2]
    assert [frame.name for frame in frames[:2]] == ["main chunk", "outer"]
    assert ("(tail call): ?" if lua.version == "5.1" else "(...tail calls...)") in raised.value.traceback


def test_a_callbacks_exception_comes_back_as_itself(lua):
    with pytest.raises(ZeroDivisionError):
        lua.execute("local _, problem = pcall(coroutine.wrap(function(f) f(1, 0) end), ...) error(problem)", divmod)


@pytest.mark.parametrize(
    ("limits", "source"),
    [
        (Limits(steps=5000), "while true do pcall(function() while true do end end) end"),
        (Limits(steps=5000), "local function again() return again() end again()"),
        (Limits(seconds=0.02), "coroutine.wrap(function() while true do end end)()"),
        (Limits(memory=1 << 20), "local t = {} for i = 1, 1e9 do t[i] = {} end"),
    ],
)
def test_limits_stop_a_script_and_leave_the_state_usable(lua, limits, source):
    lua.limits = limits
    with pytest.raises(LimitExceeded):
        lua.execute(source)
    lua.limits = Limits()
    assert lua.eval("1 + 1") == 2


def test_the_compiler_pays_for_each_function(lua):
    lua.limits = Limits(memory=1 << 20)
    with pytest.raises(LimitExceeded, match="memory"):
        lua.execute("(loadstring or load)(('function f() end '):rep(1500))")


def test_await_works_wherever_a_script_can_call(lua):
    source = """
        local object = setmetatable({}, {
          __index = function(_, key) return later(key) end,
          __add = function(_, n) return later(n) end,
        })
        local sum, list = 0, {3, 1, 2}
        for i in function(_, i) return later(i < 3 and i + 1 or nil) end, nil, 0 do sum = sum + i end
        table.sort(list, function(a, b) return later(a < b) end)
        local text = ("ab"):gsub(".", later)
        return select(2, pcall(later, "pcall")), object.key, object + 5, sum, table.concat(list), text
    """
    expected = ("pcall", "key", 5, 6, "123", "ab")
    assert asyncio.run(lua.execute_async(source)) == expected
    assert asyncio.run(lua.execute_async(f"return coroutine.wrap(function() {source} end)()")) == expected


def test_in_lua51_an_await_does_not_let_a_later_yield_through_pcall(jit):
    source = """
        return coroutine.wrap(function()
          coroutine.yield(select(2, pcall(function() later() coroutine.yield("escaped") end)))
        end)()
    """
    outcome = asyncio.run(new_lua("5.1", jit).execute_async(source))
    assert outcome == "attempt to yield across metamethod/C-call boundary"


def test_an_async_call_is_not_a_coroutine(lua):
    source = "local thread, is_main = coroutine.running() return thread == nil or is_main, (pcall(coroutine.yield))"
    assert asyncio.run(lua.execute_async(source)) == lua.execute(source) == (True, False)


def test_in_lua51_the_host_follows_a_change_of_the_threads_globals():
    lua = Lua(version="5.1")
    lua.execute("setfenv(0, {name = 'new'})")
    assert lua.globals["name"] == lua.eval("name") == asyncio.run(lua.execute_async("return name")) == "new"


def test_a_coroutine_is_a_generator(lua):
    total = lua.eval("coroutine.create(function(n) n = n + coroutine.yield(n) error('at ' .. n, 0) end)")
    assert (total.send(1), total.status) == (1, "suspended")
    with pytest.raises(LuaError, match=r"^at 3$"):
        total.send(2)
    assert total.status == "dead" and list(total) == []


def test_added_modules_can_be_required(lua):
    lua.add_module("source", "return {name = ...}")
    lua.add_module("data", {"size": 2})
    assert lua.eval("require('source').name, require('data').size") == ("source", 2)


def test_an_exposed_class_follows_the_versions_rules(lua):
    metamethods = {
        "__len": lambda _, second: second is None,
        "__eq": lambda *_: True,
        "__pairs": lambda _: (lambda *_: None, None, None),
    }
    lua.expose(Resource, metamethods=metamethods)
    lua.expose(io.StringIO)
    source = "local a, b, other = ... return #a, a == b, a == other, (pcall(pairs, a))"
    expected = (True, True, False, False) if lua.version == "5.1" else (False, True, True, True)
    assert lua.execute(source, Resource(), Resource(), io.StringIO()) == expected


def test_closing_a_state_finalizes_the_hosts_objects(lua):
    lua.expose(Resource, metamethods={"__gc": lambda resource: resource.events.append("finalized")})
    lua.globals["kept"] = resource = Resource()
    lua.close()
    assert resource.events == ["finalized"]


def closing_lua(jit, **options):
    lua = new_lua("5.4", jit, **options)
    lua.expose(Resource, metamethods={"__close": lambda resource, error: resource.events.append(error)})
    return lua


def test_close_handlers_run_at_the_end_and_on_errors(jit):
    lua, resource = closing_lua(jit), Resource()
    lua.execute("local held <close> = ...", resource)
    with pytest.raises(LuaError, match="boom"):
        lua.execute("local held <close> = ... error('boom', 0)", resource)
    with pytest.raises(ZeroDivisionError) as raised:
        lua.execute("local held <close>, divide = ... divide(1, 0)", resource, divmod)
    assert resource.events == [None, "boom", f"ZeroDivisionError: {raised.value}"]


def test_an_error_keeps_its_traceback_through_close_handlers(jit):
    with pytest.raises(LuaError) as raised:
        closing_lua(jit).execute("local held <close> = ...\nlocal function f() error('boom') end\nf()", Resource())
    assert [frame.lineno for frame in traceback.extract_tb(raised.tb)[1:]] == [3, 2]
    assert "<script>:2: in local 'f'" in raised.value.traceback


def test_close_handlers_may_await(jit):
    async def close(resource, error):
        resource.events.append(await later(error))

    lua, resource = new_lua("5.4", jit), Resource()
    lua.expose(Resource, metamethods={"__close": close})
    source = """
        local resource = ...
        do local held <close> = resource end
        pcall(function() local held <close> = resource error("caught", 0) end)
        local thread = coroutine.create(function() local held <close> = resource coroutine.yield() end)
        coroutine.resume(thread)
        coroutine.close(thread)
        local held <close> = resource
        error("uncaught", 0)
    """
    with pytest.raises(LuaError, match="uncaught"):
        asyncio.run(lua.execute_async(source, resource))
    assert resource.events == [None, "caught", None, "uncaught"]


@pytest.mark.parametrize(("stop", "kind"), [("", LimitExceeded), ("cancel()", Cancelled)])
@pytest.mark.parametrize("run", [Lua.execute, lambda *given: asyncio.run(Lua.execute_async(*given))])
def test_close_handlers_do_not_run_in_a_script_that_is_stopped(jit, run, stop, kind):
    lua, resource = closing_lua(jit, limits=Limits(steps=5000)), Resource()
    lua.globals["cancel"] = lua.cancel
    source = f"""
        local outer <close> = ...
        thread = coroutine.create(function() local inner <close> = outer {stop} while true do end end)
        pcall(function() local middle <close> = outer coroutine.resume(thread) end)
    """
    with pytest.raises(kind):
        run(lua, source, resource)
    lua.execute("coroutine.close(thread)")
    lua.close()
    assert resource.events == []


def test_a_coroutine_that_fails_under_the_host_is_closed(jit):
    lua, resource = closing_lua(jit), Resource()
    thread = lua.eval("coroutine.create(function(r) local held <close> = r error('boom', 0) end)")
    with pytest.raises(LuaError, match="boom"):
        thread.send(resource)
    assert resource.events == ["boom"]
