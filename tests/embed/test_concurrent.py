import asyncio

import pytest
from event_loops import forever, in_event_loop, turns

from moonlet import Cancelled, LimitExceeded, Limits, Lua, LuaError


class Waits:
    """`wait(value)` returns it after some turns of the event loop, and `hang()` never does."""

    def __init__(self, lua):
        self.waiting = self.most = self.cancelled = 0
        lua.globals.update(wait=self.wait, hang=lambda: self.watch(forever()))
        lua.execute("""
            function repeated(count, f)
              local functions = {}
              for i = 1, count do functions[i] = function() return f(i) end end
              return functions
            end
        """)

    async def wait(self, value=None):
        await self.watch(turns())
        return value

    async def watch(self, awaitable):
        self.waiting += 1
        self.most = max(self.most, self.waiting)
        try:
            await awaitable
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        finally:
            self.waiting -= 1


@pytest.fixture(params=[("5.1", "auto"), ("5.3", "off"), ("5.3", "always"), ("5.4", "auto")], ids="-".join)
def lua(request):
    version, jit = request.param
    return Lua(version=version, jit=jit, modules=["concurrent"])


@pytest.fixture
def waits(lua):
    return Waits(lua)


@in_event_loop
async def test_awaits_overlap_and_first_results_keep_their_order(lua, waits):
    results = await lua.execute_async("""
        return require("concurrent").all{
          function() wait() return wait("slow"), "dropped" end,
          function() return wait(false) end,
          function() return 3 end,
        }
    """)
    assert (results.to_python(), waits.most) == (["slow", False, 3], 2)


@in_event_loop
async def test_results_have_the_keys_of_their_functions(lua, waits):
    source = "return concurrent.all{function() wait() end, function() return wait(2) end, name = _VERSION and os.time}"
    assert set((await lua.execute_async(source)).to_python()) == {2, "name"}
    assert (await lua.execute_async("return concurrent.all{}")).to_python() == {}


def test_a_synchronous_call_runs_them_in_turn(lua, waits):
    assert lua.eval("concurrent.all(repeated(3, math.floor))").to_python() == [1, 2, 3]
    with pytest.raises(LuaError, match="attempt to await"):
        lua.execute("concurrent.all(repeated(2, wait))")


@in_event_loop
async def test_an_error_cancels_the_others(lua, waits):
    source = """
        local problem = {}
        local ok, caught = pcall(concurrent.all, {
          function() pcall(hang) went_on = true end, function() wait() error(problem) end, hang,
          function() started = true end,
        }, 3)
        return ok, caught == problem, went_on, started, wait("usable")
    """
    assert await lua.execute_async(source) == (False, True, None, None, "usable")
    assert (waits.cancelled, waits.waiting) == (2, 0)


@in_event_loop
async def test_an_uncaught_error_says_where_it_was_raised(lua, waits):
    with pytest.raises(LuaError, match=r"^job.lua:2: attempt to index") as caught:
        await lua.execute_async("concurrent.all{hang, function()\n return wait().x end}", name="job.lua")
    assert "job.lua:2" in caught.value.traceback


@in_event_loop
async def test_a_tools_exception_reaches_the_host(lua, waits):
    async def fail():
        raise LookupError("no station")

    lua.globals["fail"] = fail
    with pytest.raises(LookupError, match="no station"):
        await lua.execute_async("concurrent.all{hang, fail}")


@pytest.mark.parametrize(
    ("source", "limits", "most"),
    [
        ("concurrent.all(repeated(9, wait), 3)", Limits(), 3),
        ("concurrent.all(repeated(9, wait), 1)", Limits(), 1),
        ("concurrent.all(repeated(9, wait), 8)", Limits(concurrency=4), 4),
        ("concurrent.all(repeated(9, wait))", Limits(concurrency=1), 1),
        ("concurrent.all(repeated(120, wait))", Limits(), 100),
        ("concurrent.all(repeated(3, function() concurrent.all(repeated(3, wait)) end))", Limits(concurrency=5), 5),
        ("concurrent.all(repeated(3, function() concurrent.all(repeated(3, wait)) end))", Limits(), 9),
    ],
)
@in_event_loop
async def test_only_so_many_run_at_once(lua, waits, clock, source, limits, most):
    lua.limits = limits
    for _ in range(2):
        waits.most = 0
        await lua.execute_async(f"{source} {source}")
        assert waits.most == most


@in_event_loop
async def test_functions_give_way_to_each_other_only_where_they_await(lua, waits, clock):
    clock.tick = 0.01
    source = """
        local owner
        return concurrent.all(repeated(3, function(i)
          wait() owner = i
          for _ = 1, 3000 do assert(owner == i) end
          return i
        end))
    """
    assert (await lua.execute_async(source)).to_python() == [1, 2, 3]


@in_event_loop
async def test_a_recursion_through_groups_overflows(lua):
    lua.limits = Limits(steps=20_000)
    with pytest.raises(LuaError, match="stack overflow"):
        await lua.execute_async("local function again() concurrent.all{again, function() end} end again()")


@in_event_loop
async def test_functions_that_never_await_share_one_task(lua):
    before = len(asyncio.all_tasks())
    lua.globals["count"] = lambda: len(asyncio.all_tasks()) - before
    assert (await lua.execute_async("return concurrent.all{count, count, count}")).to_python() == [1, 1, 1]


@in_event_loop
async def test_it_works_in_and_around_coroutines(lua, waits):
    source = """
        local function inner(i) return coroutine.wrap(function() coroutine.yield(wait(i)) end)() end
        return coroutine.wrap(function() coroutine.yield(concurrent.all(repeated(2, inner))) end)()
    """
    assert ((await lua.execute_async(source)).to_python(), waits.most) == ([1, 2], 2)


@pytest.mark.parametrize("count", [1, 2])
@in_event_loop
async def test_a_function_cannot_yield_its_callers_coroutine(lua, waits, count):
    source = "return coroutine.wrap(function() return pcall(concurrent.all, repeated(..., coroutine.yield)) end)()"
    ok, message = await lua.execute_async(source.replace("...", str(count)))
    assert not ok and "attempt to yield" in message


@pytest.mark.parametrize(
    ("body", "limits", "name"),
    [
        ("while true do pcall(wait) end", Limits(steps=300), "steps"),
        ("while true do end", Limits(seconds=0.05), "seconds"),
        ("hang()", Limits(seconds=0.05), "seconds"),
        ("while true do end", Limits(cpu_seconds=0.05), "cpu_seconds"),
        ("local kept = ('x'):rep(300000) .. i hang() return kept", Limits(memory=1 << 20), "memory"),
        ("local function f() concurrent.all{f, f} end f()", Limits(steps=5000), "steps"),
    ],
)
@in_event_loop
async def test_they_share_the_calls_limits(lua, waits, body, limits, name):
    lua.limits = limits
    with pytest.raises(LimitExceeded) as caught:
        await lua.execute_async(f"pcall(concurrent.all, repeated(20, function(i) {body} end)) went_on = true")
    lua.limits = Limits()
    assert (caught.value.limit, waits.waiting, lua.eval("went_on")) == (name, 0, None)
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize("way", ["cancel", "close", "task"])
@in_event_loop
async def test_stopping_the_call_stops_them_all(lua, waits, way):
    task = asyncio.create_task(
        lua.execute_async("pcall(concurrent.all, {hang, function() concurrent.all{hang, hang} end})")
    )
    while waits.waiting < 3:
        await turns()
    {"cancel": lua.cancel, "close": lua.close, "task": task.cancel}[way]()
    with pytest.raises(asyncio.CancelledError if way == "task" else LuaError if way == "close" else Cancelled):
        await task
    assert (waits.cancelled, asyncio.all_tasks()) == (3, {asyncio.current_task()})


@in_event_loop
async def test_the_collector_keeps_what_a_group_holds(lua, waits):
    source = """
        local weak = setmetatable({}, {__mode = "v"})
        local results = concurrent.all(repeated(4, function(i)
          local result = {} weak[i] = result wait() collectgarbage() return result
        end), 2)
        return #weak
    """
    assert await lua.execute_async(source) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("print", r"#1 to 'all' \(table expected, got function\)"),
        ("{print, 2}", r"#1 to 'all' \(function expected at index 2, got number\)"),
        ("{a = {}}", r"#1 to 'all' \(function expected in field 'a', got table\)"),
        ("{}, 0", r"#2 to 'all' \(the limit must be at least 1\)"),
    ],
)
def test_bad_arguments_are_named(lua, arguments, message):
    with pytest.raises(LuaError, match=f"^<script>:1: bad argument {message}"):
        lua.execute(f"concurrent.all({arguments})")


@in_event_loop
async def test_cpu_seconds_leave_out_awaiting(lua, clock):
    async def sleep(seconds):
        await asyncio.sleep(0)
        clock.advance(seconds)

    lua.globals.update(sleep=sleep, work=clock.advance)
    lua.limits = Limits(cpu_seconds=10, seconds=1000)
    await lua.execute_async("work(4) sleep(100) concurrent.all{function() sleep(100) end, function() work(4) end}")
    for source, name in [("for i = 1, 3 do work(4) sleep(1) end", "cpu_seconds"), ("sleep(2000)", "seconds")]:
        with pytest.raises(LimitExceeded) as caught:
            await lua.execute_async(source)
        assert caught.value.limit == name


@in_event_loop
async def test_cpu_seconds_leave_out_the_turns_of_other_calls(lua, clock):
    lua.globals.update(work=clock.advance, pause=lambda: asyncio.sleep(0))
    lua.limits = Limits(cpu_seconds=10)
    calls = [lua.execute_async("for i = 1, 8 do work(1) pause() end return true") for _ in range(3)]
    assert await asyncio.gather(*calls) == [True] * 3


def test_cpu_seconds_are_for_each_call(lua, clock):
    lua.globals["work"] = clock.advance
    lua.limits = Limits(cpu_seconds=10)
    work = lua.load("work(...) return true")
    for _ in range(3):
        assert work(6)
        clock.advance(100)
    with pytest.raises(LimitExceeded, match="cpu_seconds"):
        work(11)
    assert work(6)


@pytest.mark.parametrize("limit", [{"cpu_seconds": 0}, {"cpu_seconds": "1"}, {"concurrency": 0}, {"concurrency": None}])
def test_a_wrong_limit_is_named(limit):
    with pytest.raises((TypeError, ValueError), match=f"the {next(iter(limit))} limit must be"):
        Limits(**limit)
